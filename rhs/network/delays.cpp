#include <rhodes/rhs/network/delays.hpp>

#include <rhodes/core/errors.hpp>

#include <algorithm>
#include <cmath>
#include <set>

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

bool is_positive(double delay) { return delay > 0; }

constexpr const char* orientation =
    ". Entry (i, j) is for the edge by which j drives i, so a matrix from NetworkX needs its "
    "transpose";

void check_orientation(const graph& topology, const std::function<double(index_t, index_t)>& entry,
                       const std::vector<double>& delays) {
  std::set<std::pair<index_t, index_t>> reversed;
  for (index_t e = 0; e < topology.edges(); ++e) {
    const auto [from, to, weight] = topology.edge_at(e);
    if (delays[e] == 0 && entry(from, to) > 0) reversed.emplace(to, from);
  }
  for (index_t e = 0; e < topology.edges() && !reversed.empty(); ++e)
    reversed.erase({topology.edge_at(e).source, topology.edge_at(e).target});
  if (reversed.empty()) return;
  const auto [to, from] = *reversed.begin();
  throw input_error(detail::text("the edge", between(topology, from, to),
                                 " has no delay, but the way back has one and is no edge",
                                 orientation));
}

}  // namespace

std::vector<double> delays_from_matrix(const graph& topology, std::span<const double> matrix) {
  const index_t nodes = topology.nodes();
  require(std::ssize(matrix) == nodes * nodes, "the matrix of delays has ", matrix.size(),
          " entries, but a graph of ", nodes, " nodes needs ", nodes, " by ", nodes);
  for (index_t i = 0; i < nodes * nodes; ++i)
    detail::check_delay(topology, i % nodes, i / nodes, matrix[i]);
  return detail::delays_at_edges(
      topology, [=](index_t target, index_t source) { return matrix[target * nodes + source]; },
      std::ranges::any_of(matrix, is_positive));
}

std::vector<double> detail::delays_at_edges(const graph& topology,
                                            const std::function<double(index_t, index_t)>& entry,
                                            bool any_is_positive) {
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
  if (topology.direction() == direction::directed) check_orientation(topology, entry, delays);
  require(!any_is_positive || delays.empty() || std::ranges::any_of(delays, is_positive),
          "the matrix has delays only where the graph has no edge", orientation);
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
