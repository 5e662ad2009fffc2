#include <rhodes/rhs/stencil/trips/costs.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

// A least-squares fit to 790 shapes of 70 stencils on an H100, which it gives to within 16%. Times
// are in cycles of its clock.
namespace fit {
constexpr double cycles_per_second = 1.755e9;
constexpr double instructions_per_operation[] = {0.5, 0.77};  // In float and in double.
constexpr double instructions_per_access = 17;
constexpr double instructions_per_error = 76;
constexpr double cache_bytes_per_cycle = 29;  // For each multiprocessor, as is the next.
constexpr double memory_bytes_per_cycle = 12;
constexpr double launch = 4200;
constexpr double grid_barrier = 1100;
constexpr double first_load = 1900;
constexpr double stream_start = 2700;
constexpr double instructions_per_listed_read[] = {60, 60, 180};  // By dimensions.
constexpr double listed_latency[] = {6, 20};  // If few tiles have listed cells, and if all do.
}  // namespace fit

// Cycles: for a reduction in a tile, for one between tiles, and for ranks to exchange their ghosts.
constexpr double reduction_in_tile = 500;
constexpr double reduction_between_tiles = 2500;
constexpr double exchange_between_ranks = 100'000;

// With fewer on their way to a multiprocessor, the memory idles.
constexpr int least_bytes_in_flight = 8192;
constexpr int max_unrolled_operations = 800;

}  // namespace

trip_costs::trip_costs(const trip_problem& problem, const trip_request& request,
                       const stage_group& group, int steps)
    : problem_(problem),
      request_(request),
      group_(group),
      steps_(steps),
      evaluations_(steps * (group.end - group.first)),
      exchanges_(problem.form.exchanges()),
      words_(problem.scalar_bytes / 4),
      reach_(problem.reach_of(evaluations_, request.is_noisy)),
      stores_(group.is_last() ? 1 : 0) {
  for (const field_set each : problem.form.spreading) shown_ += rank_in(each);
  for (int row = group.first; row < group.end_row(); ++row)
    terms_ += group.terms(row) + (group.terms(row) > 1 ? 1 : 0);
  for (int j = 0; j < group.stages; ++j) {
    if (group.loads(j)) ++(group.spreads(j) ? spread_loads_ : own_loads_);
    stores_ += group.stores(j) ? 1 : 0;
  }
  streamed_values_ = streamed_values(group.first - 1);
  for (int stage = group.first; stage < group.end; ++stage)
    streamed_values_ = std::min(streamed_values_, streamed_values(stage));
}

int trip_costs::held(int stage, int summing_stage) const {
  const bool needs_start = group_.is_last() || stage + 1 < group_.end;
  return 1 + (needs_start && group_.terms(stage) > 0 ? 1 : 0) + group_.held(stage, summing_stage);
}

int trip_costs::streamed_values(int summing_stage) const {
  int values = 0;
  for (int stage = group_.first; stage < group_.end; ++stage) {
    values += exchanges_ * held(stage, summing_stage) * problem_.fields + shown_ +
              (problem_.all_fields - problem_.fields) * (exchanges_ - 1);
  }
  return steps_ * problem_.radius * values;
}

int trip_costs::fit_registers(trip_shape& shape) const {
  const int fields = problem_.fields;
  int least = std::numeric_limits<int>::max();
  for (int summing = group_.first - 1; summing < group_.end; ++summing) {
    // Long vectors are added up while others are still loading.
    int most = fields > 16 ? 0 : spread_loads_ + own_loads_;
    for (int stage = group_.first; stage < group_.end; ++stage)
      most = std::max(most, held(stage, summing));
    const int values = shape.streams
                           ? streamed_values(summing) + (spread_loads_ + own_loads_ + 1) * fields
                           : most * fields + problem_.all_fields - fields;
    if (values >= least) continue;
    least = values;
    shape.summing_stage = summing;
  }
  const int cells = shape.cells();
  const int in_hand = std::min(fields * cells, 4 + fields * cells / 4) + 4;
  const int equations =
      problem_.equation_bytes <= max_held_equation_bytes
          ? (problem_.equation_bytes - problem_.materials * int{sizeof(per_cell)}) / 4 +
                problem_.materials * 4
          : 0;
  const int materials = problem_.form.materials * words_ * cells * (shape.streams ? lag() + 2 : 1);
  const int marks = !problem_.form.has_mask ? 0 : shape.streams ? lag() + 2 : 2;
  return (least * cells + in_hand) * words_ + 14 + 3 * problem_.dimensions + equations + materials +
         marks + cells + (shape.streams ? 8 : 0) + (request_.is_noisy ? 24 : 0) +
         (problem_.form.walls == wall_kind::any ? 32 : 0);
}

