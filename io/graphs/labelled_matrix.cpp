#include <rhodes/io/graphs/labelled_matrix.hpp>

#include <rhodes/io/input/unicode.hpp>
#include <rhodes/io/tables/sample.hpp>

#include <algorithm>
#include <unordered_map>

namespace rhodes::detail {
namespace {

std::vector<int> row_of_each_column(const matrix_labels& labels, const std::string& file) {
  std::unordered_map<std::string_view, int> rows;
  for (const std::string& label : labels.rows) rows.emplace(label, &label - labels.rows.data());
  std::vector<int> row_of;
  for (const std::string& name : labels.columns) {
    auto row = rows.find(name);
    if (const auto alike = row == rows.end() ? find_column(labels.rows, {name}) : std::nullopt)
      row = rows.find(labels.rows[*alike]);
    require(row != rows.end(), file, " has a column ", in_quotes(name),
            " with no row of that name, or has it twice");
    row_of.push_back(row->second);
    rows.erase(row);
  }
  return row_of;
}

}  // namespace

graph labelled_matrix(matrix_entries entries, index_t order, matrix_labels labels, direction way,
                      const std::string& file) {
  for (std::string& label : labels.rows) label = composed(label);
  // Labels that only count the rows name nothing.
  const bool only_count = counts_from(labels.rows, 0) || counts_from(labels.rows, 1);
  if (!labels.columns.empty() && only_count &&
      std::ranges::count(labels.rows, labels.columns[0]) == 0)
    labels.rows.clear();
  if (!labels.rows.empty() && !labels.columns.empty()) {
    const std::vector<int> row_of = row_of_each_column(labels, file);
    for (int& column : entries.sources) column = row_of[column];
  }
  const std::vector<std::string>& names = labels.rows.empty() ? labels.columns : labels.rows;
  if (names.empty()) return entries.finish(order, way);

  // The gatherer numbers the nodes; a loop at each shows where it went.
  edge_gatherer loops;
  for (const std::string& name : names) loops.add_edge(name, name);
  const graph nodes = loops.finish({}, direction::directed, [](const std::string& /*note*/) {});
  require(nodes.nodes() == order, file, " gives two rows or columns the same name");
  std::vector<int> node_of(order);
  for (index_t k = 0; k < order; ++k) node_of[k] = static_cast<int>(nodes.edge_at(k).source);
  for (int& column : entries.sources) column = node_of[column];
  for (int& row : entries.targets) row = node_of[row];
  graph read = entries.finish(order, way);
  if (!nodes.node_names().empty()) read.name_nodes(nodes.node_names());
  if (!nodes.node_ids().empty()) read.name_nodes(nodes.node_ids());
  return read;
}

}  // namespace rhodes::detail
