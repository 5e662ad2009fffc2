#pragma once

#include <rhodes/integrators/sweep/members.hpp>
#include <rhodes/integrators/sweep/summary.hpp>
#include <rhodes/io/figure.hpp>

namespace rhodes::run {

/// One quantity against what is swept: its mean and range, or else its last value.
panel sweep_panel(const members& all, const std::string& name,
                  const std::vector<member_summary>& found, bool shows_range);

}  // namespace rhodes::run
