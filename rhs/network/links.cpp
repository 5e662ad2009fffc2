#include <rhodes/rhs/network/links.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

// Calls `body(first, last)` for one range of nodes on each thread, if the graph repays threads.
template <class Body>
void share_nodes(index_t nodes, index_t links, int threads, const Body& body) {
  const int parts = links < tuning::min_links_for_threads ? 1 : threads;
#pragma omp parallel for num_threads(parts) if (parts > 1)
  for (int p = 0; p < parts; ++p) {
    body(static_cast<int>(nodes * p / parts), static_cast<int>(nodes * (p + 1) / parts));
  }
}

// Tells, row after row, which links join the same nodes as an earlier one.
class repeat_finder {
 public:
  explicit repeat_finder(const incoming_links& links) : links_(&links) {}

  /// The first slot of this row with the same source. Call it for each slot in order.
  int first_like(int slot, int target) {
    const int* sources = links_->sources.data();
    constexpr int longest_scan = 32;  // Cheaper than a miss in the cache.
    if (links_->degree(target) <= longest_scan) {
      return static_cast<int>(
          std::find(sources + links_->offsets[target], sources + slot, sources[slot]) - sources);
    }
    if (seen_.empty()) seen_.resize(links_->nodes(), -1);
    int& seen = seen_[sources[slot]];
    if (seen < links_->offsets[target]) seen = slot;
    return seen;
  }

 private:
  const incoming_links* links_;
  std::vector<int> seen_;
};

struct link_counts {
  index_t far = 0;
  index_t local = 0;
  index_t loops = 0;
  index_t repeats = 0;
};

link_counts count_links(const incoming_links& links, int first, int last, index_t near,
                        bool with_repeats) {
  link_counts counts;
  repeat_finder finder(links);
  for (int node = first; node < last; ++node) {
    for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot) {
      const int reach = std::abs(links.sources[slot] - node);
      counts.far += reach > near ? 1 : 0;
      counts.local += reach <= tuning::local_reach ? 1 : 0;
      counts.loops += reach == 0 ? 1 : 0;
      if (with_repeats && finder.first_like(slot, node) != slot) ++counts.repeats;
    }
  }
  return counts;
}

enum class selection { firsts, repeats, merged };

incoming_links select_links(const incoming_links& all, selection wanted) {
  incoming_links kept;
  kept.kind = weighting::by_link;
  kept.weights.clear();
  kept.offsets.reserve(all.offsets.size());
  kept.sources.reserve(all.sources.size());
  kept.weights.reserve(all.sources.size());
  repeat_finder finder(all);
  std::vector<std::size_t> kept_at;  // For each link of the row.
  for (int node = 0; node < all.nodes(); ++node) {
    kept_at.clear();
    for (int slot = all.offsets[node]; slot < all.offsets[node + 1]; ++slot) {
      const int first = finder.first_like(slot, node);
      kept_at.push_back(kept.sources.size());
      if ((slot != first) == (wanted == selection::repeats)) {
        kept.sources.push_back(all.sources[slot]);
        kept.weights.push_back(all.weight(slot, node));
      } else if (wanted == selection::merged) {
        kept.weights[kept_at[first - all.offsets[node]]] += all.weight(slot, node);
      }
    }
    kept.offsets.push_back(static_cast<int>(kept.sources.size()));
  }
  return kept;
}

template <class T>
buffer<T> upload_weights(const context& ctx, const std::vector<double>& weights) {
  if constexpr (std::is_same_v<T, double>) return {ctx, weights};
  std::vector<T> rounded(weights.size());
  std::transform(weights.begin(), weights.end(), rounded.begin(), in_precision<T>);
  return {ctx, rounded};
}

std::vector<double> row_totals(const incoming_links& links) {
  std::vector<double> totals(links.nodes());
  for (int node = 0; node < links.nodes(); ++node) {
    totals[node] = std::accumulate(links.weights.begin() + links.offsets[node],
                                   links.weights.begin() + links.offsets[node + 1], 0.0);
  }
  return totals;
}

}  // namespace

