// Sums, means and extremes over all nodes. A pass folds all of them at once, so one that reads
// another is right after a further pass.
#pragma once

#include <rhodes/rhs/network/gather.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/block_fold.cuh>
#endif

namespace rhodes::detail {

template <class Equations>
RHODES_FN constexpr int count_reductions() {
  if constexpr (requires { sizeof(Equations::reductions); })
    return sizeof(Equations::reductions) / sizeof(pass_kind);
  else
    return 0;
}

template <class Equations>
RHODES_FN constexpr int count_reduction_passes() {
  if constexpr (requires { Equations::reduction_passes; })
    return Equations::reduction_passes;
  else
    return 1;
}

/// One value for each of the equations' reductions. `+=` folds two.
template <class Equations>
struct partial_reductions {
  static constexpr int count = count_reductions<Equations>();

  RHODES_INLINE partial_reductions() {
    for_each([this](int k, pass_kind kind) { values[k] = neutral_for(kind); });
  }
  template <class Terms>
  RHODES_INLINE explicit partial_reductions(Terms terms) {
    for_each([&](int k, pass_kind /*kind*/) { values[k] = part(terms, k); });
  }

  RHODES_INLINE partial_reductions& operator+=(const partial_reductions& other) {
    for_each([&](int k, pass_kind kind) { values[k] = folded(kind, values[k], other.values[k]); });
    return *this;
  }

  [[nodiscard]] RHODES_INLINE reduced_values<count> over(int nodes) const {
    reduced_values<count> found;
    for_each([&](int k, pass_kind kind) {
      found.values[k] = kind == pass_kind::mean ? values[k] * (1.0 / nodes) : values[k];
    });
    return found;
  }

  // Device code may read a static array only at a constant index.
  RHODES_ANY_CALLER
  template <int K = 0, class Visit>
  RHODES_INLINE static void for_each(const Visit& visit) {
    constexpr pass_kind kind = Equations::reductions[K];
    visit(K, kind);
    if constexpr (K + 1 < count) for_each<K + 1>(visit);
  }

  double values[count];
};

template <class Equations, class T>
class reducing_nodes {
 public:
  using partial = partial_reductions<Equations>;

  RHODES_INLINE reducing_nodes(const reduction_arguments<T>& arguments, index_t member)
      : equations_(arguments.equations.template of<Equations>(member)),
        coupling_{{equations_, arguments.links, arguments.x + member * arguments.members.size,
                   arguments.time.of(member), member}} {}

  [[nodiscard]] RHODES_INLINE auto terms_at(int node) const {
    const auto own = coupling_.load(node);
    if constexpr (requires { Equations::reduces_edge_sums; }) {
      const auto sums =
          gather_terms<true>(coupling_, link_batch<T>(coupling_.links, node), node, own,
                             [this](int place) { return coupling_.load(place); });
      return coupling_.equations.reduced_terms(own, sums, coupling_.site(node));
    } else {
      return coupling_.equations.reduced_terms(own, coupling_.site(node));
    }
  }

  RHODES_INLINE void finish(const partial& total) const {
    equations_.reduced = total.over(coupling_.links.nodes);
  }

  /// A piece of a lone member's nodes. An empty one finishes the `last` pieces.
  static void on_cpu(const reduction_arguments<T>& arguments, int first, int last) {
    constexpr int lanes = tuning::cpu_tile;
    const reducing_nodes self(arguments, 0);
    auto* const pieces = reinterpret_cast<partial*>(arguments.partial);
    partial total;
    if (first == last) {
      for (int k = 0; k < last; ++k) total += pieces[k];
      return self.finish(total);
    }
    double sums[partial::count][lanes];
    for (int i = 0; i < lanes; ++i)
      partial::for_each([&](int k, pass_kind kind) { sums[k][i] = neutral_for(kind); });
    for (int node = first; node < last; node += lanes) {
      for (int i = 0; i < min(lanes, last - node); ++i) {
        auto terms = self.terms_at(node + i);
        partial::for_each(
            [&](int k, pass_kind kind) { sums[k][i] = folded(kind, sums[k][i], part(terms, k)); });
      }
    }
    for (int i = 0; i < min(lanes, last - first); ++i) {
      partial::for_each([&](int k, pass_kind kind) {
        total.values[k] = folded(kind, total.values[k], sums[k][i]);
      });
    }
    pieces[first / tuning::cpu_grain] = total;
  }

 private:
  Equations& equations_;
  by_edge<Equations, T> coupling_;
};

#ifdef __CUDACC__
/// A member's blocks stride over its nodes. The last to finish folds their results, in their order.
template <class Equations, class T>
__global__ void __launch_bounds__(tuning::block_threads)
    reduction_kernel(const __grid_constant__ reduction_arguments<T> arguments) {
  using partial = partial_reductions<Equations>;
  await_earlier_kernels();
  if (arguments.members.is_idle()) return;
  const reducing_nodes<Equations, T> nodes(arguments, blockIdx.y);
  partial total;
  const auto fold_block = [&total] {
    partial::for_each([&](int k, pass_kind kind) {
      total.values[k] = fold_over_block(kind, total.values[k]);
      __syncthreads();
    });
  };
  for (index_t node = blockIdx.x * blockDim.x + threadIdx.x; node < arguments.links.nodes;
       node += gridDim.x * blockDim.x)
    total += partial(nodes.terms_at(static_cast<int>(node)));
  fold_block();
  if (gridDim.x > 1) {
    double* const pieces = arguments.partial + index_t{blockIdx.y} * gridDim.x * partial::count;
    bool is_last = false;
    if (threadIdx.x == 0) {
      reinterpret_cast<partial*>(pieces)[blockIdx.x] = total;
      __threadfence();
      is_last = atomicInc(arguments.finished + blockIdx.y, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return;
    total = {};
    for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
      partial::for_each([&](int k, pass_kind kind) {
        total.values[k] =
            folded(kind, total.values[k], __ldcg(pieces + block * partial::count + k));
      });
    }
    fold_block();
  }
  if (threadIdx.x == 0) nodes.finish(total);
}
#endif

}  // namespace rhodes::detail
