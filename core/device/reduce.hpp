// How a reduction combines its terms, and its loop on the CPU.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/math.hpp>

#include <array>

namespace rhodes::detail {

struct sum_of {
  template <class Value>
  RHODES_FN Value operator()(const Value& a, const Value& b) const {
    return a + b;
  }
};

/// By a value's own `+=`.
struct merged {
  template <class Value>
  RHODES_FN Value operator()(Value a, const Value& b) const {
    return a += b;
  }
};

struct largest_of {
  RHODES_FN double operator()(double a, double b) const { return max(a, b); }
};

/// Combines `term(i)` for each i in [0, count), in an order that does not depend on the threads.
template <class Combine, class Value, class Term>
Value reduce_on_cpu(const context& ctx, index_t count, const Term& term, Value neutral = {}) {
  constexpr index_t max_parts = 256;
  constexpr int lanes = 16;
  const Combine combine;
  const index_t grain = max(tuning::cpu_grain, divide_up(count, max_parts));
  std::array<Value, max_parts> parts{};
  for_each_range(ctx, count, grain, [&](index_t first, index_t last) {
    std::array<Value, lanes> running;
    running.fill(neutral);
    index_t i = first;
    for (; i + lanes <= last; i += lanes) {
#pragma GCC unroll 1
      for (int lane = 0; lane < lanes; ++lane)
        running[lane] = combine(running[lane], term(i + lane));
    }
    Value part = neutral;
    for (; i < last; ++i) part = combine(part, term(i));
    for (const Value& lane : running) part = combine(part, lane);
    parts[first / grain] = part;
  });
  Value total = neutral;
  for (index_t part = 0; part * grain < count; ++part) total = combine(total, parts[part]);
  return total;
}

}  // namespace rhodes::detail
