// Many solves of one model; docs/sweeps.md describes them.
#pragma once

#include <rhodes/integrators/solve.hpp>
#include <rhodes/integrators/sweep/members.hpp>
#include <rhodes/integrators/sweep/options.hpp>
#include <rhodes/integrators/sweep/result.hpp>

namespace rhodes {

namespace detail {
template <real T>
sweep_result<T> sweep_view(rhs<T>& model, const members& all, view<const T> starts, time_span span,
                           const solve_options& options, const sweep_options<T>& kept);
}

/// Solves every member over `span`. `starts` holds one state for all, or one for each member, and
/// is left as it is, as are the model's parameters. A member that fails ends alone, with its own
/// status. Throws `input_error` or `memory_error` for a sweep that cannot start.
template <real T, class State>
sweep_result<T> sweep(rhs<T>& model, const members& all, const State& starts, time_span span,
                      const solve_options& options = {},
                      const std::type_identity_t<sweep_options<T>>& kept = {}) {
  static_assert(detail::holds<const State, const T>, "the starts must have the model's precision");
  detail::require_context(model.context(), starts, "the starting state");
  sweep_result<T> result;
  detail::in_order_with<State>(model.context(), [&] {
    result = detail::sweep_view<T>(model, all, view_of(starts), span, options, kept);
  });
  return result;
}

}  // namespace rhodes
