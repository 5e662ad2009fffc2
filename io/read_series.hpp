#pragma once

#include <rhodes/io/read_table.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/series_data.hpp>

namespace rhodes {

struct series_file_options {
  /// The column of values. Without it: the one that has the input's `name`, or else all the others.
  std::string column{};
  std::string name{};
  const graph* nodes = nullptr;  ///< Columns that are named as its nodes are put in their order.
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
};

/// The series in a table; docs/inputs.md has the rules. With a column "member", "subject" or "id"
/// there is one for each of its values, in their first order. Throws as `read_table` does.
[[nodiscard]] std::vector<series_data> read_series(const std::filesystem::path& path,
                                                   const series_file_options& options = {});

}  // namespace rhodes