// Every thread reads the whole list and keeps the links into its own nodes, so the order within a
// row does not depend on the threads.
incoming_links::incoming_links(const graph& network, bool numbered, int threads)
    : offsets(network.nodes() + 1) {
  const auto for_each_own_link = [&](const auto& visit) {
    share_nodes(network.nodes(), network.edges(), threads, [&](int first, int last) {
      int position = 0;
      network.for_each_link([&](index_t edge, int source, int target, double weight) {
        if (target >= first && target < last) visit(edge, position, source, target, weight);
        ++position;
      });
    });
  };
  for_each_own_link([this](index_t, int, int, int target, double) { ++offsets[target + 1]; });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  sources.resize(offsets.back());
  if (const auto common = network.common_weight()) {
    weights = {*common};
  } else {
    kind = weighting::by_link;
    weights.resize(sources.size());
  }
  edges.resize(numbered ? sources.size() : 0);
  positions.resize(edges.size());
  std::vector<int> filled(offsets);
  for_each_own_link([&](index_t edge, int position, int source, int target, double weight) {
    const int slot = filled[target]++;
    sources[slot] = source;
    if (kind == weighting::by_link) weights[slot] = weight;
    if (!numbered) return;
    edges[slot] = static_cast<int>(edge);
    positions[slot] = position;
  });
  compress_weights();
}

void incoming_links::compress_weights() {
  if (kind != weighting::by_link) return;
  std::vector<double> of_rows(nodes(), weights.empty() ? 1 : weights[0]);
  for (int node = 0; node < nodes(); ++node) {
    if (degree(node) > 0) of_rows[node] = weights[offsets[node]];
    for (int slot = offsets[node]; slot < offsets[node + 1]; ++slot) {
      if (weights[slot] != of_rows[node]) return;
    }
  }
  weights = std::move(of_rows);
  const bool vary =
      std::adjacent_find(weights.begin(), weights.end(), std::not_equal_to()) != weights.end();
  kind = vary ? weighting::by_row : weighting::common;
  if (!vary) weights.resize(1, 1);
}

incoming_links incoming_links::with_repeats_merged() const {
  return select_links(*this, selection::merged);
}

incoming_links incoming_links::only(bool repeats) const {
  return select_links(*this, repeats ? selection::repeats : selection::firsts);
}

graph_statistics::graph_statistics(const graph& complete)
    : nodes(complete.nodes()),
      links(complete.links()),
      min_degree(static_cast<int>(std::max<index_t>(nodes - 1, 0))),
      max_degree(min_degree),
      known_distinct(true),
      complete(true) {}

graph_statistics::graph_statistics(const incoming_links& listed, index_t near, int threads)
    : nodes(listed.nodes()), links(std::ssize(listed.sources)), weights(listed.kind) {
  for (int node = 0; node < nodes; ++node) {
    min_degree = node == 0 ? listed.degree(0) : std::min(min_degree, listed.degree(node));
    max_degree = std::max(max_degree, listed.degree(node));
  }
  const bool dense = nodes <= 2 || density() >= 0.25;
  const bool crowded = mean_degree() > tuning::max_scattered_degree;
  if (!dense && !crowded && nodes <= near) return;

  link_counts all;
  share_nodes(nodes, links, threads, [&](int first, int last) {
    const link_counts own = count_links(listed, first, last, near, dense);
#pragma omp critical(rhodes_link_counts)
    all = {all.far + own.far, all.local + own.local, all.loops + own.loops,
           all.repeats + own.repeats};
  });
  far_links = all.far;
  local_links = crowded ? all.local : 0;
  known_distinct = dense && all.repeats == 0;
  complete = known_distinct && weights != weighting::by_link &&
             (all.loops == 0 || all.loops == nodes) && links - all.loops == nodes * (nodes - 1);
}

template <real T>
stored_links<T>::stored_links(const context& ctx, const incoming_links& from, wanted parts) {
  rows.nodes = from.nodes();
  bool even = true;
  for (int node = 0; node < rows.nodes; ++node) {
    rows.max_degree = std::max(rows.max_degree, from.degree(node));
    even = even && from.degree(node) == from.degree(0);
  }
  if (!even) offsets = buffer<int>(ctx, from.offsets);
  if (parts.lists) sources = buffer<int>(ctx, from.sources);
  if (from.kind == weighting::common) {
    rows.common_weight = in_precision<T>(from.weights[0]);
  } else if (parts.lists || from.kind == weighting::by_row) {
    weights = upload_weights<T>(ctx, from.weights);
  }
  if (parts.total_weights && from.kind == weighting::by_link) {
    total_weights = upload_weights<T>(ctx, row_totals(from));
  }
  rows.offsets = offsets.data();
  rows.places = rows.sources = sources.data();
  rows.weights = weights.data();
  rows.weights_by_row = from.kind == weighting::by_row;
  rows.total_weights = total_weights.data();
  rows.links = from.offsets.back();
}

template <real T>
stored_links<T>::stored_links(const graph& complete)
    : rows{.nodes = static_cast<int>(complete.nodes()),
           .max_degree = graph_statistics(complete).max_degree,
           .common_weight = in_precision<T>(complete.common_weight().value_or(1))} {}

template struct stored_links<float>;
template struct stored_links<double>;

}  // namespace rhodes::detail
