// The host's side of methods/field_scale.hpp.
#pragma once

#include <rhodes/integrators/drivers/member_probe.hpp>
#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/methods/field_scale.hpp>

namespace rhodes::detail {

/// The reviews and scales of a batch, in the context's memory. They are empty unless the tolerance
/// follows the fields.
class scale_memory {
 public:
  scale_memory(const context& ctx, const tolerance& allowed, index_t capacity);
  static index_t bytes_per_member(const tolerance& allowed);

  [[nodiscard]] scale_review* reviews() const { return reviews_.data(); }
  [[nodiscard]] field_scale* scales() const { return scales_.data(); }
  /// Of the first `count` members. A checkpoint that lacks them was made with the usual tolerance.
  void serialize(const archive& ar, index_t count);

 private:
  int fields_;
  buffer<scale_review> reviews_;
  buffer<field_scale> scales_;
};

/// One member's part in a review.
struct review_task {
  enum class need : int { none, look, probe };

  step_driver driver;
  scale_review review;
  need needs = need::none;
  int has_scales = 0;
  int was_changed = 0;
};

/// Keeps the tolerances of members whose steps the host or a graph controls.
template <real T>
class field_scales {
 public:
  field_scales(trajectory<T>& run, member_probe<T>& f, const tolerance& allowed, bool has_one_atol);

  /// For each field of each member, in the context's memory.
  [[nodiscard]] const double* atols() const { return atols_.data(); }
  [[nodiscard]] const scale_review& review(index_t member) const { return tasks_[member].review; }

  /// Between attempts, as in `member_tolerance`, and says whether any of the `listed` was due. It
  /// may overwrite the trajectory's `next()`.
  bool update(std::span<const index_t> listed, std::span<member_state> members,
              const step_limits& interval);
  /// Gives a stepper that `has_one_atol` for all fields the least.
  void tell(adaptive_stepper<T>& method) const;
  void serialize(const archive& ar, std::span<member_state> members);

 private:
  void probe(std::span<const index_t> listed, const step_limits& interval);
  void review(const step_limits& interval, review_task::need which, const T* dxdt, const T* rounded,
              const T* source);

  trajectory<T>& run_;
  member_probe<T>& f_;
  field_map fields_;
  bool has_one_atol_;
  mirrored<review_task> tasks_;
  buffer<value_kind> kinds_;
  buffer<field_scale> scales_;
  buffer<field_sample> samples_;
  buffer<double> atols_;
};

}  // namespace rhodes::detail
