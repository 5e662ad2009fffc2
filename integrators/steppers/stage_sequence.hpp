#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>

#include <array>
#include <vector>

namespace rhodes::detail {

/// Runs one stage, fused if the model can. Otherwise f goes to `work.dxdt`, or else to `room`.
/// A model `with_noise` needs room for its `amplitude` too.
template <real T>
void run_stage(counted_rhs<T> f, stage<T> work, T* room, T* amplitude = nullptr);

/// How many steps of so many stages may pass between two looks at the state.
template <real T>
index_t affordable_steps(counted_rhs<T> f, int stages) {
  // The same on all ranks.
  const layout& shape = f.model->layout();
  const index_t size =
      shape.is_split() ? shape.whole().size() / f.context().ranks().size() : f.size();
  const index_t work = 1 + size + f.count() * traits_of(*f.model).stage_work;
  const index_t most =
      f.context().on_gpu() ? tuning::max_values_per_run : tuning::max_values_per_cpu_run;
  return min(max(most / slowness(f.context(), sizeof(T)) / work / stages, 1),
             tuning::max_steps_per_run);
}

/// One step of any explicit tableau as fused stages, with as few buffers as the tableau allows.
template <real T>
class stage_sequence {
 public:
  /// `method` must outlive this. With `apart`, a step never ends where it starts, which saves a
  /// subdiagonal tableau the buffer for its running sum.
  stage_sequence(counted_rhs<T> f, const tableau& method, bool with_error, bool apart = false);
  /// The same in `trips`, which must outlive this. Only attempts have an `allowed` error.
  stage_sequence(counted_rhs<T> f, const tableau& method, const step_trips<T>& trips,
                 const tolerance* allowed);

  [[nodiscard]] bool takes_trips() const { return trips_ != nullptr; }
  /// Queues the trips of some work that lacks only the derivatives.
  void take_trips(trip_work<T> work);

  /// Queues a step, with stage s at `time_at(c[s])`. `to` may be `from` if `works_in_place()`.
  /// If another step follows at once, the CPU may take them together.
  template <class Time>
  void step(const T* from, T* to, double dt, const Time& time_at, step_guard guard = {},
            const noise_and_past<T>& forced = {}, bool is_followed = false) {
    for (int s = 0; s < stages_; ++s) {
      stage<T> work = describe(s, from, to, dt);
      work.time = time_at(method_->c[s]);
      work.guard = guard;
      work.guard.judges = guard.state != nullptr && s == stages_ - 1;
      work.number = s;
      work.forced = forced;
      run(s, work);
    }
    if (!is_followed || std::ssize(queued_) >= tuning::cpu_stages_together) flush();
  }

  /// Whether the buffers suit `model`, which may be a new one at the old one's address.
  [[nodiscard]] bool serves(rhs<T>& model, bool with_error) const {
    return f_.model == &model && with_error == with_error_ && model.context() == context_ &&
           model.size() == size_ && traits_of(model).fuses_stages == is_fused_;
  }
  [[nodiscard]] int stages() const { return stages_; }
  [[nodiscard]] bool works_in_place() const { return stages_ > 1 && !with_error_ && !apart_; }
  [[nodiscard]] std::array<view<T>, 2> idle_buffers() const {
    std::array<view<T>, 2> idle{inputs_[0].values(), inputs_[1].values()};
    for (std::size_t k = 0; takes_trips() && k < std::min(idle.size(), derivatives_.size()); ++k)
      idle[k] = derivatives_[k].values();
    return idle;
  }

  // The rest is for steps with an error estimate, which keep their first derivative for a retry.
  [[nodiscard]] error_estimate<T> estimate() const {
    if (takes_trips()) return {.sums = error_sums_.data(), .sum_count = trips_->error_sums};
    return {inputs_[(stages_ - 1) % 2].data(),
            method_->has_rough ? inputs_[stages_ % 2].data() : nullptr};
  }
  [[nodiscard]] const T* end_dxdt() const {
    return method_->first_same_as_last ? dxdt(stages_ - 1) : nullptr;
  }
  /// Null unless it is the last step's `end_dxdt`.
  [[nodiscard]] T* first_dxdt() const { return method_->first_same_as_last ? dxdt(0) : nullptr; }
  /// Queues the stages of each member's own step.
  void attempt(const T* from, T* to, const member_steps& steps);
  void move_on();
  void forget_dxdt() { knows_first_dxdt_ = false; }
  /// A graph has taken another attempt.
  void forget_extra_stages() { knows_extra_derivatives_ = false; }
  void serialize(const archive& ar);
  [[nodiscard]] std::optional<combination<T>> dense_output(const T* from, const time_grid& step,
                                                           double t);

  /// The first stage for a step of 1, if its derivative is `first_dxdt`.
  [[nodiscard]] stage<T> opening(const T* from, T* to) const;
  /// Finds a solve's `first_dxdt`, unless that is known.
  void prepare_loop(const T* from, double t);

 private:
  static constexpr int not_kept = -1;

  [[nodiscard]] int last_reader(int dxdt) const;
  void assign_derivatives();
  [[nodiscard]] T* dxdt(int s) const;
  [[nodiscard]] combination<T> weigh(const double* row, int s, double dt) const;
  [[nodiscard]] stage<T> describe(int s, const T* from, T* to, double dt) const;
  void run(int s, stage<T> work);
  /// On the CPU a fused stage waits for `flush`, so that the model sees whole steps.
  void queue(stage<T> work, T* amplitude);
  void flush();
  void find_extra_derivatives(const T* from);
  [[nodiscard]] stage<T> timed(stage<T> work, int s) const;

  counted_rhs<T> f_;
  context context_;
  index_t size_;
  bool is_fused_;
  const tableau* method_;
  bool with_error_;
  bool apart_;
  bool subdiagonal_;
  int stages_;
  bool knows_first_dxdt_ = false;
  bool knows_extra_derivatives_ = false;
  const step_trips<T>* trips_ = nullptr;
  const tolerance* allowed_ = nullptr;
  bool first_in_result_ = false;
  buffer<error_powers> error_sums_;
  member_steps attempted_;
  std::vector<stage<T>> queued_;
  std::array<buffer<T>, 2> inputs_;
  buffer<T> running_sum_;
  buffer<T> unfused_dxdt_;
  buffer<T> amplitude_;
  std::vector<buffer<T>> derivatives_;
  std::array<int, max_stages> dxdt_slots_{};
};

}  // namespace rhodes::detail
