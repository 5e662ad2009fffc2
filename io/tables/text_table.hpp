// The one reader of tables in text. Graphs, values, sweeps and data all take their separator,
// header, index and the kinds of their columns from it.
#pragma once

#include <rhodes/io/tables/heading.hpp>

namespace rhodes::detail {

/// What a column is, as far as the first rows show.
struct table_column {
  std::string name;  ///< It may be empty.
  cell_type kind = cell_type::empty;
  bool is_index = false;  ///< The unnamed labels that pandas and R give their rows.

  [[nodiscard]] bool is_unused() const { return name.empty() && kind == cell_type::empty; }
};

/// The column that has this name, or this number from 1. Throws `input_error` unless there is one.
std::size_t column_named(const std::string& file, std::span<const std::string> names,
                         std::size_t width, const std::string& wanted);

/// Members throw `input_error`, with the file's name, the line and the cause.
class text_table {
 public:
  /// `file` must outlive this, and be at its start.
  text_table(text_file& file, const table_hints& hints);
  text_table(const text_table&) = delete;
  text_table& operator=(const text_table&) = delete;

  [[nodiscard]] text_file& file() const { return file_; }
  [[nodiscard]] const table_sample& sample() const { return sample_; }
  /// The first rows below the heading.
  [[nodiscard]] sampled_rows rows() const { return sampled_rows(sample_.rows).subspan(first_row_); }
  /// The rows that were passed over above a table with no header.
  [[nodiscard]] sampled_rows bare_titles() const {
    return sampled_rows(sample_.rows).first(header_cells_.empty() ? first_row_ : 0);
  }
  /// One for each column, or none if there is no header.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<table_column>& columns() const { return columns_; }
  [[nodiscard]] std::size_t width() const { return columns_.size(); }
  /// The count of index columns, which come first.
  [[nodiscard]] std::size_t index_width() const;
  [[nodiscard]] char separator() const { return sample_.dialect.separator; }
  [[nodiscard]] std::size_t column_named(const std::string& wanted) const {
    return detail::column_named(file_.name(), names_, width(), wanted);
  }

  /// Whether there is no header, and the first row is 0, 1, 2, ..., as one from pandas would be.
  [[nodiscard]] bool starts_with_column_numbers() const;
  /// Whether that row is also written unlike those below it, or starts as the next does.
  [[nodiscard]] bool may_have_header_of_numbers() const;
  /// Before any row is read.
  void take_first_row_as_header();
  [[noreturn]] void refuse_first_row() const;

  /// Moves to the next row. Its cells are valid until the one after.
  bool next_row();
  /// The two halves of that, for a reader with a quicker way through plain lines. `split` returns
  /// false for a header that is repeated.
  std::optional<std::string_view> next_line();
  bool split(std::string_view line);

  std::string_view operator[](std::size_t column) const { return cells_[column]; }
  [[nodiscard]] const field_list& cells() const { return cells_; }
  /// Whether an empty line is above the row.
  [[nodiscard]] bool follows_gap() const { return follows_gap_; }
  /// NetworkX's dictionary, if the row ends with one.
  [[nodiscard]] std::string_view attributes() const { return attributes_; }
  /// A finite number, or else a refusal that calls it `what`.
  [[nodiscard]] double number(std::size_t column, const char* what = "the value");
  /// Such as "column 2 ('omega')".
  [[nodiscard]] std::string describe(std::size_t column) const;

 private:
  void describe_columns(std::size_t header_width);
  void check_comment(std::string_view line);
  [[nodiscard]] bool is_total() const;

  text_file& file_;
  table_sample sample_;
  std::size_t first_row_ = 0;
  index_t header_line_ = 0;
  index_t first_line_ = 0;
  std::vector<std::string> header_cells_;
  std::vector<std::string> names_;
  std::vector<table_column> columns_;
  field_list cells_;
  std::string_view attributes_;
  bool follows_gap_ = false;
  index_t total_line_ = 0;  ///< Of the latest row, if it looks like a row of totals.
};

}  // namespace rhodes::detail
