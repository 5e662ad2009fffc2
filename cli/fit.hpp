// Fitting a Gaussian process to a table, described in plain values.
#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/io/reading.hpp>

#include <optional>
#include <string>
#include <vector>

namespace rhodes::cli {

inline constexpr const char* fitted_model = "gp";

struct fit_description {
  std::string data;
  date_form dates = date_form::automatic;
  std::string covariance = "se + noise";
  index_t starts = 64;
  std::optional<double> mean;       ///< By default, that of y.
  std::vector<std::string> fixed;   ///< Each NAME=VALUE.
  std::vector<std::string> bounds;  ///< Each NAME=LOW:HIGH.
  std::vector<std::string> priors;  ///< Each NAME=MEDIAN:FACTOR.
  std::optional<index_t> max_steps;
  std::string predict;  ///< A file, or FIRST:LAST:COUNT.
  bool all_starts = false;
};

}  // namespace rhodes::cli
