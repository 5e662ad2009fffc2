// A square table whose entry (i, j) is A[i][j], with or without names along its sides.
#include <rhodes/io/graphs/graph_table.hpp>

#include <rhodes/io/graphs/edge_columns.hpp>
#include <rhodes/io/graphs/edge_gatherer.hpp>
#include <rhodes/io/input/unicode.hpp>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace rhodes::detail {
namespace {

constexpr const char* if_it_lists_edges =
    ". If it lists edges, call their columns 'source' and 'target', or give --columns "
    "SRC,DST[,WEIGHT]";

// Whether the header has the first cell of each row.
bool heads_own_rows(const text_table& table) {
  if (table.names().size() < 3) return false;
  std::unordered_set<std::string> names;
  for (const std::string& name : std::span(table.names()).subspan(1))
    names.insert(lower_case(composed(name)));
  return std::ranges::all_of(table.rows(), [&](const sampled_row& row) {
    return names.erase(lower_case(composed(row[0])));
  });
}

bool has_row_labels(const text_table& table) {
  const table_column& first = table.columns()[0];
  return first.is_index || first.kind == cell_type::text || heads_own_rows(table);
}

// Of 2 or 3 rows of as many numbers, whose first two columns are whole. Only weights would make the
// last column alone fractional, and a list has no use for a weight of 0 and seldom for a loop.
bool shows_edges(sampled_rows rows) {
  const auto is_edge = [](const sampled_row& row) {
    return row[0] != row[1] && parse_number(row[2]) != 0;
  };
  const auto is_zero = [&](std::size_t k) { return parse_number(rows[k][k]) == 0; };
  return rows.size() == 3 && type_of_column(rows, 2) == cell_type::real &&
         std::ranges::all_of(rows, is_edge) && !(is_zero(0) && is_zero(1) && is_zero(2));
}

class matrix_reader {
 public:
  explicit matrix_reader(text_table& table)
      : table_(table),
        file_(table.file()),
        first_(has_row_labels(table) ? 1 : 0),
        order_(static_cast<index_t>(table.width()) - first_) {
    if (!table.names().empty()) names_.assign(table.names().begin() + first_, table.names().end());
  }

  graph read(direction way) {
    while (table_.next_row()) read_row();
    // Only the count of rows shows that the first numbers the columns.
    const std::vector<std::string>& top = table_.rows()[0].cells;
    if (first_ == 0 && rows_ == order_ + 1 && names_.empty() &&
        (counts_from(top, 0) || counts_from(top, 1)))
      drop_first_row();
    if (rows_ != order_) {
      file_.refuse("the table ends after ", rows_, " rows of ", order_,
                   " values, so it is not a square matrix", if_it_lists_edges);
    }
    if (blank_line_ > 0 && (has_zeros_ || table_.names().empty())) {
      file_.refuse_at(blank_line_, "a value is missing. An empty cell is 0 only in a matrix ",
                      "that has a header, and writes no 0 off its diagonal");
    }
    if (first_ == 1) match_columns_to_rows();
    return names_.empty() ? entries_.finish(order_, way) : named(way);
  }

 private:
  void read_row() {
    if (table_.cells().written() < table_.width() || rows_ > order_) {
      file_.refuse("expected a matrix of ", order_, " rows of ", order_, " values, but row ",
                   rows_ + 1, " has ", std::ssize(table_.cells()) - first_, if_it_lists_edges);
    }
    if (first_ == 1) labels_.push_back(composed(table_[0]));
    for (index_t column = 0; column < order_; ++column) {
      const bool is_blank = table_[first_ + column].empty();
      const double value = is_blank ? 0 : table_.number(first_ + column);
      entries_.add_dense(rows_, column, value);
      if (value != 0 || column == rows_) continue;
      has_zeros_ = has_zeros_ || !is_blank;
      if (is_blank && blank_line_ == 0) blank_line_ = file_.line_number();
    }
    ++rows_;
  }

