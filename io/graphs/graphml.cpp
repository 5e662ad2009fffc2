#include <rhodes/io/graphs/declared_graph.hpp>

#include <pugixml.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

// Without the prefix of its namespace.
std::string_view tag_of(const pugi::xml_node& element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

class graphml_reader {
 public:
  graphml_reader(text_file& file, const graph_file_options& options)
      : file_(file), options_(options) {
    file.forget_as_read();
    while (const auto line = file.next_raw_line()) (content_ += *line) += '\n';
    const pugi::xml_parse_result parsed = document_.load_buffer(
        content_.data(), content_.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed)
      file.refuse_at(line_of(parsed.offset),
                     "the XML is truncated or corrupt: ", parsed.description());
  }

  graph read() {
    const pugi::xml_node root = document_.document_element();
    if (tag_of(root) != "graphml")
      refuse(root, "this XML is " + in_quotes(tag_of(root)) + ": save the graph as GraphML");
    for (const pugi::xml_node& child : root.children()) {
      if (tag_of(child) == "key") read_key(child);
      if (tag_of(child) != "graph") continue;
      if (!graphs_.empty()) refuse(child, "this is a second graph: keep one in a file");
      graphs_.emplace_back(child, 1);
    }
    // Graphs within nodes join the list as it is read.
    for (std::size_t done = 0; done < graphs_.size();) {
      const auto [element, depth] = graphs_[done++];
      read_graph(element, depth);
    }
    // igraph numbers its ids, and keeps the names apart.
    found_.prefers_labels = true;
    for (std::size_t k = 0; k < found_.nodes.size(); ++k)
      found_.prefers_labels = found_.prefers_labels && found_.nodes[k].id == text("n", k);
    return found_.finish(file_, options_, [this](index_t offset) { return line_of(offset); });
  }

 private:
  [[nodiscard]] index_t line_of(index_t offset) const {
    const index_t end = std::clamp<index_t>(offset, 0, std::ssize(content_) - 1);
    return 1 + std::count(content_.begin(), content_.begin() + end, '\n');
  }

  [[noreturn]] void refuse(const pugi::xml_node& element, const std::string& cause) const {
    file_.refuse_at(line_of(element.offset_debug()), cause);
  }

  [[nodiscard]] double number_in(const pugi::xml_node& element) const {
    std::string value = element.child_value();
    std::ranges::replace(value, '\n', ' ');
    const double number = parse_number(trim(value)).value_or(NAN);
    if (!std::isfinite(number))
      refuse(element, "the weight " + in_quotes(value) + " is not a finite number");
    return number;
  }

  void read_key(const pugi::xml_node& key) {
    const std::string id = key.attribute("id").value();
    const std::string name = key.attribute("attr.name").as_string(id.c_str());
    const std::string_view owner = key.attribute("for").as_string("all");
    const std::string_view type = key.attribute("attr.type").value();
    if (owner == "node" && lower_case(name) == "name") name_key_ = id;
    if (owner != "edge" && owner != "all") return;
    if (is_weight(name, options_)) {
      weight_keys_.insert(id);
      for (const pugi::xml_node& child : key.children()) {
        if (tag_of(child) == "default") usual_weight_ = number_in(child);
      }
    } else if (type == "double" || type == "float" || type == "int" || type == "long") {
      found_.attributes.insert(name);
    }
  }

  void read_graph(pugi::xml_node element, std::size_t depth) {
    if (depth > most_nesting)
      refuse(element, text("graphs are nested more than ", most_nesting, " deep"));
    const bool is_directed =
        std::string_view(element.attribute("edgedefault").value()) != "undirected";
    for (const pugi::xml_node& child : element.children()) {
      if (tag_of(child) == "hyperedge") refuse(child, "a hyperedge cannot be read");
      if (tag_of(child) == "node")
        found_.nodes.push_back({child.attribute("id").value(), {}, child.offset_debug()});
      else if (tag_of(child) == "edge")
        found_.links.push_back(
            {child.attribute("source").value(), child.attribute("target").value(), usual_weight_,
             child.attribute("directed").as_bool(is_directed), child.offset_debug()});
      else
        continue;
      read_contents(child, depth);
    }
  }

  void read_contents(const pugi::xml_node& owner, std::size_t depth) {
    for (const pugi::xml_node& part : owner.children()) {
      if (tag_of(part) == "graph") graphs_.emplace_back(part, depth + 1);
      if (tag_of(part) != "data") continue;
      const std::string key = part.attribute("key").value();
      if (tag_of(owner) == "node" && key == name_key_)
        found_.nodes.back().label = part.child_value();
      if (tag_of(owner) == "edge" && weight_keys_.contains(key))
        found_.links.back().weight = number_in(part);
    }
  }

  text_file& file_;
  const graph_file_options& options_;
  std::string content_;
  pugi::xml_document document_;
  std::optional<std::string> name_key_;
  std::set<std::string> weight_keys_;  ///< NetworkX writes one for each type of number.
  std::optional<double> usual_weight_;
  std::vector<std::pair<pugi::xml_node, std::size_t>> graphs_;
  declared_graph found_;
};

}  // namespace

graph read_graphml(text_file& file, const graph_file_options& options) {
  return graphml_reader(file, options).read();
}

}  // namespace rhodes::detail
