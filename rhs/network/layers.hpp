// Several graphs on the same nodes, as one.
#pragma once

#include <rhodes/rhs/network/graph.hpp>

#include <span>

namespace rhodes {

struct graph_layer {
  std::string name;
  graph edges;
  /// None, one for all its edges, or one for each.
  std::vector<double> delays{};
};

/// A directed graph of each layer's links in turn. If the layers name their nodes, it has all that
/// any of them names; otherwise they must have equally many. Throws `input_error` if not.
[[nodiscard]] graph layered_graph(std::span<const graph_layer> layers);

/// For `network_options::delays` on that graph; empty if no layer has any.
[[nodiscard]] std::vector<double> layered_delays(std::span<const graph_layer> layers);

}  // namespace rhodes
