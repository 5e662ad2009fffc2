// A graph in arrays: a dense matrix, a list of edges, or what scipy.sparse.save_npz writes.
#include <rhodes/io/graphs/formats.hpp>

#include <rhodes/io/graphs/both_ways.hpp>
#include <rhodes/io/graphs/labelled_matrix.hpp>
#include <rhodes/io/input/array_labels.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

bool has(const std::vector<std::string>& names, const char* name) {
  return std::ranges::count(names, name) > 0;
}

class sparse_reader {
 public:
  sparse_reader(array_file& arrays, const std::string& name)
      : arrays_(arrays), name_(name), data_(arrays.read("data")) {
    const std::vector<double> shape = arrays.read("shape").numbers;
    require(shape.size() == 2 && shape[0] == shape[1], name, " holds a matrix that is not square");
    nodes_ = index(shape[0], 0, graph::max_items + 1, "a size");
    require(nodes_ <= 2 * data_.size() + max_unlisted_nodes, name, " claims ", nodes_,
            " nodes with only ", data_.size(), " entries: at most ", max_unlisted_nodes,
            " nodes may be without an edge");
    check(data_.texts.empty(), "data");
  }

  graph read(direction way) {
    const std::vector<std::string> named = arrays_.read("format").texts;
    const std::string format = named.size() == 1 ? named[0] : "";
    if (format == "coo")
      read_coordinates();
    else if (format == "dia")
      read_diagonals();
    else if (format == "csr" || format == "csc" || format == "bsr")
      read_compressed(format);
    else
      throw input_error(text(name_, " has the unknown sparse format ", in_quotes(format)));
    return entries_.finish(nodes_, way);
  }

 private:
  void check(bool holds, const char* array) const {
    require(holds, name_, " is corrupt: its array '", array, "' does not fit the others");
  }

  [[nodiscard]] index_t index(double value, index_t least, index_t end, const char* what) const {
    if (!is_whole(value) || value < static_cast<double>(least) || value >= static_cast<double>(end))
      throw input_error(text(name_, " has ", what, " of ", value, ", which is out of range"));
    return static_cast<index_t>(value);
  }

  void add(index_t row, index_t column, index_t place) {
    require(std::isfinite(data_.numbers[place]), name_, " has the entry ", data_.numbers[place],
            " in row ", row, " and column ", column);
    entries_.add_dense(row, column, data_.numbers[place]);
  }

  void read_coordinates() {
    const index_t count = data_.size();
    const bool is_joined = has(arrays_.names(), "coords");
    std::vector<double> ends = arrays_.read(is_joined ? "coords" : "row").numbers;
    check(std::ssize(ends) == (is_joined ? 2 : 1) * count, "row");
    if (!is_joined) {
      const std::vector<double> columns = arrays_.read("col").numbers;
      check(std::ssize(columns) == count, "col");
      ends.insert(ends.end(), columns.begin(), columns.end());
    }
    for (index_t e = 0; e < count; ++e)
      add(index(ends[e], 0, nodes_, "a row"), index(ends[count + e], 0, nodes_, "a column"), e);
  }

  // A diagonal's entry for column j is at its place j.
  void read_diagonals() {
    const std::vector<double> offsets = arrays_.read("offsets").numbers;
    check(data_.shape.size() == 2 && data_.shape[0] == std::ssize(offsets), "offsets");
    for (index_t d = 0; d < data_.shape[0]; ++d) {
      const index_t offset = index(offsets[d], -graph::max_items, graph::max_items, "an offset");
      const index_t end = std::min({nodes_, nodes_ + offset, data_.shape[1]});
      for (index_t column = std::max<index_t>(offset, 0); column < end; ++column)
        add(column - offset, column, d * data_.shape[1] + column);
    }
  }

  void read_compressed(const std::string& format) {
    const std::vector<double> starts = arrays_.read("indptr").numbers;
    const std::vector<double> indices = arrays_.read("indices").numbers;
    check(data_.shape.size() == (format == "bsr" ? 3 : 1) && data_.shape[0] == std::ssize(indices),
          "data");
    const index_t height = format == "bsr" ? data_.shape[1] : 1;
    const index_t width = format == "bsr" ? data_.shape[2] : 1;
    check(height > 0 && width > 0 && std::ssize(starts) == nodes_ / height + 1 && starts[0] == 0,
          "indptr");
    index_t block = 0;
    for (index_t line = 0; line + 1 < std::ssize(starts); ++line) {
      const index_t end = index(starts[line + 1], block, std::ssize(indices) + 1, "a start");
      for (; block < end; ++block) {
        const index_t across = index(indices[block], 0, nodes_ / width, "an index");
        for (index_t k = 0; k < height * width; ++k) {
          const index_t major = line * height + k / width;
          const index_t minor = across * width + k % width;
          add(format == "csc" ? minor : major, format == "csc" ? major : minor,
              block * height * width + k);
        }
      }
    }
  }

  array_file& arrays_;
  const std::string& name_;
  array_data data_;
  index_t nodes_ = 0;
  matrix_entries entries_;
};

std::vector<std::string> names_along(array_file& arrays, const array_data& array,
                                     std::size_t axis) {
  const array_data labels = axis_labels(arrays, array, axis);
  std::vector<std::string> names(labels.size());
  for (index_t k = 0; k < labels.size(); ++k) names[k] = label_at(labels, k);
  return names;
}

