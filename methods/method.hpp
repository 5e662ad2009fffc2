#pragma once

#include <rhodes/methods/tableau.hpp>

#include <span>
#include <string_view>
#include <vector>

namespace rhodes {

/// The built-in methods; docs/methods.md compares them.
enum class method {
  euler,
  rk4,
  cash_karp,
  dopri5,
  fehlberg78,
  adams_bashforth_moulton,
  bulirsch_stoer,
  bs3,
  tsit5,
  dop853,
  ssprk3,
  low_storage,
  verlet,
  symplectic4,
  rosenbrock,
  rkc,
  heun,
  sra1
};

/// An explicit Runge-Kutta method of your own, with at most 15 stages. A stage's time is the sum of
/// its row, which must lie between 0 and 1.
struct butcher_tableau {
  /// From 1 to 8. It is checked against the order conditions, which finds a mistyped number.
  int order = 0;
  /// The rows of the second and later stages, with 1, 2, ... numbers.
  std::vector<std::vector<double>> a{};
  std::vector<double> b{};
  /// The weights of a second solution of another order. With them, the steps are adaptive.
  std::vector<double> embedded{};
};

/// Each value of `method`, once.
[[nodiscard]] std::span<const method> all_methods();
/// The name on the command line, such as "cash-karp".
[[nodiscard]] std::string_view name_of(method which);
/// Throws `input_error`, listing the names, if there is no such method.
[[nodiscard]] method method_named(std::string_view name);

/// Whether the method chooses its own steps, unless told not to.
[[nodiscard]] bool is_adaptive(method which);

namespace detail {
/// Null unless the method is an explicit Runge-Kutta method.
const tableau* tableau_of(method which);
}  // namespace detail

}  // namespace rhodes
