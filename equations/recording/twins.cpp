#include <rhodes/equations/recording/twins.hpp>

#include <rhodes/equations/compiled_text.hpp>
#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/equations/language/model.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

using namespace symbolic;

constexpr uses of_no_site =
    roles(role::time, role::parameter, role::nodes, role::reduction, role::series, role::spacing);
constexpr uses of_links =
    own_end | other_end |
    roles(role::weight, role::edge_parameter, role::edge_variable, role::link);

std::vector<quantity_place> as_fields(const layout& shape, const std::string& name) {
  const std::vector<std::string> fields = shape.all_fields();
  if (std::ranges::count(fields, name) > 0) return {{"", -1, name}};
  if (std::ranges::count(fields, name + real_suffix) == 0) return {};
  return {{real_suffix, -1, name + real_suffix}, {imaginary_suffix, -1, name + imaginary_suffix}};
}

class twin_writer {
 public:
  twin_writer(written_model model, bool has_delays)
      : model_(std::move(model)), has_delays_(has_delays) {}

  std::vector<quantity_place> add(const wanted_quantity& wanted, id root) {
    check(wanted.words, root);
    terms& all = model_.all;
    if (all[root].kind == operation::complex)
      return {place(real_suffix, all.real_part(root)),
              place(imaginary_suffix, all.imaginary_part(root))};
    const term made = all[root];
    const bool is_truth = wanted.is_crossed && made.kind == operation::select &&
                          all.is_number(made.operands[1], 1) && all.is_number(made.operands[2], 0);
    if (!is_truth) return {place("", root)};
    const term test = all[made.operands[0]];
    require(test.kind == operation::less || test.kind == operation::at_most, "the first time of ",
            in_quotes(wanted.words), " needs one comparison with < or >");
    quantity_place found = place("", all.subtract(test.operands[1], test.operands[0]));
    found.is_comparison = true;
    return {found};
  }

  [[nodiscard]] std::vector<twin_definition> twins(const model_definition& original) const {
    std::vector<twin_definition> made;
    const std::size_t per_twin[] = {model_.variables.size(), model_.edge_variables.size()};
    for (std::size_t twin = 0;
         twin * per_twin[0] < roots_[0].size() || twin * per_twin[1] < roots_[1].size(); ++twin) {
      written_model own = stripped();
      for (const int kind : {0, 1}) {
        for (std::size_t k = 0; k < per_twin[kind]; ++k) {
          const std::size_t place = twin * per_twin[kind] + k;
          (kind == 0 ? own.variables : own.edge_variables)[k].derivative =
              place < roots_[kind].size() ? roots_[kind][place] : own.all.number(0);
        }
      }
      const bool needs_edges = own.family == family::network && reads_graph(own);
      if (!needs_edges) std::ranges::fill(own.edge_sums, own.all.number(0));
      made.push_back(
          {definition_of(own, original.name(), original.text(), [](const std::string&) {}),
           needs_edges});
    }
    return made;
  }

 private:
  void check(const std::string& words, id root) const {
    const std::vector<id> roots = with_filled(model_, {root});
    const uses used = uses_of(model_, roots);
    const bool is_on_links = (model_.all[root].uses & of_links) != 0;
    require((used & roles(role::delayed)) == 0 && (!has_delays_ || (used & other_end) == 0),
            in_quotes(words),
            " reads the past, which a save does not hold: save its variables, or "
            "make it the derivative of a further one");
    require(!is_on_links || !model_.edge_variables.empty(), in_quotes(words),
            " has a value on each edge, which can be saved only if the edges have a variable under "
            "[edge_equations]");
    for (const written_event& each : model_.events) {
      for (const auto& [changed, value] : each.changes) {
        const auto reads_it = [&](id part) {
          return std::ranges::count(model_.all.names_in(part), changed) > 0;
        };
        require(changed.is != role::parameter || std::ranges::none_of(roots, reads_it),
                in_quotes(words),
                " reads a parameter that events set, which a save does not hold: make that a "
                "variable whose derivative is 0");
      }
    }
  }

  quantity_place place(const char* suffix, id root) {
    const uses used = model_.all[root].uses;
    const int kind = (used & of_links) != 0 ? 1 : 0;
    std::vector<id>& roots = roots_[kind];
    const auto number = static_cast<std::size_t>(std::ranges::find(roots, root) - roots.begin());
    if (number == roots.size()) roots.push_back(root);
    const std::vector<variable>& fields = kind == 0 ? model_.variables : model_.edge_variables;
    return {suffix, static_cast<int>(number / fields.size()), fields[number % fields.size()].name,
            (used & ~of_no_site) == 0};
  }

  [[nodiscard]] written_model stripped() const {
    written_model own = model_;
    own.is_for_saves = true;
    own.noise.clear();
    own.shared_noise.clear();
    own.bounds.clear();
    own.events.clear();
    own.step_events.clear();
    own.notes.clear();
    // The parameters are copied from the model.
    for (parameter& each : own.parameters) each.value = {own.all.number(0)};
    return own;
  }

  written_model model_;
  bool has_delays_;
  std::array<std::vector<id>, 2> roots_;  ///< At sites, and on links.
};

twin_plan planned(const model_definition* definition, const layout& shape,
                  const std::vector<wanted_quantity>& wanted, bool has_delays) {
  twin_plan plan;
  std::vector<std::string> expressions;
  for (const wanted_quantity& each : wanted) {
    if (!plan.places.emplace_back(as_fields(shape, each.words)).empty()) continue;
    if (definition == nullptr || definition->is_built_in())
      static_cast<void>(shape.find(each.words));
    expressions.push_back(each.words);
  }
  if (expressions.empty() || definition == nullptr) return plan;
  std::vector<id> roots;
  const auto source =
      std::make_shared<const source_text>(source_text{definition->name(), definition->text()});
  twin_writer writer(understand(source, expressions, &roots), has_delays);
  try {
    auto root = roots.begin();
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      if (plan.places[k].empty()) plan.places[k] = writer.add(wanted[k], *root++);
    }
    plan.twins = writer.twins(*definition);
  } catch (const parse_error& refused) {
    throw input_error(text("in what is to be saved, ", refused.what()));
  }
  return plan;
}

}  // namespace

std::shared_ptr<const twin_plan> plan_twins(const model_definition* definition, const layout& shape,
                                            const std::vector<wanted_quantity>& wanted,
                                            bool has_delays) {
  const auto make = [&] {
    return std::make_shared<const twin_plan>(planned(definition, shape, wanted, has_delays));
  };
  if (definition == nullptr || definition->is_built_in()) return make();
  compiled_text& own = *definition->parts().written;
  std::string key = text(has_delays);
  for (const wanted_quantity& each : wanted) key += text('\0', each.is_crossed, each.words);
  const std::scoped_lock lock(own.guard);
  if (own.last_saved != key) {
    own.twins = make();
    own.last_saved = key;
  }
  return own.twins;
}

}  // namespace rhodes::detail
