// Explicit Runge-Kutta methods as data.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

inline constexpr int max_stages = 16;

/// Stage s evaluates k[s] = f(t + c[s] dt, x + dt sum_j a[s][j] k[j]). The step ends at
/// x + dt sum_j b[j] k[j], with the error estimate dt sum_j e[j] k[j].
struct tableau {
  int stages = 0;
  int order = 0;
  int error_order = 0;  ///< Of the embedded solution; 0 if there is none.
  double a[max_stages][max_stages] = {};
  double b[max_stages] = {};
  double c[max_stages] = {};
  double e[max_stages] = {};
  /// A second estimate, of lower order, that tempers the first; all zero if there is none.
  double rough[max_stages] = {};
  bool has_rough = false;
  /// Whether the last stage is f at the step's end, and so the next step's first.
  bool first_same_as_last = false;
  /// Whether `interpolant_weight` is as good as the method.
  bool interpolates = false;
  /// Rows of `a` after the `stages`, which only the dense output needs.
  int extra_stages = 0;
  /// The weights of the dense output's terms of degree 4 to 7.
  double d[4][max_stages] = {};

  /// The stages that the solution needs; the rest serve the error estimate alone.
  [[nodiscard]] RHODES_FN int solution_stages() const {
    int needed = stages;
    while (needed > 1 && b[needed - 1] == 0) --needed;
    return needed;
  }

  /// Whether each stage reads only the derivative before it. Such a method keeps no derivatives,
  /// only their running sum.
  [[nodiscard]] RHODES_FN bool is_subdiagonal() const {
    for (int s = 2; s < solution_stages(); ++s) {
      for (int j = 0; j + 1 < s; ++j) {
        if (a[s][j] != 0) return false;
      }
    }
    return true;
  }

  /// Whether the error estimate is zero for every f that depends on t alone, as Fehlberg's is.
  [[nodiscard]] RHODES_FN bool is_blind_to_time() const {
    for (int s = 0; s < stages; ++s) {
      double at_this_time = 0;
      for (int j = 0; j < stages; ++j) at_this_time += c[j] == c[s] ? e[j] : 0;
      if (at_this_time != 0) return false;
    }
    return true;
  }

  /// The state `theta` of the way through a step is x + dt sum_j interpolant_weight(j) k[j]: the
  /// cubic through both ends and their derivatives, plus higher terms (Hairer, Norsett and Wanner,
  /// II.6).
  [[nodiscard]] RHODES_FN double interpolant_weight(int j, double theta) const {
    const double rest = 1 - theta;
    const double start = (j == 0 ? 1 : 0) - b[j];
    const double finish = b[j] - (j == stages - 1 ? 1 : 0) - start;
    const double higher = d[0][j] + theta * (d[1][j] + rest * (d[2][j] + theta * d[3][j]));
    return theta * (b[j] + rest * (start + theta * (finish + rest * higher)));
  }
};

/// One stage of a subdiagonal tableau, with the step size folded in.
template <class T>
struct subdiagonal_link {
  T to_next;  ///< The derivative's weight in the next stage's input.
  T to_sum;   ///< Its weight in the step's increment.
};

template <class T>
RHODES_FN subdiagonal_link<T> link_of(const tableau& method, int stage, double dt) {
  const bool last = stage + 1 == method.solution_stages();
  return {static_cast<T>(last ? 0 : dt * method.a[stage + 1][stage]),
          static_cast<T>(dt * method.b[stage])};
}

}  // namespace rhodes::detail
