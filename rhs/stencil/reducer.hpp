// Takes the terms of a reduction, or the totals of its blocks, to one number.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/stencil/passes.hpp>

namespace rhodes::detail {

/// For `members` from `place` on, whose terms and results lie `stride` apart.
template <real T>
struct reduction {
  pass_kind kind;
  index_t open_cells;  ///< Which a mean is over.
  T* result;
  index_t place;
  index_t members;
  index_t stride;
};

/// It works in double and in a fixed order, and leaves the result in the context's memory.
template <real T>
class field_reducer {
 public:
  field_reducer() = default;
  /// For so many terms of each member, or so many totals of blocks.
  field_reducer(const context& ctx, index_t terms, index_t totals, index_t members);

  /// Over all ranks, and it then waits.
  void run(const context& ctx, const reduction<T>& job, view<const T> terms) const;

  /// Where a member's blocks are to leave their totals.
  [[nodiscard]] view<double> room_of(index_t place) const {
    return partial_.values().part(place * room_, room_);
  }
  /// On the GPU, for some of those.
  void run(const context& ctx, const reduction<T>& job, index_range totals) const;

 private:
  index_t room_ = 0;
  buffer<double> partial_;
};

}  // namespace rhodes::detail
