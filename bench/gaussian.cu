// The workloads of batched linear algebra and likelihoods, through the public interface.
#include "workloads.hpp"

#include <rhodes/linalg.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/rhs/gaussian.hpp>

#include <cmath>

namespace rhodes::bench {

struct smooth_with_noise {
  static constexpr const char* hyperparameters[] = {"se.variance", "se.length", "noise.variance"};

  template <class T>
  RHODES_FN T covariance(auto a, auto b, auto theta) const {
    const T r = (a[0] - b[0]) * (1 / theta[1]);
    return theta[0] * exp(r * r * -0.5) + (a == b ? theta[2] : T(0));
  }
};

namespace {

constexpr int n = 100;
constexpr index_t members = 10'000;

std::vector<double> lengths() {
  std::vector<double> all = uniform(3, members, 0.25);
  for (double& length : all) length += 0.05;
  return all;
}

gaussian_data observations() {
  gaussian_data data{.inputs = {}, .y = uniform(4, n, 0.3)};
  for (int i = 0; i < n; ++i) {
    data.inputs.push_back(static_cast<double>(i) / n);
    data.y[i] += std::sin(6 * data.inputs[i]) - 0.15;
  }
  return data;
}

template <real T>
state<T> on_card(const context& ctx, const std::vector<double>& values) {
  return {ctx, std::vector<T>(values.begin(), values.end())};
}

template <real T, class Queue>
void measure_call(benchmark::State& timer, const context& ctx, view<T> result, const Queue& queue) {
  const auto run = [&] {
    static_cast<void>(queue());
    ctx.synchronize();
    return 1;
  };
  const auto fetch = [&] {
    const std::vector<T> found = ctx.to_host(result);
    return std::vector<double>(found.begin(), found.end());
  };
  measure(timer, {[] {}, run, fetch});
}

template <real T>
void log_densities(benchmark::State& timer) {
  const context ctx(device::gpu);
  const state<double> all_lengths(ctx, lengths());
  const view<const double> length = all_lengths;
  state<T> k(ctx, members * n * n);
  const view<T> entries = k;
  ctx.for_each(k.size(), [=] RHODES_FN(index_t e) {
    const double r = static_cast<double>(e / n % n - e % n) / n / length[e / n / n];
    entries[e] = static_cast<T>(exp(-r * r / 2) + (e / n % n == e % n ? 0.1 : 0));
  });
  const state<T> y = on_card<T>(ctx, observations().y);
  state<T> out(ctx, members);
  measure_call<T>(timer, ctx, out, [&] {
    return linalg::log_density(ctx, linalg::matrices(k, {.count = members, .rows = n}),
                               linalg::vectors(y, 1, n), out);
  });
}

void inverses(benchmark::State& timer) {
  const linalg::shape shape{.count = 1024, .rows = n, .order = linalg::order::column_major};
  const context ctx(device::gpu);
  const state<float> a = on_card<float>(ctx, uniform(5, shape.count * n * n));
  state<float> out(ctx, a.size());
  measure_call(timer, ctx, view_of(out).part(0, index_t{n} * n), [&] {
    return linalg::inverse(ctx, linalg::matrices(a, shape), linalg::matrices(out, shape));
  });
}

void gradients(benchmark::State& timer, gaussian_process<double>& model) {
  std::vector<double> logarithms(members, 0);
  for (const double length : lengths()) logarithms.push_back(std::log(length));
  logarithms.resize(3 * members, std::log(0.1));
  const state<double> theta(model.context(), logarithms);
  state<double> slopes = theta;
  measure_call<double>(timer, model.context(), slopes, [&] { model(theta, slopes, 0); });
}

}  // namespace

void add_gaussian_benchmarks() {
  constexpr int repeats = 21;
  add("yardstick/logpdf-f32", log_densities<float>, repeats);
  add("yardstick/logpdf-f64", log_densities<double>, repeats);
  add("yardstick/inverse-f32", inverses, repeats);
  add("yardstick/gp-gradient", [](benchmark::State& timer) {
    gaussian_process_rhs<smooth_with_noise> model(context(device::gpu), observations(), members);
    gradients(timer, model);
  });
  add("built-in/gp-gradient", [](benchmark::State& timer) {
    models::gp<double> model(context(device::gpu), observations(),
                             models::squared_exponential() + models::noise(), members);
    gradients(timer, model);
  });
}

}  // namespace rhodes::bench
