#pragma once

#include <rhodes/rhs/rhs.hpp>

#include <functional>
#include <optional>
#include <string_view>

namespace rhodes {

/// When `fit` stops.
struct fit_options {
  /// A member has converged when no component of f exceeds this: by default 1e-4, or 1e-2 in float.
  std::optional<double> tolerance{};
  /// The most steps that one member may attempt.
  index_t max_steps = 1000;
  /// Is called several times a second. What it throws ends the fit, with each member where it is.
  std::function<void()> on_progress{};
};

/// How one member of a fit ended.
enum class fit_status {
  converged,
  stalled,  ///< Steps gain nothing, for rounding or because all beyond is indefinite.
  too_many_steps,
  bad_start,  ///< The model cannot be evaluated there.
};

/// In words.
[[nodiscard]] std::string_view name_of(fit_status which);

/// What became of one start.
struct fitted_member {
  fit_status status = fit_status::too_many_steps;
  double height = 0;  ///< The log likelihood plus the log prior, but for a constant of the prior.
  index_t steps = 0;  ///< Accepted ones.
  index_t rejections = 0;
};

/// What `fit` gives. The hyperparameters themselves are in the state.
struct fit_result {
  std::vector<fitted_member> members;  ///< Of all ranks.
  index_t best = 0;                    ///< The highest.
};

namespace detail {
template <real T>
fit_result fit_view(rhs<T>& model, view<T> x, const fit_options& options);
}

/// Follows each member of a Gaussian process's flow to its rest, in place, and waits for that.
/// Every member has its own steps and status. The steps are implicit and keep no time: `solve`
/// gives the path itself.
///
/// Throws `input_error` for another kind of model, and `solve_error` if every start is bad.
template <real T, class State>
fit_result fit(rhs<T>& model, State&& x, const fit_options& options = {}) {
  static_assert(detail::holds<State, T>,
                "the state must be writable and have the model's precision");
  detail::require_context(model.context(), x, "the state");
  fit_result result;
  detail::in_order_with<State>(model.context(),
                               [&] { result = detail::fit_view<T>(model, view_of(x), options); });
  return result;
}

}  // namespace rhodes
