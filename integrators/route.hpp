#pragma once

#include <rhodes/integrators/forcing_source.hpp>
#include <rhodes/integrators/steppers.hpp>
#include <rhodes/rhs/members.hpp>

namespace rhodes::detail {

/// How a model is to be solved with some options.
template <real T>
struct route {
  std::optional<recipe> method;  ///< Empty for a stepper of the user's.
  stepping<T> way{};
  bool fixed = false;
  forces acting{};
  /// The model's own kernel takes the steps, and `way` has no makers.
  steps_members<T>* kernel = nullptr;
};

/// The fastest, or `given` if that is not null. Throws `input_error` for options that are wrong
/// or do not suit the model.
template <real T>
route<T> choose_route(rhs<T>& model, const solve_options& options, const stepping<T>* given);

/// Throws `input_error` for a span that these options cannot cover.
template <real T>
void check_span(time_span span, const solve_options& options, const route<T>& chosen);

}  // namespace rhodes::detail
