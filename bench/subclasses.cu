// The networks as a user would write them without the family: subclasses of rhs.
#include "workloads.hpp"

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/rhs/fused_rhs.hpp>

namespace rhodes::bench {
namespace {

struct phase_rate {
  view<const double> x;
  const double* omega;
  const int* neighbours;

  RHODES_FN double operator()(index_t i) const {
    const index_t n = x.size();
    const double own = x[i];
    const double others[] = {x[neighbours[i]], x[neighbours[n + i]], x[neighbours[2 * n + i]]};
    return omega[i] + sin(others[0] - own) + sin(others[1] - own) + sin(others[2] - own);
  }
};

struct storing_rate {
  phase_rate rate;
  view<double> dxdt;

  RHODES_FN void operator()(index_t i) const { dxdt[i] = rate(i); }
};

template <class Base>
class oscillators : public Base {
 public:
  oscillators(const context& ctx, const network_inputs& inputs)
      : Base(ctx, std::ssize(inputs.omega)),
        omega_(ctx, inputs.omega),
        neighbours_(ctx, inputs.neighbours) {}

  [[nodiscard]] bool capturable() const override { return true; }
  [[nodiscard]] phase_rate rate_at(view<const double> x) const {
    return {x, omega_.data(), neighbours_.data()};
  }

 private:
  detail::buffer<double> omega_;
  detail::buffer<int> neighbours_;
};

struct plain_oscillators : oscillators<rhs<double>> {
  using oscillators::oscillators;
  void evaluate(view<const double> x, view<double> dxdt, stage_time /*t*/) override {
    context().for_each(size(), storing_rate{rate_at(x), dxdt});
  }
};

struct fused_oscillators : oscillators<fused_rhs<double>> {
  using oscillators::oscillators;
  void evaluate_fused(view<const double> x, fused_output<double>& dxdt, stage_time /*t*/) override {
    dxdt.assign(rate_at(x));
  }
};

template <class Model>
void time_subclass(benchmark::State& timer, workload job) {
  const context ctx(device::gpu);
  const network_inputs inputs(job.nodes);
  Model model(ctx, inputs);
  state<double> x(ctx, inputs.start);
  const solve_options options{.method = method::rk4, .dt = step_size};
  const auto run = [&] { return solve(model, x, {0, job.steps * step_size}, options).steps; };
  measure(timer, {[&] { x.assign(inputs.start); }, run, [&] { return x.to_host(); }});
}

}  // namespace

void add_subclass_benchmarks() {
  for (const workload job : gpu_workloads) {
    add("subclass", job, time_subclass<plain_oscillators>);
    add("subclass-fused", job, time_subclass<fused_oscillators>);
  }
}

}  // namespace rhodes::bench
