#include <rhodes/rhs/stencil/temporal_blocking.hpp>

#include <rhodes/rhs/stencil/block_shapes.hpp>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr int max_int = std::numeric_limits<int>::max();

template <real T>
std::string reason_against(const context& ctx, const stencil_program<T>& program,
                           const domain<T>& where) {
  const frame<T>& grid = where.grid;
  if (!ctx.on_gpu()) return "the CPU has no resident path";
  if (!program.passes.empty()) return "a model with passes does not run resident";
  if (where.open_cells < grid.size) return "a grid with a mask does not run resident";
  if (program.equations.bytes.size() > max_temporal_block_equation_bytes<T>)
    return "the equations' parameters do not fit a kernel's arguments";
  if (program.temporal_blocks.empty()) return "the stencil's fields do not fit the registers";
  if (program.dimensions == 3 && grid.stride[2] > max_int / 2)
    return "the grid's planes are too large";
  for (int field = 0; field < std::ssize(program.derivative.results); ++field) {
    for (int wall = 0; wall < 2 * program.dimensions; ++wall) {
      for (int layer = 0; layer < program.radius && !grid.wraps[wall / 2]; ++layer) {
        const ghost_rule<T>& rule = where.rule(field, wall, layer);
        if (rule.terms != 1 || rule.first != layer)
          return "only periodic and mirrored boundaries run resident";
      }
    }
  }
  return "";
}

template <real T>
block_arguments<T> with_boundaries(const domain<T>& where, int fields) {
  block_arguments<T> arguments{};
  arguments.grid = where.grid;
  for (int wall = 0; wall < 2 * where.dimensions; ++wall) {
    const int beside = wall % 2 == 0 ? 0 : where.grid.cells[wall / 2] - 1;
    arguments.boundary_cell[wall] = where.grid.wraps[wall / 2] ? -max_int : beside;
    for (int field = 0; field < fields; ++field) {
      for (int layer = 0; layer < where.radius; ++layer) {
        const ghost_rule<T>& rule = where.rule(field, wall, layer);
        arguments.mirrors[field][wall][layer] = {
            rule.weights[0], rule.of_value * rule.value,
            rule.kind == ghost_kind::varying ? rule.of_value : 0};
      }
    }
  }
  return arguments;
}

// Short chunks repeat their halos, and long ones leave some of `workers` idle. A worker that has
// only one chunk cannot hide its waits, which costs like half a chunk more.
int choose_chunk(int planes, index_t sections, index_t workers, int halo, int unroll) {
  int best = 1;
  double least = HUGE_VAL;
  for (int chunk = 1; chunk <= std::min(planes, tuning::max_chunk_planes); ++chunk) {
    const index_t turns = divide_up(sections * divide_up(planes, chunk), workers);
    const double time = std::max(1.5, static_cast<double>(turns)) *
                        static_cast<double>(divide_up(chunk + 2 * halo, unroll));
    if (time > least) continue;
    least = time;
    best = chunk;
  }
  return best;
}

template <real T>
index_t count_sections(const block_layout& layout, const frame<T>& grid,
                       block_arguments<T>& arguments) {
  arguments.halo = layout.halo;
  arguments.halo_x = layout.halo_x;
  arguments.strip = layout.strip;
  arguments.band = layout.band;
  arguments.strips = static_cast<int>(divide_up(grid.cells[0], layout.strip));
  arguments.bands = layout.has_rows ? static_cast<int>(divide_up(grid.cells[1], layout.band)) : 1;
  return index_t{arguments.strips} * arguments.bands;
}