// By the length of a window, which saves most of the work of moving it.
int trip_costs::unroll(const trip_shape& shape) const {
  const int work = evaluations_ * shape.cells() * problem_.operations;
  return shape.streams && work <= max_unrolled_operations ? 3 : 1;
}

trip_form trip_costs::form_of(const trip_shape& shape) const {
  trip_form form = problem_.form;
  form.group = group_;
  form.summing_stage = shape.summing_stage;
  form.is_attempt = request_.is_attempt;
  form.is_noisy = request_.is_noisy;
  form.has_one_tolerance = request_.has_one_tolerance;
  std::copy_n(shape.patch.items, 3, form.patch);
  form.threads = shape.threads;
  form.blocks = shape.blocks;
  form.streamed_steps = shape.streams ? steps_ : 0;
  form.unroll = unroll(shape);
  const int in_flight = shape.blocks * shape.warps() * warp_lanes * shape.cells() *
                        problem_.fields * problem_.scalar_bytes * (spread_loads_ + own_loads_);
  form.prefetches = shape.streams && in_flight <= least_bytes_in_flight &&
                    traffic() > static_cast<double>(problem_.gpu.cache_bytes);
  form.with_halo = reach_.with_halo;
  return form;
}

std::size_t trip_costs::shared_bytes(const trip_shape& shape) const {
  const trip_form form = form_of(shape);
  const std::size_t list = form.walls == wall_kind::any ? 2 + 2 * form.cells() * form.threads : 0;
  return std::size_t{2} * form.shared_values(problem_.all_fields) * problem_.scalar_bytes +
         list * sizeof(int);
}

double trip_costs::traffic() const {
  const int values =
      problem_.fields * (spread_loads_ + own_loads_ + stores_) + problem_.form.materials;
  return problem_.size() * static_cast<double>(request_.members) * values * problem_.scalar_bytes;
}

double trip_costs::share_at_boundaries(const trip_shape& shape) const {
  double inner = problem_.form.has_mask ? 0 : 1;
  for (int axis = 0; axis < problem_.dimensions; ++axis) {
    if ((problem_.form.wall_axes >> axis & 1) != 0)
      inner *= std::max(0.0, 1 - 2.0 / shape.axes[axis].tiles);
  }
  const double waves = static_cast<double>(shape.tiles() * request_.members) / shape.blocks /
                       problem_.gpu.multiprocessors;
  return std::clamp(1 / waves, 1 - inner, 1.0);
}

trip_costs::cycles trip_costs::computing(const trip_shape& shape) const {
  const trip_problem& p = problem_;
  const double cells = shape.cells();
  const double values = cells * p.fields;
  // A thread's instructions in one evaluation.
  const double arithmetic = cells * p.operations * fit::instructions_per_operation[words_ - 1] +
                            values * terms_ / (group_.end - group_.first) +
                            (request_.is_noisy ? 60 * values : 0);
  double rim = 0;
  for (int axis = 0; axis < section_axes(shape); ++axis)
    rim += 2 * p.radius * cells / shape.patch[axis];
  const double shared = shown_ * (rim + std::min(rim, cells));
  const double faces = p.form.has_mask ? 2 * p.dimensions : rank_in(p.form.wall_axes) * 1.3;
  const double moves =
      shape.streams ? 0.14 * cells * words_ * streamed_values_ / evaluations_ / unroll(shape) : 0;
  const double other = 3.5 + 1.9 * cells * faces * (shown_ * words_ + 0.5) + moves +
                       4 * cells * (p.materials - p.form.materials);

  // The cycles that a warp takes of the arithmetic, the schedulers and the shared memory.
  const double pipe = arithmetic * (words_ == 2 ? p.gpu.floats_per_double : 1) / schedulers;
  const double issue = (arithmetic + shared + other) / schedulers;
  const double busiest = std::max({pipe, issue, shared * words_});
  const double evaluation = busiest + 0.175 * (pipe + issue + shared * words_ - busiest);
  const double accesses =
      values * (spread_loads_ + own_loads_ + stores_) + cells * p.form.materials;
  const double ends =
      (shape.streams ? 0 : 52) + fit::instructions_per_access * accesses +
      (request_.is_attempt && group_.is_last() ? fit::instructions_per_error * values : 0);
  // A listed cell takes so many instructions, and its block waits for it.
  const double listed_reads = shown_ * (1 + 2 * p.radius * p.dimensions);
  const double listed =
      p.form.walls == wall_kind::any
          ? p.operations + listed_reads * fit::instructions_per_listed_read[p.dimensions - 1]
          : 0;
  const double barrier = (shape.streams ? 1 : 17) * exchanges_ +
                         listed * std::lerp(fit::listed_latency[0], fit::listed_latency[1],
                                            share_at_boundaries(shape));
  return {evaluations_ * (evaluation + p.listed_share * cells * listed / schedulers) +
              ends / schedulers,
          evaluations_ * (barrier + (10.3 + 4.1 / values) * issue) + 1.5 * ends +
              (shape.streams ? 0 : fit::first_load)};
}

