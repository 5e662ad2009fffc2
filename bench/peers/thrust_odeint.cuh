// Stock Odeint with its own Thrust algebra and operations, and how a peer on the GPU is timed.
#pragma once

#include "odeint_steps.hpp"
#include "vendor_calls.hpp"

#include <rhodes/core/context.hpp>

#include <thrust/device_vector.h>
#include <boost/numeric/odeint/external/thrust/thrust_algebra.hpp>
#include <boost/numeric/odeint/external/thrust/thrust_operations.hpp>
#include <boost/numeric/odeint/util/copy.hpp>
#include <boost/numeric/odeint/util/resizer.hpp>

namespace odeint = boost::numeric::odeint;
using device_vector = thrust::device_vector<double>;

// Odeint's own headers for these do not compile with current Thrust.
template <>
struct odeint::algebra_dispatcher<device_vector> {
  using algebra_type = thrust_algebra;
};
template <>
struct odeint::operations_dispatcher<device_vector> {
  using operations_type = thrust_operations;
};
template <>
struct odeint::is_resizeable<device_vector> : odeint::is_resizeable<std::vector<double>> {};
template <>
struct odeint::copy_impl<device_vector, device_vector> {
  static void copy(const device_vector& from, device_vector& to) { to = from; }
};

namespace rhodes::bench {

/// Registers `peer/workload/who`, which is skipped where there is no GPU.
inline void add_peer(const std::string& workload, const std::string& who,
                     const std::function<void(benchmark::State&)>& body) {
  add("peer/" + workload + "/" + who, [body](benchmark::State& timer) {
    const context must_exist(device::gpu);
    body(timer);
  });
}

/// `advance` takes `x` on from `start`, and returns the number of its steps.
inline void measure_on_device(benchmark::State& timer, device_vector& x, const device_vector& start,
                              const std::function<index_t()>& advance) {
  const auto reset = [&] {
    x = start;
    succeed(cudaDeviceSynchronize());
  };
  const auto run = [&] {
    const index_t steps = advance();
    succeed(cudaDeviceSynchronize());
    succeed(cudaGetLastError());
    return steps;
  };
  const auto result = [&] {
    std::vector<double> values(x.size());
    thrust::copy(x.begin(), x.end(), values.begin());
    return values;
  };
  measure(timer, {reset, run, result});
}

template <class Stepper = odeint::runge_kutta4<device_vector>, class System>
void measure_steps(benchmark::State& timer, const System& system, const device_vector& start,
                   int steps, double dt) {
  Stepper stepper;
  device_vector x;
  measure_on_device(timer, x, start, [&] { return take_steps(stepper, system, x, steps, dt); });
}

}  // namespace rhodes::bench
