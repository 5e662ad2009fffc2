// The Graph Modelling Language: keys, each followed by a number, a text or a list in brackets.
#include <rhodes/io/graphs/declared_graph.hpp>

#include <algorithm>
#include <utility>

namespace rhodes::detail {
namespace {

class gml_reader {
 public:
  gml_reader(text_file& file, const graph_file_options& options) : file_(file), options_(options) {
    file.forget_as_read();
  }

  declared_graph read() {
    while (next_token()) {
      if (is_mark("]")) {
        if (open_.empty()) file_.refuse("this ']' closes nothing");
        open_.pop_back();
        continue;
      }
      const std::string key = token_;
      if (is_text_ || is_mark("[") || key.find_first_of("0123456789+-.") == 0)
        file_.refuse("expected a key, not ", in_quotes(key));
      if (!next_token() || is_mark("]")) file_.refuse("the key ", in_quotes(key), " has no value");
      if (is_mark("["))
        open(lower_case(key));
      else
        take(lower_case(key));
    }
    if (!open_.empty()) file_.refuse("the file ends within the list ", in_quotes(open_.back()));
    for (declared_graph::link& each : found_.links) each.is_directed = is_directed_;
    found_.prefers_labels = true;
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool is_mark(std::string_view mark) const { return !is_text_ && token_ == mark; }
  [[nodiscard]] bool is_in(std::string_view list) const {
    return open_.size() == 2 && open_[0] == "graph" && open_[1] == list;
  }

  bool next_token() {
    while ((rest_ = trim(rest_)).empty() || rest_.starts_with('#')) {
      const auto line = file_.next_raw_line();
      if (!line) return false;
      rest_ = *line;
    }
    is_text_ = rest_.starts_with('"');
    if (is_text_) {
      read_text();
      return true;
    }
    const std::size_t end =
        std::clamp<std::size_t>(rest_.find_first_of(" \t[]\""), 1, rest_.size());
    token_ = rest_.substr(0, end);
    rest_.remove_prefix(end);
    return true;
  }

  void read_text() {
    const index_t first_line = file_.line_number();
    std::string quoted;
    for (rest_.remove_prefix(1); rest_.find('"') == std::string_view::npos;) {
      (quoted += rest_) += ' ';
      const auto line = file_.next_raw_line();
      if (!line) file_.refuse_at(first_line, "a quote is not closed");
      rest_ = *line;
    }
    token_ = without_entities(quoted += rest_.substr(0, rest_.find('"')));
    rest_.remove_prefix(rest_.find('"') + 1);
  }

  void open(const std::string& key) {
    if (open_.size() == max_nesting)
      file_.refuse("lists are nested more than ", max_nesting, " deep");
    if (open_.empty() && key == "graph" && std::exchange(has_graph_, true))
      file_.refuse("this is a second graph: keep one in a file");
    open_.push_back(key);
    if (is_in("node")) found_.nodes.push_back({{}, {}, file_.line_number()});
    if (is_in("edge")) found_.links.push_back({{}, {}, {}, false, file_.line_number()});
    has_named_weight_ = has_named_weight_ && !is_in("edge");
  }

  void take(const std::string& key) {
    if (open_.size() == 1 && open_[0] == "graph" && key == "directed") is_directed_ = token_ != "0";
    if (is_in("node") && key == "id") found_.nodes.back().id = token_;
    // igraph writes "name".
    if (is_in("node") && (key == "label" || (key == "name" && !found_.nodes.back().label)))
      found_.nodes.back().label = token_;
    if (is_in("node")) found_.set_of_last_node(key, token_);
    if (is_in("edge")) take_of_edge(key, found_.links.back());
  }

  // Newman's files, and Gephi's, call the weight "value".
  void take_of_edge(const std::string& key, declared_graph::link& edge) {
    if (key == "source" || key == "target") {
      (key == "source" ? edge.source : edge.target) = token_;
    } else if (is_weight(key, options_) ||
               (key == "value" && options_.weight.empty() && !has_named_weight_)) {
      edge.weight = file_.number(token_, "the weight");
      has_named_weight_ = is_weight(key, options_);
    } else if (!is_text_ && key != "id" && key != "key") {
      found_.attributes.insert(key);
    }
  }

  text_file& file_;
  const graph_file_options& options_;
  std::string_view rest_;  ///< Of the line in hand.
  std::string token_;
  bool is_text_ = false;
  std::vector<std::string> open_;
  bool has_graph_ = false;
  bool is_directed_ = false;
  bool has_named_weight_ = false;
  declared_graph found_;
};

}  // namespace

declared_graph parse_gml(text_file& file, const graph_file_options& options) {
  return gml_reader(file, options).read();
}

}  // namespace rhodes::detail
