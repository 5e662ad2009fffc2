// A text model's located event at each node, edge or cell: the loops that watch it and that act.
#pragma once

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/core/ranks/whole_numbers.hpp>
#include <rhodes/integrators/events/watching.hpp>
#include <rhodes/rhs/network/adjacency.hpp>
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

/// One site or link, as the equations' functions are told of it.
template <class T>
struct event_place {
  const site_places& places;
  index_t site;  ///< Or the link's place among the edges' variables.
  link<T> along;
  index_t links;
};

template <class T>
struct watched_sites {
  const void* equations;
  site_places places;
  event_links<T> graph;
  int which;
  bool is_on_edges;
  const stl::uint8_t* mask;  ///< Null, or 0 for each site that is not watched.

  [[nodiscard]] RHODES_INLINE bool skips(index_t site) const {
    return mask != nullptr && mask[site] == 0;
  }
  [[nodiscard]] RHODES_INLINE event_place<T> on(const listed_link& ends, index_t site = 0) const {
    return {places,
            site,
            {ends.source, ends.target, ends.slot, graph.rows.weight(ends.slot, ends.target)},
            graph.rows.links};
  }
  [[nodiscard]] RHODES_INLINE event_place<T> at(index_t site) const {
    return is_on_edges ? on(graph.listed[site], site) : event_place<T>{places, site, {}, 0};
  }
};

/// It has the layout of its base, which is all that the host knows.
template <class Equations, class T>
struct site_event : watched_sites<T> {
  RHODES_INLINE T operator()(const moment<T>& x, index_t site) const {
    if (this->skips(site)) return -1;
    return static_cast<const Equations*>(this->equations)->event(this->which, x, this->at(site));
  }
  [[nodiscard]] RHODES_INLINE bool may_hide(const moment<T>& from, const moment<T>& to,
                                            index_t site) const {
    return !this->skips(site) && static_cast<const Equations*>(this->equations)
                                     ->may_hide(this->which, from, to, this->at(site));
  }
};

template <class T>
struct reacting_sites {
  watched_sites<T> sites;
  T* x;
  double time;
  index_t first;
  /// If there is one, nothing changes. It gets the event's function now and as the action would
  /// leave it, and then each parameter's new value.
  double* report;
};

template <class Equations, class T>
struct site_reaction : reacting_sites<T> {
  RHODES_INLINE void operator()(index_t item) const {
    const watched_sites<T>& sites = this->sites;
    const auto& equations = *static_cast<const Equations*>(sites.equations);
    const index_t site = this->first + item;
    const moment<T> now(this->time, this->x);
    if (this->report != nullptr)
      return equations.report(sites.which, now, sites.at(site), this->report);
    if (sites.skips(site) || !equations.react(sites.which, now, sites.at(site), this->x)) return;
    // One thread takes all the links, since two may have the same target.
    for (int k = sites.graph.first_outgoing[site]; k < sites.graph.first_outgoing[site + 1]; ++k)
      equations.send(sites.which, now, sites.on(sites.graph.outgoing[k]), this->x);
  }
};

}  // namespace rhodes::detail
