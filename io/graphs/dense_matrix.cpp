// A square table whose entry (i, j) is A[i][j], with or without names along its sides.
#include <rhodes/io/graphs/table_sample.hpp>

#include <rhodes/io/graphs/edge_gatherer.hpp>

#include <algorithm>
#include <functional>
#include <unordered_map>

namespace rhodes::detail {
namespace {

struct matrix_layout {
  std::span<const sampled_row> body;
  std::vector<std::string> header;  ///< Without its corner.
  bool has_labels = false;

  [[nodiscard]] index_t order() const { return std::ssize(body[0].fields) - (has_labels ? 1 : 0); }
};

// From 0 or from 1.
bool counts(const std::vector<std::string>& words) {
  const std::size_t start = words[0] == "1" ? 1 : 0;
  for (std::size_t k = 0; k < words.size(); ++k) {
    if (words[k] != text(start + k)) return false;
  }
  return true;
}

// Numbers, perhaps after a label. A wide row may have a bad one, which is refused later.
bool is_body(const sampled_row& row) {
  if (row.fields.size() < 2 || row.fields[0].empty()) return false;
  const auto words =
      std::count_if(row.fields.begin() + 1, row.fields.end(), std::not_fn(is_number));
  return words == 0 || (row.fields.size() > 3 && 2 * words < std::ssize(row.fields) - 1);
}

std::optional<matrix_layout> layout_of(std::span<const sampled_row> rows) {
  auto first = std::ranges::find_if(rows, is_body);
  if (first == rows.end()) return {};
  const auto heads_next = [&](auto row) {
    return row + 1 != rows.end() && is_body(row[1]) &&
           ((!is_number(row->fields[0]) && row->fields[1] == row[1].fields[0]) ||
            (row->fields.size() + 1 == row[1].fields.size() && row->fields[0] == row[1].fields[0]));
  };
  if (heads_next(first)) ++first;
  matrix_layout found{{first, rows.end()}, {}, !is_number(first->fields[0])};
  if (first == rows.begin()) return found;
  const std::vector<std::string>& above = first[-1].fields;
  const std::size_t width = first->fields.size();
  const bool has_corner = above.size() == width &&
                          (found.has_labels || above[0].empty() || above[1] == first->fields[0]);
  if (above.size() == width) found.header.assign(above.begin() + (has_corner ? 1 : 0), above.end());
  if (above.size() + 1 == width && std::ranges::count(above, first->fields[0]) > 0)
    found.header = above;
  found.has_labels = found.has_labels || found.header.size() + 1 == width;
  return found;
}

bool is_matrix(const text_file& file, const matrix_layout& found) {
  const std::vector<std::string>& first = found.body[0].fields;
  const index_t rows = std::ssize(found.body);
  const auto is_headed = [&found](const sampled_row& row) {
    return !row.fields.empty() && find_column(found.header, {row.fields[0]});
  };
  if (found.has_labels && !found.header.empty())
    return (found.order() > 1 && std::ranges::all_of(found.body, is_headed)) ||
           (found.order() > 3 && rows <= found.order());
  if (first.size() > 3) return rows <= found.order() + 1;
  if (found.has_labels || rows != found.order()) return false;
  bool has_whole_ends = true;
  bool is_whole = true;
  for (const sampled_row& row : found.body) {
    if (row.fields.size() != first.size() || !is_body(row) || !is_number(row.fields[0]))
      return false;
    has_whole_ends = has_whole_ends && parse_whole(row.fields[0]) && parse_whole(row.fields[1]);
    is_whole = is_whole && parse_whole(row.fields.back());
  }
  if (!has_whole_ends) return true;
  require(!is_whole || !found.header.empty(), file.name(), either_form);
  file.note("it was read as a list of edges; if it is a matrix, give --graph-form matrix");
  return false;
}

class matrix_reader {
 public:
  matrix_reader(text_file& file, const matrix_layout& found)
      : file_(file), found_(found), order_(found.order()), names_(found.header) {}

  graph read(direction way) {
    while (const auto line = file_.next_line()) {
      if (file_.line_number() >= found_.body[0].line && !is_comment(*line)) read_row(*line);
    }
    // pandas numbers columns that have no names.
    if (!found_.has_labels && rows_ == order_ + 1 && names_.empty() &&
        counts(found_.body[0].fields))
      drop_first_row();
    if (rows_ != order_) {
      file_.refuse("the table ends after ", rows_, " rows of ", order_,
                   " values, so it is not a square matrix. If it lists edges, choose their columns "
                   "with --columns SRC,DST[,WEIGHT]");
    }
    if (found_.has_labels) match_columns_to_rows();
    return names_.empty() ? entries_.finish(order_, way) : named(way);
  }

 private:
  void read_row(std::string_view line) {
    const char separator = found_.body[0].separator;
    const index_t first = found_.has_labels ? 1 : 0;
    file_.split(line, separator, fields_);
    if (std::ssize(fields_) != first + order_ || rows_ > order_) {
      file_.refuse("expected a matrix of ", order_, " rows of ", order_, " values, but row ",
                   rows_ + 1, " has ", std::ssize(fields_) - first,
                   ". If it lists edges, give --columns SRC,DST[,WEIGHT]");
    }
    if (found_.has_labels) labels_.emplace_back(fields_[0]);
    for (index_t column = 0; column < order_; ++column)
      entries_.add_dense(rows_, column,
                         file_.number(fields_[first + column], "the value", separator));
    ++rows_;
  }

  void drop_first_row() {
    names_ = found_.body[0].fields;
    const auto count = std::ranges::count(entries_.targets, 0);
    entries_.sources.erase(entries_.sources.begin(), entries_.sources.begin() + count);
    entries_.targets.erase(entries_.targets.begin(), entries_.targets.begin() + count);
    entries_.weights.erase(entries_.weights.begin(), entries_.weights.begin() + count);
    for (int& row : entries_.targets) --row;
    --rows_;
  }

  void match_columns_to_rows() {
    // Labels that only count the rows name nothing.
    if (!names_.empty() && counts(labels_) && std::ranges::count(labels_, names_[0]) == 0) return;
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

  text_file& file_;
  const matrix_layout& found_;
  index_t order_;
  std::vector<std::string> names_;
  std::vector<std::string> labels_;
  field_list fields_;
  index_t rows_ = 0;
  matrix_entries entries_;
};

}  // namespace

std::optional<graph> read_dense_matrix(text_file& file, const table_sample& sample,
                                       const graph_file_options& options) {
  const bool is_forced = options.form == graph_form::matrix;
  require(!is_forced || options.columns.empty(), "a matrix has no columns to choose");
  const auto heads_edges = [&](const sampled_row& row) { return names_both_ends(row, options); };
  const bool lists_edges = options.form == graph_form::edges || !options.columns.empty() ||
                           sample.konect || sample.undirected || sample.nodes ||
                           sample.has_attributes || heads_edges(sample.last_comment) ||
                           std::ranges::any_of(sample.rows, heads_edges);
  if (lists_edges && !is_forced) return {};
  const std::optional<matrix_layout> found = layout_of(sample.rows);
  require(found || !is_forced, file.name(), " holds no row of a matrix");
  if (!found || (!is_forced && !is_matrix(file, *found))) return {};
  return matrix_reader(file, *found).read(options.direction.value_or(direction::directed));
}

}  // namespace rhodes::detail
