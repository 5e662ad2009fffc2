#pragma once

#include <rhodes/io/reading.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace rhodes {

/// What `read_delays` need not guess.
struct delay_file_options {
  /// The one column or array to take.
  std::string part{};
  /// The columns with each edge's source and target, if the header does not make that plain.
  std::vector<std::string> columns{};
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
};

/// A delay or a length for each of the graph's edges, for `network_options::delays`. The file holds
/// a square matrix in any form that `read_graph` takes, a list of the edges, or one column with a
/// row for each listed edge. Throws `input_error` with the file's name and the cause.
[[nodiscard]] std::vector<double> read_delays(const std::filesystem::path& path,
                                              const graph& topology,
                                              const delay_file_options& options = {});

}  // namespace rhodes
