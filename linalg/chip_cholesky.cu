#include <rhodes/linalg/engines.hpp>
#include <rhodes/linalg/kernels/cholesky.cuh>
#include <rhodes/linalg/launch.hpp>

namespace rhodes::detail {

template <real T>
bool run_on_chip(const context& ctx, const cholesky_job<T>& job) {
  const team_kernel kernel = first_that_holds(
      job.k.rows + 1, tuning::triangle_teams<T>{}, []<int Side, int Tiles>(square<Side, Tiles>) {
        using crew = team<Side>;
        return team_kernel{RHODES_KERNEL(cholesky_kernel<T, Side, Tiles>), crew::block_threads,
                           crew::per_block};
      });
  return kernel.launch(ctx, job.count, job);
}

template bool run_on_chip(const context&, const cholesky_job<float>&);
template bool run_on_chip(const context&, const cholesky_job<double>&);

}  // namespace rhodes::detail
