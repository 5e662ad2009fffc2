#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rhodes {

/// The logarithm is normal, with mean log(median) and deviation log(factor).
struct log_normal {
  double median = 1;
  double factor = 10;
};

/// A positive number that a covariance function depends on. A state holds its logarithm.
struct hyperparameter {
  std::string name;
  double start = 1;
  double low = 1e-12;  ///< If the bounds are equal, it is fixed.
  double high = 1e12;
  std::optional<log_normal> prior{};
  std::vector<double> likely{};  ///< Values that the data suggest for the other starts.
};

}  // namespace rhodes
