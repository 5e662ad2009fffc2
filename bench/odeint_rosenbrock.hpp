#pragma once

#include <vector>

namespace rhodes::bench {

/// Takes `state` from time 0 to `end`, and returns the count of evaluations.
long van_der_pol_by_rosenbrock4(std::vector<double>& state, double epsilon, double end,
                                double tolerance);

}  // namespace rhodes::bench