// Deep temporal blocks wait less, but repeat wider rims. A tile with rows needs a multiprocessor to
// itself.
template <real T>
block_shape fit_tile(const block_shape& most, const domain<T>& where, int fields,
                     int multiprocessors) {
  constexpr int schedulers = 4;
  block_shape best{};
  double least = HUGE_VAL;
  block_arguments<T> unused{};
  for (block_shape tile = most; tile.warps > 0; tile.warps -= schedulers) {
    for (tile.levels = tile.stages; tile.levels <= most.levels; tile.levels += tile.stages) {
      const block_layout layout(tile, where.dimensions, fields, where.radius);
      if (layout.strip <= 0 || layout.band <= 0 || layout.halo < tuning::least_tile_halo) continue;
      const index_t sections = count_sections(layout, where.grid, unused);
      if (layout.has_rows && sections > multiprocessors) continue;
      const index_t turns = divide_up(
          layout.has_rows ? tile.warps : divide_up(sections, multiprocessors), schedulers);
      const index_t work =
          turns * fields * tile.rows * tile.columns * (tile.levels + tuning::tile_memory_cost);
      const double time =
          static_cast<double>(tuning::tile_temporal_block_cost + work) / tile.levels;
      if (time >= least) continue;
      least = time;
      best = tile;
    }
  }
  return best;
}

}  // namespace

template <real T>
temporal_blocking<T>::temporal_blocking(const context& ctx, const stencil_program<T>& program,
                                        const domain<T>& where)
    : context_(ctx),
      where_(where),
      fields_(static_cast<int>(program.derivative.results.size())),
      why_not_(reason_against(ctx, program, where)),
      untried_(program.temporal_blocks) {}

template <real T>
void temporal_blocking<T>::add_launcher(compiled_temporal_block compiled) const {
  const domain<T>& where = where_;
  block_arguments<T> arguments = with_boundaries(where, fields_);
  gpu_backend& gpu = gpu_of(context_);
  const int multiprocessors = gpu.properties().multiprocessors;
  block_shape& tile = compiled.shape;
  if (tile.prefetch == 0) tile = fit_tile(tile, where, fields_, multiprocessors);
  if (tile.levels == 0) return;
  block_layout layout(tile, where.dimensions, fields_, where.radius);
  const std::size_t warp_bytes = sizeof(T) * (layout.ring_values + layout.exchange_values);
  if (layout.has_rows && tile.warps * warp_bytes > gpu.properties().shared_bytes_per_block) {
    tile.warps = static_cast<int>(gpu.properties().shared_bytes_per_block / warp_bytes);
    layout = {tile, where.dimensions, fields_, where.radius};
    // Most of its rows would be worked only to be thrown away.
    if (layout.band < 2 * layout.halo) return;
  }
  launch_shape shape{.threads = tile.warps * warp_lanes, .shared_bytes = tile.warps * warp_bytes};
  const index_t resident = gpu.resident_blocks(compiled.kernel, shape);
  if (resident == 0 || gpu.spilled_bytes(compiled.kernel) > tuning::max_spilled_bytes) return;

  const int planes = where.grid.cells[layout.streaming_axis];
  const int teams = layout.has_rows ? 1 : tile.warps;
  const index_t sections = count_sections(layout, where.grid, arguments);
  arguments.chunk_planes =
      choose_chunk(planes, sections, index_t{multiprocessors} * teams, layout.halo, tile.unroll);
  const index_t items = sections * divide_up(planes, arguments.chunk_planes);
  if (items > max_int) return;
  arguments.items = static_cast<int>(items);
  shape.blocks = divide_up(items, teams);
  shape.cooperative = gpu.properties().cooperative_launch && shape.blocks <= resident;
  launchers_.push_back({compiled, shape, arguments});
}

template <real T>
auto temporal_blocking<T>::find(const tableau& method, bool is_noisy) const -> const launcher* {
  const auto suits = [&](const compiled_temporal_block& each) {
    return each.shape.stages == method.solution_stages() && each.shape.is_noisy == is_noisy;
  };
  while (true) {
    const auto found = std::ranges::find_if(launchers_, suits, &launcher::compiled);
    if (found != launchers_.end()) return &*found;
    const auto next = std::ranges::find_if(untried_, suits);
    if (next == untried_.end()) return nullptr;
    add_launcher(*next);
    untried_.erase(next);
  }
}

