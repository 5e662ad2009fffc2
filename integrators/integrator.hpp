#pragma once

#include <rhodes/integrators/solve.hpp>

#include <memory>

namespace rhodes {

/// A solve that you advance yourself. Between calls, change the state or the model's parameters as
/// you like: it keeps its memory, its step size and the sides of its events.
template <real T>
class integrator {
 public:
  /// `x` is advanced in place, and with the model must outlive this. Throws as `solve` does, and
  /// `input_error` for options with saves.
  template <class State>
  integrator(rhs<T>& model, State& x, double start, const solve_options& options = {})
      : integrator(
            model, [&model, &x] { return checked(model, x); }, start, options,
            detail::on_default_stream<State>) {}
  integrator(integrator&&) noexcept;
  integrator& operator=(integrator&&) noexcept;
  ~integrator();

  /// Steps to exactly `t`, in either direction, unless an event, a steady state or the progress
  /// callback ends it sooner. It waits, and throws as `solve` does. `max_steps` holds for each
  /// call.
  ending advance_to(double t);

  [[nodiscard]] double time() const { return statistics().time; }
  /// Of all calls so far.
  [[nodiscard]] const solve_statistics& statistics() const;

 private:
  struct machinery;

  integrator(rhs<T>& model, std::function<view<T>()> find_state, double start,
             const solve_options& options, bool on_default_stream);

  template <class State>
  static view<T> checked(rhs<T>& model, State& x) {
    static_assert(detail::holds<State, T>,
                  "the state must be writable and have the model's precision");
    detail::require_context(model.context(), x, "the state");
    model.check(view_of(x), "the state");
    return view_of(x);
  }

  std::unique_ptr<machinery> parts_;
};

extern template class integrator<float>;
extern template class integrator<double>;

}  // namespace rhodes
