// The history of a delayed network, as the CPU reads and writes it: a tile at a time, and with no
// knowledge of the equations, so that the library compiles it once.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/rhs/network/coupling.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>
#include <rhodes/rhs/network/link_run.hpp>

namespace rhodes::detail {

/// What at most `tuning::cpu_tile` links see of their sources in one stage.
template <class T>
class past_run {
 public:
  past_run(const stage_arguments<T>& arguments, const int* sources, const double* lengths,
           int count)
      : arguments_(arguments),
        speed_(arguments.delays.speed(arguments.equations.first)),
        sources_(sources),
        lengths_(lengths),
        count_(count) {}

  template <class Equations, int Variable>
  [[nodiscard]] link_column<T> seen() const {
    if constexpr (!is_read_by_edges<Equations>(Variable)) return {};
    return recall(count_read_by_edges<Equations>(Variable), Variable);
  }

  [[nodiscard]] link_column<double> delays() const {
    link_column<double> found;
    for (int e = 0; e < count_; ++e) found[e] = lengths_[e] / speed_;
    return found;
  }

  /// After a stage's sums, for consecutive rings.
  __attribute__((noinline)) static void record(const stage<T>& work, int first_ring, int count,
                                               const T* dxdt, const T* results);

 private:
  // The history's k-th variable. It is pure, so that the compiler drops those that are not used.
  [[nodiscard]] __attribute__((noinline, pure)) link_column<T> recall(int k, int variable) const;

  const stage_arguments<T>& arguments_;
  double speed_;
  const int* sources_;
  const double* lengths_;
  int count_;
};

template <class T>
link_column<T> past_run<T>::recall(int k, int variable) const {
  link_column<T> found;
  vectorised([this, k, variable, out = found.items] {
    const stage<T>& work = arguments_.work;
    const history_rings<T> rings = work.forced.past;
    const history_cursor<T> past(rings, 0, work.guard.step());
    const double steps_per_length = rings.steps_per_length(speed_);
    const int nodes = arguments_.links.nodes;
    const int first = k * nodes;
    const int stage = work.number;

    link_column<int> older;
    link_column<int> newer;
    link_column<T> rest;
    int unstored = 0;
    for (int e = 0; e < count_; ++e) {
      const auto at = past.locate(lag_of<T>(lengths_[e] * steps_per_length), stage);
      older[e] = at.older;
      newer[e] = at.newer;
      rest[e] = at.is_stored ? at.rest : -1;
      unstored += at.is_stored ? 0 : 1;
    }
    for (int e = 0; e < count_; ++e) {
      const int value = first + sources_[e];
      const typename history_cursor<T>::point at{older[e], newer[e], rest[e], true};
      out[e] = past.is_linear() ? past.line_at(value, at) : past.cubic_at(value, at);
    }
    for (int e = 0; unstored > 0 && e < count_; ++e) {
      if (rest[e] >= 0) continue;
      const int value = first + sources_[e];
      out[e] = past.read(value, lag_of<T>(lengths_[e] * steps_per_length), stage,
                         [&] { return work.input[variable * nodes + sources_[e]]; });
    }
  });
  return found;
}

template <class T>
void past_run<T>::record(const stage<T>& work, int first_ring, int count, const T* dxdt,
                         const T* results) {
  const history_rings<T> rings = work.forced.past;
  const history_cursor<T> past(rings, 0, work.guard.step());
  for (int i = 0; i < count; ++i) past.record(first_ring + i, work.number, dxdt[i], results[i]);
}

#ifndef RHODES_JIT_VECTOR_WIDTH
extern template class past_run<float>;
extern template class past_run<double>;
#endif

}  // namespace rhodes::detail
