#pragma once

#include <rhodes/rhs/network/resident/residence.hpp>

namespace rhodes::detail {

/// Launches `several_nodes_kernel`, with a block for each member of a sweep.
template <real T>
class block_members {
 public:
  block_members(const network_problem& problem, const coupling_kernels<T>& kernels);

  [[nodiscard]] bool suits(index_t members) const;
  /// The first call lists the heads of the links.
  [[nodiscard]] resident_plan plan(const tableau& method, const graph& topology);
  void run(const resident_arguments<T>& arguments, index_t members) const;

 private:
  context context_;
  kernel_handle kernel_ = nullptr;
  launch_shape shape_;
  bool has_room_for_start_ = false;
  buffer<link_head> heads_;
  index_t nanoseconds_per_stage_ = 0;
};

}  // namespace rhodes::detail
