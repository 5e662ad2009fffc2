#pragma once

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/forced_models.hpp"

#include <rhodes/models/diffusion.hpp>

namespace rhodes::test {

using numbers = std::vector<double>;

inline constexpr std::array noisy_methods{method::euler, method::heun, method::sra1};

template <real T>
std::vector<T> end_of(rhs<T>& model, const numbers& start, time_span span,
                      const solve_options& options) {
  state<T> x(model.context(), std::vector<T>(start.begin(), start.end()));
  solve(model, x, span, options);
  return x.to_host();
}

/// The Wiener processes that drive the first `count` values of any model under these options.
inline numbers wiener(const context& ctx, index_t count, time_span span, solve_options options) {
  models::diffusion<double> still(ctx, graph(count, {}));
  options.noise = 1;
  return end_of(still, numbers(count), span, options);
}

template <class Term>
double mean_of(index_t count, const Term& term) {
  double sum = 0;
  for (index_t i = 0; i < count; ++i) sum += term(i);
  return sum / static_cast<double>(count);
}

inline double mean_product(const numbers& a, const numbers& b) {
  return mean_of(std::ssize(a), [&](index_t i) { return a[i] * b[i]; });
}

/// The slope of log(error) between `dt` and an eighth of it.
template <class Error>
double order_from(double dt, const Error& error) {
  return std::log2(std::abs(error(dt) / error(dt / 8))) / 3;
}

}  // namespace rhodes::test
