// Pajek's .net: sections that start with a star, of vertices and then of arcs, edges or a matrix.
#include <rhodes/io/graphs/declared_graph.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

/// Beyond those that a line names. Each becomes a node with a name of its own.
constexpr index_t max_unmentioned_vertices = 1'000'000;

class pajek_reader {
 public:
  pajek_reader(text_file& file, const graph_file_options& options)
      : file_(file), options_(options) {
    file.forget_as_read();
  }

  declared_graph read() {
    while (const auto line = file_.next_raw_line()) {
      rest_ = trim(*line);
      if (rest_.empty() || is_comment(rest_)) continue;
      if (rest_.starts_with('*'))
        open_section();
      else
        read_line();
    }
    close_section();
    add_unlisted_vertices();
    found_.prefers_labels = true;
    return std::move(found_);
  }

 private:
  enum class section { none, vertices, pairs, lists, matrix, other };

  // A quote closes a word only before a blank, as writers differ on how to escape one within it.
  std::string take_word() {
    const bool is_quoted = rest_.starts_with('"');
    std::size_t end = is_quoted ? rest_.find('"', 1) : rest_.find_first_of(" \t");
    while (is_quoted && end < rest_.size() - 1 &&
           (rest_[end - 1] == '\\' || (rest_[end + 1] != ' ' && rest_[end + 1] != '\t')))
      end = rest_.find('"', end + 1);
    if (is_quoted && end == std::string_view::npos) file_.refuse("a quote is not closed");
    std::string word(is_quoted ? rest_.substr(1, end - 1) : rest_.substr(0, end));
    rest_ = end < rest_.size() ? trim(rest_.substr(end + 1)) : "";
    return word;
  }

  index_t take_count(const char* what) {
    const std::string word = take_word();
    const index_t count = parse_whole(word).value_or(-1);
    if (count < 0) file_.refuse("expected ", what, ", not ", in_quotes(word));
    return count;
  }

  [[nodiscard]] double weight_in(const std::string& word) const {
    const double weight = parse_number(word).value_or(NAN);
    if (!std::isfinite(weight))
      file_.refuse("the weight ", in_quotes(word), " is not a finite number");
    return weight;
  }

  void open_section() {
    close_section();
    const std::string name = lower_case(take_word());
    const bool is_of_other = section_ == section::other;
    if (name == "*network" || name == "*vertices") {
      if (is_of_other && name == "*vertices") return;
      if (vertices_ >= 0) file_.refuse("this is a second network: keep one in a file");
      section_ = section::none;
      if (name == "*vertices") open_vertices();
    } else if (name == "*partition" || name == "*vector" || name == "*permutation" ||
               name == "*cluster") {
      section_ = section::other;
      file_.note("its section ", in_quotes(name), " is no part of the graph, and was left out");
    } else {
      open_links(name);
    }
  }

  void open_vertices() {
    section_ = section::vertices;
    vertices_ = take_count("the number of vertices");
    vertices_line_ = file_.line_number();
    first_mode_ = rest_.empty() ? 0 : take_count("the number of vertices of the first kind");
    if (vertices_ == 0 || vertices_ > graph::max_items || first_mode_ >= vertices_)
      file_.refuse("the number of vertices is out of range");
  }

  void open_links(const std::string& name) {
    section_ = name == "*arcs" || name == "*edges"           ? section::pairs
               : name == "*arcslist" || name == "*edgeslist" ? section::lists
               : name == "*matrix"                           ? section::matrix
                                                             : section::none;
    if (section_ == section::none) file_.refuse("the section ", in_quotes(name), " is unknown");
    if (vertices_ < 0) file_.refuse("*Vertices must come first");
    is_directed_ = name.starts_with("*arcs") || (name == "*matrix" && first_mode_ == 0);
    relation_ = rest_.starts_with(':') ? take_word().substr(1) : "";
    entries_ = 0;
  }

  // A two-mode matrix has a row for each vertex of the first kind, and a column for each other.
  [[nodiscard]] index_t matrix_width() const { return vertices_ - first_mode_; }
  [[nodiscard]] index_t matrix_size() const {
    return matrix_width() * (first_mode_ > 0 ? first_mode_ : vertices_);
  }

