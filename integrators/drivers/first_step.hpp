#pragma once

#include <rhodes/integrators/drivers/member_probe.hpp>
#include <rhodes/integrators/drivers/trajectory.hpp>

namespace rhodes::detail {

/// Sets the size of the first step of the `listed` members. It overwrites the trajectory's
/// `next()`.
template <real T>
void choose_first_steps(trajectory<T>& run, member_probe<T>& f, const tolerance& allowed,
                        const step_limits& interval, std::span<const index_t> listed,
                        std::span<member_state> members);

}  // namespace rhodes::detail
