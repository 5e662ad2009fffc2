#include <rhodes/equations/language/model.hpp>

#include <rhodes/equations/language/reading.hpp>
#include <rhodes/equations/language/symmetry.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr setting in_start{"a start", of_place | roles(role::parameter, role::site_parameter)};
constexpr setting in_edge_start{"an edge's start", roles(role::parameter, role::nodes)};
constexpr setting in_number{"a parameter's value (unlike an entry under [definitions])", 0};
constexpr setting in_array{in_number.description, of_place};
constexpr setting in_bound{"a bound", roles(role::parameter)};
constexpr setting in_covariance{"a covariance",
                                roles(role::parameter, role::distance, role::same, role::input)};

written_model& of_family(written_model& model, family kind) {
  model.family = kind;
  return model;
}

class model_reader {
 public:
  model_reader(const std::shared_ptr<const source_text>& source, written_model& model)
      : parts_(source), model_(of_family(model, parts_.kind())), all_(model.all), names_(model) {}

  void read() {
    const reading from{parts_, model_, names_};
    declare_names(from);
    names_.check_names();
    read_parameters();
    if (model_.family == family::covariance) {
      const source_span& written = value_in(parts_["equations"].front());
      model_.covariance = names_.read(written, in_covariance);
      if (!is_symmetric(all_, model_.covariance))
        written.refuse("a covariance must stay the same when _i and _j are swapped");
    } else {
      read_equations();
      read_edges();
      read_auxiliaries();
      read_reactions(from);
      read_noise(from);
      read_starts();
      for (const entry& each : parts_["bounds"]) read_bounds(each);
      read_boundaries(from);
      read_events(from);
      read_options();
      survey_inputs(model_);
    }
    survey();
  }

  id read_quantity(const std::string& words) {
    const source_span written{
        words, std::make_shared<const source_text>(source_text{"what is to be saved", words})};
    const id root = all_.as_number(parse(written, all_, names_));
    const bool is_on_edges =
        (all_[root].uses & ~in_derivative.allowed & (in_edge.allowed | own_end | other_end)) != 0;
    names_.check(root, written, 0, is_on_edges ? in_edge : in_derivative, true);
    return root;
  }

  void survey() {
    std::vector<id> roots = names_.roots();
    for (const id each : all_.within(with_filled(model_, roots))) {
      const term& made = all_[each];
      model_.used |= made.uses;
      if (made.kind == operation::name &&
          (roles(made.name.is) & roles(role::position, role::spacing, role::input)) != 0)
        model_.axes = std::max(model_.axes, made.name.index + 1);
    }
    std::ranges::copy(names_.definitions(), std::back_inserter(roots));
    std::vector<bool> is_used(model_.parameters.size());
    for (const id each : all_.within(with_filled(model_, roots))) {
      const term& made = all_[each];
      if (made.kind != operation::name) continue;
      if ((roles(made.name.is) &
           roles(role::parameter, role::site_parameter, role::edge_parameter, role::series)) != 0)
        is_used[made.name.index] = true;
      if (made.name.is != role::delayed) continue;
      for (const symbol name : all_.names_in(model_.delayed[made.name.index].delay))
        is_used[name.index] = true;
    }
    model_.notes.clear();
    for (std::size_t k = 0; k < is_used.size(); ++k) {
      const parameter& each = model_.parameters[k];
      if (!is_used[k] && !is_internal(each.name) && each.choices.empty())
        model_.notes.push_back("the parameter " + in_quotes(each.name) + " is not used");
    }
  }

 private:
  std::vector<given_value> read_given(const entry& each, const setting& place,
                                      std::size_t parts = 1) {
    const source_span& written = value_in(each);
    std::vector<given_value> found(parts, {-1, written.words});
    if (is_distribution(written.words)) {
      shown_at(written, [&] { return distribution(written.words, each.key.words, 0); });
      return found;
    }
    std::ranges::transform(names_.read_parts(written, place, parts), found.begin(),
                           [](id value) { return given_value{value}; });
    return found;
  }

  void read_parameters() {
    auto next = model_.parameters.begin();
    for (const auto& [section, kind] : parameter_sections) {
      for (const entry& each : parts_[section]) {
        const given_value value =
            read_given(each, kind == role::site_parameter ? in_array : in_number)[0];
        if (model_.family == family::covariance &&
            (value.expression < 0 || all_[value.expression].value <= 0))
          each.value.refuse("a covariance's parameters are positive numbers");
        next++->value = value;
      }
    }
  }

  /// Where the condition `holds`, unless that is -1.
  void read_equation(const entry& each, id holds) {
    const std::vector<symbol> parts =
        names_.find_parts(each.key, roles(role::variable), "a variable");
    const std::vector<id> values = names_.read_parts(value_in(each), in_derivative, parts.size());
    for (std::size_t k = 0; k < parts.size(); ++k) {
      id& derivative = model_.variables[parts[k].index].derivative;
      derivative = holds < 0 ? values[k] : all_.select(holds, values[k], derivative);
    }
  }

