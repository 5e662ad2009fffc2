// The inputs of the workloads of batched linear algebra, and how one call is timed.
#pragma once

#include "workloads.hpp"

#include <rhodes/core/state.hpp>
#include <rhodes/rhs/gaussian.hpp>

#include <cmath>

namespace rhodes::bench::batches {

inline constexpr int n = 100;
inline constexpr int members = 10'000;
inline constexpr int inverted = 1024;
inline constexpr int repeats = 21;

inline std::vector<double> lengths() {
  std::vector<double> all = uniform(3, members, 0.25);
  for (double& length : all) length += 0.05;
  return all;
}

inline gaussian_data observations() {
  gaussian_data data{.inputs = {}, .y = uniform(4, n, 0.3)};
  for (int i = 0; i < n; ++i) {
    data.inputs.push_back(static_cast<double>(i) / n);
    data.y[i] += std::sin(6 * data.inputs[i]) - 0.15;
  }
  return data;
}

template <real T>
state<T> on_device(const context& ctx, const std::vector<double>& values) {
  return {ctx, std::vector<T>(values.begin(), values.end())};
}

/// Squared-exponential on the observations' inputs, with 0.1 added to the diagonal.
template <real T>
state<T> covariances(const context& ctx) {
  const state<double> all_lengths(ctx, lengths());
  const view<const double> length = all_lengths;
  state<T> k(ctx, index_t{members} * n * n);
  const view<T> entries = k;
  ctx.for_each(k.size(), [=] RHODES_FN(index_t e) {
    const double r = static_cast<double>(e / n % n - e % n) / n / length[e / n / n];
    entries[e] = static_cast<T>(exp(-r * r / 2) + (e / n % n == e % n ? 0.1 : 0));
  });
  ctx.synchronize();
  return k;
}

inline state<float> general_matrices(const context& ctx) {
  return on_device<float>(ctx, uniform(5, index_t{inverted} * n * n));
}

/// `reset` is not timed.
template <real T, class Queue>
void measure_call(
    benchmark::State& timer, const context& ctx, view<T> result, const Queue& queue,
    const std::function<void()>& reset = [] {}) {
  const auto prepare = [&] {
    reset();
    ctx.synchronize();
  };
  const auto run = [&] {
    static_cast<void>(queue());
    ctx.synchronize();
    return 1;
  };
  const auto fetch = [&] {
    const std::vector<T> found = ctx.to_host(result);
    return std::vector<double>(found.begin(), found.end());
  };
  measure(timer, {prepare, run, fetch});
}

}  // namespace rhodes::bench::batches
