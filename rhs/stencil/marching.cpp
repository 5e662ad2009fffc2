#include <rhodes/rhs/stencil/marching.hpp>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr int most_int = std::numeric_limits<int>::max();

template <real T>
std::string obstacle(const context& ctx, const stencil_program<T>& program,
                     const domain<T>& where) {
  const frame<T>& grid = where.grid;
  if (!ctx.on_gpu()) return "the CPU has no resident path";
  if (!program.passes.empty()) return "a model with passes does not run resident";
  if (where.open_cells < grid.size) return "a grid with a mask does not run resident";
  if (program.marches.empty()) return "the stencil's fields do not fit the registers";
  if (grid.stride[2] > most_int && program.dimensions == 3)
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
march_arguments<T> with_walls(const domain<T>& where, int fields) {
  march_arguments<T> arguments{};
  arguments.grid = where.grid;
  for (int wall = 0; wall < 2 * where.dimensions; ++wall) {
    const int beside = wall % 2 == 0 ? 0 : where.grid.cells[wall / 2] - 1;
    arguments.wall_cell[wall] = where.grid.wraps[wall / 2] ? -most_int : beside;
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
  for (int chunk = 1; chunk <= std::min(planes, tuning::most_chunk_planes); ++chunk) {
    const index_t turns = divide_up(sections * divide_up(planes, chunk), workers);
    const double time = std::max(1.5, static_cast<double>(turns)) *
                        static_cast<double>(divide_up(chunk + 2 * halo, unroll));
    if (time > least) continue;
    least = time;
    best = chunk;
  }
  return best;
}

}  // namespace

template <real T>
marching<T>::marching(const context& ctx, const stencil_program<T>& program, const domain<T>& where)
    : context_(ctx),
      fields_(static_cast<int>(program.derivative.results.size())),
      why_not_(obstacle(ctx, program, where)) {
  if (!why_not_.empty()) return;
  for (const compiled_march& compiled : program.marches)
    add_launcher(compiled, with_walls(where, fields_), where);
}

template <real T>
void marching<T>::add_launcher(const compiled_march& compiled, march_arguments<T> arguments,
                               const domain<T>& where) {
  gpu_backend& gpu = gpu_of(context_);
  const march_shape& tile = compiled.shape;
  const march_layout layout(tile, where.dimensions, fields_, where.radius);
  launch_shape shape{
      .threads = tile.warps * warp_lanes,
      .shared_bytes = sizeof(T) * tile.warps * (layout.ring_values + layout.exchange_values)};
  const index_t resident = gpu.resident_blocks(compiled.kernel, shape);
  if (resident == 0 || gpu.spilled_bytes(compiled.kernel) > tuning::most_spilled_bytes) return;

  const bool by_block = where.dimensions == 3;
  const int* cells = where.grid.cells;
  const int planes = cells[by_block ? 2 : 1];
  const int teams = by_block ? 1 : tile.warps;
  arguments.strips = static_cast<int>(divide_up(cells[0], layout.strip));
  arguments.bands = by_block ? static_cast<int>(divide_up(cells[1], layout.band)) : 1;
  const index_t sections = index_t{arguments.strips} * arguments.bands;
  arguments.chunk_planes = choose_chunk(planes, sections, gpu.properties().multiprocessors * teams,
                                        layout.halo, tile.unroll);
  if (const char* e = getenv("CHUNK"))
    arguments.chunk_planes = atoi(e) ? atoi(e) : arguments.chunk_planes;  // TUNE
  const index_t items = sections * divide_up(planes, arguments.chunk_planes);
  if (items > most_int) return;
  arguments.items = static_cast<int>(items);
  shape.blocks = divide_up(items, teams);
  shape.cooperative = gpu.properties().cooperative_launch && shape.blocks <= resident;
  if (getenv("NOCOOP")) shape.cooperative = false;  // TUNE
  if (getenv("SAY"))
    printf("[h%d b%ld/%ld] ", arguments.chunk_planes, shape.blocks, resident);  // TUNE
  launchers_.push_back({compiled, shape, arguments});
}

template <real T>
auto marching<T>::find(const tableau& method) const -> const launcher* {
  for (const launcher& each : launchers_) {
    if (each.compiled.shape.stages == method.solution_stages()) return &each;
  }
  return nullptr;
}

template <real T>
resident_plan marching<T>::plan(const tableau& method) const {
  if (!why_not_.empty()) return {.reason = why_not_};
  if (!method.is_chain()) return {.reason = "only euler and rk4 run resident"};
  const launcher* found = find(method);
  if (found == nullptr) return {.reason = "the stencil's fields do not fit the registers"};
  const march_shape& tile = found->compiled.shape;
  const int per_trip = tile.levels / tile.stages;
  const index_t affordable =
      tuning::most_marched_values / (found->arguments.grid.size * fields_ * tile.levels);
  const index_t trips =
      std::clamp<index_t>(affordable, 2, tuning::most_marched_steps / tile.levels);
  return {.possible = true,
          .reason = per_trip == 1 ? "a whole step in each trip through memory"
                                  : text(per_trip, " steps in each trip through memory"),
          .longest_run = trips / 2 * 2 * per_trip,
          .steps_per_trip = per_trip};
}

template <real T>
void marching<T>::run(const parameter_store<T>& parameters, const tableau& method,
                      const step_run& steps, T* from, T* to, guard_state* guard) const {
  auto [compiled, shape, arguments] = *find(method);
  const march_shape& tile = compiled.shape;
  const auto is_aligned = [](const T* start) {
    return reinterpret_cast<std::uintptr_t>(start) % 16 == 0;
  };
  arguments.aligned =
      arguments.grid.cells[0] % tile.columns == 0 && is_aligned(from) && is_aligned(to);
  arguments.has_arrays = parameters.has_arrays();
  arguments.guard = guard;
  arguments.clock = steps.grid;
  const bool may_stay = shape.cooperative;
  for (index_t done = 0; done < steps.count;
       done += index_t{arguments.trips} * arguments.steps_per_trip) {
    const index_t left = steps.count - done;
    arguments.steps_per_trip = static_cast<int>(std::min<index_t>(left, tile.levels / tile.stages));
    arguments.trips = may_stay ? static_cast<int>(left / arguments.steps_per_trip) : 1;
    // A short trip starts with levels that add nothing, so that its steps round as all others do.
    const int idle = tile.levels - arguments.steps_per_trip * tile.stages;
    for (int level = 0; level < tile.levels; ++level) {
      const auto [step, stage] = std::div(std::max(0, level - idle), tile.stages);
      arguments.chain[level] = link_of<T>(method, stage, level < idle ? 0 : steps.grid.dt);
      arguments.fractions[level] = step + method.c[stage];
    }
    arguments.first_step = steps.first + done;
    arguments.from = from;
    arguments.to = to;
    shape.cooperative = arguments.trips > 1;
    const void* addresses[] = {&arguments, parameters.equations_on_host()};
    gpu_of(context_).launch_packed(compiled.kernel, shape, addresses);
    if (arguments.trips % 2 == 1) std::swap(from, to);
  }
}

template class marching<float>;
template class marching<double>;

}  // namespace rhodes::detail
