// How one rank's work has ended, in a form that can be sent to the others.
#pragma once

#include <rhodes/core/errors.hpp>

#include <exception>

namespace rhodes::detail {

struct outcome {
  /// From `other` on they are errors.
  enum class form { sound, left, other, input, split, device, memory, solve };

  form kind = form::sound;
  ending cause = ending::not_finite;
  double time = 0;

  /// Sets `message` too.
  static outcome of(const std::exception_ptr& thrown, std::string& message);
  /// An error of the same kind, for the other ranks to throw.
  [[nodiscard]] std::exception_ptr as_error(int rank, const std::string& message) const;
};

}  // namespace rhodes::detail
