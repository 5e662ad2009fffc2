#include <rhodes/rhs/stencil/trips/choice.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr int max_registers = 255;
constexpr int max_spilled_registers = 72;
constexpr int registers_per_scheduler = 512;  // For each lane.
constexpr std::size_t reserved_shared_bytes = 2048;
constexpr std::size_t shared_bytes_of_reductions = 512;
// These keep the code short, and quick to compile.
constexpr int max_patch_values = 32;
constexpr int max_streamed_evaluations = 8;

std::vector<triple> patches_for(int section_axes) {
  if (section_axes == 1) return {{1, 1, 1}, {2, 1, 1}, {4, 1, 1}, {8, 1, 1}};
  if (section_axes == 2)
    return {{1, 1, 1}, {1, 2, 1}, {1, 3, 1}, {1, 4, 1}, {2, 2, 1}, {1, 6, 1},
            {2, 3, 1}, {1, 8, 1}, {2, 4, 1}, {2, 6, 1}, {2, 8, 1}, {4, 4, 1}};
  return {{1, 1, 1}, {1, 1, 2}, {1, 1, 3}, {1, 2, 2}, {1, 2, 3}, {1, 2, 4}, {1, 3, 3}, {1, 4, 4}};
}

class shape_search {
 public:
  shape_search(const trip_problem& problem, const trip_costs& costs)
      : problem_(problem), costs_(costs), cells_(problem.cells), most_at_once_(problem.cells) {
    if (!problem.form.is_split) return;
    const int axis = problem.dimensions - 1;
    cells_[axis] += 2 * costs.reach().halo[axis];
    most_at_once_[axis] = problem.max_ghost_planes;
  }

  void try_patch(bool streams, const triple& patch, int spare_registers) {
    shape_ = {.streams = streams, .patch = patch};
    for (int axis = 0; axis < 3; ++axis) {
      if (patch[axis] > most_at_once_[axis]) return;
    }
    if (shape_.cells() > 1 && shape_.cells() * problem_.fields > max_patch_values) return;
    const int wanted = costs_.fit_registers(shape_) + spare_registers;
    // A cell of very many fields has no smaller patch to turn to.
    const int registers = std::min(wanted, max_registers);
    if (wanted - registers > (shape_.cells() == 1 && !streams ? max_spilled_registers : 0)) return;
    slowdown_ = 1 + 4 * (wanted - registers) / spill_that_doubles_time;
    const int most_warps = problem_.gpu.architecture == 75 ? 32 : 48;
    const int warps =
        std::min(most_warps, registers_per_scheduler /
                                 static_cast<int>(divide_up(registers, 8) * 8) * schedulers);
    for (const int threads : {64, 128, 192, 256, 384, 512, 640, 768, 1024}) {
      shape_.threads = threads;
      const std::size_t bytes = costs_.shared_bytes(shape_) + reserved_shared_bytes +
                                (problem_.reduced.empty() ? 0 : shared_bytes_of_reductions);
      shape_.blocks = std::min({warps * warp_lanes / threads, 16,
                                static_cast<int>(problem_.gpu.shared_bytes_per_block / bytes)});
      if (shape_.blocks > 0) cover(0, threads);
    }
  }

  trip_shape best;

 private:
  // Those of a rank's ghosts count too.
  [[nodiscard]] bool has_ends(int axis) const {
    return (problem_.form.wall_axes >> axis & 1) != 0 ||
           (problem_.form.is_split && axis == problem_.dimensions - 1);
  }

