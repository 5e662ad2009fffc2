// What tells one model from another of the same size, so that a checkpoint can refuse it.
#pragma once

#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// Hashes of its text and of its graph with the delays, where it has them.
template <real T>
void serialize_identity(const archive& ar, const rhs<T>& model);

/// A sketch of f near `x`, which tells apart equations in C++, walls and masks. There is none for a
/// model with delays or on several ranks, nor for one that events or a listener may change.
template <real T>
void serialize_response(const archive& ar, rhs<T>& model, view<const T> x, double t,
                        const solve_options& options);

/// For a checkpoint that holds its model, whose f a later release may have corrected.
void forget_identity(checkpoint& from);

}  // namespace rhodes::detail
