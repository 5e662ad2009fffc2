// The members of a batch, as a kernel sees them. Their states lie one after another.
#pragma once

#include <rhodes/methods/time.hpp>

namespace rhodes::detail {

/// The equations of each member of a batch.
struct member_equations {
  void* first = nullptr;
  index_t stride = 0;        ///< In bytes; 0 if they are shared.
  index_t first_member = 0;  ///< Its number in the whole sweep.

  template <class Equations>
  [[nodiscard]] RHODES_INLINE Equations& of(index_t member) const {
    return *reinterpret_cast<Equations*>(static_cast<char*>(first) + member * stride);
  }

  [[nodiscard]] RHODES_INLINE member_equations from(index_t member) const {
    return {static_cast<char*>(first) + member * stride, stride, first_member + member};
  }
};

/// The most members of one launch, which are the second axis of its grid.
inline constexpr index_t max_launch_members = 65535;

/// The member that this thread block works on. The CPU's loops are given one member at a time.
RHODES_INLINE index_t launch_member() {
#ifdef __CUDA_ARCH__
  return blockIdx.y;
#else
  return 0;
#endif
}

/// By default, the model itself as a batch of one.
struct member_axis {
  index_t count = 1;
  index_t size = 0;  ///< Of a state.
  member_equations equations{};
  /// If there are any, a member whose clock counts no step is left as it is.
  step_clocks gates{};

  [[nodiscard]] RHODES_INLINE bool is_idle(index_t member = launch_member()) const {
    return gates.first != nullptr && gates[member].count == 0;
  }

  [[nodiscard]] RHODES_INLINE member_axis only(index_t member) const {
    return {1, size, equations.from(member)};
  }

  /// `own` serves if it has no equations.
  [[nodiscard]] RHODES_INLINE member_equations equations_or(const void* own,
                                                            index_t number = 0) const {
    return equations.first != nullptr ? equations
                                      : member_equations{const_cast<void*>(own), 0, number};
  }
};

}  // namespace rhodes::detail
