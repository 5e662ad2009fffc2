#pragma once

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// How a sweep's members take their steps.
enum class batching {
  in_turn,    ///< One solve after another.
  in_kernel,  ///< Each by `member_loop`.
  lockstep,   ///< The same fixed steps, by `steps_by.fixed`.
  own_steps,  ///< Each its own, by `adaptive_loop`.
};

/// How a model is to be solved or swept with some options, and why.
template <real T>
struct run_plan {
  std::optional<method_spec> method;  ///< Empty for a stepper of the user's.
  stepping<T> steps_by{};
  bool fixed = false;
  forces acting{};
  /// The model's own kernel drives the steps, and `steps_by` has no makers.
  bool in_kernel = false;
  /// Its `reason` is a sweep's.
  member_plan members{};
  detail::batching batching = batching::in_turn;
};

/// The fastest, or `given` if that is not null. It depends on the sizes and the device, and never
/// on a timing or on a sweep's chunks. Throws `input_error` for options that are wrong or do not
/// suit the model.
template <real T>
run_plan<T> plan(rhs<T>& model, const solve_options& options, const stepping<T>* given,
                 const sweep_shape& sweep = {});

/// Throws `input_error` for a span that these options cannot cover.
template <real T>
void check_span(time_span span, const solve_options& options, const run_plan<T>& chosen);

}  // namespace rhodes::detail
