// How a reduction combines its terms, and its loop on the CPU.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/math.hpp>

#include <array>
#include <bit>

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

/// So many values, with the same part of each side by side, as a vector holds them.
template <class Value, int Lanes>
class lanes_of {
 public:
  Value operator[](int lane) const {
    words found;
#pragma GCC unroll 32
    for (std::size_t k = 0; k < found.size(); ++k) found[k] = parts_[k][lane];
    return std::bit_cast<Value>(found);
  }
  void set(int lane, const Value& value) {
    const auto given = std::bit_cast<words>(value);
#pragma GCC unroll 32
    for (std::size_t k = 0; k < given.size(); ++k) parts_[k][lane] = given[k];
  }

 private:
  using word = std::conditional_t<sizeof(Value) % sizeof(double) == 0, double, float>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a value may be one word.
  static constexpr std::size_t count = sizeof(Value) / sizeof(word);
  using words = std::array<word, count>;

  word parts_[count][Lanes];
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
    lanes_of<Value, lanes> running;
    for (int lane = 0; lane < lanes; ++lane) running.set(lane, neutral);
    index_t i = first;
    for (; i + lanes <= last; i += lanes) {
#pragma GCC unroll 1
      for (int lane = 0; lane < lanes; ++lane)
        running.set(lane, combine(running[lane], term(i + lane)));
    }
    Value part = neutral;
    for (; i < last; ++i) part = combine(part, term(i));
    for (int lane = 0; lane < lanes; ++lane) part = combine(part, running[lane]);
    parts[first / grain] = part;
  });
  Value total = neutral;
  for (index_t part = 0; part * grain < count; ++part) total = combine(total, parts[part]);
  return total;
}

}  // namespace rhodes::detail