  void close_section() const {
    if (section_ == section::matrix && entries_ != matrix_size())
      file_.refuse("the matrix has ", entries_, " entries, but needs ", matrix_size());
  }

  void read_line() {
    if (section_ == section::none) file_.refuse("expected *Vertices");
    if (section_ == section::vertices) read_vertex();
    if (section_ == section::pairs) read_pair();
    if (section_ == section::lists) {
      const index_t source = take_count("a vertex's number");
      while (!rest_.empty()) add_link(source, take_count("a vertex's number"), {}, relation_);
    }
    for (; section_ == section::matrix && !rest_.empty(); ++entries_) {
      const double weight = weight_in(take_word());
      if (weight != 0)
        add_link(entries_ / matrix_width() + 1, first_mode_ + entries_ % matrix_width() + 1, weight,
                 relation_);
    }
  }

  // What follows the label is for drawing.
  void read_vertex() {
    found_.nodes.push_back({text(take_count("a vertex's number")), {}, file_.line_number()});
    if (std::ssize(found_.nodes) > vertices_)
      file_.refuse("there are more vertices than the ", vertices_, " that were declared");
    if (rest_.empty()) return;
    std::string label = take_word();
    for (std::size_t at = 0; (at = label.find("\\\"", at)) != std::string::npos; ++at)
      label.erase(at, 1);
    found_.nodes.back().label = without_entities(label);
  }

  void read_pair() {
    const bool has_relation = rest_.substr(0, rest_.find_first_of(" \t")).ends_with(':');
    const std::string relation = has_relation ? take_word() : relation_ + ':';
    const index_t source = take_count("a vertex's number");
    const index_t target = take_count("a vertex's number");
    std::optional<double> weight;
    for (bool is_first = true; !rest_.empty(); is_first = false) {
      if (rest_.starts_with('['))
        file_.refuse("this edge changes in time: save the graph as it is at one time");
      const std::string word = take_word();
      // An attribute for drawing, such as `c Blue`, starts with a letter.
      const bool is_attribute = !word.empty() && std::isalpha(word[0] & 0xff) != 0 &&
                                !rest_.empty() && !parse_number(word);
      if (is_first && !is_attribute) weight = weight_in(word);
    }
    add_link(source, target, weight, relation.substr(0, relation.size() - 1));
  }

  void add_link(index_t source, index_t target, std::optional<double> weight,
                const std::string& relation) {
    if (found_.links.empty()) only_relation_ = relation;
    if (relation != only_relation_)
      file_.refuse("this is a second relation among the vertices: keep one in a file");
    found_.links.push_back({text(source), text(target),
                            is_weight("weight", options_) ? weight : std::nullopt, is_directed_,
                            file_.line_number()});
  }

  // A file need list only those that have labels.
  void add_unlisted_vertices() {
    const index_t listed = std::ssize(found_.nodes);
    if (listed >= vertices_) return;
    if (vertices_ > listed + 2 * std::ssize(found_.links) + max_unmentioned_vertices)
      file_.refuse_at(vertices_line_, "of these ", vertices_, " vertices, more than ",
                      max_unmentioned_vertices, " are neither listed nor joined");
    std::vector<bool> is_listed(vertices_ + 1);
    for (const declared_graph::node& each : found_.nodes) {
      const index_t number = parse_whole(each.id).value_or(0);
      if (number < 1 || number > vertices_)
        file_.refuse_at(each.place, "a vertex's number must be from 1 to ", vertices_);
      is_listed[number] = true;
    }
    for (index_t number = 1; number <= vertices_; ++number) {
      if (!is_listed[number]) found_.nodes.push_back({text(number), text(number), vertices_line_});
    }
  }

  text_file& file_;
  const graph_file_options& options_;
  std::string_view rest_;  ///< Of the line in hand.
  section section_ = section::none;
  index_t vertices_ = -1;
  index_t vertices_line_ = 0;
  index_t first_mode_ = 0;
  bool is_directed_ = false;
  std::string relation_;
  std::string only_relation_;
  index_t entries_ = 0;
  declared_graph found_;
};

}  // namespace

declared_graph parse_pajek(text_file& file, const graph_file_options& options) {
  return pajek_reader(file, options).read();
}

}  // namespace rhodes::detail
