// The networks by Odeint, with the coupling gathered by Thrust or multiplied by cuSPARSE.
#include "thrust_odeint.cuh"

#include <cusparse.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/tabulate.h>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>

namespace rhodes::bench {
namespace {

struct gathered_coupling {
  const int* neighbours;
  const double* omega;

  void operator()(const device_vector& x, device_vector& dxdt, double /*t*/) const {
    thrust::tabulate(dxdt.begin(), dxdt.end(),
                     [*this, nodes = x.size(), x = x.data().get()] __device__(int i) {
                       double sum = omega[i];
                       for (int m = 0; m < 3; ++m)
                         sum += ::sin(x[neighbours[m * nodes + i]] - x[i]);
                       return sum;
                     });
  }
};

// With the sine of the difference expanded, the coupling is one product with two columns: each
// node's sine and cosine.
struct multiplied_coupling {
  cusparseHandle_t handle;
  cusparseSpMatDescr_t links;
  cusparseDnMatDescr_t factors_matrix;
  cusparseDnMatDescr_t sums_matrix;
  double* factors;
  const double* sums;
  const double* omega;
  void* room;

  void operator()(const device_vector& x, device_vector& dxdt, double /*t*/) const {
    const double one = 1;
    const double zero = 0;
    const auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
    thrust::for_each_n(thrust::counting_iterator<int>(0), x.size(),
                       [*this, x = x.data().get()]
                       __device__(int i) { ::sincos(x[i], factors + 2 * i, factors + 2 * i + 1); });
    succeed(cusparseSpMM(handle, as_is, as_is, &one, links, factors_matrix, &zero, sums_matrix,
                         CUDA_R_64F, CUSPARSE_SPMM_ALG_DEFAULT, room));
    thrust::tabulate(dxdt.begin(), dxdt.end(), [*this] __device__(int i) {
      return omega[i] + sums[2 * i] * factors[2 * i + 1] - sums[2 * i + 1] * factors[2 * i];
    });
  }
};

index_t take_adaptive_steps(const gathered_coupling& system, device_vector& x) {
  auto stepper = odeint::make_controlled<odeint::runge_kutta_dopri5<device_vector>>(
      adaptive_tolerance, adaptive_tolerance);
  index_t attempts = 0;
  for (double t = 0, dt = step_size; t < adaptive_end - 1e-12; ++attempts) {
    dt = std::min(dt, adaptive_end - t);
    stepper.try_step(system, x, t, dt);
  }
  return attempts;
}

void gather(benchmark::State& timer, workload job) {
  const network_inputs inputs(job.nodes);
  const thrust::device_vector<int> neighbours(inputs.neighbours);
  const device_vector omega(inputs.omega);
  const device_vector start(inputs.start);
  const gathered_coupling system{neighbours.data().get(), omega.data().get()};
  if (job.steps > 0) return measure_steps(timer, system, start, job.steps, step_size);
  device_vector x;
  measure_on_device(timer, x, start, [&] { return take_adaptive_steps(system, x); });
}

void multiply(benchmark::State& timer, workload job) {
  const index_t nodes = job.nodes;
  const network_inputs inputs(job.nodes);
  std::vector<int> by_row(3 * nodes);
  for (index_t e = 0; e < 3 * nodes; ++e) by_row[e] = inputs.neighbours[e % 3 * nodes + e / 3];
  thrust::device_vector<int> columns(by_row);
  thrust::device_vector<int> offsets(nodes + 1);
  thrust::sequence(offsets.begin(), offsets.end(), 0, 3);
  device_vector weights(3 * nodes, 1.0);
  device_vector factors(2 * nodes);
  device_vector sums(2 * nodes);
  thrust::device_vector<char> room(64 << 20);
  const device_vector omega(inputs.omega);

  const auto handle = owned(cusparseCreate, cusparseDestroy);
  const auto links =
      owned(cusparseCreateCsr, cusparseDestroySpMat, nodes, nodes, 3 * nodes, offsets.data().get(),
            columns.data().get(), weights.data().get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  const auto two_columns = [&](device_vector& values) {
    return owned(cusparseCreateDnMat, cusparseDestroyDnMat, nodes, 2, 2, values.data().get(),
                 CUDA_R_64F, CUSPARSE_ORDER_ROW);
  };
  const auto factors_matrix = two_columns(factors);
  const auto sums_matrix = two_columns(sums);
  measure_steps(timer,
                multiplied_coupling{handle.get(), links.get(), factors_matrix.get(),
                                    sums_matrix.get(), factors.data().get(), sums.data().get(),
                                    omega.data().get(), room.data().get()},
                device_vector(inputs.start), job.steps, step_size);
}

}  // namespace

void add_network_peers() {
  for (const workload job : gpu_workloads) {
    add_peer(job.name, "Odeint", [job](benchmark::State& timer) { gather(timer, job); });
    add_peer(job.name, "cuSPARSE", [job](benchmark::State& timer) { multiply(timer, job); });
  }
  for (const workload job : adaptive_workloads)
    add_peer(job.name, "Odeint", [job](benchmark::State& timer) { gather(timer, job); });
}

}  // namespace rhodes::bench
