#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/kernels/pair.cuh>
#include <rhodes/linalg/dense/kernels/pivoting.cuh>
#include <rhodes/linalg/dense/launch.hpp>

namespace rhodes::detail {

template <real T>
bool run_in_registers(const context& ctx, const lu_job<T>& job) {
  if (job.a.rows == 2 && job.rows != nullptr) {
    ctx.for_each(job.out.count, factor_pair<T>{job});
    return true;
  }
  const team_kernel kernel = first_that_holds(
      job.a.rows, tuning::square_teams<T>{}, [&job]<int Side, int Tiles>(square<Side, Tiles>) {
        using crew = team<Side>;
        return team_kernel{job.rows == nullptr
                               ? RHODES_KERNEL(pivoting_kernel<T, Side, Tiles, true>)
                               : RHODES_KERNEL(pivoting_kernel<T, Side, Tiles, false>),
                           crew::block_threads, crew::per_block,
                           crew::per_block * staging_values(job.a.rows) * sizeof(T)};
      });
  return kernel.launch(ctx, job.out.count, job);
}

template bool run_in_registers(const context&, const lu_job<float>&);
template bool run_in_registers(const context&, const lu_job<double>&);

}  // namespace rhodes::detail
