#pragma once

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/rhs/members.hpp>

namespace rhodes::detail {

/// How a model is to be solved with some options.
template <real T>
struct run_plan {
  std::optional<method_spec> method;  ///< Empty for a stepper of the user's.
  stepping<T> steps_by{};
  bool fixed = false;
  forces acting{};
  /// The model's own kernel takes the steps, and `steps_by` has no makers.
  steps_members<T>* kernel = nullptr;
};

/// The fastest, or `given` if that is not null. Throws `input_error` for options that are wrong
/// or do not suit the model.
template <real T>
run_plan<T> plan(rhs<T>& model, const solve_options& options, const stepping<T>* given);

/// Throws `input_error` for a span that these options cannot cover.
template <real T>
void check_span(time_span span, const solve_options& options, const run_plan<T>& chosen);

}  // namespace rhodes::detail
