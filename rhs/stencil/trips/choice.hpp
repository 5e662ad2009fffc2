// How a step is cut into trips, and the shape of each.
#pragma once

#include <rhodes/rhs/stencil/trips/costs.hpp>

namespace rhodes::detail {

struct chosen_trip {
  trip_form form;
  trip_shape shape;
  std::size_t shared_bytes = 0;
  triple halo{};
};

struct trip_choice {
  std::vector<chosen_trip> trips{};  ///< Empty if no tile fits.
  int steps = 1;
  double seconds_per_step = infinity;
};

/// The quickest by `trip_costs`, for threads that leave so many registers spare.
trip_choice choose_trips(const trip_problem& problem, const trip_request& request,
                         int spare_registers);

}  // namespace rhodes::detail
