// The workloads of batched linear algebra and likelihoods, through the public interface.
#include "batches.hpp"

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

using namespace batches;

template <real T>
void log_densities(benchmark::State& timer) {
  const context ctx(device::gpu);
  const state<T> k = covariances<T>(ctx);
  const state<T> y = on_device<T>(ctx, observations().y);
  state<T> out(ctx, members);
  measure_call<T>(timer, ctx, out, [&] {
    return linalg::log_density(ctx, linalg::matrices(k, {.count = members, .rows = n}),
                               linalg::vectors(y, 1, n), out);
  });
}

void inverses(benchmark::State& timer) {
  const linalg::shape shape{.count = inverted, .rows = n, .order = linalg::order::column_major};
  const context ctx(device::gpu);
  const state<float> a = general_matrices(ctx);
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
