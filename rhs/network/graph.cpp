#include <rhodes/rhs/network/graph.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/view.hpp>
#include <rhodes/rhs/network/links.hpp>

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

namespace rhodes {
namespace {

using detail::require;

// The entries of A in sorted rows, with parallel links added up and zeros dropped.
struct matrix {
  explicit matrix(const graph& topology)
      : rows(topology, false,
             std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 4)) {
    std::vector<std::pair<int, double>> row;
    int kept = 0;
    for (int node = 0; node < rows.nodes(); ++node) {
      row.clear();
      for (int e = rows.offsets[node]; e < rows.offsets[node + 1]; ++e)
        row.emplace_back(rows.sources[e], rows.weight(e, node));
      std::sort(row.begin(), row.end());
      rows.offsets[node] = kept;
      for (std::size_t k = 0; k < row.size(); ++k) {
        if (k + 1 < row.size() && row[k + 1].first == row[k].first)
          row[k + 1].second += row[k].second;
        else if (row[k].second != 0)
          put(kept++, node, row[k].first, row[k].second);
      }
    }
    rows.offsets.back() = kept;
  }

  void put(int slot, int node, int source, double value) {
    rows.sources[slot] = source;
    if (rows.kind == detail::weighting::by_link) rows.weights[slot] = value;
    if (value != rows.weight(slot, node)) sums.emplace_back(slot, value);
  }

  [[nodiscard]] double value(int slot, int node) const {
    const auto sum = std::ranges::lower_bound(sums, slot, {}, &std::pair<int, double>::first);
    return sum != sums.end() && sum->first == slot ? sum->second : rows.weight(slot, node);
  }

  // Row after row, the mirror image of each entry is the next one of its own row.
  [[nodiscard]] bool is_symmetric() const {
    std::vector<int> next(rows.offsets);
    for (int node = 0; node < rows.nodes(); ++node) {
      for (int slot = rows.offsets[node]; slot < rows.offsets[node + 1]; ++slot) {
        const int other = rows.sources[slot];
        const int mirror = next[other]++;
        if (mirror == rows.offsets[other + 1] || rows.sources[mirror] != node ||
            value(mirror, other) != value(slot, node))
          return false;
      }
    }
    return true;
  }

  detail::incoming_links rows;
  std::vector<std::pair<int, double>> sums;  ///< Of parallel links, where no slot has a weight.
};

}  // namespace

graph::graph(index_t nodes, const std::vector<edge>& edges, rhodes::direction way)
    : nodes_(nodes), way_(way) {
  check_sizes(std::ssize(edges));
  for (const edge& listed : edges) {
    check_edge(sources_.size(), listed);
    sources_.push_back(static_cast<int>(listed.source));
    targets_.push_back(static_cast<int>(listed.target));
    weights_.push_back(listed.weight);
  }
  count_links();
}

graph::graph(index_t nodes, std::vector<int> sources, std::vector<int> targets,
             std::vector<double> weights, rhodes::direction way)
    : nodes_(nodes),
      sources_(std::move(sources)),
      targets_(std::move(targets)),
      weights_(std::move(weights)),
      way_(way) {
  require(targets_.size() == sources_.size() &&
              (weights_.empty() || weights_.size() == sources_.size()),
          "a graph's columns differ in length: ", sources_.size(), " sources, ", targets_.size(),
          " targets and ", weights_.size(), " weights");
  check_sizes(edges());
  for (index_t e = 0; e < edges(); ++e) check_edge(e, edge_at(e));
  count_links();
}

graph complete_graph(index_t nodes, double weight) {
  require(std::isfinite(weight), "the weight ", weight, " is not finite");
  graph all(nodes, {}, direction::undirected);
  all.implicit_ = true;
  all.weight_ = weight;
  all.links_ = 2 * all.edges();
  return all;
}

void graph::count_links() {
  for_each_link([this](index_t, int, int, double) { ++links_; });
  if (!weights_.empty() && std::ranges::count(weights_, weights_[0]) == edges()) {
    weight_ = weights_[0];
    weights_ = std::vector<double>();
  }
}

std::optional<double> graph::common_weight() const {
  if (implicit_) return nodes_ > 1 ? weight_ / divisor(0) : weight_;
  if (weights_.empty() && way_ != direction::skew && !normalised_) return weight_;
  return {};
}

void graph::normalise_by_degree() {
  if (!normalised_ && !implicit_) {
    degrees_.resize(nodes_);
    for_each_link([this](index_t, int, int target, double) { ++degrees_[target]; });
  }
  normalised_ = true;
}

void graph::check_sizes(index_t edges) const {
  require(nodes_ >= 0 && nodes_ <= max_items, "a graph has from 0 to ", max_items, " nodes, not ",
          nodes_);
  const index_t links = way_ == direction::directed ? edges : 2 * edges;
  require(links <= max_items, "a graph has at most ", max_items, " directed edges, not ", links);
}

void graph::check_edge(std::size_t number, const edge& listed) const {
  for (const index_t end : {listed.source, listed.target}) {
    require(end >= 0 && end < nodes_, "edge ", number, " names node ", end,
            ", which is out of range: the graph has ", nodes_, " nodes, counted from 0");
  }
  require(std::isfinite(listed.weight), "edge ", number, " has the weight ", listed.weight,
          ", which is not finite");
}

edge graph::edge_at(index_t number) const {
  detail::check_index(number, edges());
  if (!implicit_) return {sources_[number], targets_[number], listed_weight(number)};
  auto target = static_cast<index_t>(std::sqrt(2 * static_cast<double>(number))) + 2;
  while (target * (target - 1) / 2 > number) --target;
  return {number - target * (target - 1) / 2, target, weight_};
}

std::string graph::node_name(index_t node) const {
  detail::check_index(node, nodes_);
  if (!names_.empty()) return names_[node];
  return std::to_string(ids_.empty() ? node : ids_[node]);
}

void graph::name_nodes(std::vector<std::string> names) {
  require(std::ssize(names) == nodes_, names.size(), " names were given for ", nodes_, " nodes");
  names_ = std::move(names);
  ids_.clear();
}

void graph::name_nodes(std::vector<index_t> ids) {
  require(std::ssize(ids) == nodes_, ids.size(), " ids were given for ", nodes_, " nodes");
  ids_ = std::move(ids);
  names_.clear();
}

graph_summary graph::summary() const {
  if (implicit_) {
    const double weight = common_weight().value_or(0);
    const index_t entries = weight == 0 ? 0 : links_;
    return {nodes_, entries, weight * static_cast<double>(entries), entries == 0 ? 0 : nodes_ - 1};
  }
  const matrix a(*this);
  graph_summary counts{.nodes = nodes_, .entries = a.rows.offsets.back()};
  for (int node = 0; node < nodes_; ++node) {
    counts.max_degree = std::max<index_t>(counts.max_degree, a.rows.degree(node));
    for (int slot = a.rows.offsets[node]; slot < a.rows.offsets[node + 1]; ++slot)
      counts.weight_sum += a.value(slot, node);
  }
  counts.symmetric = (way_ == direction::undirected && !normalised_) || a.is_symmetric();
  return counts;
}

}  // namespace rhodes
