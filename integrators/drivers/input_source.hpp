#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// The host's side of inputs in time: it asks the model to look ahead, and keeps the answer.
/// Members in lockstep share one, and so stop at each other's switches.
template <real T>
class input_source {
 public:
  /// The model must outlive this.
  explicit input_source(rhs<T>& model);

  [[nodiscard]] const time_use& use() const { return use_; }
  /// The next steps are these members', in place of the model's own.
  void follow(index_t count, member_equations equations) {
    job_.count = count;
    job_.equations = equations;
  }

  /// Readies a step from the states `x`, or else takes the driver across a switch and returns true.
  bool crosses_switch(step_driver& driver, const step_limits& interval, const T* x);
  /// How far that step may go, and how long it may be.
  [[nodiscard]] step_limits limit(const step_limits& interval, double now) const {
    return use_.has_inputs() ? clock_.limit(interval, now) : interval;
  }
  /// The parameters, or the state, may have changed.
  void forget() { clock_.forget(); }

  /// Over all members, sites and ranks. It waits.
  [[nodiscard]] input_window look(const input_query& query, const T* x);

  /// The same for each member, by its own query.
  [[nodiscard]] std::vector<input_window> look_each(const std::vector<input_query>& queries,
                                                    const T* x);

  [[nodiscard]] input_clock& clock() { return clock_; }
  void serialize(const archive& ar);

 private:
  rhs<T>& model_;
  time_use use_;
  input_job<T> job_;
  input_clock clock_;
  buffer<input_window> windows_;
};

}  // namespace rhodes::detail
