#include <rhodes/integrators/drivers/first_step.hpp>

#include <rhodes/integrators/vectors/error_sums.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {

template <real T>
void choose_first_steps(trajectory<T>& run, member_probe<T>& f, const tolerance& allowed,
                        const step_limits& interval, std::span<const index_t> listed,
                        std::span<member_state> members) {
  const context& ctx = run.f.context();
  const index_t count = run.f.count();
  const index_t size = run.f.model->size();
  const index_t whole = run.f.model->layout().whole().size();
  const T* const x = run.current().data();
  const auto dxdt = zeroed_buffer<T>(ctx, run.f.size());
  const auto change = zeroed_buffer<T>(ctx, run.f.size());
  const buffer<error_powers> sums(ctx, count);
  const auto norms = [&](const T* values) {
    const weighed_error<T> terms{{values}, x, x, allowed, size};
    std::vector<double> found;
    for (const error_powers& each : sum_errors(ctx, terms, sums.values()))
      found.push_back(sqrt(terms.square(each, whole)));
    return found;
  };

  const auto time_of = [&](index_t member) { return members[member].driver.t; };
  f.aim(listed, [&](index_t member) { return one_step(time_of(member), time_of(member)); });
  f.evaluate(x, dxdt.data());
  const std::vector<double> dxdt_norms = norms(dxdt.data());
  std::vector<double> probes = norms(x);
  f.aim(listed, [&](index_t m) {
    probes[m] = min(probe_step(probes[m], dxdt_norms[m]), abs(interval.end - time_of(m)));
    return time_grid{time_of(m), interval.direction * probes[m], interval.end};
  });

  stage<T> euler;
  euler.next = {.out = run.next().data(), .base = x, .steps = f.clocks(), .dxdt_weight = 1};
  euler.members = run.f.axis();
  vector_ops<T>::finish_stage(ctx, dxdt.values(), euler);
  f.evaluate(run.next().data(), change.data(), 1);
  vector_ops<T>::add_scaled(ctx, change.values(), change.data(), -1, dxdt.data());
  const std::vector<double> change_norms = norms(change.data());
  for (const index_t m : listed) {
    members[m].driver.size =
        first_step(probes[m], dxdt_norms[m], change_norms[m] / probes[m], interval.exponent);
  }
}

template void choose_first_steps(trajectory<float>&, member_probe<float>&, const tolerance&,
                                 const step_limits&, std::span<const index_t>,
                                 std::span<member_state>);
template void choose_first_steps(trajectory<double>&, member_probe<double>&, const tolerance&,
                                 const step_limits&, std::span<const index_t>,
                                 std::span<member_state>);

}  // namespace rhodes::detail
