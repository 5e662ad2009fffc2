// Dates, as Gregorian years of equal length in which 2000 starts at 2000.
#pragma once

#include <rhodes/io/reading.hpp>

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace rhodes::detail {

/// A date as it is meant if the day comes before the month, and if it comes after. The two are the
/// same for a spelling that leaves no doubt, and one is NaN if there is no such day.
using date_readings = std::array<double, 2>;

/// Such as 1958-03, 1958-03-29T12:30:05+01:00, 29.03.1958, 3/29/1958 1:30 PM or 29 Mar 1958.
std::optional<date_readings> parse_date(std::string_view field);

/// Turns netCDF's times, whose `units` are such as "days since 1990-01-01", into years. Returns
/// false for other units. Throws `input_error`, with only the cause, for times that it cannot read.
bool times_to_years(std::vector<double>& times, std::string_view units, std::string_view calendar);

/// The values of one column, which are all numbers or all dates. How the dates are written is
/// settled for the whole of it.
class dated_column {
 public:
  dated_column(std::string_view name, date_form form);

  /// Whether the next value may be a date, or may be a number.
  [[nodiscard]] bool takes(bool date) const {
    return readings_[1].size() == (date ? readings_[0].size() : 0);
  }
  void add_date(const date_readings& date, std::string_view spelled);
  void add_number(double number, std::string_view spelled);
  /// Whether the point in a cell such as 01.2020 is no decimal mark.
  [[nodiscard]] bool is_dotted_month(std::string_view spelled) const;
  /// Turns dates into years. For a column of dates, returns how they were written. Throws
  /// `input_error`, with only the cause, if that is in doubt.
  std::optional<date_form> finish();
  [[nodiscard]] const std::vector<double>& values() const { return readings_[0]; }

 private:
  date_form settle_order();
  std::optional<date_form> settle_numbers();
  std::optional<date_form> settle_figures();

  std::string name_;
  bool says_date_;
  bool is_monthly_;
  bool may_be_date_;
  date_form form_;
  /// As in `date_readings`. Numbers are only in the first.
  std::array<std::vector<double>, 2> readings_;
  std::string doubtful_;  ///< The first date that can be read two ways.
  /// The numbers that are also dates with the year last, such as 05012020 and 01.2020.
  std::vector<date_readings> figures_;
  std::string padded_;           ///< The first number with a leading zero and the length of a date.
  std::string misfit_;           ///< The first that is not among the figures.
  std::size_t year_months_ = 0;  ///< The count of those such as 2020.01.
};

}  // namespace rhodes::detail