  // A type's own equation takes the place of one for all.
  void read_equations() {
    const auto is_type = [this](const entry& each) {
      return each.kind == entry::form::table && model_.family == family::network;
    };
    for (const entry& each : parts_["equations"]) {
      if (!is_type(each)) read_equation(each, -1);
    }
    for (const entry& type : parts_["equations"]) {
      for (std::size_t k = 0; is_type(type) && k < type.entries.size(); ++k)
        read_equation(type.entries[k], names_.read_any(type.key, in_derivative));
    }
  }

  void read_edges() {
    auto next = model_.edge_sums.begin();
    for (const entry& each : parts_["edges"]) {
      if (each.kind != entry::form::table) {
        *next++ = names_.read(value_in(each), in_edge);
        continue;
      }
      for (const entry& own : each.entries) {
        *next++ = all_.select(names_.read_any(each.key, in_edge),
                              names_.read(value_in(own), in_edge), all_.number(0));
      }
    }
    int number = 0;
    for (const entry& each : parts_["edge_equations"])
      model_.edge_variables[number++].derivative = names_.read(value_in(each), in_edge);
  }

  void read_auxiliaries() {
    const std::vector<entry>& written = parts_["auxiliary"];
    for (std::size_t k = 0; model_.family == family::stencil && k < written.size(); ++k) {
      id value = names_.read(written[k].value, in_derivative);
      // The call has made a pass of its own, unless a function of the user's has that name.
      if (is_reduction(model_.auxiliaries[k].kind)) {
        if (all_[value].kind != operation::name || all_[value].name.is != role::reduction)
          written[k].value.refuse("a function cannot take the name of this reduction");
        value = model_.auxiliaries[all_[value].name.index].value;
      }
      model_.auxiliaries[k].value = value;
    }
    for (const char* section : {"auxiliary", "edges"}) {
      for (const entry& each : parts_[section]) {
        const id own = names_.value_of(each.key.words);
        try {
          static_cast<void>(filled_for(model_, {&own, 1}));
        } catch (const parse_error& refused) {
          each.value.refuse(refused.what());
        }
      }
    }
  }

  void read_starts() {
    for (auto* list : {&model_.variables, &model_.edge_variables}) {
      for (variable& each : *list) each.start = {all_.number(0)};
    }
    for (const entry& each : parts_["initial"]) {
      const std::vector<symbol> parts =
          names_.find_parts(each.key, roles(role::variable, role::edge_variable), "a variable");
      const bool is_of_edges = parts[0].is == role::edge_variable;
      const std::vector<given_value> starts =
          read_given(each, is_of_edges ? in_edge_start : in_start, parts.size());
      for (std::size_t k = 0; k < parts.size(); ++k)
        (is_of_edges ? model_.edge_variables : model_.variables)[parts[k].index].start = starts[k];
    }
  }

  void read_bounds(const entry& each) {
    const symbol of = names_.find(each.key, roles(role::variable), "a variable");
    if (each.kind != entry::form::list || each.entries.size() != 2)
      each.key.refuse("bounds are the least and the greatest value, such as [0, inf]");
    const auto bound = [&](const entry& given, const char* absent) {
      return value_in(given).words == absent ? -1 : names_.read(given.value, in_bound);
    };
    const written_bounds made{of.index, bound(each.entries[0], "-inf"),
                              bound(each.entries[1], "inf")};
    if (made.low >= 0 && made.high >= 0 && (all_[made.low].uses | all_[made.high].uses) == 0 &&
        all_[made.low].value >= all_[made.high].value)
      each.value.refuse("the lower bound comes first");
    model_.bounds.push_back(made);
  }

  void read_options() {
    for (const entry& each : parts_.list("angles")) {
      static_cast<void>(names_.find(value_in(each), roles(role::variable), "a variable"));
      model_.angles.push_back(each.value.words);
    }
    if (const entry* order = parts_.find("order"))
      model_.order = 2 + 2 * choice_in(*order, {"2", "4", "6", "8"});
    if (const entry* system = parts_.find("coordinates")) {
      model_.coordinates = static_cast<coordinates>(
          choice_in(*system, {"cartesian", "polar", "cylindrical", "spherical"}));
    }
    if (const entry* weighted = parts_.find("weighted")) {
      model_.ignores_weights = !truth_in(*weighted);
      if (model_.ignores_weights && (uses_of(model_, names_.roots()) & roles(role::weight)) != 0)
        weighted->value.refuse("the equations use 'weight', so they are weighted");
    }
  }

  sections parts_;
  written_model& model_;
  terms& all_;
  scope names_;
};

}  // namespace

written_model understand(const std::shared_ptr<const source_text>& source,
                         std::span<const std::string> quantities, std::vector<id>* found) {
  written_model model;
  try {
    model_reader reader(source, model);
    reader.read();
    for (const std::string& each : quantities) found->push_back(reader.read_quantity(each));
    if (!quantities.empty()) reader.survey();
  } catch (const parse_error& made) {
    throw input_error(text(source->name, ": ", made.what()));
  }
  return model;
}

}  // namespace rhodes::detail::symbolic
