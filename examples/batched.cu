// The log-densities of many Gaussians from one launch, and the inverses of an n x n x m array.
#include <rhodes/core/state.hpp>
#include <rhodes/linalg.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

namespace linalg = rhodes::linalg;
using rhodes::index_t;

int main() try {
  const rhodes::context ctx;
  const int n = 100;
  const index_t m = 1000;
  rhodes::state<double> array(ctx, m * n * n);
  const auto k =
      linalg::matrices(array, {.count = m, .rows = n, .order = linalg::order::column_major});

  // K_ij = r^|i - j|, with r from 0 to 1. The last member is singular.
  ctx.for_each(m * n, [=] RHODES_FN(index_t e) {
    const index_t member = e / n;
    const int i = static_cast<int>(e % n);
    for (int j = 0; j < n; ++j)
      k(member, i, j) = pow(static_cast<double>(member) / (m - 1), abs(i - j));
  });

  const rhodes::state<double> y(ctx, n, 0.0);  // One for all members.
  rhodes::state<double> densities(ctx, m);
  const linalg::report report = linalg::log_density(ctx, k, linalg::vectors(y, 1, n), densities);
  for (const auto [member, cause] : report.failures())
    std::cout << "member " << member << " is " << name_of(cause) << '\n';

  const auto regular = k.members(0, m - 1);
  linalg::inverse(ctx, regular, regular).check();

  const double r = 500.0 / (m - 1);
  const double density = -(n * std::log(2 * std::numbers::pi) + (n - 1) * std::log(1 - r * r)) / 2;
  const double corner = array.at(500 * k.stride);
  std::cout << "member 500: log-density " << densities.at(500) << ", exactly " << density << '\n';
  return report.failures().size() == 1 && std::abs(densities.at(500) - density) < 1e-10 &&
                 std::abs(corner - 1 / (1 - r * r)) < 1e-12
             ? 0
             : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
