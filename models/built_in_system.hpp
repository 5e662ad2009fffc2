#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/rhs/system/system.hpp>

namespace rhodes::models {

/// A `system_rhs` whose kernels are in the library, so it runs on the GPU from any compiler.
template <class Equations, real T>
class built_in_system : public ode_system<T> {
 public:
  using equations_type = Equations;

  explicit built_in_system(const context& ctx, const Equations& equations = {});
};

}  // namespace rhodes::models
