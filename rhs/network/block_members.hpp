#pragma once

#include <rhodes/rhs/network/residence.hpp>

namespace rhodes::detail {

/// Launches `several_nodes_kernel`, with a block for each member of a sweep.
template <real T>
class block_members {
 public:
  block_members(const network_problem& problem, const network_program<T>& program,
                bool sends_state);

  /// Where it is impossible, or would not pay, it gives no reason.
  [[nodiscard]] resident_plan plan(const tableau& method, index_t members) const;
  void run(const resident_arguments<T>& arguments, index_t members) const;

 private:
  context context_;
  kernel_handle kernel_ = nullptr;
  launch_shape shape_;
  index_t nanoseconds_per_stage_ = 0;
};

}  // namespace rhodes::detail
