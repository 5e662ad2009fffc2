#include <rhodes/equations/language/reading.hpp>

#include <rhodes/core/strings.hpp>
#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/rhs/symbolic/model_calls.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

// An entry that is wholly a reduction is a pass under its own name.
pass_kind pass_of(const source_span& written) {
  const std::vector<token> words = tokens_of(written, 0);
  const std::optional<pass_kind> kind = reduction_named(words[0].spelling);
  if (!kind || words[1].spelling != "(") return pass_kind::cell;
  int open = 0;
  for (std::size_t k = 1; k + 2 < words.size(); ++k) {
    open += words[k].spelling == "(" ? 1 : words[k].spelling == ")" ? -1 : 0;
    if (open == 0) return pass_kind::cell;
  }
  return *kind;
}

class declarer {
 public:
  explicit declarer(reading from) : parts_(from.parts), model_(from.model), names_(from.names) {}

  void parameters() {
    for (const auto& [section, kind] : parameter_sections) {
      for (const entry& each : parts_[section]) add_parameter(each.key, kind);
    }
  }

  void variables() {
    for (const entry& each : parts_["equations"]) {
      if (!is_group(each)) add_variable(each.key);
      for (const entry& own : is_group(each) ? each.entries : none_) add_variable(own.key);
    }
    for (const source_span& species : species_in(parts_)) {
      if (!names_.knows(species.words)) add_variable(species);
    }
    for (const entry& each : parts_.list("complex"))
      static_cast<void>(names_.find_parts(value_in(each), roles(role::variable), "a variable"));
    for (const entry& each : parts_["edge_equations"]) {
      names_.declare(each.key,
                     {role::edge_variable, static_cast<int>(model_.edge_variables.size())});
      model_.edge_variables.push_back({each.key.words});
    }
  }

  // The name of a type is the condition that a node has it.
  void types() {
    for (const entry& each : parts_["equations"]) {
      if (!is_group(each)) continue;
      if (!names_.knows("type")) {
        add_parameter({"type", each.key.source, each.key.first}, role::site_parameter);
        model_.parameters.back().value = {model_.all.number(0)};
      }
      const std::optional<symbol> type = names_.declared("type");
      if (!type || type->is != role::site_parameter)
        each.key.refuse("with types of node, 'type' can only be a node parameter");
      define_choice(each.key, *type, model_.parameters[type->index].choices);
    }
  }

  // That of a layer is the same for an edge.
  void edges() {
    for (const entry& each : parts_["edges"]) {
      if (!is_group(each)) {
        add_edge_sum(each.key);
        continue;
      }
      if (model_.layers.empty())
        model_.parameters.push_back(
            {layer_parameter, role::edge_parameter, {model_.all.number(0)}});
      define_choice(each.key,
                    {role::edge_parameter, static_cast<int>(model_.parameters.size()) - 1},
                    model_.layers);
      for (const entry& own : each.entries) add_edge_sum(own.key);
    }
  }

  // A node has no neighbours to show a field to.
  void auxiliaries() {
    for (const entry& each : parts_["auxiliary"]) {
      if (model_.family == family::network) {
        names_.define(each.key, value_in(each));
        continue;
      }
      const pass_kind kind = pass_of(value_in(each));
      names_.declare(each.key, {is_reduction(kind) ? role::reduction : role::auxiliary,
                                static_cast<int>(model_.auxiliaries.size())});
      model_.auxiliaries.push_back({each.key.words, kind});
    }
  }

 private:
  [[nodiscard]] bool is_group(const entry& each) const {
    return each.kind == entry::form::table && model_.family == family::network;
  }

  void add_parameter(const source_span& name, role kind) {
    names_.declare(name, {kind, static_cast<int>(model_.parameters.size())});
    model_.parameters.push_back({name.words, kind});
  }

  void add_variable(const source_span& name) {
    if (const auto known = names_.declared(name.words); known && known->is == role::variable)
      return;
    const symbol own{role::variable, static_cast<int>(model_.variables.size())};
    const id zero = model_.all.number(0);
    if (std::ranges::any_of(parts_.list("complex"),
                            [&](const entry& each) { return each.value.words == name.words; })) {
      names_.declare_complex(name, own);
      model_.variables.push_back({name.words + real_suffix, zero});
      model_.variables.push_back({name.words + imaginary_suffix, zero});
    } else {
      names_.declare(name, own);
      model_.variables.push_back({name.words, zero});
    }
    if (model_.variables.size() > parts_.max_variables())
      name.refuse(text("this model can have only ", parts_.max_variables(), " equations"));
  }

  void add_edge_sum(const source_span& name) {
    const symbol own{role::edge_sum, static_cast<int>(model_.edge_sums.size())};
    if (own.index == sections::max_entries)
      name.refuse(text("this model can have only ", sections::max_entries, " such entries"));
    names_.declare(name, own);
    model_.edge_sums.push_back(-1);
  }

  void define_choice(const source_span& name, symbol number, std::vector<std::string>& choices) {
    terms& all = model_.all;
    names_.define(name,
                  all.make(operation::equal,
                           {all.name(number), all.number(static_cast<double>(choices.size()))}));
    choices.push_back(name.words);
  }

  const sections& parts_;
  written_model& model_;
  scope& names_;
  std::vector<entry> none_;
};

}  // namespace

void declare_names(reading from) {
  declarer declare(from);
  declare.parameters();
  for (const entry& each : from.parts["definitions"]) from.names.define(each.key, value_in(each));
  for (const entry& each : from.parts["functions"])
    from.names.functions().define(each.key, value_in(each));
  if (from.model.family == family::covariance) return;
  declare_inputs(from);
  declare.auxiliaries();
  declare.types();
  declare.edges();
  declare.variables();
}

}  // namespace rhodes::detail::symbolic
