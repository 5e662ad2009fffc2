#pragma once

#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/rhs/forced.hpp>

#include <boost/numeric/odeint/stepper/stepper_categories.hpp>

#include <functional>
#include <optional>

namespace rhodes {

/// A Runge-Kutta method with fused stages, as an Odeint Stepper and Error Stepper. The system is
/// `std::ref(model)`.
template <real T>
class fused_stepper {
 public:
  using state_type = state<T>;
  using deriv_type = state<T>;
  using value_type = T;
  using time_type = double;
  using order_type = unsigned short;
  using stepper_category = boost::numeric::odeint::error_stepper_tag;

  /// Throws `input_error` unless `which` is a Runge-Kutta method.
  explicit fused_stepper(method which) : method_(which), tableau_(detail::tableau_of(which)) {
    detail::require(tableau_ != nullptr, name_of(which), " is not a Runge-Kutta method");
  }
  /// A copy has buffers of its own.
  fused_stepper(const fused_stepper& other) : fused_stepper(other.method_) {}
  fused_stepper& operator=(const fused_stepper&) = delete;

  [[nodiscard]] order_type order() const { return tableau_->order; }
  [[nodiscard]] order_type stepper_order() const { return order(); }
  [[nodiscard]] order_type error_order() const { return tableau_->error_order; }

  void do_step(std::reference_wrapper<rhs<T>> model, state<T>& x, double t, double dt) {
    take(model, x, t, dt, false);
  }

  /// Also writes the error estimate. Throws `input_error` if the method has none.
  void do_step(std::reference_wrapper<rhs<T>> model, state<T>& x, double t, double dt,
               state<T>& error) {
    detail::require(error_order() > 0, name_of(method_), " has no error estimate");
    model.get().check(error, "the error vector");
    detail::require_context(model.get().context(), error, "the error vector");
    detail::require(!detail::overlap<T>(x, error), "x and the error vector overlap");
    const view<const T> found(take(model, x, t, dt, true).estimate().error, x.size());
    detail::copy(model.get().context(), found, view_of(error));
  }

 private:
  detail::stage_sequence<T>& take(rhs<T>& model, state<T>& x, double t, double dt,
                                  bool with_error) {
    detail::require_unforced(model, "a lone stepper");
    detail::require(detail::traits_of(model).actions.events == 0,
                    "the model has events at each step, which a lone stepper would leave out");
    model.check(x, "x");
    detail::require_context(model.context(), x, "x");
    if (!stages_ || !stages_->serves(model, with_error)) {
      stages_.emplace(detail::counted_rhs<T>{&model, &evaluations_}, *tableau_, with_error);
      result_ = detail::buffer<T>(model.context(), stages_->works_in_place() ? 0 : x.size());
    }
    const view<T> to = stages_->works_in_place() ? view_of(x) : result_.values();
    stages_->forget_dxdt();
    stages_->step(x.data(), to.data(), dt, [=](double fraction) { return t + fraction * dt; });
    detail::copy(model.context(), to, view_of(x));
    return *stages_;
  }

  method method_;
  const detail::tableau* tableau_;
  index_t evaluations_ = 0;
  std::optional<detail::stage_sequence<T>> stages_;
  detail::buffer<T> result_;
};

}  // namespace rhodes
