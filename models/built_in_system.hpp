#pragma once

#include <rhodes/core/math.hpp>

#ifndef __CUDACC_RTC__
#include <rhodes/rhs/system/system.hpp>
#endif

namespace rhodes::models {

#ifdef __CUDACC_RTC__
template <class Equations, real T>
class built_in_system;
#else
/// A `system_rhs` whose GPU code is compiled at first use, so it runs there from any compiler.
template <class Equations, real T>
class built_in_system : public ode_system<T> {
 public:
  using equations_type = Equations;

  explicit built_in_system(const context& ctx, const Equations& equations = {});
};
#endif

}  // namespace rhodes::models
