// A stage's sums on the CPU, for the library and for code that is compiled at run time.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/methods/stage.hpp>

namespace rhodes::detail {

/// Holds `Count` registers of both sums while it reads their terms, so that each operand is read
/// once and nothing else is. A `Lanes` is a T or a vector of them.
template <real T, class Lanes, int Count>
class sums_in_registers {
 public:
  static constexpr index_t lanes = index_t{sizeof(Lanes)} / index_t{sizeof(T)};

  /// Takes whole rounds of [first, end), and says where it stopped. `f` begins at `first`.
  static index_t finish(const stage<T>& work, index_t first, index_t end, const T* f) {
    const T next_dt = step_of(work.next);
    const T extra_dt = step_of(work.extra);
    index_t at = first;
    for (; at + Count * lanes <= end; at += Count * lanes) {
      round dxdt{};
      load(f + (at - first), dxdt);
      round next{};
      round extra{};
      if (work.next.out != nullptr) add_up(work.next, at, dxdt, next_dt, next);
      if (work.extra.out != nullptr) add_up(work.extra, at, dxdt, extra_dt, extra);
      if (work.next.out != nullptr) store(next, work.next.out + at);
      if (work.extra.out != nullptr) store(extra, work.extra.out + at);
      if (work.dxdt != nullptr) store(dxdt, work.dxdt + at);
    }
    return at;
  }

 private:
  using round = Lanes[Count];

  static T step_of(const combination<T>& sum) {
    return sum.steps.first != nullptr ? static_cast<T>(sum.steps[0].grid.dt) : 1;
  }

  static void load(const T* from, round& to) {
#pragma GCC unroll 4
    for (int r = 0; r < Count; ++r) __builtin_memcpy(&to[r], from + r * lanes, sizeof(Lanes));
  }

  static void store(const round& from, T* to) {
#pragma GCC unroll 4
    for (int r = 0; r < Count; ++r) __builtin_memcpy(to + r * lanes, &from[r], sizeof(Lanes));
  }

  static void add_up(const combination<T>& sum, index_t at, const round& dxdt, T dt, round& total) {
    round term{};
    for (int j = 0; j < sum.terms; ++j) {
      load(sum.vectors[j] + at, term);
#pragma GCC unroll 4
      for (int r = 0; r < Count; ++r) total[r] += sum.weights[j] * term[r];
    }
    round base{};
    if (sum.base != nullptr) load(sum.base + at, base);
#pragma GCC unroll 4
    for (int r = 0; r < Count; ++r)
      total[r] = base[r] + dt * (total[r] + sum.dxdt_weight * dxdt[r]);
  }
};

// g++ drops this attribute from an alias.
template <real T, int Bytes>
struct vector_of {
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

template <real T, int Bytes>
void finish_in_vectors(const stage<T>& work, index_t first, index_t end, const T* f) {
  using lanes = typename vector_of<T, Bytes>::type;
  static_assert(sizeof(lanes) == Bytes);
  index_t at = sums_in_registers<T, lanes, 4>::finish(work, first, end, f);
  at = sums_in_registers<T, lanes, 1>::finish(work, at, end, f + (at - first));
  sums_in_registers<T, T, 1>::finish(work, at, end, f + (at - first));
}

template <class T>
__attribute__((noinline)) void finish_on_cpu(const stage<T>& work, index_t first, index_t count,
                                             const T* f) {
  const vector_width width = widest_vectors();
  vectorised([&] {
    if (width == vector_width::avx512)
      finish_in_vectors<T, 64>(work, first, first + count, f);
    else if (width == vector_width::avx2)
      finish_in_vectors<T, 32>(work, first, first + count, f);
    else
      finish_in_vectors<T, 16>(work, first, first + count, f);
    if (!work.guard.judges) return;
    const auto bound = static_cast<T>(work.guard.state->bound);
    const T* const result = work.next.out + first;
    int outside = 0;
    for (index_t i = 0; i < count; ++i) outside |= exceeds(result[i], bound) ? 1 : 0;
    if (outside > 0) work.guard.halt();
  });
}

}  // namespace rhodes::detail
