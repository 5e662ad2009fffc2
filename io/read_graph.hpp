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

/// What `read_graph` need not guess.
struct graph_file_options {
  /// Overrides what the file says. An edge list that says nothing is directed.
  std::optional<rhodes::direction> direction{};
  /// An edge list's source, target and (optional) weight, as header names or as numbers from 1.
  std::vector<std::string> columns{};
  graph_form form = graph_form::automatic;
  /// The attribute of the edges that is their weight, in a format that has attributes.
  std::string weight{};
  /// Which of a file's members, sheets or arrays to take; MEMBER:ARRAY for one within another.
  std::string part{};
  decimal_mark decimal = decimal_mark::automatic;
  note_taker on_note{};
};

/// Reads a graph in any form of docs/files.md, recognised by content. Throws `input_error` with the
/// file's name, the line and the cause.
[[nodiscard]] graph read_graph(const std::filesystem::path& path,
                               const graph_file_options& options = {});

}  // namespace rhodes
