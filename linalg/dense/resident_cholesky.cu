#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/kernels/cholesky.cuh>
#include <rhodes/linalg/dense/kernels/panels.cuh>
#include <rhodes/linalg/dense/launch.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

// A GPU that runs code for an older architecture has no such kernel.
bool has_panels(const context& ctx) {
  constexpr int compiled[] = {__CUDA_ARCH_LIST__};
  return gpu_of(ctx).properties().architecture == tuning::panel_architecture &&
         std::ranges::count(compiled, 10 * tuning::panel_architecture) > 0;
}

template <real T, int... Tiles, int... Warps>
team_kernel panels_for(int rows, team_shapes<panel<Tiles, Warps>...> /*shapes*/) {
  team_kernel found{.threads = warp_lanes, .teams = 1};
  const auto consider = [&](int tiles, kernel_handle kernel) {
    if (rows < tile_side * tiles && rows >= tile_side * (tiles - tuning::open_panel_tiles))
      found.handle = kernel;
  };
  (consider(Tiles, RHODES_KERNEL(panels_kernel<T, Tiles, Warps>)), ...);
  return found;
}

}  // namespace

template <real T>
bool run_in_registers(const context& ctx, const cholesky_job<T>& job) {
  if (job.l.data == nullptr && has_panels(ctx) &&
      panels_for<T>(job.k.rows, tuning::panel_teams<T>{}).launch(ctx, job.count, job))
    return true;
  const team_kernel kernel = first_that_holds(
      job.k.rows + 1, tuning::triangle_teams<T>{}, []<int Side, int Tiles>(square<Side, Tiles>) {
        using crew = team<Side>;
        return team_kernel{RHODES_KERNEL(cholesky_kernel<T, Side, Tiles>), crew::block_threads,
                           crew::per_block};
      });
  return kernel.launch(ctx, job.count, job);
}

template bool run_in_registers(const context&, const cholesky_job<float>&);
template bool run_in_registers(const context&, const cholesky_job<double>&);

}  // namespace rhodes::detail
