#include <rhodes/io/graphs/xml_file.hpp>

namespace rhodes::detail {
namespace {

class graphml_reader {
 public:
  graphml_reader(const xml_file& xml, const graph_file_options& options)
      : xml_(xml), options_(options) {}

  declared_graph read() {
    for (const pugi::xml_node& child : xml_.root().children()) {
      if (tag_of(child) == "key") read_key(child);
      if (tag_of(child) != "graph") continue;
      if (!graphs_.empty()) xml_.refuse(child, "this is a second graph: keep one in a file");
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
    return std::move(found_);
  }

 private:
  [[nodiscard]] double number_in(const pugi::xml_node& element) const {
    return xml_.weight(element, element.child_value());
  }

  void read_key(const pugi::xml_node& key) {
    const std::string id = key.attribute("id").value();
    const std::string name = key.attribute("attr.name").as_string(id.c_str());
    const std::string_view owner = key.attribute("for").as_string("all");
    const std::string_view type = key.attribute("attr.type").value();
    if (owner == "node" && lower_case(name) == "name") name_key_ = id;
    if (owner == "node" || owner == "all") {
      node_keys_[id] = name;
      if (const pugi::xml_node usual = child_of(key, "default"))
        found_.set_default(name, usual.child_value());
    }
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
    xml_.check_depth(element, depth);
    const bool is_directed =
        std::string_view(element.attribute("edgedefault").value()) != "undirected";
    for (const pugi::xml_node& child : element.children()) {
      if (tag_of(child) == "hyperedge") xml_.refuse(child, "a hyperedge cannot be read");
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
      if (tag_of(owner) == "node" && node_keys_.contains(key))
        found_.set_of_last_node(node_keys_[key], part.child_value());
      if (tag_of(owner) == "edge" && weight_keys_.contains(key))
        found_.links.back().weight = number_in(part);
    }
  }

  const xml_file& xml_;
  const graph_file_options& options_;
  std::map<std::string, std::string> node_keys_;
  std::optional<std::string> name_key_;
  std::set<std::string> weight_keys_;  ///< NetworkX writes one for each type of number.
  std::optional<double> usual_weight_;
  std::vector<std::pair<pugi::xml_node, std::size_t>> graphs_;
  declared_graph found_;
};

}  // namespace

declared_graph parse_graphml(const xml_file& xml, const graph_file_options& options) {
  return graphml_reader(xml, options).read();
}

}  // namespace rhodes::detail
