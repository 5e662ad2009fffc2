// Ways to step a batch that are made of several launches. Each does as `member_loop` would.
#pragma once

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/rhs/members.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <memory>

namespace rhodes::detail {

/// The same fixed steps for all members. One that fails keeps the state from the start of that run
/// of steps. The model must be able to `run_lockstep`. `forced` may be null, and must outlive this.
template <real T>
std::unique_ptr<steps_members<T>> lockstep_engine(rhs<T>& model, noise_and_delays<T>* forced);

/// Rosenbrock steps by the batched LU, for a model that `evaluates_members`.
template <real T>
std::unique_ptr<steps_members<T>> rosenbrock_engine(rhs<T>& model);

}  // namespace rhodes::detail
