// Tells a table's titles, header and units from its rows.
#pragma once

#include <rhodes/io/tables/sample.hpp>

namespace rhodes::detail {

/// What the reader of a table knows of it beforehand.
struct table_hints {
  /// Whether these cells are names that the reader looks for.
  std::function<bool(std::span<const std::string>)> is_header =
      [](std::span<const std::string> /*cells*/) { return false; };
  /// The user's word on whether there is a header.
  std::optional<bool> has_header{};
  /// Whether any comment with a word for each column is a header, as NumPy writes one.
  bool takes_any_comment = false;
};

/// Places among the rows of a sample.
struct table_heading {
  std::vector<std::string> names;  ///< Empty if there is no header. An index has an empty one.
  std::size_t titles = 0;          ///< The count of rows above the header, or above the table.
  std::optional<std::size_t> header;
  std::size_t first_row = 0;  ///< Rows between the header and this give units.
};

table_heading find_heading(const table_sample& sample, const table_hints& hints);

}  // namespace rhodes::detail
