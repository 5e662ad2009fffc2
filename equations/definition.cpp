#include <rhodes/equations/definition_parts.hpp>

#include <rhodes/equations/compiled_text.hpp>
#include <rhodes/equations/events/places.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/expressions/formula.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes {
namespace {

using namespace detail;
using symbolic::symbol;

/// A term of the text at each site of a model, with the parameters that it had at first.
class site_formula {
 public:
  template <real T>
  site_formula(const definition_parts& parts, int expression, const rhs<T>& model,
               std::string_view name)
      : formula_(parts.written->model.all, expression), name_(name) {
    const auto* on_grid = dynamic_cast<const stencil<T>*>(&model);
    places_ = symbolic::places_of(model.layout().whole().sites,
                                  on_grid != nullptr ? on_grid->grid() : grid());
    const symbolic::written_model& written = parts.written->model;
    for (const symbol each : written.all.names_in(expression)) {
      if (!symbolic::is_parameter(each)) continue;
      const std::string& parameter = written.parameters[each.index].name;
      parameters_[each.index] = {
          parameter,
          [values = dynamic_cast<const with_parameters<T>&>(model).get(parameter)](
              index_t /*member*/, index_t site) { return values[values.size() == 1 ? 0 : site]; }};
    }
  }

  /// Takes its parameters from a sweep, and says whether that varies any.
  bool follow(const members& all) {
    bool any = false;
    for (auto& [number, parameter] : parameters_) {
      for (const sweep_axis& axis : all.axes()) {
        if (axis.name() != parameter.name) continue;
        parameter.value = [axis](index_t member, index_t /*site*/) {
          return axis.value_of(member);
        };
        any = true;
      }
      const auto by_site =
          std::ranges::find(all.site_functions(), parameter.name, &site_function::name);
      if (by_site == all.site_functions().end()) continue;
      parameter = *by_site;
      any = true;
    }
    return any;
  }

  double operator()(index_t member, index_t site) const {
    const double value = formula_([&](symbol name) {
      return symbolic::is_parameter(name) ? parameters_.at(name.index).value(member, site)
                                          : symbolic::value_at(places_, site, name);
    });
    if (!std::isfinite(value))
      throw input_error(text("the expression that first gives ", in_quotes(name_), " is ", value,
                             places_.count > 1 ? text(" at site ", site) : ""));
    return value;
  }

 private:
  symbolic::formula formula_;
  std::string name_;
  site_places places_;
  std::map<int, site_function> parameters_;
};

template <real T>
std::vector<double> values_of(const definition_parts& parts, const usual_values& usual,
                              const rhs<T>& model, std::string_view name, const std::string& stream,
                              const numbering& own, std::uint64_t seed) {
  if (usual.expression < 0) return generated_values(usual.words, stream, own, seed);
  const site_formula at(parts, usual.expression, model, name);
  std::vector<double> values(own.size());
  for (index_t i = 0; i < own.size(); ++i) values[i] = at(0, own[i]);
  return values;
}

template <class Model>
std::unique_ptr<Model> with_arrays(const definition_parts& parts, std::unique_ptr<Model> model,
                                   std::uint64_t seed) {
  const std::vector<parameter_info> all = model->parameters();
  for (const auto& [name, usual] : parts.arrays) {
    const parameter_info& about = *std::ranges::find(all, name, &parameter_info::name);
    const index_t count = about.size;
    const std::vector<double> values =
        values_of(parts, usual, *model, name, name, {count, index_range{0, count}}, seed);
    if (about.kind == parameter_kind::number)
      model->set(name, values[0]);
    else
      model->set(name, values);
  }
  return model;
}

bool is_taken(const std::string& name, const members& all, const std::vector<std::string>& except) {
  return std::ranges::count(except, name) > 0 ||
         std::ranges::count(all.axes(), name, &sweep_axis::name) > 0 ||
         std::ranges::count(all.site_functions(), name, &site_function::name) > 0;
}

template <real T>
const model_makers<T>& makers_of(const definition_parts& parts, family wanted) {
  constexpr const char* needs[] = {"is a small system, which takes no graph, grid or data",
                                   "needs a graph", "needs a grid",
                                   "is a covariance function, which is fitted to data"};
  require(parts.family == wanted, parts.name, " ", needs[static_cast<int>(parts.family)]);
  return std::get<model_makers<T>>(parts.makers);
}

}  // namespace

void detail::allow_unused_weights(const model_definition& definition) {
  definition.parts().written->model.ignores_weights = true;
}

const std::string& model_definition::name() const { return parts_->name; }
family model_definition::family() const { return parts_->family; }
bool model_definition::is_built_in() const { return parts_->written == nullptr; }
int model_definition::events() const {
  if (is_built_in()) return 0;
  const symbolic::written_model& model = parts_->written->model;
  return static_cast<int>(model.events.size() + model.step_events.size());
}
const std::string& model_definition::text() const { return parts_->text; }

