#include <rhodes/io/graphs/formats.hpp>

#include <rhodes/io/graphs/edge_gatherer.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace rhodes::detail {
namespace {

class matrix_market_reader {
 public:
  matrix_market_reader(text_file& file, const std::string& banner) : file_(file) {
    fields_.split(banner, ' ');
    if (fields_.size() != 5 || fields_[1] != "matrix") {
      file_.refuse("expected '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
    }
    dense_ = one_of(fields_[2], {"coordinate", "array"}) == 1;
    pattern_ =
        one_of(fields_[3], {"pattern", "real", "integer", "double", "unsigned-integer"}) == 0;
    constexpr direction ways[] = {direction::directed, direction::undirected, direction::skew,
                                  direction::undirected};
    way_ = ways[one_of(fields_[4], {"general", "symmetric", "skew-symmetric", "hermitian"})];
    file_.forget_as_read();
    if (dense_ && pattern_) file_.refuse("an array cannot be a pattern");
  }

  graph read(const graph_file_options& options) {
    if (options.direction == direction::directed && way_ != direction::directed) {
      file_.note("it stores one triangle of its matrix; read as directed, the other is left out");
    }
    if (!next_row(dense_ ? 2 : 3)) file_.refuse("the file ends before its size line");
    nodes_ = whole(0, "the number of rows", 0, graph::max_items);
    if (whole(1, "the number of columns", 0, graph::max_items) != nodes_) {
      file_.refuse("a graph's matrix is square, but this one is ", fields_[0], " by ", fields_[1]);
    }
    if (dense_)
      read_array();
    else
      read_coordinates(whole(2, "the number of entries", 0, graph::max_items));
    if (next_row(0)) file_.refuse("there are more entries than the size line promises");

    graph read = entries_.finish(nodes_, options.direction.value_or(way_));
    std::vector<index_t> ids(nodes_);
    std::iota(ids.begin(), ids.end(), 1);
    read.name_nodes(std::move(ids));
    return read;
  }

 private:
  [[nodiscard]] int one_of(std::string_view word,
                           std::initializer_list<std::string_view> known) const {
    const auto* found = std::find(known.begin(), known.end(), word);
    if (found == known.end()) file_.refuse("a matrix that is ", in_quotes(word), " cannot be read");
    return static_cast<int>(found - known.begin());
  }

  // False at the end of the file. A `width` of 0 allows any.
  bool next_row(std::size_t width) {
    std::optional<std::string_view> line = file_.next_line();
    while (line && is_comment(*line)) line = file_.next_line();
    if (!line) return false;
    if (!fields_.split(*line, ' ') || (width != 0 && fields_.size() != width)) {
      file_.refuse("expected ", width, width == 1 ? " number" : " numbers", ", not ",
                   in_quotes(*line));
    }
    return true;
  }

  [[nodiscard]] index_t whole(std::size_t column, const char* what, index_t least,
                              index_t most) const {
    const std::optional<index_t> value = parse_whole(fields_[column]);
    if (!value || *value < least || *value > most) {
      file_.refuse(what, " ", in_quotes(fields_[column]),
                   " is out of range: expected a whole number from ", least, " to ", most);
    }
    return *value;
  }

  // Fortran writes 1.5D+03.
  double value(std::size_t column) {
    const std::string_view field = fields_[column];
    const char mark = field.size() > 4 ? field[field.size() - 4] : '0';
    if (mark != 'D' && mark != 'd') return file_.number(field, "the value");
    return file_.number(std::string(field).replace(field.size() - 4, 1, "e"), "the value");
  }

  void read_coordinates(index_t entries) {
    if (nodes_ > 2 * entries + max_unlisted_nodes) {
      file_.refuse(nodes_, " nodes with only ", entries, " entries: at most ", max_unlisted_nodes,
                   " nodes may be without an edge");
    }
    bool above = false;
    bool below = false;
    for (index_t e = 0; e < entries; ++e) {
      if (!next_row(pattern_ ? 2 : 3)) {
        file_.refuse("the file ends after ", e, " of its ", entries, " entries");
      }
      const index_t row = whole(0, "the row", 1, nodes_) - 1;
      const index_t column = whole(1, "the column", 1, nodes_) - 1;
      entries_.add(row, column);
      if (!pattern_) entries_.weights.push_back(value(2));
      above = above || row < column;
      below = below || row > column;
      if (way_ != direction::directed && above && below) {
        file_.refuse(
            "a symmetric file lists one triangle, but this one has entries in both; if it "
            "lists the whole matrix, call it 'general'");
      }
    }
  }

  // Column after column; a symmetric file holds the lower triangle.
  void read_array() {
    for (index_t column = 0; column < nodes_; ++column) {
      const index_t top =
          way_ == direction::directed ? 0 : column + (way_ == direction::skew ? 1 : 0);
      for (index_t row = top; row < nodes_; ++row) {
        if (!next_row(1))
          file_.refuse("the file ends before row ", row + 1, " of column ", column + 1);
        entries_.add_dense(row, column, value(0));
      }
    }
  }

  text_file& file_;
  field_list fields_;
  bool dense_ = false;
  bool pattern_ = false;
  direction way_ = direction::directed;
  index_t nodes_ = 0;
  matrix_entries entries_;
};

}  // namespace

graph read_matrix_market(text_file& file, const std::string& banner,
                         const graph_file_options& options) {
  return matrix_market_reader(file, banner).read(options);
}

}  // namespace rhodes::detail
