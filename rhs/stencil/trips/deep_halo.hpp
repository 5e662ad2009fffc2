// A rank's ghosts for one trip: as many planes as the trip spoils, fetched once before it.
#pragma once

#include <rhodes/rhs/stencil/slab.hpp>
#include <rhodes/rhs/stencil/trips/arguments.hpp>

namespace rhodes::detail {

template <real T>
class deep_halo {
 public:
  /// `planes` are at most the part's depth.
  deep_halo(const context& ctx, const slab<T>& part, int axis, int planes, const stage_group& group,
            int fields);

  /// Exchanges the ghosts of the arguments' work, and gives the arguments this rank's grid. Every
  /// rank calls it.
  void prepare(trip_arguments<T>& arguments);

 private:
  stage_group group_;
  frame<T> grid_;
  const cell_kind* mask_;
  const face_shares* shares_;
  own_planes<T> own_;
  index_t whole_cells_;
  int fields_;
  halo<T> exchange_;
  buffer<T> ghosts_;
};

}  // namespace rhodes::detail
