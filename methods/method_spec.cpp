#include <rhodes/methods/method_spec.hpp>

#include <rhodes/methods/coefficients.hpp>
#include <rhodes/methods/rosenbrock.hpp>

namespace rhodes::detail {

method_spec::method_spec(method named, const std::optional<butcher_tableau>& own) {
  if (own) {
    name = "this tableau";
    runge_kutta = std::make_shared<tableau>(checked_tableau(*own));
  } else {
    which = named;
    name = name_of(named);
    // The built-in tableaux need no owner.
    runge_kutta = {std::shared_ptr<void>(), tableau_of(named)};
  }
  if (which == method::verlet) symplectic = &verlet_splitting;
  if (which == method::symplectic4) symplectic = &fourth_order_splitting;
  if (which == method::rosenbrock) error_order = rosenbrock_tableau::error_order;
  if (which == method::rkc) error_order = 2;
  if (which == method::bulirsch_stoer) error_order = 5;
  if (runge_kutta) error_order = runge_kutta->error_order;
}

}  // namespace rhodes::detail
