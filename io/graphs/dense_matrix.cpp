// A square table whose entry (i, j) is A[i][j], with or without names along its sides.
#include <rhodes/io/graphs/graph_table.hpp>

#include <rhodes/io/graphs/edge_columns.hpp>
#include <rhodes/io/graphs/labelled_matrix.hpp>
#include <rhodes/io/input/unicode.hpp>

#include <algorithm>
#include <set>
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
bool shows_edges(sampled_rows rows, std::size_t first) {
  const auto is_edge = [first](const sampled_row& row) {
    return row[first] != row[first + 1] && parse_number(row[first + 2]) != 0;
  };
  const auto is_zero = [&](std::size_t k) { return parse_number(rows[k][first + k]) == 0; };
  return rows.size() == 3 && type_of_column(rows, first + 2) == cell_type::real &&
         std::ranges::all_of(rows, is_edge) && !(is_zero(0) && is_zero(1) && is_zero(2));
}

// Such as V1, V2, V3 or X0, X1, which R and others give to any columns.
bool has_made_up_names(std::span<const table_column> columns) {
  std::vector<std::string> numbers;
  for (const table_column& column : columns) {
    const std::string name = simplified(column.name);
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    if (!is_one_of(name.substr(0, digits), {"", "v", "x", "var", "col", "column"})) return false;
    numbers.push_back(name.substr(digits));
  }
  return counts_from(numbers, 0) || counts_from(numbers, 1);
}

// Whether 2 or 3 rows below pandas' 0, 1, ... have a diagonal of zeros or a symmetry, or would give
// a list a loop, an edge twice or a weight of 0.
bool shows_matrix(sampled_rows rows) {
  bool is_hollow = true;
  bool is_symmetric = rows.size() == 3;
  std::set<std::pair<std::string_view, std::string_view>> edges{{"0", "1"}};
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const sampled_row& row = rows[k];
    if (row[0] == row[1] || parse_number(row[2]) == 0 || !edges.emplace(row[0], row[1]).second)
      return true;
    const std::size_t next = (k + 1) % rows.size();
    is_hollow = is_hollow && parse_number(row[k]) == 0;
    is_symmetric = is_symmetric && row[next] == rows[next][k];
  }
  return is_hollow || is_symmetric;
}

// Of a table with at most three columns of `values`.
bool holds_small_matrix(const text_table& table, std::span<const table_column> values) {
  const std::size_t order = values.size();
  const std::size_t rows = table.rows().size();
  const auto is_ragged = [&](const sampled_row& row) { return row.size() > table.width(); };
  const bool is_numbered = rows == order + 1 && table.separator() != ' ' &&
                           table.starts_with_column_numbers() &&
                           shows_matrix(table.rows().subspan(1));
  if ((rows != order && !is_numbered) || order < 2 || std::ranges::any_of(table.rows(), is_ragged))
    return false;
  if (table.columns()[0].kind == cell_type::text && table.index_width() == 0) return false;
  if (values[0].kind == cell_type::real || values[1].kind == cell_type::real) return true;
  require((table.index_width() == 0 || has_made_up_names(values)) &&
              shows_edges(table.rows(), table.width() - order),
          table.file().name(), either_form,
          " (`form` in Python and C++), or give it a header: 'source' and 'target', or the nodes' "
          "names "
          "above and beside it");
  return false;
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
    return labelled_matrix(std::move(entries_), order_, {labels_, names_}, way, file_.name());
  }

 private:
  void read_row() {
    if (table_.cells().written() < table_.width() || rows_ > order_) {
      file_.refuse("expected a matrix of ", order_, " rows of ", order_, " values, but row ",
                   rows_ + 1, " has ", std::ssize(table_.cells()) - first_, if_it_lists_edges);
    }
    if (first_ == 1) labels_.emplace_back(table_[0]);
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
  const bool is_plain_square = rows == order && has_made_up_names(values);
  const bool heads_list = (named_ends(table.names()) && !is_plain_square) ||
                          std::ranges::any_of(table.names(), names_weight);
  if (heads_list && (order < 4 || (rows != order && table.sample().is_whole_file))) return false;
  const bool is_short = !table.names().empty() && table.sample().is_whole_file && rows < order;
  if (order > 3) return rows <= order + 1 && (!is_short || order > 4);
  return holds_small_matrix(table, values);
}

graph read_dense_matrix(text_table& table, direction way) {
  require(table.width() > 0, table.file().name(), " holds no row of a matrix");
  return matrix_reader(table).read(way);
}

}  // namespace rhodes::detail
