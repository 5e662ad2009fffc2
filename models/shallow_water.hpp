#pragma once

#include <rhodes/models/built_in_stencil.hpp>

namespace rhodes::models {

/// h' = -div(h w)
/// (h w)' = -div(h w w) - gravity h grad(h + bed) + viscosity lap(h w) - coriolis k x h w
///
/// The depth h and the momentum h w = (hu, hv). Central fluxes conserve the water, and leave a lake
/// at rest over any bed. The bed is a field that never changes, so that a wall mirrors it as it
/// does the depth. The depth must stay positive, and a bore needs viscosity.
template <class Parameter>
struct basic_shallow_water_equations {
  static constexpr const char* fields[] = {"h", "hu", "hv", "bed"};
  static constexpr const char* zero_at_obstacles[] = {"hu", "hv"};
  static constexpr const char* constant_fields[] = {"bed"};
  static constexpr int max_dimensions = 2;
  Parameter gravity = 9.81;
  Parameter viscosity = 0;
  Parameter coriolis = 0;

  void parameters(auto& visit) {
    visit("gravity", gravity);
    visit("viscosity", viscosity);
    visit("coriolis", coriolis);
  }

  template <class T>
  RHODES_FN vec<T, 4> cell(auto h, auto hu, auto hv, auto bed, auto site) const {
    const vec<T, 3> carried = flux_divergence(site, [&](face across) {
      const T flow = across.value(across.axis() == 0 ? hu : hv);
      const T speed = flow / across.value(h);
      return vec<T, 3>{flow, speed * across.value(hu) - T(viscosity) * across.slope(hu),
                       speed * across.value(hv) - T(viscosity) * across.slope(hv)};
    });
    const auto push = [&](int axis) {
      if (axis >= site.dimensions) return T(0);
      return T(gravity) * h() * (partial(h, axis) + partial(bed, axis));
    };
    return {-carried[0], T(coriolis) * hv() - push(0) - carried[1],
            -T(coriolis) * hu() - push(1) - carried[2], 0};
  }
};

using shallow_water_equations = basic_shallow_water_equations<double>;

template <real T = double>
using shallow_water = built_in_stencil<shallow_water_equations, T>;

}  // namespace rhodes::models