  void drop_first_row() {
    names_ = table_.rows()[0].cells;
    const auto count = std::ranges::count(entries_.targets, 0);
    entries_.sources.erase(entries_.sources.begin(), entries_.sources.begin() + count);
    entries_.targets.erase(entries_.targets.begin(), entries_.targets.begin() + count);
    entries_.weights.erase(entries_.weights.begin(), entries_.weights.begin() + count);
    for (int& row : entries_.targets) --row;
    --rows_;
  }

  void match_columns_to_rows() {
    // Labels that only count the rows name nothing.
    const bool only_count = counts_from(labels_, 0) || counts_from(labels_, 1);
    if (!names_.empty() && only_count && std::ranges::count(labels_, names_[0]) == 0) return;
    std::unordered_map<std::string_view, int> rows;
    for (const std::string& label : labels_) rows.emplace(label, &label - labels_.data());
    std::vector<int> row_of;
    for (const std::string& name : names_) {
      auto row = rows.find(name);
      if (const auto alike = row == rows.end() ? find_column(labels_, {name}) : std::nullopt)
        row = rows.find(labels_[*alike]);
      require(row != rows.end(), file_.name(), " has a column ", in_quotes(name),
              " with no row of that name, or has it twice");
      row_of.push_back(row->second);
      rows.erase(row);
    }
    for (int& column : entries_.sources) column = names_.empty() ? column : row_of[column];
    names_ = labels_;
  }

  graph named(direction way) {
    edge_gatherer edges;
    for (const std::string& name : names_) edges.add_node(name);
    for (std::size_t e = 0; e < entries_.weights.size(); ++e)
      edges.add_edge(names_[entries_.sources[e]], names_[entries_.targets[e]]);
    graph read = edges.finish(std::move(entries_.weights), way, [](const std::string& /*note*/) {});
    require(read.nodes() == order_, file_.name(), " gives two rows or columns the same name");
    return read;
  }

  text_table& table_;
  text_file& file_;
  index_t first_;  ///< The column of the first value.
  index_t order_;
  std::vector<std::string> names_;
  std::vector<std::string> labels_;
  index_t rows_ = 0;
  index_t blank_line_ = 0;  ///< Of the first empty cell off the diagonal.
  bool has_zeros_ = false;  ///< Off the diagonal.
  matrix_entries entries_;
};

}  // namespace

bool holds_dense_matrix(const text_table& table) {
  if (table.width() < 2) return false;
  const auto values = std::span(table.columns()).subspan(has_row_labels(table) ? 1 : 0);
  const std::size_t order = values.size();
  const std::size_t rows = table.rows().size();
  if (std::ranges::count(values, cell_type::text, &table_column::kind) > 0) return false;
  if (heads_own_rows(table) && (rows == order || order > 3)) return true;
  // Among many names, two may happen to be such as "area1" and "area2".
  const bool heads_list =
      named_ends(table.names()) || std::ranges::any_of(table.names(), names_weight);
  if (heads_list && (order < 4 || (rows != order && table.sample().is_whole_file))) return false;
  const bool is_short = !table.names().empty() && table.sample().is_whole_file && rows < order;
  if (order > 3) return rows <= order + 1 && (!is_short || order > 4);
  const auto is_ragged = [&](const sampled_row& row) { return row.size() > table.width(); };
  if (rows != order || order < 2 || std::ranges::any_of(table.rows(), is_ragged)) return false;
  if (table.columns()[0].kind == cell_type::text && table.index_width() == 0) return false;
  if (values[0].kind == cell_type::real || values[1].kind == cell_type::real) return true;
  require(table.index_width() == 0 && shows_edges(table.rows()), table.file().name(), either_form,
          " (`form` in Python and C++), or give it a header: 'source' and 'target', or the nodes' "
          "names "
          "above and beside it");
  return false;
}

graph read_dense_matrix(text_table& table, direction way) {
  require(table.width() > 0, table.file().name(), " holds no row of a matrix");
  return matrix_reader(table).read(way);
}

}  // namespace rhodes::detail
