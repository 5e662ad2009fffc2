#pragma once

#include <rhodes/core/buffer.hpp>
#include <rhodes/integrators/steppers.hpp>
#include <rhodes/rhs/fast_paths.hpp>

#include <array>
#include <vector>

namespace rhodes::detail {

/// One step of any explicit tableau as fused stages, with as few buffers as the tableau allows.
template <real T>
class stage_sequence {
 public:
  /// `method` must outlive this. With `apart`, a step never ends where it starts, which saves a
  /// chain method the buffer for its running sum.
  stage_sequence(counted_rhs<T> f, const tableau& method, bool with_error, bool apart = false);

  /// Queues a step, with stage s at `time_at(c[s])`. `to` may be `from` if `works_in_place()`.
  template <class Time>
  void step(const T* from, T* to, double dt, const Time& time_at, step_guard guard = {}) {
    for (int s = 0; s < stages_; ++s) {
      stage<T> work = describe(s, from, to, dt);
      work.time = time_at(method_->c[s]);
      work.guard = guard;
      work.guard.judges = guard.state != nullptr && s == stages_ - 1;
      run(s, work);
    }
  }

  /// Whether the buffers suit `model`, which may be a new one at the old one's address.
  [[nodiscard]] bool serves(rhs<T>& model, bool with_error) const {
    return f_.model == &model && with_error == with_error_ && model.context() == context_ &&
           model.size() == size_ && dynamic_cast<fuses_stages<T>*>(&model) == fused_;
  }
  [[nodiscard]] bool is_fused() const { return fused_ != nullptr; }
  /// What a stage costs, counted in values of the state.
  [[nodiscard]] index_t stage_work() const {
    return size_ + (is_fused() ? fused_->stage_work() : 0);
  }
  [[nodiscard]] int stages() const { return stages_; }
  [[nodiscard]] bool works_in_place() const { return stages_ > 1 && !with_error_ && !apart_; }
  [[nodiscard]] std::array<view<T>, 2> inputs() const {
    return {inputs_[0].values(), inputs_[1].values()};
  }

  // The rest is for steps with an error estimate, which keep their first slope for a retry.
  [[nodiscard]] view<const T> error() const { return inputs_[(stages_ - 1) % 2].values(); }
  void move_on();
  void forget_slope() { knows_first_slope_ = false; }
  void interpolate(const T* from, double dt, double theta, T* out) const;

 private:
  static constexpr int not_kept = -1;

  [[nodiscard]] int last_reader(int slope) const;
  void assign_slopes();
  [[nodiscard]] T* slope(int s) const;
  [[nodiscard]] combination<T> weigh(const double* row, int s, double dt) const;
  [[nodiscard]] stage<T> describe(int s, const T* from, T* to, double dt) const;
  void run(int s, stage<T> work);

  counted_rhs<T> f_;
  context context_;
  index_t size_;
  fuses_stages<T>* fused_;
  const tableau* method_;
  bool with_error_;
  bool apart_;
  bool chain_;
  int stages_;
  bool knows_first_slope_ = false;
  std::array<buffer<T>, 2> inputs_;
  buffer<T> running_sum_;
  buffer<T> unfused_slope_;
  std::vector<buffer<T>> slopes_;
  std::array<int, most_stages> slope_slots_{};
};

}  // namespace rhodes::detail
