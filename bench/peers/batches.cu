// Log-densities and inverses by the vendor's batched routines. They work in place, so their inputs
// are copied before the clock starts.
#include "../batches.hpp"
#include "vendor_batch.cuh"

namespace rhodes::bench {
namespace {

using batches::n;

template <real T>
void vendor_log_densities(benchmark::State& timer) {
  const context ctx(device::gpu);
  const auto solver = make_solver(ctx);
  vendor_batch<T> vendor{ctx, solver.get(), n, batches::members};
  const state<T> k = batches::covariances<T>(ctx);
  const std::vector<double> y = batches::observations().y;
  std::vector<T> for_each_member;
  for (int m = 0; m < batches::members; ++m)
    for_each_member.insert(for_each_member.end(), y.begin(), y.end());
  const state<T> repeated(ctx, for_each_member);
  operand<T> z(ctx, batches::members, n, 1);
  state<T> out(ctx, batches::members);
  batches::measure_call<T>(
      timer, ctx, out, [&] { vendor.log_density(z, out.data()); },
      [&] {
        vendor.a.values = k;
        z.values = repeated;
      });
}

void vendor_inverses(benchmark::State& timer) {
  const context ctx(device::gpu);
  const auto solver = make_solver(ctx);
  vendor_batch<float> vendor{ctx, solver.get(), n, batches::inverted};
  const state<float> given = batches::general_matrices(ctx);
  batches::measure_call(
      timer, ctx, view_of(vendor.out.values).part(0, index_t{n} * n), [&] { vendor.inverse(); },
      [&] { vendor.a.values = given; });
}

}  // namespace

void add_batch_peers() {
  add("peer/logpdf-f32/cuSOLVER", vendor_log_densities<float>, batches::repeats);
  add("peer/logpdf-f64/cuSOLVER", vendor_log_densities<double>, batches::repeats);
  add("peer/inverse-f32/cuBLAS", vendor_inverses, batches::repeats);
}

}  // namespace rhodes::bench
