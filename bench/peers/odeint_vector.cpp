// The peer on the CPU: Odeint on std::vector, with a plain loop.
#include "odeint_steps.hpp"

#include <cmath>

namespace rhodes::bench {
namespace {

void run(benchmark::State& timer, workload job) {
  const network_inputs inputs(job.nodes);
  const auto system = [&inputs](const std::vector<double>& x, std::vector<double>& dxdt, double) {
    for (std::size_t i = 0; i < x.size(); ++i) {
      double sum = inputs.omega[i];
      for (std::size_t m = 0; m < 3; ++m)
        sum += std::sin(x[inputs.neighbours[m * x.size() + i]] - x[i]);
      dxdt[i] = sum;
    }
  };
  boost::numeric::odeint::runge_kutta4<std::vector<double>> stepper;
  std::vector<double> x;
  measure(timer, {[&] { x = inputs.start; },
                  [&] { return take_steps(stepper, system, x, job.steps); }, [&] { return x; }});
}

}  // namespace

void add_odeint_vector_benchmarks() {
  for (const workload job : cpu_workloads) add("odeint-vector", job, run);
}

}  // namespace rhodes::bench