double trip_costs::seconds(const trip_shape& shape) const {
  const trip_problem& p = problem_;
  const tiled_axis& slowest = shape.axes[p.dimensions - 1];
  const double planes = shape.streams ? slowest.stride + slowest.halo + lag() : 1;
  const double blocks = static_cast<double>(shape.tiles()) * static_cast<double>(request_.members);
  const double on_each = std::ceil(blocks / p.gpu.multiprocessors);
  const double together = std::min<double>(shape.blocks, on_each);
  const double reductions = evaluations_ * static_cast<double>(p.reduced.size());
  if (reductions > 0 &&
      shape.tiles() >
          (p.gpu.cooperative_launch ? index_t{shape.blocks} * p.gpu.multiprocessors : 1))
    return infinity;
  const double warps = shape.warps();
  const double on_busiest = std::ceil(warps * together / schedulers) * schedulers / together;
  const auto [of_warp, waits] = computing(shape);
  const double work = (warps + 0.62 * (on_busiest - warps)) * of_warp;

  const double held = warps * warp_lanes * shape.cells();
  const double owned = p.size() / static_cast<double>(shape.tiles()) / planes;
  const int with_halo = rank_in(reach_.with_halo, p.fields);
  const double bytes =
      p.scalar_bytes * (spread_loads_ * (with_halo * held + (p.fields - with_halo) * owned) +
                        (own_loads_ + stores_) * p.fields * owned + p.form.materials * held);
  const double row_bytes = shape.axes[0].threads * shape.patch[0] * p.scalar_bytes;
  const double scatter = (1 + 58 / row_bytes) * (1 + 0.44 * (shape.patch[0] - 1));
  const double moving = bytes * scatter / fit::cache_bytes_per_cycle;

  const double alone =
      shape.streams ? std::hypot(work, waits, moving) : std::hypot(work, waits) + 0.41 * moving;
  const double wave =
      planes * std::max(alone, together * std::hypot(work, moving)) +
      (shape.streams ? fit::stream_start : 0) +
      reductions * (shape.tiles() > 1 ? reduction_between_tiles : reduction_in_tile);
  const double on_chip = wave * std::max(1.0, (on_each + 0.32 * (together - 1)) / together);

  // Most of a halo is found in the cache.
  const double missed =
      std::lerp(traffic(), bytes * planes * blocks, 0.16) *
      std::clamp(2 * traffic() / static_cast<double>(p.gpu.cache_bytes) - 1, 0., 1.);
  const double in_memory = missed / p.gpu.multiprocessors / fit::memory_bytes_per_cycle;
  const bool stays = !request_.is_attempt && !shape.streams && group_.first == 0 &&
                     group_.is_last() && on_each <= shape.blocks && !p.form.is_split;
  return (std::cbrt(on_chip * on_chip * on_chip + in_memory * in_memory * in_memory) +
          (stays ? fit::grid_barrier : fit::launch) +
          (p.form.is_split ? exchange_between_ranks : 0)) /
         fit::cycles_per_second;
}

// Each stage reads its input and the start, and writes the next input and its derivative.
double fused_seconds(const trip_problem& problem, const trip_request& request) {
  const stage_group& step = request.step;
  const int stages = step.end - step.first;
  const double vectors = stages == 1 ? 2 : (request.is_attempt ? 8 : 4.25) * stages;
  const double reductions = stages * static_cast<double>(problem.reduced.size());
  const double values =
      vectors * problem.fields + 2 * stages * (problem.all_fields - problem.fields) + reductions;
  const double cells = problem.size() * static_cast<double>(request.members);
  // A thread finishes many fields one after another, with few loads in flight.
  const double share = problem.fields > 4 ? 0.35 : 0.6;
  const double moving = values * problem.scalar_bytes / (share * fit::memory_bytes_per_cycle);
  const double computing = stages * problem.operations / 32.0 *
                           (problem.scalar_bytes == 8 ? problem.gpu.floats_per_double / 2 : 1);
  // The cells at a boundary take as long as some launches.
  const wall_kind walls = problem.form.walls;
  const int waits = walls == wall_kind::any ? 10 : 4;
  const double launches = stages * (1 + problem.all_fields - problem.fields) *
                              ((walls == wall_kind::none ? 2 : waits) * fit::launch +
                               (problem.form.is_split ? exchange_between_ranks : 0)) +
                          2 * reductions * fit::launch;
  return (cells * (moving + computing) / problem.gpu.multiprocessors + launches) /
         fit::cycles_per_second;
}

}  // namespace rhodes::detail
