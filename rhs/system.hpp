// The family of small systems: x' = derivative(x), with a thread for each member of a sweep.
#pragma once

#include <rhodes/rhs/system/compile.hpp>
#include <rhodes/rhs/system/system.hpp>

namespace rhodes {
inline namespace RHODES_COMPILER {

/// A system with your own equations, which docs/systems.md describes. It runs on the GPU if its
/// file is compiled by nvcc.
template <class Equations, real T = double>
class system_rhs : public ode_system<T> {
 public:
  using equations_type = Equations;

  /// Throws `input_error` for a parameter that is not finite.
  explicit system_rhs(const context& ctx, const Equations& equations = {})
      : ode_system<T>(ctx, detail::compile_system<Equations, T>(equations)) {}
};

}  // namespace RHODES_COMPILER
}  // namespace rhodes
