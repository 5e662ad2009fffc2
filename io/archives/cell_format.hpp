#pragma once

#include <string>
#include <string_view>

namespace rhodes::detail {

/// What a spreadsheet's number format says of a cell's meaning. It never rounds a value.
class cell_format {
 public:
  cell_format() = default;
  /// From a format's code, such as "dd/mm/yyyy".
  explicit cell_format(std::string_view code);
  /// One of the formats that a workbook refers to by number alone.
  static cell_format built_in(unsigned id);

  /// A stored number as text: a date as in ISO 8601, a time as H:MM:SS, a code with its zeros.
  [[nodiscard]] std::string spell(const std::string& stored, bool counts_from_1904) const;

 private:
  enum class meaning { number, date, time, duration };

  meaning meaning_ = meaning::number;
  std::size_t digits_ = 0;
};

}  // namespace rhodes::detail
