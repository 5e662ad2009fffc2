#include <rhodes/io/read_graph.hpp>

#include <rhodes/io/graphs/declared_graph.hpp>

#include <algorithm>
#include <unordered_set>

namespace rhodes {
namespace {

using detail::require;
using detail::text_format;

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
  const text_format format = detail::format_of(file, banner);
  require(options.part.empty(), source.name(), " has no array, member or sheet ",
          detail::in_quotes(options.part));
  refuse_unless(format == text_format::table, options.columns.empty(), "columns");
  refuse_unless(format != text_format::matrix_market, options.weight.empty(), "weight");
  if (format == text_format::matrix_market)
    return detail::read_matrix_market(file, banner, options);
  if (const auto declared = detail::parse_declared(format, file, options))
    return declared->finish(file, options);
  const std::string name = detail::lower_case(file.name());
  require(!name.ends_with(".mtx") && !name.ends_with(".mtx.gz"), file.name(),
          " does not start with a %%MatrixMarket line");
  return detail::read_graph_table(file, options);
}

// It looks for the reverse of a few thousand edges, spread over the list.
bool lists_edges_both_ways(const graph& topology) {
  constexpr index_t most_sampled = 4096;
  std::unordered_set<index_t> reversed;
  std::vector<bool> is_source(topology.nodes());
  for (index_t e = 0; e < topology.edges(); e += 1 + topology.edges() / most_sampled) {
    const auto [source, target, weight] = topology.edge_at(e);
    if (source != target) reversed.insert(target * topology.nodes() + source);
    is_source[target] = true;
  }
  for (index_t e = 0; e < topology.edges(); ++e) {
    const auto [source, target, weight] = topology.edge_at(e);
    if (is_source[source] && reversed.contains(source * topology.nodes() + target)) return true;
  }
  return false;
}

}  // namespace

graph read_graph(const std::filesystem::path& path, const graph_file_options& options) {
  graph_file_options within = options;
  detail::byte_source source(path, options.on_note, within.part);
  graph read = read_by_content(source, within);
  if (read.direction() != direction::directed && lists_edges_both_ways(read)) {
    source.note(
        "it lists edges both ways and is read as undirected, so those act twice; "
        "--directed takes them as listed");
  }
  return read;
}

}  // namespace rhodes