template <real T>
std::unique_ptr<ode_system<T>> model_definition::make(const context& ctx,
                                                      std::uint64_t seed) const {
  return with_arrays(*parts_, makers_of<T>(*parts_, family::system).system(ctx), seed);
}

template <real T>
std::unique_ptr<network<T>> model_definition::make(const context& ctx, const graph& topology,
                                                   const network_options& options,
                                                   std::uint64_t seed) const {
  return with_arrays(*parts_,
                     makers_of<T>(*parts_, family::network).network(ctx, topology, options), seed);
}

template <real T>
std::unique_ptr<stencil<T>> model_definition::make(const context& ctx, const grid& cells,
                                                   const stencil_options& options,
                                                   std::uint64_t seed) const {
  return with_arrays(*parts_, makers_of<T>(*parts_, family::stencil).stencil(ctx, cells, options),
                     seed);
}

template <real T>
std::unique_ptr<gaussian_process<T>> model_definition::make(const context& ctx,
                                                            const gaussian_data& data,
                                                            index_t members) const {
  return makers_of<T>(*parts_, family::covariance).process(ctx, data, members);
}

template <real T>
std::vector<double> model_definition::start(const rhs<T>& model, std::string_view field,
                                            std::uint64_t seed) const {
  const std::vector<std::string> fields = model.layout().all_fields();
  require(fields.size() == parts_->starts.size(), name(), " has no start for this model");
  const numbering own = items_of(model.layout(), field);
  const auto place = std::ranges::find(fields, field) - fields.begin();
  return values_of(*parts_, parts_->starts[place], model, field, start_stream(field, place == 0),
                   own, seed);
}

template <real T>
std::vector<double> model_definition::start(const rhs<T>& model, std::uint64_t seed) const {
  std::vector<double> all;
  for (const std::string& field : model.layout().all_fields()) {
    const std::vector<double> values = start(model, field, seed);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

template <real T>
bool model_definition::vary_draws(members& all, const rhs<T>& model, std::uint64_t seed,
                                  const std::vector<std::string>& except) const {
  bool any = false;
  const auto draw = [&](const std::string& name, const std::string& words,
                        const std::string& stream, index_t sites) {
    if (!is_distribution(words) || sites == 0 || is_taken(name, all, except)) return;
    const distribution drawn(words, stream, seed);
    all.vary(
        {name, [=](index_t member, index_t site) { return drawn(member * sites + site); }, true},
        sites);
    any = true;
  };
  const std::vector<parameter_info> known =
      dynamic_cast<const with_parameters<T>&>(model).parameters();
  for (const auto& [name, usual] : parts_->arrays)
    draw(name, usual.words, name, std::ranges::find(known, name, &parameter_info::name)->size);
  const std::vector<std::string> fields = model.layout().all_fields();
  for (std::size_t k = 0; k < fields.size() && k < parts_->starts.size(); ++k) {
    draw(fields[k], parts_->starts[k].words, start_stream(fields[k], k == 0),
         model.layout().whole().find(fields[k]).count);
  }
  return any;
}

template <real T>
void model_definition::vary_starts(members& all, const rhs<T>& model,
                                   const std::vector<std::string>& except) const {
  const std::vector<std::string> fields = model.layout().all_fields();
  for (std::size_t k = 0; k < fields.size() && k < parts_->starts.size(); ++k) {
    const int expression = parts_->starts[k].expression;
    if (expression < 0 || is_taken(fields[k], all, except)) continue;
    site_formula at(*parts_, expression, model, fields[k]);
    if (at.follow(all)) all.vary(fields[k], std::function<double(index_t, index_t)>(at));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                                      \
  template std::unique_ptr<ode_system<T>> model_definition::make<T>(const context&, std::uint64_t) \
      const;                                                                                       \
  template std::unique_ptr<network<T>> model_definition::make<T>(                                  \
      const context&, const graph&, const network_options&, std::uint64_t) const;                  \
  template std::unique_ptr<stencil<T>> model_definition::make<T>(                                  \
      const context&, const grid&, const stencil_options&, std::uint64_t) const;                   \
  template std::unique_ptr<gaussian_process<T>> model_definition::make<T>(                         \
      const context&, const gaussian_data&, index_t) const;                                        \
  template std::vector<double> model_definition::start(const rhs<T>&, std::uint64_t) const;        \
  template std::vector<double> model_definition::start(const rhs<T>&, std::string_view,            \
                                                       std::uint64_t) const;                       \
  template bool model_definition::vary_draws(members&, const rhs<T>&, std::uint64_t,               \
                                             const std::vector<std::string>&) const;               \
  template void model_definition::vary_starts(members&, const rhs<T>&,                             \
                                              const std::vector<std::string>&) const
// NOLINTEND(bugprone-macro-parentheses)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes
