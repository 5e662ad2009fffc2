#pragma once

#include "../workloads.hpp"

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

namespace rhodes::bench {

template <class Stepper, class System, class Vector>
index_t take_steps(Stepper& stepper, const System& system, Vector& x, int steps,
                   double dt = step_size) {
  for (int step = 0; step < steps; ++step) stepper.do_step(system, x, step * dt, dt);
  return steps;
}

}  // namespace rhodes::bench
