#include <rhodes/rhs/network/delays.hpp>

#include <rhodes/core/errors.hpp>

#include <cmath>

namespace rhodes {
namespace {

using detail::require;

bool can_be_delay(double value) { return value >= 0 && std::isfinite(value); }

[[noreturn]] void refuse(const std::string& which, double value) {
  throw input_error(detail::text("the delay", which, " is ", value, ", which is ",
                                 value < 0 ? "negative" : "not finite"));
}

std::string between(const graph& topology, index_t source, index_t target) {
  return detail::text(" from node ", topology.node_name(source), " to node ",
                      topology.node_name(target));
}

}  // namespace

std::vector<double> delays_from_matrix(const graph& topology, std::span<const double> matrix) {
  const index_t nodes = topology.nodes();
  require(std::ssize(matrix) == nodes * nodes, "the matrix of delays has ", matrix.size(),
          " entries, but a graph of ", nodes, " nodes needs ", nodes, " by ", nodes);
  for (index_t i = 0; i < nodes * nodes; ++i)
    detail::check_delay(topology, i % nodes, i / nodes, matrix[i]);
  return detail::delays_at_edges(
      topology, [=](index_t target, index_t source) { return matrix[target * nodes + source]; });
}

std::vector<double> detail::delays_at_edges(const graph& topology,
                                            const std::function<double(index_t, index_t)>& entry) {
  std::vector<double> delays(topology.edges());
  for (index_t e = 0; e < topology.edges(); ++e) {
    const auto [source, target, weight] = topology.edge_at(e);
    delays[e] = entry(target, source);
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the way back
    const double back =
        topology.direction() == direction::directed ? delays[e] : entry(source, target);
    constexpr double rounding = 1e-6;
    if (std::abs(back - delays[e]) <= rounding * back) continue;
    throw input_error(text("the delay", between(topology, source, target), " is ", delays[e],
                           ", and ", back,
                           " the other way, but an undirected edge has one: make "
                           "the matrix symmetric, or give a directed graph that lists both ways"));
  }
  return delays;
}

void detail::check_delay(const graph& topology, index_t source, index_t target, double delay) {
  if (!can_be_delay(delay)) refuse(between(topology, source, target), delay);
}

void detail::check_delays(const graph& topology, std::span<const double> delays) {
  require(delays.size() == 1 || std::ssize(delays) == topology.edges(), "there are ", delays.size(),
          " delays, but the graph lists ", topology.edges(), " edges",
          std::ssize(delays) == topology.nodes() * topology.nodes()
              ? ": pass a matrix through delays_from_matrix"
              : "");
  for (index_t e = 0; e < std::ssize(delays); ++e) {
    if (can_be_delay(delays[e])) continue;
    if (delays.size() == 1) refuse("", delays[e]);
    const auto [source, target, weight] = topology.edge_at(e);
    refuse(between(topology, source, target), delays[e]);
  }
}

}  // namespace rhodes
