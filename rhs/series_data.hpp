// What a series is given, and how it is laid out for kernels.
#pragma once

#include <rhodes/methods/series.hpp>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace rhodes {

/// The knots of a series, which must rise, and a row of values for each: one value, or one for
/// each node, edge or cell.
struct series_data {
  std::vector<double> times;
  std::vector<double> values;

  /// As a model's `get`, `set` and sweeps have it: the counts of knots and of columns, the knots,
  /// and the values. Anything may follow. Throws `input_error` if the rows are not whole.
  [[nodiscard]] std::vector<double> packed() const;
};

namespace detail {

/// What the equations do with a series.
struct series_use {
  bool is_by_edge = false;
  bool is_interpolated = true;
  bool follows_time = false;  ///< f reads it at t, so it must cover a solve.
  bool gives_times = false;   ///< To an event.
  /// Puts a message at the line that declares it.
  std::function<std::string(const std::string&)> locate{};
};

/// Packed data, which have been checked. All here throws `input_error`.
class checked_series {
 public:
  /// It may have one column, or `columns`.
  checked_series(std::string name, series_use use, std::span<const double> packed, index_t columns);

  [[nodiscard]] std::span<const double> packed() const { return packed_; }
  [[nodiscard]] std::span<const double> knots() const;
  /// A `series_block` with what follows it. With an `order`, its column k is `order[k]`.
  [[nodiscard]] std::vector<double> block(interpolation how, std::span<const int> order) const;
  /// Of a solve between these times.
  void require_cover(double start, double end, extrapolation beyond) const;

 private:
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string name_;
  series_use use_;
  std::vector<double> packed_;
  index_t count_ = 0;
  index_t width_ = 0;
};

}  // namespace detail
}  // namespace rhodes
