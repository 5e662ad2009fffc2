#include <rhodes/rhs/symbolic/bounds.hpp>

#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/symbolic/timing.hpp>

#include <algorithm>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

constexpr uses of_all_sites = roles(role::time, role::parameter, role::nodes, role::series);

std::string_view bound_of(const term& made) {
  constexpr const char* names[] = {
      "", "", "negate", "add",  "subtract", "multiply", "divide", "",       "",        "select",
      "", "", "",       "less", "at_most",  "equal",    "both",   "either", "opposite"};
  return made.kind == operation::function ? primitives()[made.which].name
                                          : names[static_cast<int>(made.kind)];
}

/// Statements that give a `range` for each term which `spans` the interval. Others are constants,
/// which go to a `function_body`.
class range_body {
 public:
  range_body(const terms& all, function_body& constants, uses spans,
             std::function<std::string(id)> of_name, bool has_query = false)
      : all_(all),
        constants_(constants),
        spans_(spans),
        of_name_(std::move(of_name)),
        has_query_(has_query) {}

  std::string statements(std::span<const id> roots) {
    std::string code;
    for (const id each : all_.within(roots)) {
      if ((all_[each].uses & spans_) != 0)
        code += text("      const range ", name_of(each), " = ", code_of(each), ";\n");
    }
    return code;
  }

  static std::string name_of(id which) { return text("r", which); }

 private:
  using raised = std::pair<id, int>;

  [[nodiscard]] raised as_power(id which) const {
    const auto found = powers_.find(which);
    return found != powers_.end() ? found->second : raised{which, 1};
  }

  std::string code_of(id which) {
    const term& made = all_[which];
    if (made.kind == operation::name) return of_name_(which);
    if (made.kind == operation::lookup) {
      const term& argument = all_[made.operands[1]];
      const bool is_time = argument.kind == operation::name && argument.name == symbol{role::time};
      return text("bounds::lookup<interpolation(", made.which, ")>(",
                  member(all_[made.operands[0]].name.index), ", ", name_of(made.operands[1]),
                  is_time && has_query_ ? ", &query" : ", nullptr", constants_.column_of(made),
                  ")");
    }
    if (made.kind == operation::multiply) {
      // The parser multiplies a power out, and a high one is a narrow pulse.
      const auto [base, first] = as_power(made.operands[0]);
      const auto [other, second] = as_power(made.operands[1]);
      if (base == other && first + second <= 1024) {
        powers_[which] = {base, first + second};
        if (first + second >= 8)
          return text("bounds::pow(", name_of(base), ", ", first + second, ".0)");
        if (first == second) return text("bounds::square(", name_of(made.operands[0]), ")");
      }
    }
    std::string listed;
    for (const id operand : made.operands) {
      listed += listed.empty() ? "" : ", ";
      listed += (all_[operand].uses & spans_) != 0
                    ? name_of(operand)
                    : text("double(", constants_.wide_value(operand), ")");
    }
    return text("bounds::", bound_of(made), "(", listed, ")");
  }

  const terms& all_;
  function_body& constants_;
  uses spans_;
  std::function<std::string(id)> of_name_;
  bool has_query_;
  std::map<id, raised> powers_;
};

bool has_moving_switch(const terms& all, std::span<const id> inputs) {
  constexpr uses of_a_member = roles(role::parameter, role::site_parameter, role::edge_parameter,
                                     role::weight, role::variable);
  return std::ranges::any_of(all.within(inputs), [&all](id each) {
    const term& made = all[each];
    const bool switches = made.is_truth() || made.kind == operation::lookup ||
                          is_call(made, "abs") || is_call(made, "floor") || is_call(made, "min") ||
                          is_call(made, "max");
    return switches && (made.uses & roles(role::time)) != 0 && (made.uses & of_a_member) != 0;
  });
}

std::string deadlines_of(const written_model& model) {
  std::set<std::string> names;
  for (const written_event& each : model.events) {
    if (!each.how.is_deadline) continue;
    const std::vector<symbol> read = model.all.names_in(each.function);
    for (const auto& [changed, value] : each.changes) {
      if (std::ranges::count(read, changed) == 0) continue;
      names.insert(changed.is == role::variable ? model.variables[changed.index].name
                                                : model.parameters[changed.index].name);
    }
  }
  std::string listed;
  for (const std::string& name : names) listed += (listed.empty() ? "" : " or ") + in_quotes(name);
  return listed;
}

}  // namespace

std::string bounds_on_event(const struct_source& source, id function, const spelling& at_first,
                            const spelling& at_last) {
  const terms& all = source.model().all;
  constexpr uses spans = roles(role::time, role::variable);
  const bool may_swing = std::ranges::any_of(all.within({&function, 1}), [&all](id each) {
    const term& made = all[each];
    return (made.uses & spans) != 0 &&
           (made.kind == operation::function || made.kind == operation::select ||
            made.kind == operation::lookup ||
            (made.kind == operation::divide && (all[made.operands[1]].uses & spans) != 0));
  });
  if (!may_swing) return "";
  function_body constants = source.body(at_first, {});
  const std::string ranges =
      range_body(all, constants, spans, [&](id name) {
        const std::string first = at_first.of_name(all[name].name);
        return text("range(", first, ", ", at_last.of_name(all[name].name), ", ", first, ")");
      }).statements({&function, 1});
  return text(constants.statements(), ranges, "    return may_hide_crossing(",
              range_body::name_of(function), ");\n");
}

