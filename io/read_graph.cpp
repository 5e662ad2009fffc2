#include <rhodes/io/read_graph.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/declared_graph.hpp>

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

}  // namespace

graph read_graph(const std::filesystem::path& path, const graph_file_options& options) {
  graph_file_options within = options;
  detail::byte_source source(path, options.on_note, within.part);
  return detail::with_each_edge_once(read_by_content(source, within), options.both_ways, source);
}

}  // namespace rhodes
