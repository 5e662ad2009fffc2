#pragma once

#include <rhodes/rhs/network/resident/residence.hpp>

namespace rhodes::detail {

/// Launches `delayed_kernel`, a block for each member, or knows why it cannot.
template <real T>
class delayed_residence {
 public:
  /// `lengths` are those of the slots.
  delayed_residence(const network_problem& problem, const coupling_kernels<T>& kernels,
                    const incoming_links& links, std::span<const double> lengths);

  [[nodiscard]] resident_plan plan(const tableau& method) const;
  void run(const forced_arguments<T>& given, const link_delays& delays, index_t members) const;

 private:
  context context_;
  kernel_handle kernel_;
  std::string why_not_;
  int node_threads_;
  launch_shape shape_;
  index_t members_at_once_ = 0;
  buffer<link_piece> pieces_;
  buffer<int> first_pieces_;
};

}  // namespace rhodes::detail
