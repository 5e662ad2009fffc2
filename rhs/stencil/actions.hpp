// A stencil's actions, with a thread for each cell.
#pragma once

#include <rhodes/rhs/actions.hpp>
#include <rhodes/rhs/stencil/passes.hpp>

namespace rhodes::detail {

template <class Scheme>
inline constexpr action_traits actions_of_scheme =
    actions_of<typename Scheme::equations_type, typename Scheme::value_type, cell_value<Scheme>,
               cell_site<Scheme>>();

template <class T>
struct stencil_actions {
  action_work<T> job;
  member_equations equations;
  frame<T> grid;
  const cell_kind* mask;
};

template <class Scheme, class T>
struct acting_at_cells : stencil_actions<T> {
  RHODES_INLINE void operator()(index_t cell) const {
    const stage<T>& work = this->job.work;
    const frame<T>& grid = this->grid;
    if (work.guard.halted() || (this->mask != nullptr && this->mask[cell] == cell_kind::solid))
      return;
    const index_t member = launch_member();
    act_at<cell_value<Scheme>>(
        this->job, this->equations.template of<typename Scheme::equations_type>(member),
        cell_site<Scheme>(grid, grid.place_of(cell), work.time.of(member)), member,
        {cell, grid.size, width<cell_value<Scheme>> * grid.size}, [](const auto& /*x*/) {});
  }
};

}  // namespace rhodes::detail
