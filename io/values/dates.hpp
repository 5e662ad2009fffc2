#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>
#include <string>

namespace rhodes::detail {

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): each number has a few digits
/// A date such as 1958-03, 1958-03-29 or 1958-03-29T12:30:05+01:00, as Gregorian years of equal
/// length, so that 2000 starts at 2000.
inline std::optional<double> year_of(std::string_view given) {
  using namespace std::chrono;
  if (given.size() < 7 || (given[4] != '-' && given[4] != '/')) return {};
  std::string field(given);
  if (field.size() == 7 && field[4] == '-') field += "-01";
  double zone = 0;
  if (const std::size_t at = field.size() - 6;
      field.size() > 20 && (field[at] == '+' || field[at] == '-')) {
    unsigned hours = 0;
    unsigned minutes = 0;
    if (std::sscanf(&field[at + 1], "%2u:%2u", &hours, &minutes) != 2) return {};
    zone = (field[at] == '+' ? 60.0 : -60.0) * (60.0 * hours + minutes);
    field.resize(at);
  }
  if (field.size() < 8 || field.size() > 32 ||
      field.find_first_not_of("0123456789-/T :.Z") != std::string::npos ||
      std::ranges::count(field, field[4]) != 2) {
    return {};
  }
  int y = 0;
  unsigned m = 0;
  unsigned d = 0;
  unsigned hour = 0;
  unsigned minute = 0;
  double second = 0;
  const int parts = std::sscanf(field.c_str(), "%4d%*c%2u%*c%2u%*[T ]%2u:%2u:%lf", &y, &m, &d,
                                &hour, &minute, &second);
  const year_month_day date{year(y), month(m), day(d)};
  const bool is_whole = parts >= 5 || (parts == 3 && field.size() <= 10);
  if (!is_whole || !date.ok() || hour > 24 || minute > 59) return {};
  const duration<double, years::period> since =
      sys_days(date) - sys_days(year(2000) / 1 / 1) +
      duration<double>(3600.0 * hour + 60.0 * minute + second - zone);
  return 2000 + since.count();
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

/// Such as 19580329.
inline bool is_packed_date(const std::string& field) {
  return field.size() == 8 && (field.starts_with("19") || field.starts_with("20")) &&
         year_of(field.substr(0, 4) + '-' + field.substr(4, 2) + '-' + field.substr(6));
}

}  // namespace rhodes::detail
