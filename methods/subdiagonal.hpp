// Fixed steps of a subdiagonal tableau, in a thread that holds its values throughout.
#pragma once

#include <rhodes/methods/tableau.hpp>
#include <rhodes/methods/time.hpp>

namespace rhodes::detail {

template <class T>
struct subdiagonal_run {
  subdiagonal_run(const tableau& method, const step_run& run)
      : steps(run), stages(method.solution_stages()) {
    for (int s = 0; s < stages; ++s) {
      links[s] = link_of<T>(method, s, run.grid.dt);
      fractions[s] = method.c[s];
    }
  }

  /// Takes step `number` of the run, with `dxdt(input, time, stage)`.
  template <class Value, class Slope>
  RHODES_INLINE Value step(int number, const Value& x, const Slope& dxdt) const {
    Value input = x;
    Value sum{};
    RHODES_ROLLED
    for (int s = 0; s < stages; ++s) {
      const Value found = dxdt(input, time(number, s), s);
      sum += links[s].to_sum * found;
      input = x + links[s].to_next * found;
    }
    return x + sum;
  }

  [[nodiscard]] RHODES_INLINE double time(int number, int stage) const {
    return steps.grid.at(steps.first + number, fractions[stage]);
  }
  [[nodiscard]] RHODES_INLINE int count() const { return static_cast<int>(steps.count); }

  step_run steps;
  int stages;
  subdiagonal_link<T> links[max_stages] = {};
  double fractions[max_stages] = {};
};

}  // namespace rhodes::detail
