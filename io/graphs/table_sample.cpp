#include <rhodes/io/graphs/table_sample.hpp>

namespace rhodes::detail {
namespace {

sampled_row row_of(const text_file& file, std::string_view line) {
  // Lists of numbers often mix tabs and spaces.
  const bool numeric = line.find_first_not_of("0123456789+-.eE \t") == std::string_view::npos;
  sampled_row row{
      file.line_number(), numeric ? ' ' : file.separator_of(line), {}, line.starts_with('"')};
  split_fields(line, row.separator, row.fields);
  return row;
}

}  // namespace

table_sample::table_sample(text_file& file) {
  for (auto line = file.next_line(); line && rows.size() < most_rows; line = file.next_line()) {
    if (!is_comment(*line)) {
      has_attributes = !split_attributes(*line).empty() || has_attributes;
      rows.push_back(row_of(file, *line));
    } else if (rows.empty()) {
      read_declaration(*line);
      last_comment = row_of(file, trim(line->substr(1)));
    }
  }
  file.rewind();
  require(!rows.empty(), file.name(), " holds no edges");
  // R quotes the names of its rows, and gives their column no name.
  if (rows.size() > 1 && rows[0].starts_quoted && rows[1].starts_quoted &&
      rows[0].fields.size() + 1 == rows[1].fields.size())
    rows[0].fields.insert(rows[0].fields.begin(), "");
}

// KONECT starts with "% sym unweighted" and "% EDGES NODES NODES"; SNAP with "# Undirected graph"
// and "# Nodes: 7 Edges: 9".
void table_sample::read_declaration(std::string_view comment) {
  std::vector<std::string> words;
  if (!split_fields(lower_case(trim(comment.substr(1))), ' ', words) || words.empty()) return;
  if (comment.starts_with('%') && (words[0] == "sym" || words[0] == "asym" || words[0] == "bip")) {
    konect = true;
    undirected = words[0] != "asym";
    bipartite = words[0] == "bip";
  }
  if (words[0] == "undirected" && (words.size() == 1 || words[1].starts_with("graph")))
    undirected = true;
  if (words.size() > 1 && words[0] == "nodes:") nodes = parse_whole(words[1]);
  if (words.size() > 3 && words[0] == "nodes:" && words[2] == "edges:")
    edges = parse_whole(words[3]);
  if (words.size() > 1 && konect && parse_whole(words[0])) {
    edges = parse_whole(words[0]);
    if (!bipartite) nodes = parse_whole(words[1]);
  }
}

std::string_view split_attributes(std::string_view& line) {
  if (!line.ends_with('}')) return {};
  const std::size_t open = std::min(line.find("{'"), line.rfind("{}"));
  if (open == std::string_view::npos || open == 0) return {};
  const std::string_view attributes = line.substr(open);
  line = trim(line.substr(0, open));
  return attributes;
}

graph read_graph_table(text_file& file, const graph_file_options& options) {
  const table_sample sample(file);
  file.forget_as_read();
  std::optional<graph> read = read_dense_matrix(file, sample, options);
  if (!read) read = read_edge_list(file, sample, options);
  file.check_decimal_marks();
  return std::move(*read);
}

}  // namespace rhodes::detail
