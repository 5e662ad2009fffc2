#include <rhodes/equations/language/model.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>
#include <rhodes/equations/grid_words.hpp>
#include <rhodes/equations/language/document.hpp>
#include <rhodes/equations/language/event_reader.hpp>
#include <rhodes/equations/language/sections.hpp>
#include <rhodes/equations/language/symmetry.hpp>
#include <rhodes/equations/value_words.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

constexpr uses of_place = roles(role::node, role::nodes, role::position, role::spacing);
constexpr uses of_site = of_place | roles(role::time, role::parameter, role::site_parameter);
constexpr uses of_passes = roles(role::auxiliary, role::reduction) | neighbours;
constexpr uses of_edge = of_a_node | roles(role::time, role::parameter, role::nodes, role::weight,
                                           role::edge_parameter, role::edge_variable);

constexpr setting in_derivative{
    "an equation", of_site | of_passes | roles(role::variable, role::edge_sum, role::degree)};
constexpr setting in_edge{"an edge", of_edge, true};
constexpr setting in_noise{"noise", of_site | roles(role::variable, role::degree)};
constexpr setting in_start{"a start", of_site & ~roles(role::time)};
constexpr setting in_edge_start{"an edge's start", roles(role::parameter, role::nodes)};
constexpr setting in_number{"a parameter's value (unlike an entry under [definitions])", 0};
constexpr setting in_array{in_number.description, of_place};
constexpr setting in_wall{"a boundary", of_site};
constexpr setting in_covariance{"a covariance",
                                roles(role::parameter, role::distance, role::same, role::input)};

/// Declares every name first, so that the order of the sections does not matter.
class model_reader {
 public:
  model_reader(const std::shared_ptr<const source_text>& source, written_model& model)
      : parts_(source), model_(model), names_(parts_.kind(), model.all) {
    model.family = parts_.kind();
  }

  void read() {
    declare();
    names_.check_names();
    read_parameters();
    if (model_.family == family::covariance) {
      const source_span& written = value_in(parts_["equations"].front());
      model_.covariance = names_.read(written, in_covariance);
      if (!is_symmetric(model_.all, model_.covariance))
        written.refuse("a covariance must stay the same when _i and _j are swapped");
    } else {
      read_equations();
      read_starts();
      read_options();
    }
    for (const entry& each : parts_["auxiliary"]) read_auxiliary(each);
    for (const entry& each : parts_["boundaries"]) read_boundary(each);
    for (const entry& each : parts_.list("events"))
      model_.events.push_back(read_event(each, model_, names_, of_site));
    survey();
  }

 private:
  void declare() {
    const auto add = [this](const entry& each, role kind, const auto& list) {
      names_.declare(each.key, {kind, static_cast<int>(list.size())});
    };
    for (const auto& [section, kind] : parameter_sections) {
      for (const entry& each : parts_[section]) {
        add(each, kind, model_.parameters);
        model_.parameters.push_back({each.key.words, kind});
      }
    }
    for (const entry& each : parts_["definitions"]) names_.define(each.key, value_in(each));
    if (model_.family == family::covariance) return;
    for (const entry& each : parts_["equations"]) {
      add(each, role::variable, model_.variables);
      model_.variables.push_back({each.key.words});
    }
    for (const entry& each : parts_["edge_equations"]) {
      add(each, role::edge_variable, model_.edge_variables);
      model_.edge_variables.push_back({each.key.words});
    }
    for (const entry& each : parts_["edges"]) {
      add(each, role::edge_sum, model_.edge_sums);
      model_.edge_sums.push_back(-1);
    }
    for (const entry& each : parts_["auxiliary"]) {
      const pass_kind kind = reduction_in(value_in(each).words);
      add(each, is_reduction(kind) ? role::reduction : role::auxiliary, model_.auxiliaries);
      model_.auxiliaries.push_back({each.key.words, kind});
    }
  }

  static pass_kind reduction_in(const std::string& words) {
    const std::string_view name = trim(std::string_view(words).substr(0, words.find('(')));
    if (words.find('(') == std::string::npos) return pass_kind::cell;
    return name == "sum"       ? pass_kind::sum
           : name == "mean"    ? pass_kind::mean
           : name == "minimum" ? pass_kind::minimum
           : name == "maximum" ? pass_kind::maximum
                               : pass_kind::cell;
  }

  given_value read_given(const entry& each, const setting& place) {
    const source_span& written = value_in(each);
    if (!is_distribution(written.words)) return {names_.read(written, place)};
    shown_at(written, [&] { return distribution(written.words, each.key.words, 0); });
    return {-1, written.words};
  }

  void read_parameters() {
    auto next = model_.parameters.begin();
    for (const auto& [section, kind] : parameter_sections) {
      for (const entry& each : parts_[section]) {
        const given_value value =
            read_given(each, kind == role::site_parameter ? in_array : in_number);
        if (model_.family == family::covariance &&
            (value.expression < 0 || model_.all[value.expression].value <= 0))
          each.value.refuse("a covariance's parameters are positive numbers");
        next++->value = value;
      }
    }
  }

  void read_equations() {
    const auto read_all = [this](const char* section, const setting& place, const auto& store) {
      int number = 0;
      for (const entry& each : parts_[section]) store(number++, names_.read(value_in(each), place));
    };
    read_all("equations", in_derivative,
             [this](int k, id value) { model_.variables[k].derivative = value; });
    read_all("edges", in_edge, [this](int k, id value) { model_.edge_sums[k] = value; });
    read_all("edge_equations", in_edge,
             [this](int k, id value) { model_.edge_variables[k].derivative = value; });
    for (const entry& each : parts_["noise"]) {
      model_.noise.resize(model_.variables.size(), model_.all.number(0));
      const symbol of = names_.find(each.key, roles(role::variable), "a variable");
      model_.noise[of.index] = names_.read(value_in(each), in_noise);
    }
  }

