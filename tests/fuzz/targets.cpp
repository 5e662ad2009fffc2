#include "targets.hpp"

#include <rhodes/equations/language/model.hpp>
#include <rhodes/io/archives/sheet.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/io/input/array_file.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/read_series.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/read_values.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace rhodes::test {
namespace {

void ignore(const std::string& /*note*/) {}

void expect_finite(const std::vector<double>& values) {
  if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
    throw std::logic_error("a value that is not finite was read");
}

void as_graph(const std::string& path) {
  const graph read = read_graph(path, {.on_note = ignore, .needs_direction = false});
  if (read.nodes() > 0) static_cast<void>(read.node_name(read.nodes() - 1));
}

void as_values(const std::string& path) {
  graph nodes(4, {});
  nodes.name_nodes(std::vector<std::string>{"Zoë", "a, b", "<c&d>", "=e"});
  expect_finite(read_values(path, {.names = {"omega"}, .nodes = &nodes, .on_note = ignore}));
}

void as_fields(const std::string& path) {
  expect_finite(read_values(path, {.names = {"u", "v"}, .shape = {2, 4}, .on_note = ignore}));
}

void as_delays(const std::string& path) {
  expect_finite(read_delays(path, graph(4, {{1, 0}, {2, 1}, {0, 3}, {3, 3}}), {.on_note = ignore}));
}

void as_table(const std::string& path) {
  expect_finite(read_table(path, {.on_note = ignore}).values);
}

void as_series(const std::string& path) {
  for (const series_data& each : read_series(path, {.name = "dose", .on_note = ignore}))
    expect_finite(each.packed());
}

// Each array, as most files have too many for one to be chosen.
void as_arrays(const std::string& path) {
  detail::byte_source source(path);
  const auto arrays = detail::open_arrays(source);
  for (const std::string& name : arrays ? arrays->names() : std::vector<std::string>()) {
    try {
      arrays->read(name);
    } catch (const input_error&) {  // NOLINT(bugprone-empty-catch): the next may be sound
    }
  }
}

// A workbook's checksums would keep damage from reaching its sheets.
void as_sheet(const std::string& path) {
  using detail::cell_format;
  detail::byte_source source(path);
  const std::string content = source.read_all();
  pugi::xml_document sheet;
  sheet.load_buffer(content.data(), content.size());
  const detail::workbook_tables tables{
      .strings = std::vector<std::string>(8, "a \"b\""),
      .formats = {cell_format(content.substr(0, 40)), cell_format("d"), cell_format("[h]"),
                  cell_format("h:mm"), cell_format("00000")}};
  detail::sheet_as_csv(sheet.document_element(), tables, path, source.limit());
}

void as_model(const std::string& path) {
  using namespace detail::symbolic;
  understand(
      std::make_shared<source_text>(source_text{path, detail::byte_source(path).read_all()}));
}

void as_checkpoint(const std::string& path) { static_cast<void>(read_checkpoint(path)); }

}  // namespace

const std::vector<fuzz_target>& fuzz_targets() {
  static const std::vector<fuzz_target> all{
      {"edge-list", as_graph, {"named_edges.csv", "graph_attributes.txt"}},
      {"dense-matrix",
       as_graph,
       {"graph_dense.txt", "graph_indexed.csv", "graph_numbered.csv", "named_dense.csv"}},
      {"matrix-market", as_graph, {"graph.mtx", "graph.mtx.gz"}},
      {"graphml", as_graph, {"named.graphml"}},
      {"gml", as_graph, {"named.gml"}},
      {"npy", as_graph, {"graph_fortran.npy", "graph_edges.npy"}},
      {"npz", as_graph, {"graph_bsr.npz", "graph_coo.npz", "graph_dia.npz"}},
      {"gexf", as_graph, {"formats/named.gexf"}},
      {"pajek", as_graph, {"formats/named.net", "formats/sections.net"}},
      {"node-link", as_graph, {"formats/named.json"}},
      {"node-attributes",
       as_values,
       {"formats/named.gexf", "formats/named.json", "formats/named.gml"}},
      {"matlab", as_arrays, {"formats/v6.mat", "formats/v7.mat"}},
      {"matlab-graph", as_graph, {"formats/problem.mat"}},
      {"archive", as_graph, {"formats/one.zip", "formats/matrix.csv.bz2", "formats/matrix.csv.xz"}},
      {"sheet", as_sheet, {"formats/book_sheet.xml", "formats/cells_sheet.xml"}},
      {"values", as_values, {"values.csv", "values.npy", "values.npz"}},
      {"fields", as_fields, {"graph_dense.txt", "values.npy"}},
      {"delays", as_delays, {"graph_dense.txt", "values.npy"}},
      {"table", as_table, {"graph_indexed.csv", "dates.csv", "table.npy", "table.npz"}},
      {"model",
       as_model,
       {"network.toml", "stencil.toml", "layers.toml", "calculus.toml", "reactions.toml"}},
      {"series", as_series, {"doses.csv"}},
      {"checkpoint", as_checkpoint, {"format_1.checkpoint"}}};
  return all;
}

std::string try_content(const fuzz_target& target, std::string_view content) {
  static const int file = memfd_create("content", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 ||
      pwrite(file, content.data(), content.size(), 0) != std::ssize(content))
    throw std::runtime_error("the content cannot be stored");
  try {
    target.read("/proc/self/fd/" + std::to_string(file));
  } catch (const input_error& refused) {
    return refused.what();
  }
  return {};
}

}  // namespace rhodes::test
