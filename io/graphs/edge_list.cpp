#include <rhodes/io/graphs/edge_columns.hpp>

#include <rhodes/io/graphs/edge_gatherer.hpp>

namespace rhodes::detail {
namespace {

class edge_list_reader {
 public:
  edge_list_reader(text_file& file, const table_sample& sample, const graph_file_options& options)
      : file_(file),
        sample_(sample),
        options_(options),
        columns_(find_edge_columns(file, sample, options)) {}

  graph read() {
    const bool is_simple = columns_.source == 0 && columns_.target == 1 &&
                           columns_.width == columns_.weight.value_or(1) + 1 &&
                           columns_.width <= 3 && (columns_.width == 3 || !columns_.weight) &&
                           !sample_.bipartite && !sample_.has_attributes;
    while (const auto line = file_.next_line()) {
      if (file_.line_number() < columns_.first_line || skips(*line)) continue;
      if (edges_.edges() == graph::most_items / 2) file_.refuse("there are too many edges");
      if (!is_simple || !read_plain_edge(*line)) read_edge(*line);
    }
    if (edges_.edges() < sample_.edges.value_or(0)) {
      file_.refuse("the file ends after ", edges_.edges(), " of the ", sample_.edges.value_or(0),
                   " edges that it declares. If it is meant to be a part, remove that count");
    }
    const bool undirected = typed_undirected_.value_or(sample_.undirected);
    graph read = edges_.finish(
        std::move(weights_),
        options_.direction.value_or(undirected ? direction::undirected : direction::directed),
        [this](const std::string& note) { file_.note(note); });
    if (sample_.nodes.value_or(read.nodes()) != read.nodes()) {
      file_.note("it declares ", sample_.nodes.value_or(0), " nodes, but the graph has the ",
                 read.nodes(), " that its edges name");
    }
    return read;
  }

 private:
  // Among named nodes, "#tag,other" is as likely an edge as a comment.
  [[nodiscard]] bool skips(std::string_view line) {
    if (!is_comment(line)) return false;
    const bool spaced = line.size() < 2 || line[1] == ' ' || line[1] == '\t' || line[1] == line[0];
    if (spaced || !has_names_) return true;
    if (fields_.split(line, columns_.separator) && fields_.size() == columns_.width) {
      file_.refuse(in_quotes(line),
                   " may be a comment or an edge: quote the name, or put a space after "
                   "the comment mark");
    }
    return true;
  }

  [[nodiscard]] std::string_view field(std::size_t column, const char* what) const {
    if (fields_[column].empty()) file_.refuse(what, " is missing");
    return fields_[column];
  }

  std::string_view node(std::size_t column, const char* what) {
    const std::string_view id = field(column, what);
    bool is_digits = true;
    for (const char c : id) is_digits = is_digits && c >= '0' && c <= '9';
    if (column == columns_.source) has_names_ = !is_digits;
    if (!is_digits && id.find('.') != std::string_view::npos && parse_number(id) &&
        !parse_whole(id)) {
      file_.refuse(what, " ", in_quotes(id),
                   " is neither a whole number nor a name. If the file is a square matrix, give "
                   "--graph-form matrix");
    }
    return id;
  }

  bool read_plain_edge(std::string_view line) {
    if (!edges_.add_plain_edge(line, columns_.separator, columns_.weight.has_value())) return false;
    has_names_ = false;
    if (!columns_.weight) return true;
    file_.split(line, columns_.separator, fields_);
    if (fields_.size() > 1) file_.refuse("expected 3 fields, not ", 2 + fields_.size());
    weights_.push_back(file_.number(field(0, "the weight"), "the weight", columns_.separator));
    return true;
  }

  void read_edge(std::string_view line) {
    const std::string_view attributes = sample_.has_attributes ? split_attributes(line) : "";
    file_.split(line, columns_.separator, fields_);
    if (fields_.size() > columns_.width)
      file_.refuse("expected ", columns_.width, " fields, not ", fields_.size());
    const std::vector<std::string>& header = columns_.header;
    if (!header.empty() && fields_[0] == header[0] && fields_.copy() == header) return;
    const std::string_view source = node(columns_.source, "the source");
    const std::string_view target = node(columns_.target, "the target");
    if (sample_.bipartite)
      edges_.add_edge(text("left ", source), text("right ", target));
    else
      edges_.add_edge(source, target);
    if (columns_.weight) {
      weights_.push_back(
          file_.number(field(*columns_.weight, "the weight"), "the weight", columns_.separator));
    } else if (sample_.has_attributes) {
      weights_.push_back(weight_in(attributes));
    }
    if (columns_.type && !options_.direction) read_type(lower_case(fields_[*columns_.type]));
  }

  // As in {'weight': 2.5} or {'weight': np.float64(2.5)}.
  double weight_in(std::string_view attributes) {
    const std::string key = text("'", options_.weight.empty() ? "weight" : options_.weight, "':");
    const std::size_t at = attributes.find(key);
    if (at == std::string_view::npos) return 1;
    std::string_view value = attributes.substr(at + key.size());
    value = value.substr(0, value.find_first_of(",})"));
    return file_.number(trim(value.substr(value.find('(') + 1)), "the weight");
  }

  void read_type(const std::string& type) {
    if (type != "directed" && type != "undirected") return;
    if (typed_undirected_ == (type == "directed")) {
      file_.refuse(
          "the file mixes directed and undirected edges: choose --directed or --undirected");
    }
    typed_undirected_ = type == "undirected";
  }

  text_file& file_;
  const table_sample& sample_;
  const graph_file_options& options_;
  edge_columns columns_;
  field_list fields_;
  bool has_names_ = true;  ///< As far as the last source shows.
  edge_gatherer edges_;
  std::vector<double> weights_;
  std::optional<bool> typed_undirected_;
};

}  // namespace

graph read_edge_list(text_file& file, const table_sample& sample,
                     const graph_file_options& options) {
  return edge_list_reader(file, sample, options).read();
}

}  // namespace rhodes::detail
