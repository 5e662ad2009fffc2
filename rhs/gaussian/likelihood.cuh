// One member's likelihood and gradient, with K never leaving the chip. A team evaluates the lower
// triangle, inverts it in registers, and weighs the derivatives of each entry.
//
// Registers can be indexed only in unrolled code, which would hold a hundred copies of the user's
// function. So each thread passes its own entries through shared memory, to and from short loops.
#pragma once

#include <rhodes/linalg/dense/kernels/triangle.cuh>
#include <rhodes/rhs/gaussian/jobs.hpp>

namespace rhodes::detail {

template <class Covariance, class T, int Side, int Tiles>
struct likelihood_team {
  using matrix = triangle<T, Side, Tiles>;
  using crew = team<Side>;
  using calls = covariance_calls<Covariance, T>;
  static constexpr int parked_values = parked_entries(Side, Tiles);
  // A function that is put together at run time is too long to repeat.
  static constexpr int interleaved = calls::count > 0 ? 4 : 1;

  const likelihood_job<T>& job;
  const crew us;
  const int first;

  __device__ static int place(int p, int q) { return (p * (p + 1) / 2 + q) * crew::block_threads; }

  /// Calls `action(place, i, j, is_inside, on_diagonal_tile)`, with i and j always in the matrix.
  template <class Action>
  __device__ __forceinline__ void for_each_entry(const Action& action) const {
    const int start = first / Side;
    const auto last = static_cast<unsigned>(job.n - 1);
    int p = start;
    int q = start;
#pragma unroll interleaved
    for (int left = (Tiles - start) * (Tiles - start + 1) / 2; left > 0; --left) {
      const int i = Side * p + us.row - first;
      const int j = Side * q + us.column - first;
      const auto row = static_cast<int>(::min(static_cast<unsigned>(i), last));
      const auto column = static_cast<int>(::min(static_cast<unsigned>(j), last));
      action(place(p, q), row, column, i == row && j == column, p == q);
      const bool ends_row = q == p;
      q = ends_row ? start : q + 1;
      p += ends_row ? 1 : 0;
    }
  }

  /// Calls `action(k)`. With a few hyperparameters in registers, what depends on them alone leaves
  /// the loops.
  template <class Action>
  __device__ __forceinline__ static auto with_calls(const Covariance& function, const T* theta,
                                                    const Action& action) {
    if constexpr (calls::count > 0 && calls::count <= calls::directions) {
      T held[calls::count];
#pragma unroll
      for (int p = 0; p < calls::count; ++p) held[p] = theta[p];
      return action(calls{function, held});
    } else {
      return action(calls{function, theta});
    }
  }

  __device__ __forceinline__ bool evaluate(const Covariance* __restrict__ function,
                                           const T* __restrict__ theta,
                                           T* __restrict__ parked) const {
    return with_calls(*function, theta, [&](const calls& k) {
      T poison = 0;
      for_each_entry([&](int at, int i, int j, bool inside, bool /*on_diagonal*/) {
        const T entry = k.value(job.points[i], job.points[j]);
        poison += entry * 0;
        parked[at] = inside ? entry : 0;
      });
      return poison == 0;
    });
  }

  __device__ __forceinline__ void load(matrix& held, const T* parked) const {
#pragma unroll
    for (int q = 0; q < Tiles; ++q) {
#pragma unroll
      for (int p = q; p < Tiles; ++p) held.a[p][q] = q >= first / Side ? parked[place(p, q)] : 0;
      const int j = Side * q + us.column - first;
      if (us.row == Side - 1 && j >= 0 && j < job.n) held.a[Tiles - 1][q] = job.y[j];
    }
  }

  __device__ __forceinline__ void park(const matrix& held, T* parked, T* alpha) const {
#pragma unroll
    for (int q = 0; q < Tiles; ++q) {
#pragma unroll
      for (int p = q; p < Tiles; ++p) parked[place(p, q)] = held.a[p][q];
      if (us.row == Side - 1) alpha[Side * q + us.column] = held.a[Tiles - 1][q];
    }
  }

  __device__ __forceinline__ typename calls::tangents weigh(const calls& k, int from,
                                                            const T* parked, const T* alpha) const {
    typename calls::tangents sum{};
    for_each_entry([&](int at, int i, int j, bool inside, bool on_diagonal) {
      const T weight = sensitivity(alpha[i], alpha[j], -parked[at]);
      const T copies = !inside ? 0 : on_diagonal ? 1 : 2;
      sum += (copies * weight) * k.derivatives(job.points[i], job.points[j], from);
    });
    return sum;
  }
};

template <class Covariance, class T, int Side, int Tiles>
__global__ __launch_bounds__(
    team<Side>::block_threads,
    tuning::least_blocks(
        team<Side>::block_threads,
        Tiles*(Tiles + 1) / 2 *
            sizeof(T))) void likelihood_kernel(const __grid_constant__ likelihood_job<T> job) {
  using work = likelihood_team<Covariance, T, Side, Tiles>;
  __shared__ typename work::matrix::exchange shared;
  const team<Side> us;
  const bool wanted = us.slot() < job.count;
  const index_t member = job.member(min(us.slot(), job.count - 1));
  T* parked = dynamic_shared<T>() + threadIdx.x;
  T* theta = dynamic_shared<T>() + work::parked_values + us.number * job.hyperparameters;
  for (int p = us.lane; p < job.hyperparameters; p += us.size)
    theta[p] = exp(job.logarithm(member, p));
  us.sync();

  typename work::matrix held(us, shared, job.n);
  const work member_work{job, us, held.first};
  const auto* function = static_cast<const Covariance*>(job.covariance);
  const bool broken = us.any(!member_work.evaluate(function, theta, parked));
  member_work.load(held, parked);
  const auto [usable, distance] = held.template eliminate<true>();
  T* alpha = shared.diagonal[us.number];
  member_work.park(held, parked, alpha);
  const T likelihood = gaussian_log_density(distance, held.log_determinant(), job.n);
  const status found_status = broken   ? status::not_finite
                              : usable ? status::ok
                                       : status::indefinite;
  if (wanted && us.lane == 0) job.conclude(member, found_status, likelihood);
  if (job.flow == nullptr) return;

  us.sync();
#pragma unroll 1
  for (int from = 0; from < job.hyperparameters; from += work::calls::directions) {
    const auto sums = work::with_calls(*function, theta, [&](const typename work::calls& k) {
      return member_work.weigh(k, from, parked, alpha + held.first);
    });
    T own = 0;
#pragma unroll
    for (int k = 0; k < work::calls::directions; ++k) {
      const T total = us.sum(sums[k], shared.sums);
      if (us.lane == k) own = found_status == status::ok ? total : number_format<T>::nan;
    }
    if (wanted && us.lane < ::min(work::calls::directions, job.hyperparameters - from))
      job.set_flow(member, from + us.lane, own);
  }
}

}  // namespace rhodes::detail
