#include <rhodes/rhs/network/resident/link_tables.hpp>

#include <algorithm>
#include <bit>
#include <numeric>
#include <queue>
#include <span>
#include <tuple>

namespace rhodes::detail {
namespace {

constexpr int max_links_in_lane = 32;

using block_nodes = std::vector<int>;

index_t work_of(const incoming_links& links, const block_nodes& nodes) {
  index_t work = 0;
  for (const int node : nodes) work += links.degree(node) + 1;
  return work;
}

// Consecutive nodes, unless their links are uneven: then each in turn, from the highest degree
// down, joins the block with the least work.
std::vector<block_nodes> share_out(const incoming_links& links, int blocks) {
  const index_t nodes = links.nodes();
  std::vector<int> all(nodes);
  std::iota(all.begin(), all.end(), 0);
  std::vector<block_nodes> shares(blocks);
  index_t most = 0;
  for (int b = 0; b < blocks; ++b) {
    shares[b].assign(all.begin() + b * nodes / blocks, all.begin() + (b + 1) * nodes / blocks);
    most = std::max(most, work_of(links, shares[b]));
  }
  if (10 * most * blocks <= 11 * work_of(links, all)) return shares;

  std::ranges::sort(all, {}, [&](int node) { return std::pair(-links.degree(node), node); });
  using load = std::pair<index_t, int>;
  std::priority_queue<load, std::vector<load>, std::greater<>> with_room;
  for (int b = 0; b < blocks; ++b) with_room.emplace(0, b);
  shares.assign(blocks, {});
  for (const int node : all) {
    const auto [work, b] = with_room.top();
    with_room.pop();
    shares[b].push_back(node);
    if (std::ssize(shares[b]) < places_in_block(nodes, blocks))
      with_room.emplace(work + links.degree(node) + 1, b);
  }
  for (block_nodes& each : shares) std::ranges::sort(each);
  return shares;
}

/// Consecutive links of a node, which some lanes of one warp share.
struct row_part {
  int node;  ///< Within the block.
  int first_slot;
  int links;
  int lanes;
  int sum;

  [[nodiscard]] int links_of(int lane) const { return (links - lane + lanes - 1) / lanes; }
};

std::vector<row_part> cut_rows(const incoming_links& links, const block_nodes& nodes, int longest) {
  std::vector<row_part> parts;
  for (int own = 0; own < std::ssize(nodes); ++own) {
    const index_t degree = links.degree(nodes[own]);
    const index_t count = divide_up(degree, index_t{warp_lanes} * longest);
    for (index_t k = 0; k < count; ++k) {
      const auto first = static_cast<int>(k * degree / count);
      const auto size = static_cast<int>((k + 1) * degree / count) - first;
      const auto lanes = std::bit_ceil(static_cast<unsigned>(divide_up(size, longest)));
      parts.push_back({own, links.offsets[nodes[own]] + first, size, static_cast<int>(lanes),
                       static_cast<int>(parts.size())});
    }
  }
  return parts;
}

using slice_parts = std::span<const row_part>;

// Parts that are alike share a slice, and the longest slices come first.
std::vector<slice_parts> slices_of(std::vector<row_part>& parts) {
  std::ranges::sort(parts, {}, [](const row_part& each) {
    return std::tuple(-each.lanes, -each.links_of(0), each.sum);
  });
  std::vector<slice_parts> slices;
  for (auto first = parts.begin(); first != parts.end();) {
    auto end = first;
    while (end != parts.end() && end->lanes == first->lanes &&
           (end - first) * first->lanes < warp_lanes)
      ++end;
    slices.emplace_back(first, end);
    first = end;
  }
  std::ranges::sort(slices, {}, [](slice_parts each) {
    return std::pair(-each.front().links_of(0), each.data());
  });
  return slices;
}

// The shortest lanes that give each warp only one slice, unless those are far above the mean.
std::vector<row_part> best_parts(const incoming_links& links, const block_nodes& nodes,
                                 int threads) {
  const index_t mean = divide_up(work_of(links, nodes) - std::ssize(nodes), threads);
  const auto most = static_cast<int>(min<index_t>(mean + mean / 2 + 1, max_links_in_lane));
  for (auto longest = static_cast<int>(std::clamp<index_t>(mean, 1, most));; ++longest) {
    std::vector<row_part> parts = cut_rows(links, nodes, longest);
    if (longest == most || std::ssize(slices_of(parts)) <= threads / warp_lanes) return parts;
  }
}

template <real T>
struct block_table {
  void add(slice_parts parts, const incoming_links& links, const block_nodes& nodes,
           const std::vector<int>& place_of) {
    const int width = parts.front().lanes;
    const int longest = parts.front().links_of(0);
    const std::size_t first = sources.size();
    slices.push_back({rows(), width});
    lanes.resize(lanes.size() + warp_lanes);
    sources.resize(first + divide_up(longest, links_in_row) * links_in_row * warp_lanes);
    if (kind != link_weights::in_lanes) weights.resize(sources.size());
    for (int lane = 0; lane < std::ssize(parts) * width; ++lane) {
      const row_part& part = parts[lane / width];
      const int count = part.links_of(lane % width);
      slice_lane<T>& own = lanes[lanes.size() - warp_lanes + lane];
      own.slot_and_links = part.first_slot + lane % width + (count << own.slot_bits);
      own.node = part.node;
      own.sum = part.sum;
      own.weight = in_precision<T>(links.weight(part.first_slot, nodes[part.node]));
      for (int k = 0; k < count; ++k) {
        const int slot = own.first_slot() + k * width;
        const std::size_t at =
            first + index_t{k / links_in_row * warp_lanes + lane} * links_in_row + k % links_in_row;
        sources[at] = place_of[links.sources[slot]];
        if (kind == link_weights::in_rows) weights[at] = in_precision<T>(links.weights[slot]);
      }
    }
  }

