// Reductions inside `evaluate`: they neither wait nor allocate, and so can be recorded in a graph.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/reduce.hpp>
#include <rhodes/core/device_value.hpp>
#include <rhodes/core/fields.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/warp.cuh>
#endif

namespace rhodes {
namespace detail {

/// A term's numbers in double, which `+=` combines one by one.
template <class Combine, int Width>
struct partial {
  double numbers[Width];

  template <class Value>
  RHODES_INLINE static partial of(Value value, double sign) {
    partial made;
    for (int k = 0; k < Width; ++k) made.numbers[k] = sign * part(value, k);
    return made;
  }

  RHODES_INLINE partial& operator+=(const partial& other) {
    for (int k = 0; k < Width; ++k) numbers[k] = Combine()(numbers[k], other.numbers[k]);
    return *this;
  }

  template <class Value>
  [[nodiscard]] RHODES_INLINE Value over(double divisor) const {
    Value value;
    for (int k = 0; k < Width; ++k) part(value, k) = numbers[k] / divisor;
    return value;
  }
};

template <class Partial, class Term>
struct partial_of_term {
  Term term;
  double sign;
  RHODES_FN Partial operator()(index_t i) const { return Partial::of(term(i), sign); }
};

#ifdef __CUDACC__
template <class Partial>
struct stored_partial {
  const Partial* all;
  RHODES_FN Partial operator()(index_t i) const { return all[i]; }
};

// Each block strides over the terms, and leaves its part in `parts`. A lone block gives the result.
template <class Partial, class Value, class Term>
__global__ void reduce_kernel(index_t count, const __grid_constant__ Term term, Partial total,
                              Partial* parts, double divisor, Value* result) {
  await_earlier_kernels();
  const index_t threads = index_t{gridDim.x} * blockDim.x;
  for (index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads)
    total += term(i);
  total = sum_over_block(total);
  if (threadIdx.x != 0) return;
  if (gridDim.x == 1)
    *result = total.template over<Value>(divisor);
  else
    parts[blockIdx.x] = total;
}
#endif

}  // namespace detail

/// Combines `term(i)` for i in [0, count), where `term` is as for `for_each` and returns a float, a
/// double, or a `vec` of up to 16, whose numbers are combined one by one. It works in double, and
/// gives the same bits every time on one kind of device. A NaN in any term gives NaN.
///
/// The result is left in the context's memory for later loops, and lasts until this has made 64
/// more. Only the constructor allocates, so make it a member of the model.
class reducer {
 public:
  explicit reducer(const context& ctx)
      : context_(ctx), memory_(ctx, max_width * (results + (ctx.on_gpu() ? max_blocks : 0))) {}

  template <class Term, class Compiler = detail::this_compiler>
  auto sum(index_t count, const Term& term) {
    return run<detail::sum_of, Compiler>(count, term, 0, 1);
  }
  template <class Term, class Compiler = detail::this_compiler>
  auto mean(index_t count, const Term& term) {
    return run<detail::sum_of, Compiler>(count, term, 0, static_cast<double>(count));
  }
  template <class Term, class Compiler = detail::this_compiler>
  auto maximum(index_t count, const Term& term) {
    return run<detail::largest_of, Compiler>(count, term, -detail::infinity, 1);
  }
  template <class Term, class Compiler = detail::this_compiler>
  auto minimum(index_t count, const Term& term) {
    return run<detail::largest_of, Compiler>(count, term, -detail::infinity, -1);
  }

 private:
  static constexpr index_t max_width = 16;
  static constexpr index_t results = 64;
  static constexpr index_t max_blocks = 1024;
  static constexpr index_t terms_per_block = 4 * detail::tuning::block_threads;

  // A negative divisor also negates the terms, which makes a minimum of a maximum.
  template <class Combine, class Compiler, class Term>
  auto run(index_t count, const Term& term, double neutral, double divisor) {
    using value = std::remove_cvref_t<decltype(term(index_t{}))>;
    using partial = detail::partial<Combine, detail::width<value>>;
    static_assert(real<std::remove_cvref_t<decltype(detail::part(std::declval<value&>(), 0))>> &&
                      detail::width<value> <= max_width,
                  "a term is a float, a double, or a rhodes::vec of at most 16 of them");
    detail::require(count >= 0, "a reduction cannot have ", count, " terms");
    partial none;
    for (double& each : none.numbers) each = neutral;
    const detail::partial_of_term<partial, Term> terms{term, divisor < 0 ? -1.0 : 1.0};
    auto* result = reinterpret_cast<value*>(memory_.data() + max_width * (made_++ % results));
    if (context_.on_gpu()) {
#ifdef __CUDACC__
      auto* parts = reinterpret_cast<partial*>(memory_.data() + max_width * results);
      const index_t blocks = min(max(detail::divide_up(count, terms_per_block), 1), max_blocks);
      launch(blocks, count, terms, none, parts, divisor, result);
      if (blocks > 1)
        launch(1, blocks, detail::stored_partial<partial>{parts}, none, parts, divisor, result);
#else
      detail::throw_compiled_for_cpu();
#endif
    } else {
      const partial total = detail::reduce_on_cpu<detail::merged>(context_, count, terms, none);
      std::construct_at(result, total.template over<value>(divisor));
    }
    return device_value<value>(context_, result);
  }

#ifdef __CUDACC__
  template <class Term, class Partial, class Value>
  void launch(index_t blocks, index_t count, const Term& term, Partial none, Partial* parts,
              double divisor, Value* result) {
    detail::gpu_of(context_).launch(
        RHODES_KERNEL(detail::reduce_kernel<Partial, Value, Term>),
        {.blocks = blocks, .threads = detail::tuning::block_threads, .awaits_earlier = true}, count,
        term, none, parts, divisor, result);
  }
#endif

  context context_;
  detail::buffer<double> memory_;  ///< The results, and then each block's part.
  index_t made_ = 0;
};

}  // namespace rhodes
