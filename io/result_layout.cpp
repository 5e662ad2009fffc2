#include <rhodes/io/result_layout.hpp>

#include <rhodes/integrators/drivers/schedule.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/system/system.hpp>
#include <rhodes/version.hpp>

#include <algorithm>

namespace rhodes {
namespace {

std::vector<result_axis> axes_of(const grid& cells) {
  std::vector<result_axis> axes;
  for (int which = cells.dimensions() - 1; which >= 0; --which) {
    result_axis& line =
        axes.emplace_back(result_axis{detail::axis_name(which), cells.along(which).cells});
    for (index_t i = 0; i < line.size; ++i) line.positions.push_back(cells.position(which, i));
  }
  return axes;
}

result_axis link_axis(index_t links, const graph* topology) {
  result_axis made{"link", links};
  if (topology == nullptr) return made;
  topology->for_each_link([&](index_t, int source, int target, double) {
    made.names.push_back(topology->node_name(source) + "->" + topology->node_name(target));
  });
  return made;
}

template <real T>
void add_parameters(result_layout& made, const rhs<T>& model,
                    const std::vector<std::string>& sites) {
  const auto* named = dynamic_cast<const with_parameters<T>*>(&model);
  if (named == nullptr) return;
  for (const parameter_info& each : named->parameters()) {
    if (each.kind == parameter_kind::series && !each.value) continue;
    result_array& added =
        made.arrays.emplace_back(result_array{{"parameters/" + each.name}, named->get(each.name)});
    if (each.value) continue;
    added.axes = each.kind == parameter_kind::per_edge ? std::vector<std::string>{"edge"} : sites;
    if (each.kind == parameter_kind::per_edge &&
        std::ranges::count(made.axes, "edge", &result_axis::name) == 0)
      made.axes.push_back({"edge", each.size});
  }
}

}  // namespace

const result_axis& result_layout::axis(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &result_axis::name);
  if (found == axes.end()) throw input_error("the result has no axis " + detail::in_quotes(name));
  return *found;
}

index_t result_layout::size_of(const result_variable& variable) const {
  index_t size = 1;
  for (const std::string& name : variable.axes) size *= axis(name).size;
  return size;
}

index_t result_layout::width() const {
  index_t sum = 0;
  for (const result_variable& each : variables) sum += size_of(each);
  return sum;
}

std::string result_layout::column_name(const result_variable& variable, index_t place) const {
  std::string labels;
  for (auto k = std::ssize(variable.axes) - 1; k >= 0; --k) {
    const result_axis& along = axis(variable.axes[k]);
    labels.insert(0, '[' + along.label(place % along.size) + ']');
    place /= along.size;
  }
  return variable.name + labels;
}

template <real T>
result_layout layout_of_result(const rhs<T>& model, time_span span, const solve_options& options,
                               const graph* topology) {
  const layout shape = model.layout().whole();
  detail::require(topology == nullptr || topology->nodes() == shape.sites,
                  "the graph is not the model's");
  detail::require(detail::is_finite(span.end - span.start), "the interval from ", span.start,
                  " to ", span.end, " is not finite");
  result_layout made{.single_precision = std::is_same_v<T, float>,
                     .rows = detail::save_schedule(span, options, true).count(),
                     .may_end_early = options.steady || !options.events.empty()};
  if (const auto* on_grid = dynamic_cast<const stencil<T>*>(&model))
    made.axes = axes_of(on_grid->grid());
  else if (topology != nullptr)
    made.axes = {{"node", shape.sites, {}, topology->node_names(), topology->node_ids()}};
  else if (dynamic_cast<const ode_system<T>*>(&model) == nullptr)
    made.axes = {{"site", shape.sites}};
  std::vector<std::string> sites(made.axes.size());
  std::ranges::transform(made.axes, sites.begin(), &result_axis::name);
  for (const std::string& field : shape.fields) made.variables.push_back({field, sites});
  if (!shape.link_fields.empty()) made.axes.push_back(link_axis(shape.links, topology));
  for (const std::string& field : shape.link_fields) made.variables.push_back({field, {"link"}});
  add_parameters(made, model, sites);

  made.attributes = {
      {"version", RHODES_VERSION},
      {"method", std::string(options.tableau ? "own tableau" : name_of(options.method))},
      {"precision", made.single_precision ? "f32" : "f64"}};
  if (options.dt) made.attributes["dt"] = *options.dt;
  if (!options.fixed_step && (options.tableau || is_adaptive(options.method))) {
    if (options.rtols.empty()) made.attributes["rtol"] = options.rtol;
    if (options.atols.empty() && options.atol) made.attributes["atol"] = *options.atol;
  }
  return made;
}

template result_layout layout_of_result(const rhs<float>&, time_span, const solve_options&,
                                        const graph*);
template result_layout layout_of_result(const rhs<double>&, time_span, const solve_options&,
                                        const graph*);

}  // namespace rhodes
