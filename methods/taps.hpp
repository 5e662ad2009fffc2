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

  [[nodiscard]] RHODES_INLINE int place_of(int site) const {
    return places != nullptr ? places[site] : site;
  }
  /// Null if no save follows the step.
  [[nodiscard]] RHODES_INLINE T* row_after(int step, int fields) const {
    if (step < first || (step - first) % every != 0) return nullptr;
    return rows + index_t{(step - first) / every} * sites * fields;
  }

  template <class Value>
  RHODES_INLINE void after_step(int step, int site, const Value& x) const {
    const int place = place_of(site);
    if (place < 0) return;
    if (T* const row = row_after(step, width<Value>)) store_fields(row, sites, place, x);
  }
};

}  // namespace rhodes::detail
