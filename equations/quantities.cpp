#include <rhodes/equations/quantities.hpp>

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/summaries.hpp>

namespace rhodes::detail {
namespace {

template <class Quantity, real T>
struct quantity_makers {
  using of_field = Quantity (*)(const rhs<T>&, std::string_view);

  Quantity (*order)(const rhs<T>&);
  Quantity (*planar_order)(const rhs<T>&, std::string_view, std::string_view);
  of_field mean;
  of_field minimum;
  of_field maximum;
};

template <class Quantity, real T>
std::vector<Quantity> quantities(const model_definition& definition,
                                 const std::vector<std::string>& names, const rhs<T>& model,
                                 const quantity_makers<Quantity, T>& make) {
  std::vector<Quantity> wanted;
  for (const std::string& name : names) {
    if (name == "order") {
      const phases where = definition.parts().phases;
      require(where != phases::none, definition.name(), " has no phases, and so no order parameter",
              definition.is_built_in() ? "" : ": list its first variable in 'angles'");
      wanted.push_back(where == phases::x_and_y ? make.planar_order(model, "x", "y")
                                                : make.order(model));
      continue;
    }
    require(name == "mean" || name == "min" || name == "max", "there is no observable ",
            in_quotes(name), "; use order, mean, min or max");
    require(name != "mean" || model.layout().has_even_volumes,
            "the observable 'mean' would count cells of all volumes alike: save \"mean(",
            model.layout().fields.front(), ")\" in its place");
    const auto of_field = name == "mean" ? make.mean : name == "min" ? make.minimum : make.maximum;
    for (const std::string& field : model.layout().all_fields())
      wanted.push_back(of_field(model, field));
  }
  return wanted;
}

}  // namespace

bool has_phases(const model_definition& definition) {
  return definition.parts().phases != phases::none;
}

template <real T>
std::vector<observable<T>> observables_of(const model_definition& definition,
                                          const std::vector<std::string>& names,
                                          const rhs<T>& model) {
  using namespace models;
  return quantities<observable<T>, T>(
      definition, names, model,
      {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

template <real T>
std::vector<summary<T>> summaries_of(const model_definition& definition,
                                     const std::vector<std::string>& names, const rhs<T>& model) {
  using namespace models::summaries;
  return quantities<summary<T>, T>(
      definition, names, model,
      {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                                    \
  template std::vector<summary<T>> summaries_of(const model_definition&,                         \
                                                const std::vector<std::string>&, const rhs<T>&); \
  template std::vector<observable<T>> observables_of(                                            \
      const model_definition&, const std::vector<std::string>&, const rhs<T>&)
// NOLINTEND(bugprone-macro-parentheses)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::detail
