#pragma once

#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <type_traits>

namespace rhodes {
namespace detail {

template <real T>
struct stepping;
template <real T>
struct save_taker;

/// `steps_by` is null for the method that `options` names. A `taker` may get some of the saves in
/// place of `observe`.
template <real T>
solve_result<T> solve_view(rhs<T>& model, view<T> x, time_span span, const solve_options& options,
                           const observer<T>& observe, const stepping<T>* steps_by,
                           const save_taker<T>* taker = nullptr);

template <real T, class State>
solve_result<T> solve_container(rhs<T>& model, State& x, time_span span,
                                const solve_options& options, const observer<T>& observe,
                                const stepping<T>* steps_by, const save_taker<T>* taker = nullptr) {
  static_assert(holds<State, T>, "the state must be writable and have the model's precision");
  require_context(model.context(), x, "the state");
  solve_result<T> result;
  in_order_with<State>(model.context(), [&] {
    result = solve_view<T>(model, view_of(x), span, options, observe, steps_by, taker);
  });
  return result;
}

}  // namespace detail

/// Integrates `x` in place over `span`, and waits for the result. `x` is a `state`, a `view` or a
/// `thrust::device_vector` in the model's context. The model is never evaluated outside `span`.
///
/// Throws `input_error` or `memory_error` for a solve that cannot start, and `solve_error` for one
/// that cannot go on; `x` then holds the last good state.
template <real T, class State>
solve_result<T> solve(rhs<T>& model, State&& x, time_span span, const solve_options& options = {},
                      const std::type_identity_t<observer<T>>& observe = {}) {
  return detail::solve_container<T>(model, x, span, options, observe, nullptr);
}

}  // namespace rhodes
