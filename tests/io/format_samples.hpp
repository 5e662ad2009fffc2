// What write_format_samples.py puts in its files.
#pragma once

#include "graph_reading.hpp"

#include <rhodes/io/read_values.hpp>

#include <set>

namespace rhodes::test {

inline std::string format_sample(const std::string& name) { return sample("formats/" + name); }

inline void ignore_note(const std::string& /*note*/) {}

inline graph named_sample_graph() { return read_graph(sample("named.graphml")); }

/// As `links`, in an order that does not depend on the file's.
inline std::multiset<std::string> link_set(const graph& topology) {
  std::multiset<std::string> all;
  topology.for_each_link([&](index_t /*number*/, int source, int target, double weight) {
    all.insert(
        detail::text(topology.node_name(source), ">", topology.node_name(target), ":", weight));
  });
  return all;
}

/// For the nodes of the named graph.
inline std::vector<double> omega_in(const std::string& name) {
  const graph nodes = named_sample_graph();
  return read_values(format_sample(name),
                     {.names = {"omega"}, .nodes = &nodes, .on_note = ignore_note});
}

inline std::vector<double> sample_omega() { return {0.5, 1.5, 2.5, 3.5}; }

inline std::string copies(const std::string& piece, int count) {
  std::string all;
  for (int k = 0; k < count; ++k) all += piece;
  return all;
}

}  // namespace rhodes::test
