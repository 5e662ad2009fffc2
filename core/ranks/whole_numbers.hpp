#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

/// Turns the places of one rank's items into their numbers among those of all ranks. By default
/// the two are the same.
struct whole_numbers {
  const index_t* listed = nullptr;
  /// Otherwise the rank has `run` items from `first` on, in each block of the whole.
  index_t block = 0;
  index_t first = 0;
  index_t run = 0;

  RHODES_INLINE index_t operator()(index_t place) const {
    if (listed != nullptr) return listed[place];
    return run == 0 ? place : first + place + place / run * (block - run);
  }
};

}  // namespace rhodes::detail
