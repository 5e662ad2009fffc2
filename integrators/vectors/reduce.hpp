// Reductions whose order is fixed by the size alone, so that they give the same bits every time.
#pragma once

#include <rhodes/core/device/reduce.hpp>
#include <rhodes/core/fields.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/cuda_status.hpp>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>
#endif

namespace rhodes::detail {

#ifdef __CUDACC__
template <class Combine, class Value, class Term>
Value reduce_on_gpu(const context& ctx, index_t count, const Term& term, Value neutral) {
  static_assert(sizeof(Value) <= gpu_backend::mailbox_bytes, "a reduction has at most 32 values");
  const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<index_t>(0), term);
  auto* result = static_cast<Value*>(gpu_of(ctx).mailbox());
  std::size_t bytes = 0;
  const auto run = [&](void* workspace) {
    check_cuda(cub::DeviceReduce::Reduce(workspace, bytes, terms, result, count, Combine{}, neutral,
                                         ctx.stream()),
               "reducing");
  };
  gpu_of(ctx).with_device_current([&] {
    run(nullptr);
    run(scratch(ctx, bytes));
  });
  ctx.synchronize();
  return *result;
}
#endif

/// Combines `term(i)` for each i in [0, count), as doubles or as a `vec` of them. Combining with
/// `neutral` must change nothing. It waits for the result, which is of this rank alone.
template <class Combine, class Value = double, class Term, class Compiler = this_compiler>
Value reduce_here(const context& ctx, index_t count, const Term& term, Value neutral = {}) {
  if (count == 0) return neutral;
  if (ctx.on_gpu()) {
#ifdef __CUDACC__
    return reduce_on_gpu<Combine>(ctx, count, term, neutral);
#else
    throw_compiled_for_cpu();
#endif
  }
  return reduce_on_cpu<Combine>(ctx, count, term, neutral);
}

/// The same over all the context's ranks.
template <class Combine, class Value = double, class Term, class Compiler = this_compiler>
Value reduce(const context& ctx, index_t count, const Term& term, Value neutral = {}) {
  return ctx.ranks().combine(reduce_here<Combine, Value>(ctx, count, term, neutral), Combine{});
}

}  // namespace rhodes::detail
