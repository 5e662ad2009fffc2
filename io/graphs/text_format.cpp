#include <rhodes/io/graphs/declared_graph.hpp>

#include <algorithm>
#include <array>

namespace rhodes::detail {
namespace {

bool starts_dot(const std::string& lower) {
  return lower.ends_with('{') && lower.find("graph") != std::string::npos;
}

bool starts_gml(const std::string& lower) {
  const std::string_view after_graph =
      lower.starts_with("graph") ? trim(std::string_view(lower).substr(5)) : "x";
  return after_graph.empty() || after_graph.starts_with('[') || lower.starts_with("creator \"") ||
         lower.starts_with("creator\t\"");
}

bool starts_xml(const std::string& lower) {
  constexpr std::array openings{"<?xml", "<graphml", "<gexf", "<!--", "<!doctype", "<html"};
  return std::ranges::any_of(openings, [&](const char* each) { return lower.starts_with(each); });
}

text_format format_starting(const std::string& lower) {
  if (lower.starts_with('{')) return text_format::node_link;
  if (lower.starts_with("*vertices") || lower.starts_with("*network")) return text_format::pajek;
  if (starts_xml(lower)) return text_format::xml;
  return starts_gml(lower) ? text_format::gml : text_format::table;
}

}  // namespace

text_format format_of(text_file& file, std::string& banner) {
  text_format found = text_format::table;
  // The banner belongs on the first line, but a comment above it must not hide it.
  while (const auto line = file.next_line()) {
    const std::string lower = lower_case(line->substr(0, 256));
    banner = lower.substr(std::min(lower.find_first_not_of("% "), lower.size()));
    if (lower.starts_with('%') && banner.starts_with("matrixmarket"))
      return text_format::matrix_market;
    if (is_comment(lower)) continue;
    found = format_starting(lower);
    if (found == text_format::table && starts_dot(lower))
      file.refuse("DOT cannot be read; save the graph as GraphML or as an edge list");
    break;
  }
  file.rewind();
  return found;
}

std::optional<declared_graph> parse_declared(text_format format, text_file& file,
                                             const graph_file_options& options) {
  if (format == text_format::xml) return parse_xml(file, options);
  if (format == text_format::gml) return parse_gml(file, options);
  if (format == text_format::pajek) return parse_pajek(file, options);
  if (format == text_format::node_link) return parse_node_link(file, options);
  return {};
}

}  // namespace rhodes::detail
