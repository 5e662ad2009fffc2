#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/kernels/substitution.cuh>
#include <rhodes/linalg/dense/launch.hpp>

namespace rhodes::detail {
namespace {

struct clear_statuses {
  status* statuses;
  RHODES_FN void operator()(index_t member) const { statuses[member] = status::ok; }
};

template <real T, int Width, int Lanes = 4>
team_kernel kernel_for(int n) {
  if constexpr (Lanes < warp_lanes) {
    if (n > Lanes) return kernel_for<T, Width, 2 * Lanes>(n);
  }
  constexpr int teams = substitution_threads / Lanes;
  return {RHODES_KERNEL(substitution_kernel<T, Lanes, Width>), substitution_threads, teams,
          teams * substitution<T, Lanes, Width>::values_needed(n) * sizeof(T)};
}

}  // namespace

template <real T>
bool run_in_registers(const context& ctx, const substitution_job<T>& job) {
  constexpr int together = tuning::sides_together<T>;
  const int n = job.x.rows;
  if (!tuning::substitutes_in_registers<T>(n, job.x.columns, job.x.count)) return false;
  const bool single = job.x.columns == 1;
  const auto groups = static_cast<int>(divide_up(job.x.columns, together));
  substitution_job<T> shared_out = job;
  if (groups > 1 && !job.keeps_failures) {
    ctx.for_each(job.x.count, clear_statuses{job.statuses});
    shared_out.keeps_failures = true;
  }
  const team_kernel kernel = single ? kernel_for<T, 1>(n) : kernel_for<T, together>(n);
  return kernel.launch(ctx, job.x.count * groups, shared_out, groups);
}

template bool run_in_registers(const context&, const substitution_job<float>&);
template bool run_in_registers(const context&, const substitution_job<double>&);

}  // namespace rhodes::detail
