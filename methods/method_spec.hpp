#pragma once

#include <rhodes/methods/method.hpp>
#include <rhodes/methods/splitting.hpp>

#include <memory>
#include <optional>
#include <string>

namespace rhodes::detail {

/// The method of a solve, built in or a user's, with its coefficients. It is cheap to copy.
struct method_spec {
  /// Throws `input_error` for a method that does not exist, or a faulty tableau.
  method_spec(method named, const std::optional<butcher_tableau>& own);

  std::optional<method> which;  ///< Empty for a user's.
  std::string name;
  std::shared_ptr<const tableau> runge_kutta;  ///< Null unless it is an explicit one.
  const splitting* symplectic = nullptr;
  /// Of the error estimate; 0 for a method that takes only fixed steps.
  int error_order = 0;
};

}  // namespace rhodes::detail
