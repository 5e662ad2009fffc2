// The first lines of a table, split into typed cells. Its layout is worked out from these.
#pragma once

#include <rhodes/io/input/text_file.hpp>

namespace rhodes::detail {

/// `missing` is a word such as NA. A truth value is `whole`.
enum class cell_type { empty, missing, whole, real, date, text };

cell_type type_of_cell(std::string_view cell);
inline bool is_numeric(cell_type kind) {
  return kind == cell_type::whole || kind == cell_type::real;
}
inline bool is_value(cell_type kind) { return is_numeric(kind) || kind == cell_type::date; }

struct sampled_row {
  index_t line = 0;
  std::vector<std::string> cells;  ///< With no empty ones at the end.
  std::vector<cell_type> kinds;
  std::size_t written = 0;  ///< The count of cells, with those.
  bool follows_gap = false;
  bool starts_quoted = false;

  [[nodiscard]] std::size_t size() const { return cells.size(); }
  std::string_view operator[](std::size_t column) const {
    return column < size() ? cells[column] : std::string_view();
  }
  [[nodiscard]] cell_type kind(std::size_t column) const {
    return column < size() ? kinds[column] : cell_type::empty;
  }
};

using sampled_rows = std::span<const sampled_row>;

/// What most of a column's cells are. It is `whole` only if none is `real`.
cell_type type_of_column(sampled_rows rows, std::size_t column);
/// Whether a column is 0, 1, 2, ... or 1, 2, 3, ...
bool counts_rows(sampled_rows rows, std::size_t column);
/// Whether the cells are `start`, `start` + 1, and so on, written plainly.
bool counts_from(std::span<const std::string> cells, std::size_t start);
/// The last few of so many lines, which show what the table's rows are like.
std::size_t typical_count(std::size_t lines);

/// The separator of a table that has one column.
inline constexpr char no_separator = '\n';

/// How a table's lines are cut into cells.
struct table_dialect {
  char separator = ' ';    ///< ' ' stands for any blanks.
  std::size_t margin = 0;  ///< Empty columns to the left of the table.

  /// Splits the line just read. Returns NetworkX's dictionary of attributes, if it ends with one.
  std::string_view split(text_file& file, std::string_view line, field_list& cells) const;
};

/// A comment, a code fence or a ruled line. A spreadsheet's error, such as #N/A, is neither.
bool is_remark(std::string_view line);

struct table_sample {
  /// Reads some lines, and rewinds the file. `is_name` says whether a word names a column.
  table_sample(text_file& file, const std::function<bool(const std::string&)>& is_name);

  table_dialect dialect;
  std::vector<sampled_row> rows;                         ///< With any title and header.
  std::vector<std::pair<index_t, std::string>> remarks;  ///< Each with its line.
  bool has_attributes = false;
  bool is_whole_file = true;
};

}  // namespace rhodes::detail
