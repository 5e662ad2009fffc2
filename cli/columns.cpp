#include "columns.hpp"

#include "set_up.hpp"

namespace rhodes::cli {
namespace {

using detail::text;

// Such as x[a] for a node, and k[a->b] for a link.
std::function<std::string(index_t)> state_columns(const layout& shape, const graph& topology) {
  std::vector<std::pair<int, int>> ends;
  if (shape.links > 0) {
    topology.for_each_link(
        [&ends](index_t, int source, int target, double) { ends.emplace_back(source, target); });
  }
  return [&shape, &topology, ends = std::move(ends)](index_t i) {
    const index_t past_nodes = i - shape.sites * std::ssize(shape.fields);
    if (past_nodes < 0) {
      return text(shape.fields[i / shape.sites], "[", topology.node_name(i % shape.sites), "]");
    }
    const auto [source, target] = ends[past_nodes % shape.links];
    return text(shape.link_fields[past_nodes / shape.links], "[", topology.node_name(source), "->",
                topology.node_name(target), "]");
  };
}

// Such as u[3][7] for row 3 and column 7.
std::string cell_name(const grid& cells, const std::string& field, index_t cell) {
  std::string place;
  for (int axis = 0; axis < cells.dimensions(); cell /= cells.along(axis++).cells)
    place.insert(0, text("[", cell % cells.along(axis).cells, "]"));
  return field + place;
}

}  // namespace

template <real T>
columns<T> network_columns(const rhs<T>& model, const graph& topology) {
  return {model.size(), state_columns(model.layout(), topology)};
}

template <real T>
columns<T> field_columns(stencil<T>& model, const std::vector<std::string>& chosen) {
  const std::vector<std::string>& fields = chosen.empty() ? model.layout().fields : chosen;
  const index_t cells = model.layout().sites;
  const auto name = [&model, &fields, cells](index_t i) {
    return cell_name(model.grid(), fields[i / cells], i % cells);
  };
  if (chosen.empty()) return {model.size(), name};
  const auto values = [&model, &fields](const snapshot<T>& saved) {
    std::vector<T> all;
    for (const std::string& field : fields) {
      const std::vector<T> part =
          saved.context().to_host(model.field(field, saved.values(), saved.time()));
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  };
  return {cells * std::ssize(fields), name, values};
}

template <real T>
columns<T> observed_columns(const rhs<T>& model, const run_description& job) {
  const std::vector<observable<T>> observables = observables_of(job, model);
  std::vector<std::string> names;
  for (const auto& each : observables)
    names.insert(names.end(), each.names.begin(), each.names.end());
  return {
      .count = std::ssize(names),
      .name = [names](index_t i) { return names[i]; },
      .observed = [observables](const snapshot<T>& saved) { return measure(observables, saved); }};
}

#define RHODES_INSTANTIATE(T)                                                      \
  template columns<T> network_columns(const rhs<T>&, const graph&);                \
  template columns<T> field_columns(stencil<T>&, const std::vector<std::string>&); \
  template columns<T> observed_columns(const rhs<T>&, const run_description&)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);

}  // namespace rhodes::cli
