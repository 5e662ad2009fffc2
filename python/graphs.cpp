#include "binding.hpp"

#include <rhodes/rhs/network/delays.hpp>
#include <rhodes/rhs/network/layers.hpp>
#include <rhodes/run/set_up.hpp>

namespace rhodes::python {
namespace {

using numbers = nb::ndarray<const int, nb::c_contig, nb::device::cpu>;

direction direction_of(bool directed) {
  return directed ? direction::directed : direction::undirected;
}

graph normalised_if(bool wanted, graph made) {
  if (wanted) made.normalise_by_degree();
  return made;
}

graph from_edges(index_t nodes, const numbers& sources, const numbers& targets,
                 const doubles& weights, bool directed, bool normalise) {
  return normalised_if(normalise, {nodes,
                                   {sources.data(), sources.data() + sources.size()},
                                   {targets.data(), targets.data() + targets.size()},
                                   to_vector(weights),
                                   direction_of(directed)});
}

graph from_words(const std::string& words, run::description job) {
  job.graph = words;
  return released([&] { return graph_of(job); });
}

nb::tuple from_layers(
    const std::vector<std::tuple<std::string, graph, std::vector<double>>>& given) {
  std::vector<graph_layer> layers;
  layers.reserve(given.size());
  for (const auto& [name, edges, delays] : given) layers.push_back({name, edges, delays});
  return nb::make_tuple(layered_graph(layers), to_numpy(layered_delays(layers)));
}

nb::tuple edges_of(const graph& topology) {
  detail::require(topology.edges() <= graph::max_items, "the graph has too many edges to list");
  std::vector<index_t> sources(topology.edges());
  std::vector<index_t> targets(topology.edges());
  std::vector<double> weights(topology.edges());
  for (index_t e = 0; e < topology.edges(); ++e) {
    const edge listed = topology.edge_at(e);
    sources[e] = listed.source;
    targets[e] = listed.target;
    weights[e] = listed.weight;
  }
  return nb::make_tuple(to_numpy(std::move(sources)), to_numpy(std::move(targets)),
                        to_numpy(std::move(weights)));
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<graph>(module, "Graph")
      .def_static("from_edges", from_edges)
      .def_static("from_words", from_words)
      .def_static("from_layers", from_layers)
      .def_prop_rw("layers", &graph::layers, &graph::name_layers)
      .def_prop_ro("nodes", &graph::nodes)
      .def_prop_ro("count", &graph::edges)
      .def_prop_ro(
          "directed",
          [](const graph& topology) { return topology.direction() == direction::directed; })
      .def_prop_ro("is_implicit", &graph::is_implicit)
      .def_prop_ro("is_named",
                   [](const graph& topology) {
                     return !topology.node_names().empty() || !topology.node_ids().empty();
                   })
      .def_prop_ro("names", &graph::node_names)
      .def_prop_ro("ids", &graph::node_ids)
      .def("edges", edges_of)
      .def("delays_from_matrix", [](const graph& topology, const doubles& matrix) {
        return to_numpy(delays_from_matrix(topology, {matrix.data(), matrix.size()}));
      });
}

}  // namespace rhodes::python
