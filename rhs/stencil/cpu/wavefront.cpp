// The tiles form a ring, of which each thread takes an arc. Each apply follows the one before it by
// as many tiles as a cell can reach, so it finds its input in the cache, and overwrites nothing
// that is still to be read. It also keeps that much further from both ends of the arc. The seams
// that this leaves between arcs are filled in afterwards. No cell is computed twice.
#include <rhodes/rhs/stencil/cpu/wavefront.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

template <real T>
struct wavefront {
  std::span<const queued_apply<T>> applies;
  index_t tiles;
  index_t arcs;
  index_t reach;

  [[nodiscard]] index_t start_of(index_t arc) const { return tiles * arc / arcs; }

  void run(index_t level, index_t first, index_t end) const {
    if (first < end) applies[level].tiles->run_tiles(applies[level].arguments, first, end);
  }

  void run_arc(index_t arc) const {
    const index_t first = start_of(arc);
    const index_t end = start_of(arc + 1);
    for (index_t front = first; front < end; front += tuning::tiles_in_front) {
      for (index_t level = 0; level < std::ssize(applies); ++level) {
        const index_t lag = level * reach;
        run(level, std::max(front - lag, first + lag),
            std::min(front + tuning::tiles_in_front, end) - lag);
      }
    }
  }

  void run_seam(index_t arc) const {
    const index_t after = start_of(arc);
    const index_t before = arc == 0 ? tiles : after;
    for (index_t level = 1; level < std::ssize(applies); ++level) {
      run(level, before - level * reach, before);
      run(level, after, after + level * reach);
    }
  }
};

}  // namespace

template <real T>
void run_as_wavefront(const context& ctx, const domain<T>& cells,
                      std::span<const queued_apply<T>> applies) {
  // The last is a stage. A pass has no guard.
  if (applies.back().arguments.work.guard.halted()) return;
  for (const queued_apply<T>& each : applies) each.tiles->compile();
  const index_t tile = applies.front().tiles->tile_cells();
  const index_t tiles = divide_up(cells.grid.size, tile);
  const index_t arcs = divide_up(tiles, even_grain(ctx, tiles, cells.grid.size * cells.fields()));
  // A ghost of fourth order is made from four cells. The ring's last tile may be short.
  const int planes = std::max(cells.radius, cells.order - 1) + (cells.corners ? 1 : 0);
  const index_t reach = divide_up(planes * cells.grid.stride[cells.dimensions - 1], tile) + 1;
  const auto most = static_cast<std::size_t>(1 + tiles / arcs / (2 * reach));
  const auto each_arc = [&](const auto& run) {
    share_ranges(ctx, arcs, 1, [&](index_t arc, index_t /*next*/) { run(arc); });
  };
  while (!applies.empty()) {
    const wavefront<T> some{applies.first(std::min(most, applies.size())), tiles, arcs, reach};
    each_arc([&](index_t arc) { some.run_arc(arc); });
    if (some.applies.size() > 1) each_arc([&](index_t arc) { some.run_seam(arc); });
    applies = applies.subspan(some.applies.size());
  }
}

template void run_as_wavefront(const context&, const domain<float>&,
                               std::span<const queued_apply<float>>);
template void run_as_wavefront(const context&, const domain<double>&,
                               std::span<const queued_apply<double>>);

}  // namespace rhodes::detail
