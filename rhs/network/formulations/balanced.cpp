#include <rhodes/rhs/network/formulations/engine.hpp>
#include <rhodes/rhs/network/formulations/tiling.hpp>

#include <algorithm>
#include <bit>

namespace rhodes::detail {
namespace {

static_assert(tuning::block_threads <= 256, "a link's row in its tile is one byte");

int lanes_for(int nodes) {
  const auto affordable = static_cast<unsigned>(tuning::block_threads / nodes);
  return std::min(warp_lanes, static_cast<int>(std::bit_floor(affordable)));
}

// How many rows from `first` on make one tile.
int rows_in_tile(const incoming_links& links, int first) {
  const int most = std::min(tuning::block_threads, links.nodes() - first);
  int longest = links.degree(first);
  int rows = 1;
  for (; rows < most; ++rows) {
    longest = std::max(longest, links.degree(first + rows));
    if (links.offsets[first + rows + 1] - links.offsets[first] > links_per_tile) break;
    if (longest > tuning::max_terms_per_lane * lanes_for(rows + 1)) break;
  }
  return rows;
}

template <real T>
class balancing final : public engine<T> {
 public:
  explicit balancing(const engine_inputs<T>& from)
      : context_(from.problem.ctx), kernel_(from.kernels().balanced) {
    graph_layouts<T>& kept = from.layouts;
    if (kept.tiles.size() == 0) {
      const tiling plan(from.links());
      kept.tile_rows = {context_, plan.rows};
      kept.tile_parts = plan.parts;
      kept.tiles = {context_, plan.tiles};
    }
    const index_t parts = from.members.count * kept.tile_parts;
    part_sums_ = {context_, parts * from.kernels().term_width};
    finished_parts_ = zeroed_buffer<unsigned>(context_, parts);
    tiled_ = {kept.tiles.data(), kept.tile_rows.data(), part_sums_.data(), kept.tile_parts,
              finished_parts_.data()};
    shape_ = {.blocks = kept.tiles.size(),
              .threads = tuning::block_threads,
              .shared_bytes = sizeof(T) * links_per_tile * from.kernels().term_width,
              .awaits_earlier = true};
    require(gpu_of(context_).resident_blocks(kernel_, shape_) > 0,
            "the balanced formulation does not fit a multiprocessor of this GPU");
  }

  void run(stage_arguments<T>& arguments) override {
    arguments.tiled = tiled_;
    shape_.members = arguments.work.members.count;
    gpu_of(context_).launch(kernel_, shape_, arguments);
  }

 private:
  context context_;
  kernel_handle kernel_;
  launch_shape shape_;
  buffer<T> part_sums_;
  buffer<unsigned> finished_parts_;
  tiled_links<T> tiled_;
};

}  // namespace

tiling::tiling(const incoming_links& links) : rows(links.sources.size()) {
  std::vector<link_tile> whole;
  for (int node = 0; node < links.nodes();) {
    const int count = rows_in_tile(links, node);
    const int first = links.offsets[node];
    const int size = links.offsets[node + count] - first;
    const auto cuts = static_cast<int>(divide_up(size, tuning::links_per_part));
    if (cuts <= 1) whole.push_back({node, count, first, size, lanes_for(count), 0, 1});
    for (int p = 0; cuts > 1 && p < cuts; ++p) {
      const int done = p * tuning::links_per_part;
      const int share = std::min(tuning::links_per_part, size - done);
      tiles.push_back({node, 1, first + done, share, warp_lanes, p, cuts});
    }
    for (int row = 1; row < count; ++row) {
      std::fill_n(rows.begin() + links.offsets[node + row], links.degree(node + row), row);
    }
    node += count;
  }
  parts = static_cast<int>(tiles.size());
  tiles.insert(tiles.end(), whole.begin(), whole.end());
}

template <real T>
engine_ptr<T> balanced_engine(const engine_inputs<T>& from) {
  return std::make_unique<balancing<T>>(from);
}

template engine_ptr<float> balanced_engine(const engine_inputs<float>&);
template engine_ptr<double> balanced_engine(const engine_inputs<double>&);

}  // namespace rhodes::detail