  [[nodiscard]] int rows() const {
    return static_cast<int>(sources.size()) / (links_in_row * warp_lanes);
  }

  void append_to(std::vector<unsigned char>& bytes) const {
    const auto append = [&bytes](const auto& values) {
      const auto* first = reinterpret_cast<const unsigned char*>(values.data());
      bytes.insert(bytes.end(), first, first + std::span(values).size_bytes());
    };
    append(slices);
    append(lanes);
    append(sources);
    append(weights);
  }

  link_weights kind;
  std::vector<link_slice> slices{};
  std::vector<slice_lane<T>> lanes{};
  std::vector<int> sources{};
  std::vector<T> weights{};
};

}  // namespace

template <real T>
link_tables<T>::link_tables(const incoming_links& links, int team_blocks, int threads,
                            link_weights weights) {
  const int room = places_in_block(links.nodes(), team_blocks);
  const std::vector<block_nodes> shares = share_out(links, team_blocks);
  places.resize(index_t{team_blocks} * room);
  std::vector<int> place_of(links.nodes());
  for (int b = 0; b < team_blocks; ++b) {
    for (int place = b * room; const int node : shares[b]) {
      places[place].node = node;
      place_of[node] = place++;
    }
  }
  for (const block_nodes& nodes : shares) {
    std::vector<row_part> parts = best_parts(links, nodes, threads);
    block_table<T> table{weights};
    for (const slice_parts each : slices_of(parts)) table.add(each, links, nodes, place_of);
    for (const row_part& part : parts) {
      team_place& own = places[place_of[nodes[part.node]]];
      own.first_sum = own.sums++ == 0 ? part.sum : std::min(own.first_sum, part.sum);
    }
    const index_t first = std::ssize(bytes);
    table.append_to(bytes);
    blocks.push_back({first, static_cast<int>(std::ssize(bytes) - first),
                      static_cast<int>(nodes.size()), static_cast<int>(table.slices.size()),
                      table.rows()});
    max_sums = std::max(max_sums, static_cast<int>(parts.size()));
    max_bytes = std::max(max_bytes, blocks.back().bytes);
  }
}

template struct link_tables<float>;
template struct link_tables<double>;

}  // namespace rhodes::detail
