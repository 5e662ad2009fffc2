#pragma once

#include <rhodes/io/reading.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <filesystem>
#include <vector>

namespace rhodes {

/// What `read_values` is to look for.
struct value_file_options {
  /// What the values are of: a parameter, or one field after another. Of several columns or arrays,
  /// those with these names are taken.
  std::vector<std::string> names{};
  /// The one column or array to take, whatever `names` says.
  std::string part{};
  /// Values that come with their nodes' names are put in this graph's order.
  const graph* nodes = nullptr;
  /// Of a grid, as of an array: x is last.
  std::vector<index_t> shape{};
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
};

/// Reads finite numbers from text, NumPy's files or HDF5; docs/files.md has the rules. Throws
/// `input_error` with the file's name, the line and the cause.
[[nodiscard]] std::vector<double> read_values(const std::filesystem::path& path,
                                              const value_file_options& options = {});

}  // namespace rhodes