template <real T>
resident_plan temporal_blocking<T>::plan(const tableau& method, bool is_noisy) const {
  if (!why_not_.empty()) return {.reason = why_not_};
  if (!method.is_subdiagonal() || (method.solution_stages() != 1 && method.solution_stages() != 4))
    return {.reason = "only euler and rk4 run resident"};
  const launcher* found = find(method, is_noisy);
  if (found == nullptr)
    return {.reason = "the stencil's fields do not fit the registers or the shared memory"};
  const block_shape& tile = found->compiled.shape;
  const int per_temporal_block = tile.levels / tile.stages;
  const index_t affordable =
      tuning::max_blocked_values / slowness(context_, sizeof(T)) /
      (found->arguments.grid.size * fields_ * tile.levels * (is_noisy ? 4 : 1));
  const index_t temporal_blocks =
      std::clamp<index_t>(affordable, 2, tuning::max_blocked_steps / tile.levels);
  return {.possible = true,
          .reason = per_temporal_block == 1
                        ? "a whole step in each trip through memory"
                        : text(per_temporal_block, " steps in each trip through memory"),
          .longest_run = temporal_blocks / 2 * 2 * per_temporal_block,
          .steps_per_block = per_temporal_block};
}

template <real T>
void temporal_blocking<T>::run(const parameter_store<T>& parameters, const tableau& method,
                               const step_run& steps, const step_noise<T>& noise, T* from, T* to,
                               guard_state* guard) const {
  auto [compiled, shape, arguments] = *find(method, noise.draws > 0);
  arguments.noise = noise;
  const block_shape& tile = compiled.shape;
  const auto is_aligned = [](const T* start) {
    return reinterpret_cast<std::uintptr_t>(start) % 16 == 0;
  };
  arguments.aligned =
      arguments.grid.cells[0] % tile.columns == 0 && is_aligned(from) && is_aligned(to);
  arguments.shares_draws =
      noise.draws == 1 &&
      arguments.grid.cells[0] % (tile.columns == 2 ? 2 : normals_per_block) == 0;
  arguments.has_arrays = parameters.has_arrays();
  arguments.guard = guard;
  arguments.clock = steps.grid;
  const bool may_stay = shape.cooperative;
  for (index_t done = 0; done < steps.count;
       done += index_t{arguments.temporal_blocks} * arguments.steps_per_block) {
    const index_t left = steps.count - done;
    arguments.steps_per_block =
        static_cast<int>(std::min<index_t>(left, tile.levels / tile.stages));
    arguments.temporal_blocks = may_stay ? static_cast<int>(left / arguments.steps_per_block) : 1;
    // A short streaming kernel starts with levels that add nothing, so that its steps round as all
    // others do.
    const int levels = tile.prefetch > 0 ? tile.levels : tile.stages;
    const int idle = std::max(0, levels - arguments.steps_per_block * tile.stages);
    for (int level = 0; level < levels; ++level) {
      const auto [step, stage] = std::div(std::max(0, level - idle), tile.stages);
      arguments.subdiagonal[level] = link_of<T>(method, stage, level < idle ? 0 : steps.grid.dt);
      arguments.fractions[level] = step + method.c[stage];
      arguments.steps_ahead[level] = step;
    }
    arguments.first_step = steps.first + done;
    arguments.from = from;
    arguments.to = to;
    shape.cooperative = arguments.temporal_blocks > 1;
    const void* addresses[] = {&arguments, parameters.equations_on_host()};
    gpu_of(context_).launch_packed(compiled.kernel, shape, addresses);
    if (arguments.temporal_blocks % 2 == 1) std::swap(from, to);
  }
}

template class temporal_blocking<float>;
template class temporal_blocking<double>;

}  // namespace rhodes::detail
