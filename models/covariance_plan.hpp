#pragma once

#include <rhodes/models/covariances.hpp>

#include <array>

namespace rhodes::detail {

inline constexpr std::array<std::string_view, 8> covariance_names{
    "se", "matern12", "matern32", "matern52", "rq", "periodic", "noise", "constant"};

/// A built-in covariance made ready for some data.
struct covariance_plan {
  covariance_plan(const models::covariance& sum, const gaussian_data& data, bool in_float);

  composite_covariance function{};
  std::vector<hyperparameter> hyperparameters;
};

}  // namespace rhodes::detail
