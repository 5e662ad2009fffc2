#pragma once

#include <rhodes/core/compiler.hpp>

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
};

}  // namespace rhodes::detail
