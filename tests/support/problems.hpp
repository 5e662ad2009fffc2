// Small problems with known answers. They are networks without edges, or small systems, so that
// every path runs them.
#pragma once

#include <rhodes/rhs/network/network.hpp>
#include <rhodes/rhs/system/system.hpp>

#include <memory>

namespace rhodes::test {

enum class problem : int {
  constant,     ///< y' = p
  linear,       ///< y' = p y
  square,       ///< y' = p y^2
  power_decay,  ///< y' = -y^1.5
  bounded,      ///< y' = 1 + sqrt(1001 - y)
  cosine,       ///< y' = cos t
  forced,       ///< y' = sin t - y
  switched,     ///< y' = p before t = 0.7, and then -p
  riccati,      ///< y' = -y^2 cos t, solved by 1 / (2 + sin t)
};

/// The parameter "p" is per node and starts at 1. f is NaN outside the times "from" to "to".
template <real T>
std::unique_ptr<network<T>> scalar_problem(const context& ctx, problem which, index_t copies = 1);

template <real T>
std::unique_ptr<ode_system<T>> scalar_system(const context& ctx, problem which);

/// Either of those two.
template <real T>
struct any_scalar {
  std::unique_ptr<rhs<T>> model;

  rhs<T>& operator*() const { return *model; }
  with_parameters<T>* operator->() const { return dynamic_cast<with_parameters<T>*>(model.get()); }
};

std::unique_ptr<rhs<double>> arenstorf_orbit(const context& ctx, bool as_system = false);

/// y' = sin t - y, as a direct subclass of `rhs`.
std::unique_ptr<rhs<double>> direct_forced(const context& ctx, index_t size, bool capturable);

inline double forced_solution(double start, double t) {
  return (start + 0.5) * std::exp(-t) + (std::sin(t) - std::cos(t)) / 2;
}

}  // namespace rhodes::test
