#pragma once

#include <rhodes/rhs/network/program.hpp>

namespace rhodes::detail {

/// Launches a network's reductions. The order of their sums depends on the number of nodes alone.
template <real T>
class node_reducer {
 public:
  /// `program` must outlive this.
  node_reducer(const context& ctx, const reduction_program<T>& program, index_t nodes);

  void make_room(index_t members);
  /// On the CPU, for one member.
  void run(reduction_arguments<T> arguments) const;

 private:
  context context_;
  const reduction_program<T>& program_;
  index_t pieces_;
  buffer<double> partial_;
  buffer<unsigned> finished_;
};

}  // namespace rhodes::detail
