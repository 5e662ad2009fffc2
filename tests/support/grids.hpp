#pragma once

#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <cmath>
#include <numbers>

namespace rhodes::test {

inline constexpr double two_pi = 2 * std::numbers::pi;

/// A cube of side `length` with n, n + n / 4 and n - n / 4 cells, so that no two spacings are
/// equal.
inline grid cube(int dimensions, index_t n, double length, centring where = centring::cells) {
  const auto line = [&](int which, index_t cells) {
    const index_t values = where == centring::cells ? cells : cells - 1;
    return which < dimensions ? axis{values, length / static_cast<double>(cells)} : axis{};
  };
  return {line(0, n), line(1, n + n / 4), line(2, n - n / 4), where};
}

/// A square around the unit circle, and the mask of its inside.
inline grid around_disc(index_t n) {
  const axis line{n, 2.2 / static_cast<double>(n), -1.1};
  return {line, line};
}
inline std::vector<std::uint8_t> disc_mask(const grid& cells) {
  return cells.sample<std::uint8_t>([](double x, double y) { return x * x + y * y < 1; });
}

/// The order at which `error(n)` falls from n to `factor` n.
template <class Error>
double observed_order(index_t n, const Error& error, index_t factor = 2) {
  return std::log(error(n) / error(factor * n)) / std::log(factor);
}

template <class... Fields>
std::vector<double> joined(const Fields&... fields) {
  std::vector<double> all;
  (all.insert(all.end(), fields.begin(), fields.end()), ...);
  return all;
}

}  // namespace rhodes::test
