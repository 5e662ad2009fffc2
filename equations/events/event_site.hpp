// The function of a text model's event at each node or cell, for the loop that watches it.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/ranks/whole_numbers.hpp>
#include <rhodes/integrators/events/watching.hpp>
#include <rhodes/rhs/network/sites.hpp>

namespace rhodes::detail {

/// Where the sites are. A network's lie along one axis.
struct site_places {
  index_t count = 0;
  index_t cells[3] = {};
  double first[3] = {};
  double spacing[3] = {};
  whole_numbers numbers{};

  [[nodiscard]] RHODES_INLINE double position(int axis, index_t site) const {
    site = numbers(site);
    for (int inner = 0; inner < axis; ++inner) site /= cells[inner];
    return first[axis] + static_cast<double>(site % cells[axis]) * spacing[axis];
  }
};

struct watched_sites {
  const void* equations;
  site_places places;
  int which;
  const stl::uint8_t* mask;  ///< Null, or 0 for each site that is not watched.
};

/// It has the layout of its base, which is all that the host knows.
template <class Equations>
struct site_event : watched_sites {
  template <class T>
  RHODES_INLINE T operator()(const moment<T>& x, index_t site) const {
    if (mask != nullptr && mask[site] == 0) return -1;
    return static_cast<const Equations*>(equations)->event(which, x, site, places);
  }
  template <class T>
  [[nodiscard]] RHODES_INLINE bool may_hide(const moment<T>& from, const moment<T>& to,
                                            index_t site) const {
    return (mask == nullptr || mask[site] != 0) &&
           static_cast<const Equations*>(equations)->may_hide(which, from, to, site, places);
  }
};

}  // namespace rhodes::detail
