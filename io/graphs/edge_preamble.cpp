#include <rhodes/io/graphs/edge_preamble.hpp>

namespace rhodes::detail {

edge_preamble::edge_preamble(const text_table& table) {
  for (const auto& [line, remark] : table.sample().remarks) {
    if (table.rows().empty() || line < table.rows()[0].line) read(remark);
  }
}

void edge_preamble::read(std::string_view comment) {
  // A spreadsheet pads a comment with separators.
  const std::string lower = lower_case(trim(comment.substr(1, comment.find_last_not_of(",;"))));
  field_list words;
  if (!words.split(lower, ' ')) return;
  if (comment.starts_with('%') && is_one_of(words[0], {"sym", "asym", "bip"})) {
    is_konect = true;
    way = words[0] == "asym" ? direction::directed : direction::undirected;
    is_bipartite = words[0] == "bip";
    is_dynamic = words[1] == "dynamic";
    has_parallel_edges = words[1] == "positive" || words[1].starts_with("multi");
  }
  if (is_one_of(words[0], {"directed", "undirected"}) &&
      (words.size() == 1 || words[1].starts_with("graph") || words[1].starts_with("network")))
    way = words[0] == "directed" ? direction::directed : direction::undirected;
  if (words[0] == "nodes:") nodes = parse_whole(words[1]);
  if (words[0] == "nodes:" && words[2] == "edges:") edges = parse_whole(words[3]);
  if (words.size() > 1 && is_konect && parse_whole(words[0])) {
    edges = parse_whole(words[0]);
    if (!is_bipartite) nodes = parse_whole(words[1]);
  }
}

}  // namespace rhodes::detail
