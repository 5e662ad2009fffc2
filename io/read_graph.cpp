#include <rhodes/io/read_graph.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/formats.hpp>

#include <algorithm>
#include <array>

namespace rhodes {
namespace {

using detail::require;

enum class text_format { table, matrix_market, graphml, gml };

// JSON, DOT and Pajek.
bool starts_another_format(const std::string& lower) {
  const bool dot = lower.ends_with('{') && lower.find("graph") != std::string::npos;
  return dot || lower.starts_with('{') || lower.starts_with("*vertices");
}

bool starts_gml(const std::string& lower) {
  const std::string_view after_graph =
      lower.starts_with("graph") ? detail::trim(std::string_view(lower).substr(5)) : "x";
  return after_graph.empty() || after_graph.starts_with('[') || lower.starts_with("creator \"") ||
         lower.starts_with("creator\t\"");
}

bool starts_xml(const std::string& lower) {
  constexpr std::array openings{"<?xml", "<graphml", "<gexf", "<!--", "<!doctype", "<html"};
  return std::ranges::any_of(openings, [&](const char* each) { return lower.starts_with(each); });
}

// A Matrix Market file is left after its banner, and any other is rewound.
text_format format_of(detail::text_file& file, std::string& banner) {
  text_format found = text_format::table;
  // The banner belongs on the first line, but a comment above it must not hide it.
  while (const auto line = file.next_line()) {
    const std::string lower = detail::lower_case(line->substr(0, 256));
    banner = lower.substr(std::min(lower.find_first_not_of("% "), lower.size()));
    if (lower.starts_with('%') && banner.starts_with("matrixmarket"))
      return text_format::matrix_market;
    if (starts_another_format(lower))
      file.refuse("this format cannot be read; save the graph as GraphML or as an edge list");
    if (starts_xml(lower)) found = text_format::graphml;
    if (starts_gml(lower)) found = text_format::gml;
    if (!detail::is_comment(lower)) break;
  }
  file.rewind();
  return found;
}

graph read_by_content(detail::byte_source& source, const graph_file_options& options) {
  const auto refuse_unless = [&source](bool suits, bool is_absent, const char* what) {
    require(suits || is_absent, source.name(), " has no ", what, " to choose");
  };
  if (const auto arrays = detail::open_arrays(source)) {
    refuse_unless(false, options.columns.empty() && options.weight.empty(), "columns");
    return detail::read_graph_arrays(*arrays, source, options);
  }
  detail::text_file file(source, options.decimal);
  std::string banner;
  const text_format format = format_of(file, banner);
  refuse_unless(false, options.part.empty(), "arrays");
  refuse_unless(format == text_format::table, options.columns.empty(), "columns");
  refuse_unless(format != text_format::matrix_market, options.weight.empty(), "weight");
  if (format == text_format::matrix_market)
    return detail::read_matrix_market(file, banner, options);
  if (format == text_format::graphml) return detail::read_graphml(file, options);
  if (format == text_format::gml) return detail::read_gml(file, options);
  const std::string name = detail::lower_case(file.name());
  require(!name.ends_with(".mtx") && !name.ends_with(".mtx.gz"), file.name(),
          " does not start with a %%MatrixMarket line");
  return detail::read_graph_table(file, options);
}

}  // namespace

graph read_graph(const std::filesystem::path& path, const graph_file_options& options) {
  detail::byte_source source(path, options.on_note);
  return detail::with_each_edge_once(read_by_content(source, options), options.both_ways, source);
}

}  // namespace rhodes
