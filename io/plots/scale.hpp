#pragma once

#include <rhodes/io/plots/canvas.hpp>

#include <cmath>
#include <span>

namespace rhodes::detail {

/// The range of an axis.
class scale {
 public:
  explicit scale(bool logarithmic = false) : logarithmic_(logarithmic) {}

  /// Values that it cannot show are passed over.
  void cover(std::span<const double> values);
  /// Adds this share of the range at each end, and gives a range of no length one.
  void widen(double share);
  /// From 0 to 1; not finite for a value that it cannot show.
  [[nodiscard]] double place(double value) const {
    return (on_axis(value) / 2 - low_ / 2) / (high_ / 2 - low_ / 2);
  }
  /// About `wanted` round values: their places and labels.
  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks(int wanted) const;

 private:
  [[nodiscard]] double on_axis(double value) const {
    return logarithmic_ ? std::log10(value) : value;
  }

  bool logarithmic_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

/// From dark blue at 0 to yellow at 1, and grey for NaN.
colour shade_of(double place);

}  // namespace rhodes::detail
