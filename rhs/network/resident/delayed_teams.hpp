#pragma once

#include <rhodes/rhs/network/resident/residence.hpp>

namespace rhodes::detail {

/// Launches `delayed_team_kernel`, for a sweep whose history has the members innermost.
template <real T>
class delayed_teams {
 public:
  /// The problem must outlive this. `lengths` are those of the slots.
  delayed_teams(const network_problem& problem, kernel_handle kernel,
                std::span<const double> lengths);

  /// Where it is impossible it gives no reason.
  [[nodiscard]] resident_plan plan(const tableau& method, const sweep_shape& sweep) const;
  /// For `members` of that sweep.
  void run(const sweep_shape& sweep, const forced_arguments<T>& given, const link_delays& delays,
           index_t members) const;

 private:
  [[nodiscard]] launch_shape shape_for(int warps_per_row) const;

  const network_problem& problem_;
  kernel_handle kernel_;
  double shortest_length_;
};

}  // namespace rhodes::detail
