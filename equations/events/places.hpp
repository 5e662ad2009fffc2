// What a formula on the host is told about a node or a cell.
#pragma once

#include <rhodes/equations/events/event_site.hpp>
#include <rhodes/expressions/graph.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

namespace rhodes::detail::symbolic {

/// `cells` is empty but for a stencil.
inline site_places places_of(index_t sites, const grid& cells) {
  site_places places{.count = sites};
  for (int axis = 0; axis < 3; ++axis) {
    places.cells[axis] = max<index_t>(1, cells.along(axis).cells);
    places.first[axis] = cells.position(axis, 0);
    places.spacing[axis] = cells.along(axis).spacing;
  }
  return places;
}

inline bool is_parameter(symbol name) {
  return (roles(name.is) & roles(role::parameter, role::site_parameter)) != 0;
}

/// For a name that says where a site is.
inline double value_at(const site_places& places, index_t site, symbol name) {
  if (name.is == role::position) return places.position(name.index, site);
  if (name.is == role::spacing) return places.spacing[name.index];
  return static_cast<double>(name.is == role::node ? site : places.count);
}

}  // namespace rhodes::detail::symbolic
