// Saves that a kernel writes on its way through a run of fixed steps.
#pragma once

#include <rhodes/core/fields.hpp>

namespace rhodes::detail {

/// A row is laid out as a state of `sites` sites.
template <class T>
struct step_taps {
  T* rows = nullptr;  ///< Null if there are none.
  /// For each site of the model its place in a row, or -1. Null if a row has them all.
  const int* places = nullptr;
  int sites = 0;
  int first = 0;  ///< The step of the run that ends at the first row.
  int every = 1;

  template <class Value>
  RHODES_INLINE void after_step(int step, int site, const Value& x) const {
    const int place = places != nullptr ? places[site] : site;
    if (place < 0 || step < first || (step - first) % every != 0) return;
    store_fields(rows + index_t{(step - first) / every} * sites * width<Value>, sites, place, x);
  }
};

}  // namespace rhodes::detail