input_writer::input_writer(const written_model& model, bool in_float, spelling at_site)
    : model_(model), in_float_(in_float), at_site_(std::move(at_site)), all_(model.all) {
  std::vector<id> roots = derivatives_of(model.variables);
  std::ranges::copy(amplitudes_of(model), std::back_inserter(roots));
  for (const auxiliary_field& each : model.auxiliaries) roots.push_back(each.value);
  const timed_terms found = timed_terms_in(model, roots);
  is_unseen_ = found.is_unseen;
  switches_move_ = has_moving_switch(all_, found.inputs);
  for (const id each : found.inputs) add(each);
}

void input_writer::add(id input) {
  ((all_[input].uses & ~of_all_sites) == 0 ? shared_ : at_sites_).push_back(input);
  // Knots are the same for every column, and are never too many to stop at.
  for (const id each : all_.within({&input, 1})) {
    const term made = all_[each];
    if (made.kind == operation::lookup && all_[made.operands[2]].uses != 0 &&
        (all_[made.operands[1]].uses & (~of_all_sites | roles(role::time))) == roles(role::time))
      shared_.push_back(
          all_.make(made.kind, {made.operands[0], made.operands[1], all_.number(0)}, made.which));
  }
}

void input_writer::add_edges(const spelling& at_edge, bool is_delayed) {
  std::vector<id> roots = derivatives_of(model_.edge_variables);
  roots.insert(roots.end(), model_.edge_sums.begin(), model_.edge_sums.end());
  const timed_terms found = timed_terms_in(model_, roots);
  is_unseen_ = is_unseen_ || found.is_unseen;
  switches_move_ = switches_move_ || has_moving_switch(all_, found.inputs);
  std::vector<id> of_edges;
  for (const id each : found.inputs) {
    const uses used = all_[each].uses;
    const bool is_late = is_delayed && std::ranges::count(all_.names_in(each),
                                                          symbol{role::time, 0, end::other}) > 0;
    if (is_late || (used & roles(role::weight, role::edge_parameter, role::link)) != 0 ||
        (used & (own_end | other_end)) == (own_end | other_end))
      of_edges.push_back(each);
    else
      add(all_.moved_to(each, end::none));
  }
  if (!of_edges.empty()) at_edges_ = window_of(of_edges, at_edge);
}

void input_writer::add_boundary(const std::string& holds, id value) {
  const timed_terms found = timed_terms_in(model_, {&value, 1});
  is_unseen_ = is_unseen_ || found.is_unseen;
  switches_move_ = switches_move_ || has_moving_switch(all_, found.inputs);
  for (const id each : found.inputs) {
    if ((all_[each].uses & ~of_all_sites) == 0)
      add(each);
    else if ((all_[each].uses & roles(role::variable)) != 0)
      is_unseen_ = true;
    else
      at_boundaries_ += text("    if (", holds, ") {\n", window_of({each}, at_site_), "    }\n");
  }
}

std::string input_writer::window_of(const std::vector<id>& inputs, const spelling& names) const {
  if (inputs.empty()) return "";
  function_body constants(all_, in_float_, names, {});
  const std::string ranges = range_body(
                                 all_, constants, roles(role::time),
                                 [this](id name) {
                                   return all_[name].name.at == end::other
                                              ? "bounds::subtract(time, site.delay())"
                                              : "time";
                                 },
                                 true)
                                 .statements(inputs);
  std::string covers;
  for (const id each : inputs) covers += text(" & ", range_body::name_of(each), ".cover");
  return text(constants.statements(), "    found += look_ahead(query, [&](const range& time) {\n",
              ranges, "      return coverage()", covers, ";\n    });\n");
}

time_program input_writer::write(struct_source& source, index_t sites) const {
  const int kinds = (at_sites_.empty() ? 0 : at_sites) | (at_edges_.empty() ? 0 : at_edges) |
                    (at_boundaries_.empty() ? 0 : at_boundaries);
  time_program made{.use = {.is_unseen = is_unseen_,
                            .switches_move = switches_move_,
                            .has_events = !model_.events.empty(),
                            .deadlines = deadlines_of(model_)},
                    .has_edge_inputs = !at_edges_.empty()};
  if (kinds == at_no_site && shared_.empty()) return made;
  made.use.input_sites = kinds == at_no_site ? 1 : std::max<index_t>(sites, 1);
  made.use.inputs_read_state = std::ranges::any_of(
      at_sites_, [this](id each) { return (all_[each].uses & roles(role::variable)) != 0; });

  const auto whole = [](const std::string& statements) {
    return text("    input_window found;\n", statements, "    return found;\n");
  };
  const auto add_if = [&](input_site_kind kind, const std::string& heading,
                          const std::string& body) {
    if ((kinds & kind) != 0)
      source.add_function("input_window", heading + "auto site, const input_query& query) const",
                          whole(body));
  };
  source.include("methods/inputs.hpp");
  source.add(text("static constexpr int input_sites = ", kinds, ";"));
  source.add(text("RHODES_INLINE input_window shared_inputs(const input_query& query) const {\n",
                  whole(window_of(shared_, at_site_)), "  }"));
  add_if(at_sites, text("site_inputs(", value_type(model_.variables.size()), " state, "),
         window_of(at_sites_, at_site_));
  add_if(at_edges, "edge_inputs(", at_edges_);
  add_if(at_boundaries, "boundary_inputs(", at_boundaries_);
  return made;
}

}  // namespace rhodes::detail::symbolic