graph matrix_in(const array_data& array, const matrix_labels& labels, const std::string& name,
                direction way) {
  const index_t nodes = array.shape[0];
  require(array.shape[1] == nodes && array.texts.empty(), name, " holds an array of ",
          shape_text(array.shape), ", which is not a square matrix of numbers");
  matrix_entries entries;
  for (index_t k = 0; k < array.size(); ++k) {
    require(std::isfinite(array.numbers[k]), name, " has the entry ", array.numbers[k], " in row ",
            k / nodes, " and column ", k % nodes);
    entries.add_dense(k / nodes, k % nodes, array.numbers[k]);
  }
  return labelled_matrix(std::move(entries), nodes, labels, way, name);
}

// A row for each edge or, as PyTorch Geometric has it, a column.
graph edges_in(const array_data& array, const byte_source& source, direction way) {
  const bool by_rows = array.shape[1] == 2 || array.shape[1] == 3;
  require(by_rows || array.shape[0] == 2, source.name(), " holds an array of ",
          shape_text(array.shape),
          ", which is neither a square matrix, nor edges in 2 or 3 columns or in 2 rows");
  const index_t count = array.shape[by_rows ? 0 : 1];
  const auto place = [&](index_t e, index_t part) {
    return by_rows ? e * array.shape[1] + part : part * count + e;
  };
  const auto id = [&](index_t e, index_t end) {
    if (!array.texts.empty()) return array.texts[place(e, end)];
    const double value = array.numbers[place(e, end)];
    require(is_whole(value), source.name(), " names the node ", value, " in edge ", e,
            ", which is not a whole number");
    return text(static_cast<index_t>(value));
  };
  edge_gatherer edges;
  std::vector<double> weights;
  for (index_t e = 0; e < count; ++e) {
    edges.add_edge(id(e, 0), id(e, 1));
    if (!by_rows || array.shape[1] == 2) continue;
    weights.push_back(array.texts.empty() ? array.numbers[place(e, 2)]
                                          : parse_number(array.texts[place(e, 2)]).value_or(NAN));
    require(std::isfinite(weights.back()), source.name(), " has no finite weight for edge ", e);
  }
  return edges.finish(std::move(weights), way, [&](const std::string& note) { source.note(note); });
}

bool holds_matrix(const array_data& array, const matrix_labels& labels, const std::string& name) {
  const index_t rows = array.shape[0];
  const bool may_list_edges = std::ranges::all_of(array.numbers, is_whole);
  require(array.shape != std::vector<index_t>{2, 3} || !may_list_edges, name,
          " could have an edge in each row or in each column: --graph-form edges takes the rows");
  if (rows != array.shape[1] || !array.texts.empty()) return false;
  if (rows < 2 || rows > 3) return true;
  if (!labels.rows.empty() && std::ranges::is_permutation(labels.rows, labels.columns)) return true;
  for (index_t k = 0; k < rows * rows; ++k) {
    if (k % rows < 2 && !is_whole(array.numbers[k])) return true;
  }
  throw input_error(name + either_form);
}

std::string chosen_array(const std::vector<std::string>& names, const std::string& file,
                         const std::string& part) {
  require(part.empty() || !names[0].empty(), file, " holds one array, with no name");
  if (!part.empty()) return part;
  // The SuiteSparse Matrix Collection keeps each matrix there, beside notes on it.
  const auto is_of_problem = [](const std::string& name) { return name.starts_with("Problem."); };
  if (has(names, "Problem.A") && std::ranges::all_of(names, is_of_problem)) return "Problem.A";
  require(names.size() == 1, file, " holds ", names.size(), " arrays, ", some_names(names),
          ": choose one, as in ", file, ":", names[0]);
  return names[0];
}

}  // namespace

graph read_graph_arrays(array_file& arrays, const byte_source& source,
                        const graph_file_options& options) {
  const direction way = options.direction.value_or(direction::directed);
  const std::vector<std::string> names = arrays.names();
  if (options.part.empty() && has(names, "format") && has(names, "data"))
    return sparse_reader(arrays, source.name()).read(way);
  const std::string chosen =
      chosen_array(options.part.empty() ? data_names(arrays) : names, source.name(), options.part);
  const auto numbered = [first = arrays.first_index()](graph matrix) {
    if (first == 0) return matrix;
    std::vector<index_t> ids(matrix.nodes());
    std::iota(ids.begin(), ids.end(), first);
    matrix.name_nodes(std::move(ids));
    return matrix;
  };
  if (const auto sparse = options.form != graph_form::edges ? arrays.read_sparse(chosen) : nullptr)
    return numbered(sparse_reader(*sparse, source.name()).read(way));
  const array_data array = arrays.read(chosen);
  require(array.shape.size() == 2 && array.size() > 0, source.name(), " holds an array of ",
          shape_text(array.shape), ", but a graph needs a matrix or a table of edges");
  matrix_labels labels;
  if (array.shape[0] == array.shape[1])
    labels = {names_along(arrays, array, 0), names_along(arrays, array, 1)};
  const bool is_matrix = options.form == graph_form::automatic
                             ? holds_matrix(array, labels, source.name())
                             : options.form == graph_form::matrix;
  if (is_matrix) return numbered(matrix_in(array, labels, source.name(), way));
  return require_direction(edges_in(array, source, way), options, source);
}

}  // namespace rhodes::detail
