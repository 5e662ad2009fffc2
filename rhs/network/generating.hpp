// What the graph generators share.
#pragma once

#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/errors.hpp>
#include <rhodes/core/random.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace rhodes::detail {

class draws {
 public:
  explicit draws(std::uint64_t seed) : random_{.seed = seed, .stream = 0x6772617068} {}

  double uniform() { return random_.uniform(drawn_++); }
  index_t below(index_t bound) {
    return static_cast<index_t>(uniform() * static_cast<double>(bound));
  }

 private:
  random_sequence random_;
  index_t drawn_ = 0;
};

/// The same for both ways of an edge.
inline index_t pair_key(index_t a, index_t b) { return std::min(a, b) << 32 | std::max(a, b); }

class edge_collector {
 public:
  /// Refuses a graph that is too large, before any of it is made.
  edge_collector(index_t nodes, double mean_degree) : nodes_(nodes) {
    require(nodes >= 1 && nodes <= graph::max_items, "a generated graph has from 1 to ",
            graph::max_items, " nodes, not ", nodes);
    const double links = std::round(static_cast<double>(nodes) * mean_degree);
    require(links <= graph::max_items, "a graph has at most ", graph::max_items,
            " directed edges, not ", links);
    const double bytes = 12 * links;  // The list, and what a generator needs beside it.
    if (bytes > host_room()) {
      throw memory_error(text("generating ", links, " directed edges needs ", bytes_text(bytes),
                              ", and there is not enough memory: the host has room for ",
                              bytes_text(host_room())));
    }
  }

  void add(index_t source, index_t target) {
    sources.push_back(static_cast<int>(source));
    targets.push_back(static_cast<int>(target));
  }
  [[nodiscard]] graph finish() {
    return {nodes_, std::move(sources), std::move(targets), {}, direction::undirected};
  }

  std::vector<int> sources;
  std::vector<int> targets;

 private:
  index_t nodes_;
};

}  // namespace rhodes::detail
