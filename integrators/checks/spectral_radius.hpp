#pragma once

#include <rhodes/integrators/steppers/steppers.hpp>

#include <span>

namespace rhodes::detail {

/// For each of `members`, by the power method on differences of f: the largest magnitude of any
/// eigenvalue at the start of `steps[member]`, from below. Where the state is small beside what
/// that step adds to it, the nudge grows until f shows it. Their parts of `room` are overwritten,
/// the last with f. The result has a place for every member, and none depends on the others.
template <real T>
std::vector<double> spectral_radii(counted_rhs<T> f, const T* x, std::span<const index_t> members,
                                   std::span<const time_grid> steps, const std::array<T*, 3>& room);

}  // namespace rhodes::detail
