// The Runge-Kutta-Chebyshev method of order 2 (Sommeijer, Shampine and Verwer, 1998). With s stages
// it is stable on the negative real axis as far as 0.65 s^2.
#pragma once

#include <vector>

namespace rhodes::detail {

/// Y[j] = last Y[j-1] + earlier Y[j-2] + (1 - last - earlier) Y[0]
///        + dt (derivative f(t + time dt, Y[j-1]) + first_slope f(t, Y[0])).
struct chebyshev_stage {
  double last;
  double earlier;
  double dxdt;
  double first_dxdt;
  double time;
};

/// Stages 1 to `count`, of which there are at least two. The last gives the result.
std::vector<chebyshev_stage> chebyshev_stages(int count);

/// The stages that a step needs, for dt times the spectral radius.
int chebyshev_count(double reach);
/// The largest such product that `count` stages allow.
double chebyshev_reach(int count);

}  // namespace rhodes::detail
