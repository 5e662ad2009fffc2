#pragma once

#include <rhodes/io/reading.hpp>
#include <rhodes/rhs/network/graph.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rhodes {

/// What a table of numbers holds.
enum class graph_form { automatic, edges, matrix };

/// How often an undirected edge counts if it is listed both ways. `automatic` is `once`, but
/// refuses a weighted list that has only some edges both ways.
enum class both_ways { automatic, once, twice };

/// What `read_graph` need not guess.
struct graph_file_options {
  /// Overrides what the file says. An edge list that says nothing needs it.
  std::optional<rhodes::direction> direction{};
  /// An edge list's source, target and (optional) weight, as header names or as numbers from 1.
  std::vector<std::string> columns{};
  graph_form form = graph_form::automatic;
  /// The edges' attribute or column that is their weight; "none" takes no weights.
  std::string weight{};
  /// Which of a file's members, sheets or arrays to take; MEMBER:ARRAY for one within another.
  std::string part{};
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
  /// Whether a table's first row names its columns, where the table does not show that.
  std::optional<bool> header{};
  rhodes::both_ways both_ways = rhodes::both_ways::automatic;
  /// If not, an edge list that says nothing is taken as it is listed.
  bool needs_direction = true;
};

/// Reads a graph in any form of docs/files.md, recognised by content. Throws `input_error` with the
/// file's name, the line and the cause.
[[nodiscard]] graph read_graph(const std::filesystem::path& path,
                               const graph_file_options& options = {});

}  // namespace rhodes