  void read_starts() {
    for (auto* list : {&model_.variables, &model_.edge_variables}) {
      for (variable& each : *list) each.start = {model_.all.number(0)};
    }
    for (const entry& each : parts_["initial"]) {
      const symbol of =
          names_.find(each.key, roles(role::variable, role::edge_variable), "a variable");
      if (of.is == role::variable)
        model_.variables[of.index].start = read_given(each, in_start);
      else
        model_.edge_variables[of.index].start = read_given(each, in_edge_start);
    }
  }

  void read_options() {
    for (const entry& each : parts_.list("angles")) {
      static_cast<void>(names_.find(value_in(each), roles(role::variable), "a variable"));
      model_.angles.push_back(each.value.words);
    }
    if (const entry* order = parts_.find("order"))
      model_.order = choice_in(*order, {"2", "4"}) == 0 ? 2 : 4;
    if (const entry* weighted = parts_.find("weighted")) {
      model_.ignores_weights = !truth_in(*weighted);
      const bool uses_weight = std::ranges::any_of(names_.roots(), [this](id root) {
        return (model_.all[root].uses & roles(role::weight)) != 0;
      });
      if (model_.ignores_weights && uses_weight)
        weighted->value.refuse("the equations use 'weight', so they are weighted");
    }
  }

  id read_from(const source_span& written, std::size_t offset, const setting& place) {
    const std::vector<id> found = parse_list(written, offset, model_.all, names_);
    if (found.size() != 1) written.refuse("one value is needed here", offset);
    names_.check(found[0], written, offset, place);
    return model_.all.as_number(found[0]);
  }

  void read_auxiliary(const entry& each) {
    const int number = names_.find(each.key, of_passes, "auxiliary").index;
    auxiliary_field& made = model_.auxiliaries[number];
    const std::string& words = each.value.words;
    const std::size_t offset = is_reduction(made.kind) ? words.find('(') : 0;
    int open = 0;
    for (std::size_t k = offset; is_reduction(made.kind) && k < words.size(); ++k) {
      open += words[k] == '(' ? 1 : words[k] == ')' ? -1 : 0;
      if (open == 0 && words.find_first_not_of(" \t\n", k + 1) != std::string::npos)
        each.value.refuse("a reduction must be the whole entry", k + 1);
    }
    made.value = read_from(each.value, offset, in_derivative);
    for (const symbol used : model_.all.names_in(made.value)) {
      if ((roles(used.is) & of_passes) != 0 && used.index >= number)
        each.value.refuse(in_quotes(model_.auxiliaries[used.index].name) +
                          " must stand above this to be used in it");
    }
  }

  void read_boundary(const entry& each) {
    const source_span& written = value_in(each);
    written_boundary made{shown_at(each.key, [&] {
      return boundary_of(each.key.words == "all" ? "periodic" : each.key.words + ":periodic");
    })};
    if (!made.boundary.field.empty()) {
      static_cast<void>(names_.find({made.boundary.field, each.key.source, each.key.first},
                                    roles(role::variable, role::auxiliary),
                                    "a field, all, or a side such as x or y-high"));
    }
    const std::size_t equals = written.words.find('=');
    std::string numbers = written.words.substr(0, equals);
    const std::vector<id> given = equals == std::string::npos
                                      ? std::vector<id>()
                                      : parse_list(written, equals + 1, model_.all, names_);
    for (std::size_t k = 0; k < given.size(); ++k) {
      names_.check(given[k], written, equals + 1,
                   k + 1 < given.size() ? setting{"a coefficient of robin", 0} : in_wall);
      const id value = model_.all.as_number(given[k]);
      numbers += text(k == 0 ? "=" : ",", model_.all[value].value);
      if (model_.all[value].uses != 0) made.value = value;
    }
    made.boundary.condition = shown_at(written, [&] { return condition_of(numbers); });
    if (made.value >= 0) made.boundary.condition.value = varying;
    model_.boundaries.push_back(made);
  }

  void survey() {
    std::vector<bool> is_used(model_.parameters.size());
    for (const id each : model_.all.within(names_.roots())) {
      const term& made = model_.all[each];
      model_.used |= made.uses;
      if (made.kind != operation::name) continue;
      const uses kind = roles(made.name.is);
      if ((kind & roles(role::position, role::spacing, role::input)) != 0)
        model_.axes = std::max(model_.axes, made.name.index + 1);
      if ((kind & roles(role::parameter, role::site_parameter, role::edge_parameter)) != 0)
        is_used[made.name.index] = true;
    }
    for (std::size_t k = 0; k < is_used.size(); ++k) {
      if (!is_used[k])
        model_.notes.push_back("the parameter " + in_quotes(model_.parameters[k].name) +
                               " is not used");
    }
  }

  static constexpr std::pair<const char*, role> parameter_sections[] = {
      {"parameters", role::parameter},
      {"node_parameters", role::site_parameter},
      {"cell_parameters", role::site_parameter},
      {"edge_parameters", role::edge_parameter}};

  sections parts_;
  written_model& model_;
  scope names_;
};

}  // namespace

written_model understand(const std::shared_ptr<const source_text>& source) {
  written_model model;
  try {
    model_reader(source, model).read();
  } catch (const parse_error& made) {
    throw input_error(text(source->name, ": ", made.what()));
  }
  return model;
}

}  // namespace rhodes::detail::symbolic
