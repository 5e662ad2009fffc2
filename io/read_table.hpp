#pragma once

#include <rhodes/core/compiler.hpp>
#include <rhodes/io/reading.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rhodes {

/// Columns of finite numbers.
struct data_table {
  std::vector<std::string> names;  ///< Empty if the file has no header.
  index_t columns = 0;
  std::vector<double> values;    ///< Row after row.
  std::vector<bool> is_dated{};  ///< For each column, whether it held dates, which are now years.
  date_form dates = date_form::automatic;  ///< As they turned out to be written.

  [[nodiscard]] index_t rows() const { return columns == 0 ? 0 : std::ssize(values) / columns; }
};

/// What `read_table` need not guess.
struct table_file_options {
  /// The columns to take, by name or by number from 1. By default, all but an index with no name.
  std::vector<std::string> columns{};
  /// Whether a file with no header gives all its columns, whatever `columns` names.
  bool names_are_optional = false;
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
  /// Whether the first row names the columns, where the table does not show that.
  std::optional<bool> header{};
  date_form dates = date_form::automatic;
  /// Whether a missing value is an error. If not, its row is left out, and a note counts such rows.
  bool needs_every_row = false;
  /// Names that columns may have. With these, any other column that labels the rows is left out.
  std::vector<std::string> known_names{};
  /// Whether a missing value is NaN, and its row stays.
  bool keeps_gaps = false;
  /// In text, a column with one of these names may hold any labels. They are numbered as they come.
  std::vector<std::string> label_names{};
};

/// Reads a table from text, NumPy's files or HDF5; docs/files.md has the rules. Throws
/// `input_error` with the file's name, the line and the cause.
[[nodiscard]] data_table read_table(const std::filesystem::path& path,
                                    const table_file_options& options = {});

}  // namespace rhodes
