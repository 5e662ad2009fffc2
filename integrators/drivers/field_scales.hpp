// The host's side of methods/field_scale.hpp.
#pragma once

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

/// Keeps the tolerances of a solve whose steps the host or a graph controls.
template <real T>
class field_scales {
 public:
  field_scales(trajectory<T>& run, const tolerance& allowed);

  /// Between attempts, as in `member_tolerance`. It may overwrite the trajectory's `next()`.
  void update(step_driver& driver, const step_limits& interval, bool is_sudden, bool was_changed);
  [[nodiscard]] const scale_review& review() const { return review_; }
  /// For a stepper that has one tolerance for all fields.
  [[nodiscard]] double least_atol() const;
  void serialize(const archive& ar);

 private:
  [[nodiscard]] std::vector<field_sample> sample(const T* dxdt, const T* rounded,
                                                 const T* source) const;
  [[nodiscard]] std::vector<field_sample> probe(const step_driver& driver,
                                                const step_limits& interval);
  void upload();

  trajectory<T>& run_;
  tolerance allowed_;
  scale_review review_;
  std::vector<field_scale> scales_;  ///< Empty before the first update.
  std::vector<double> uploaded_;
  buffer<field_sample> samples_;
};

}  // namespace rhodes::detail
