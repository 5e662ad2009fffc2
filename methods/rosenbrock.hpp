// RODAS, an L-stable Rosenbrock pair of orders 4 and 3 (Hairer and Wanner, IV.7 and VI.4).
#pragma once

#include <rhodes/core/math.hpp>

namespace rhodes::detail {

/// With J = df/dx, stage s solves
///   (1 / (gamma dt) - J) u[s] = f(t + times[s] dt, x + sum_j a[s][j] u[j])
///                               + sum_j c[s][j] u[j] / dt + of_rate[s] dt df/dt.
/// The last row of `a` gives the result, and the last u is the error estimate.
struct rosenbrock_tableau {
  static constexpr int stages = 6;
  static constexpr int error_order = 3;

  /// Where in a step the dense output is checked. In the middle, its error may pass through zero.
  static constexpr double checkpoint = 0.25;

  double gamma = 0.25;
  double times[stages] = {0, 0.386, 0.21, 0.63, 1, 1};
  double of_rate[stages] = {0.25, -0.1043, 0.1035, -0.03620000000000023};
  double a[stages + 1][stages] = {
      {},
      {1.544},
      {0.9466785280815826, 0.2557011698983284},
      {3.314825187068521, 2.896124015972201, 0.9986419139977817},
      {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895},
      {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1},
      {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.687886036105895, 1, 1}};
  double c[stages][stages] = {
      {},
      {-5.6688},
      {-2.430093356833875, -0.2063599157091915},
      {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
      {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.7089089320616},
      {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
       -6.058818238834054}};
  double dense[2][stages] = {{10.12623508344586, -7.487995877610167, -34.80091861555747,
                              -7.992771707568823, 1.025137723295662},
                             {-0.6762803392801253, 6.087714651680015, 16.43084320892478,
                              24.76722511418386, -6.594389125716872}};

  /// The state `theta` of the way through a step is x + sum_j interpolant_weight(j) u[j], to
  /// order 3.
  [[nodiscard]] RHODES_FN double interpolant_weight(int j, double theta) const {
    return theta * (a[stages][j] + (1 - theta) * (dense[0][j] + theta * dense[1][j]));
  }
  /// Its derivative at `checkpoint`.
  [[nodiscard]] RHODES_FN double checkpoint_dxdt_weight(int j) const {
    return a[stages][j] + (1 - 2 * checkpoint) * dense[0][j] +
           checkpoint * (2 - 3 * checkpoint) * dense[1][j];
  }
};

/// One value's error. A stiff value can end a step well that it crosses badly, so `within` is the
/// dense output's defect at the checkpoint, solved for as a stage is. A result that is outside f's
/// domain would spoil every later step.
template <real T>
RHODES_INLINE T rosenbrock_error(T at_end, T within, T end_dxdt) {
  return max(abs(at_end), abs(within)) + 0 * end_dxdt;
}

/// What turns a change of f over `probe` into dt df/dt. A step may be too short to hold a probe.
template <real T>
RHODES_INLINE T drift_factor(double dt, double probe) {
  return static_cast<T>(probe != 0 ? dt / probe : 0);
}

/// The root of T's precision: the best relative size of a difference.
template <real T>
inline constexpr double difference_size = sizeof(T) == sizeof(float) ? 0x1p-12 : 0x1p-26;

/// The share of a step over which df/dt is taken as a difference.
template <real T>
RHODES_INLINE double time_probe(double t, double dt) {
  return min(0.25, difference_size<T> * max(1.0, sqrt(abs(t / dt))));
}

}  // namespace rhodes::detail
