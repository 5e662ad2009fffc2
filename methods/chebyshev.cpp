#include <rhodes/methods/chebyshev.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr double stages_squared_per_reach = 1.54;

// A Chebyshev polynomial and two derivatives, at one point.
struct polynomial {
  double value;
  double first;
  double second;
};

}  // namespace

std::vector<chebyshev_stage> chebyshev_stages(int count) {
  constexpr double damping = 2.0 / 13;
  const double w0 = 1 + damping / count / count;
  std::vector<polynomial> at(count + 1, {1, 0, 0});
  at[1] = {w0, 1, 0};
  for (int j = 2; j <= count; ++j) {
    at[j] = {2 * w0 * at[j - 1].value - at[j - 2].value,
             2 * w0 * at[j - 1].first - at[j - 2].first + 2 * at[j - 1].value,
             2 * w0 * at[j - 1].second - at[j - 2].second + 4 * at[j - 1].first};
  }
  const double w1 = at[count].first / at[count].second;
  const auto b = [&at](int j) {
    const polynomial& p = at[std::max(j, 2)];
    return p.second / (p.first * p.first);
  };
  std::vector<chebyshev_stage> stages(count, {0, 0, 0, w1 * b(1), 0});
  for (int j = 2; j <= count; ++j) {
    const double dxdt = 2 * w1 * b(j) / b(j - 1);
    stages[j - 1] = {2 * w0 * b(j) / b(j - 1), -b(j) / b(j - 2), dxdt,
                     -dxdt * (1 - b(j - 1) * at[j - 1].value), w1 * b(j - 1) * at[j - 1].first};
  }
  return stages;
}

int chebyshev_count(double reach) {
  return 1 + static_cast<int>(std::sqrt(1 + stages_squared_per_reach * reach));
}

double chebyshev_reach(int count) {
  return (static_cast<double>(count) * count - 1.5) / stages_squared_per_reach;
}

}  // namespace rhodes::detail
