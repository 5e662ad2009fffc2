#include <rhodes/rhs/series_data.hpp>

#include <rhodes/core/errors.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace rhodes {

std::vector<double> series_data::packed() const {
  const std::size_t width = times.empty() ? 1 : values.size() / times.size();
  detail::require(width > 0 && width * times.size() == values.size(), "a series of ", times.size(),
                  " times cannot have ", values.size(), " values");
  std::vector<double> all{static_cast<double>(times.size()), static_cast<double>(width)};
  all.insert(all.end(), times.begin(), times.end());
  all.insert(all.end(), values.begin(), values.end());
  return all;
}

namespace detail {
namespace {

constexpr index_t max_knots = 1'000'000'000;

// The slopes of the spline whose third derivative is continuous at the second knot and at the last
// but one, by Thomas's algorithm. Values and slopes lie `stride` apart.
void fit_spline(std::span<const double> x, const double* y, double* slopes, index_t stride) {
  const index_t n = std::ssize(x);
  const auto gap = [&](index_t k) { return x[k + 1] - x[k]; };
  const auto chord = [&](index_t k) { return (y[(k + 1) * stride] - y[k * stride]) / gap(k); };
  if (n < 4) {
    const double bend = n == 3 ? (chord(1) - chord(0)) / (x[2] - x[0]) : 0;
    for (index_t k = 0; k < n && n > 1; ++k)
      slopes[k * stride] = chord(0) + bend * ((x[k] - x[0]) + (x[k] - x[1]));
    return;
  }
  const auto at_end = [&](index_t outer, index_t inner) {
    const double both = gap(outer) + gap(inner);
    return ((gap(outer) + 2 * both) * gap(inner) * chord(outer) +
            gap(outer) * gap(outer) * chord(inner)) /
           both;
  };
  std::vector<double> above(n);
  above[0] = (gap(0) + gap(1)) / gap(1);
  slopes[0] = at_end(0, 1) / gap(1);
  for (index_t k = 1; k < n; ++k) {
    const bool is_last = k == n - 1;
    const double below = is_last ? gap(k - 1) + gap(k - 2) : gap(k);
    const double pivot = (is_last ? gap(k - 2) : 2 * (gap(k - 1) + gap(k))) - below * above[k - 1];
    const double right =
        is_last ? at_end(k - 1, k - 2) : 3 * (gap(k) * chord(k - 1) + gap(k - 1) * chord(k));
    above[k] = gap(k - 1) / pivot;
    slopes[k * stride] = (right - below * slopes[(k - 1) * stride]) / pivot;
  }
  for (index_t k = n - 2; k >= 0; --k) slopes[k * stride] -= above[k] * slopes[(k + 1) * stride];
}

series_block header_of(std::span<const double> knots, index_t width) {
  series_block made{.count = static_cast<int>(knots.size()), .width = static_cast<int>(width)};
  if (knots.empty()) return made;
  made.first = knots.front();
  made.last = knots.back();
  if (knots.size() == 1) return made;
  const double spacing = (made.last - made.first) / (made.count - 1);
  made.density = 1 / spacing;
  made.even_spacing = spacing;
  for (int k = 0; k < made.count; ++k) {
    if (std::abs(knots[k] - (made.first + k * spacing)) > 1e-8 * spacing) made.even_spacing = 0;
  }
  return made;
}

}  // namespace

checked_series::checked_series(std::string name, series_use use, std::span<const double> packed,
                               index_t columns)
    : name_(std::move(name)), use_(std::move(use)) {
  const auto is_count = [](double n) { return n >= 0 && n <= max_knots && n == std::floor(n); };
  if (packed.size() < 2 || !is_count(packed[0]) || !is_count(packed[1]) ||
      (packed[1] == 0 && packed[0] > 0) ||
      2 + packed[0] * (1 + packed[1]) > static_cast<double>(packed.size()))
    refuse("takes a series of times and values, or one number, and not an array");
  count_ = static_cast<index_t>(packed[0]);
  width_ = static_cast<index_t>(packed[1]);
  packed_.assign(packed.begin(), packed.begin() + 2 + count_ * (1 + width_));
  if (width_ > 1 && width_ != columns) {
    refuse(text("has ", width_, " values at each time, but needs ",
                columns > 1 ? text("1 or ", columns) : "1, unless it is declared with 'per'"));
  }
  if (count_ == 0 && width_ > 0 && use_.is_interpolated) refuse("has no times");
  const std::span<const double> times = knots();
  for (index_t k = 0; k < count_; ++k) {
    if (!std::isfinite(times[k])) refuse(text("has the time ", times[k], " in row ", k + 1));
    if (k > 0 && !std::isnormal(std::max(times[k] - times[k - 1], 0.0)))
      refuse(text("has the time ", times[k], " after ", times[k - 1], ", but its times must rise"));
  }
  for (index_t k = 0; k < count_ * width_; ++k) {
    if (const double value = packed_[2 + count_ + k]; !std::isfinite(value))
      refuse(
          text("is ", value, " at ", times[k / width_], ": fill the gap, or leave that time out"));
  }
}

void checked_series::refuse(const std::string& cause) const {
  const std::string message = text("the input ", in_quotes(name_), " ", cause);
  throw input_error(use_.locate ? use_.locate(message) : message);
}

std::span<const double> checked_series::knots() const { return packed().subspan(2, count_); }

std::vector<double> checked_series::block(interpolation how, std::span<const int> order) const {
  constexpr index_t header = sizeof(series_block) / sizeof(double);
  const bool is_reordered = width_ > 1 && !order.empty();
  // One that has no knots reads as NaN.
  const index_t rows = std::max<index_t>(count_, 1);
  const index_t width = is_reordered ? std::ssize(order) : std::max<index_t>(width_, 1);
  std::vector<double> all(header + 2 * rows + 2 * rows * width, count_ == 0 ? no_number : 0);
  if (how != interpolation::cubic) all.resize(all.size() - rows * width);
  series_block made = header_of(knots(), width);
  const std::span<const double> times = knots();
  double* const values = all.data() + header + 2 * count_;
  double* const slopes = values + count_ * width;
  for (index_t k = 0; k < count_; ++k) {
    all[header + k] = times[k];
    all[header + count_ + k] = k + 1 < count_ ? 1 / (times[k + 1] - times[k]) : 0;
    for (index_t j = 0; j < width; ++j)
      values[k * width + j] = packed_[2 + count_ + k * width_ + (is_reordered ? order[j] : j)];
  }
  for (index_t j = 0; how == interpolation::cubic && j < width; ++j)
    fit_spline(times, values + j, slopes + j, width);
  made.least = infinity;
  made.greatest = -infinity;
  for (index_t i = 0; i < count_ * width; ++i) {
    const index_t k = i / width;
    const double gap = times[std::min(k + 1, count_ - 1)] - times[std::max<index_t>(k - 1, 0)];
    const double overshoot = how == interpolation::cubic ? std::abs(slopes[i]) * gap / 3 : 0;
    made.least = std::min(made.least, values[i] - overshoot);
    made.greatest = std::max(made.greatest, values[i] + overshoot);
  }
  std::memcpy(all.data(), &made, sizeof made);
  return all;
}

void checked_series::require_cover(double start, double end, extrapolation beyond) const {
  if (width_ == 0) refuse("has not been given: set it to a series, a file of one, or a number");
  if (!use_.follows_time || beyond.kind != extrapolation::form::undefined) return;
  const series_block ends{.first = knots().front(), .last = knots().back()};
  if (std::min(start, end) >= ends.first - ends.slack() &&
      std::max(start, end) <= ends.last + ends.slack())
    return;
  refuse(text("covers ", ends.first, " to ", ends.last, ", but the solve runs from ", start, " to ",
              end, ": extend it, or declare it with outside = \"hold\" or outside = 0"));
}

}  // namespace detail
}  // namespace rhodes
