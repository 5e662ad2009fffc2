#pragma once

#include <rhodes/io/archives/byte_stream.hpp>
#include <rhodes/io/archives/cell_format.hpp>
#include <rhodes/io/input/xml.hpp>

namespace rhodes::detail {

/// What the cells of all sheets refer to.
struct workbook_tables {
  std::vector<std::string> strings;
  std::vector<cell_format> formats;
  bool counts_from_1904 = false;
  /// Set by writers that do not calculate, some of which store 0 as each formula's value.
  bool awaits_calculation = false;
};

/// The text of a shared or an inline string.
std::string text_of_string_item(const pugi::xml_node& item);

/// Whether any cell has a value or a formula.
bool has_cells(const pugi::xml_node& sheet);

/// UTF-8 with a line for each row from the first, and a field for each column from the first that
/// is used. Text is in quotes. Throws `input_error`, with `subject` and the cell.
std::string sheet_as_csv(const pugi::xml_node& sheet, const workbook_tables& tables,
                         const std::string& subject, expansion_limit limit);

}  // namespace rhodes::detail