  // With at most so many threads, or no tiles if they own no cell.
  [[nodiscard]] tiled_axis tiled(int axis, int threads) const {
    const int cells = cells_[axis];
    const int patch = shape_.patch[axis];
    const int halo = costs_.reach().halo[axis];
    if (threads * patch >= cells && (has_ends(axis) || cells % patch == 0))
      return {static_cast<int>(divide_up(cells, patch)), 1, cells, 0};
    if (threads * patch <= 2 * halo) return {.tiles = 0};
    const int between = cells - (has_ends(axis) ? 2 * halo : 0);
    const auto tiles = static_cast<int>(divide_up(between, threads * patch - 2 * halo));
    threads = static_cast<int>(divide_up(divide_up(between, tiles) + 2 * halo, patch));
    const int stride = threads * patch - 2 * halo;
    return {threads, static_cast<int>(divide_up(between, stride)), stride, halo};
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each axis.
  void cover(int axis, int threads) {
    if (axis >= std::min(problem_.dimensions, 3)) return consider();
    if (shape_.streams && axis + 1 == problem_.dimensions) return cut_into_chunks(axis);
    const bool is_last = axis + (shape_.streams ? 2 : 1) == problem_.dimensions;
    for (int some = threads; some > (is_last ? threads * 3 / 5 : 0);) {
      const tiled_axis along = shape_.axes[axis] = tiled(axis, some);
      if (along.tiles == 0) return;
      cover(axis + 1, threads / along.threads);
      some = std::min(along.threads - 1, along.threads * (problem_.dimensions < 3 ? 15 : 14) / 16);
    }
  }

  void cut_into_chunks(int axis) {
    const int halo = costs_.reach().halo[axis];
    const int between = cells_[axis] - (has_ends(axis) ? 2 * halo : 0);
    if (between < 1 || costs_.lag() > most_at_once_[axis]) return;
    shape_.axes[axis] = {};
    const index_t sections = shape_.tiles() * costs_.members();
    for (const int waves : {1, 2, 3, 4, 6, 10}) {
      const index_t places = index_t{waves} * shape_.blocks * problem_.gpu.multiprocessors;
      const index_t stride = divide_up(between, std::clamp<index_t>(places / sections, 1, between));
      shape_.axes[axis] = {1, static_cast<int>(divide_up(between, stride)),
                           static_cast<int>(stride), halo};
      consider();
    }
  }

  void consider() {
    shape_.seconds = slowdown_ * costs_.seconds(shape_);
    if (shape_.seconds < best.seconds) best = shape_;
  }

  const trip_problem& problem_;
  const trip_costs& costs_;
  triple cells_;         // With a rank's ghosts.
  triple most_at_once_;  // No grid that the kernel sees is shorter.
  trip_shape shape_;
  double slowdown_ = 1;
};

chosen_trip best_trip(const trip_problem& problem, const trip_request& request,
                      const stage_group& group, int steps, int spare_registers) {
  const trip_costs costs(problem, request, group, steps);
  if (problem.form.is_split &&
      costs.reach().halo[problem.dimensions - 1] > problem.max_ghost_planes)
    return {};
  shape_search search(problem, costs);
  const bool may_stream = problem.dimensions > 1 && !problem.corners && problem.reduced.empty() &&
                          problem.form.exchanges() > 0 && problem.form.walls != wall_kind::any &&
                          steps * (group.end - group.first) <= max_streamed_evaluations;
  for (int streams = 0; streams <= (may_stream ? 1 : 0); ++streams) {
    for (const triple& patch : patches_for(problem.dimensions - streams))
      search.try_patch(streams != 0, patch, spare_registers);
  }
  return {costs.form_of(search.best), search.best, costs.shared_bytes(search.best),
          costs.reach().halo};
}

}  // namespace

trip_choice choose_trips(const trip_problem& problem, const trip_request& request,
                         int spare_registers) {
  trip_choice best;
  const int stages = request.step.end - request.step.first;
  const auto consider = [&](int trips, int steps) {
    trip_choice found{.steps = steps, .seconds_per_step = 0};
    stage_group group = request.step;
    // Early stages hold fewer vectors, so they make the longer trips.
    for (int left = trips; left > 0; --left, group.first = group.end) {
      group.end = group.first + static_cast<int>(divide_up(group.stages - group.first, left));
      found.trips.push_back(best_trip(problem, request, group, steps, spare_registers));
      found.seconds_per_step += found.trips.back().shape.seconds / steps;
    }
    if (found.seconds_per_step < best.seconds_per_step) best = found;
  };
  for (int longest = stages; longest > 0; --longest) {
    const auto trips = static_cast<int>(divide_up(stages, longest));
    if (divide_up(stages, trips) == longest) consider(trips, 1);
  }
  if (request.is_attempt) return best;
  for (const int steps : {2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128}) consider(1, steps);
  return best;
}

}  // namespace rhodes::detail
