// What makes the members of a sweep differ. A name is that of one of the model's parameters, or
// else of a field of its state, whose start it then gives, or else "noise", "seed", or a network's
// "weight" or "delay".
#pragma once

#include <rhodes/rhs/series_data.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace rhodes {
namespace detail {

/// Member m has the value at place (m / repeat) % length.
struct axis_values {
  index_t length = 0;
  index_t repeat = 1;
  double first = 0;
  double last = 0;
  const double* listed = nullptr;  ///< Null if they are evenly spaced.

  [[nodiscard]] RHODES_INLINE double of(index_t member) const {
    const index_t place = member / repeat % length;
    if (listed != nullptr) return listed[place];
    if (place == 0 || place == length - 1) return place == 0 ? first : last;
    return first + (last - first) * static_cast<double>(place) / static_cast<double>(length - 1);
  }
};

}  // namespace detail

/// Values for one name. Both constructors throw `input_error` if there are none, or if one is not
/// finite.
class sweep_axis {
 public:
  sweep_axis(std::string name, std::vector<double> values);
  /// `count` evenly spaced values, both ends included.
  static sweep_axis evenly(std::string name, double first, double last, index_t count);

  /// For an array or a field: a row of `width` values at each place, row after row. In `members` it
  /// becomes a `site_function`.
  static sweep_axis rows(std::string name, std::vector<double> values, index_t width);

  /// For an input: a series at each place. They may differ in their times and their lengths.
  static sweep_axis of_series(std::string name, std::span<const series_data> all);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] index_t size() const { return values_.length; }
  /// For a member of the sweep that this axis belongs to.
  [[nodiscard]] double value_of(index_t member) const { return values_.of(member); }
  [[nodiscard]] const detail::axis_values& values() const { return values_; }

 private:
  friend class members;

  std::string name_;
  std::shared_ptr<const std::vector<double>> listed_;
  detail::axis_values values_;
  index_t width_ = 0;  ///< Zero for plain values.
};

/// A value for each member and each node, edge or cell.
struct site_function {
  std::string name;
  std::function<double(index_t member, index_t site)> value;
  bool is_pure = false;  ///< Several threads may call it at once, and it never throws.
  /// If the values are stored: those of a member.
  std::function<std::span<const double>(index_t member)> row{};

  /// For `count` members from the `first`, member after member.
  template <real T>
  [[nodiscard]] std::vector<T> tabulate(index_t first, index_t count, index_t sites) const;
};

/// All functions throw `input_error` for a name that is given twice.
class members {
 public:
  static constexpr index_t most = index_t{1} << 40;

  /// So many, all alike.
  explicit members(index_t count);
  /// Every combination of the axes' values. The last axis varies fastest.
  static members grid(std::vector<sweep_axis> axes);
  /// A member for each row. The columns must be equally long.
  static members table(std::vector<sweep_axis> columns);
  /// Each of `outer` with each of `inner`, which varies fastest. With `members(count)` as `inner`,
  /// every point is repeated.
  static members product(members outer, const members& inner);

  /// Calls `value(member)` for every member now, on the host.
  members& vary(const std::string& name, const std::function<double(index_t)>& value);
  /// For an array or a field. `value(member, site)` is called on the host during the sweep.
  members& vary(const std::string& name, std::function<double(index_t, index_t)> value);
  /// Internal. With `sites` of 1 it is called now, and may give a plain parameter.
  members& vary(site_function by_site, index_t sites);

  /// The members stay, but no longer differ in this.
  void erase(const std::string& name);

  [[nodiscard]] bool varies(const std::string& name) const;
  [[nodiscard]] index_t size() const { return count_; }
  [[nodiscard]] const std::vector<sweep_axis>& axes() const { return axes_; }
  [[nodiscard]] const std::vector<site_function>& site_functions() const { return by_site_; }

 private:
  void require_new(const std::string& name) const;
  void add(sweep_axis column);
  void add_column(const site_function& of_member);

  index_t count_;
  std::vector<sweep_axis> axes_;
  std::vector<site_function> by_site_;
};

}  // namespace rhodes
