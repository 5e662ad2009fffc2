// Gephi's Graph Exchange XML Format, versions 1.1 to 1.3.
#include <rhodes/io/graphs/xml_file.hpp>

#include <map>

namespace rhodes::detail {
namespace {

class gexf_reader {
 public:
  gexf_reader(const xml_file& xml, const graph_file_options& options)
      : xml_(xml), options_(options) {}

  declared_graph read() {
    const std::vector<pugi::xml_node> graphs = children_of(xml_.root(), "graph");
    if (graphs.size() != 1) xml_.refuse(xml_.root(), "there must be one graph in a file");
    usual_type_ = graphs[0].attribute("defaultedgetype").as_string("undirected");
    for (const pugi::xml_node& group : children_of(graphs[0], "attributes")) {
      for (const pugi::xml_node& each : children_of(group, "attribute"))
        declare(each, std::string_view(group.attribute("class").value()) == "edge");
    }
    // A node may hold nodes and edges in its turn.
    std::vector<std::pair<pugi::xml_node, std::size_t>> owners{{graphs[0], 1}};
    for (std::size_t done = 0; done < owners.size(); ++done) {
      const auto [owner, depth] = owners[done];
      xml_.check_depth(owner, depth);
      for (const pugi::xml_node& node : items_of(owner, "nodes", "node")) {
        read_node(node);
        owners.emplace_back(node, depth + 1);
      }
      for (const pugi::xml_node& edge : items_of(owner, "edges", "edge")) read_edge(edge);
    }
    // Gephi leaves out a weight of 1, which is the format's default.
    if (has_weights_ && is_weight("weight", options_)) {
      for (declared_graph::link& each : found_.links) each.weight = each.weight.value_or(1);
    }
    found_.prefers_labels = true;
    return std::move(found_);
  }

 private:
  static std::vector<pugi::xml_node> items_of(const pugi::xml_node& owner, const char* list,
                                              const char* item) {
    std::vector<pugi::xml_node> all;
    for (const pugi::xml_node& each : children_of(owner, list)) {
      const std::vector<pugi::xml_node> more = children_of(each, item);
      all.insert(all.end(), more.begin(), more.end());
    }
    return all;
  }

  // Version 1.0 has `id` for `for`.
  static std::string key_of(const pugi::xml_node& value) {
    return value.attribute("for").as_string(value.attribute("id").value());
  }

  static bool has_times(const pugi::xml_node& element) {
    const auto is_time = [](const pugi::xml_attribute& each) {
      const std::string_view name = each.name();
      return name.starts_with("start") || name.starts_with("end") ||
             name.starts_with("timestamp") || name.starts_with("interval");
    };
    return !element.find_attribute(is_time).empty() || !child_of(element, "spells").empty() ||
           !child_of(element, "slices").empty();
  }

  void require_static(const pugi::xml_node& element) const {
    if (has_times(element))
      xml_.refuse(element, "this edge changes in time: save the graph as it is at one time");
  }

  void declare(const pugi::xml_node& attribute, bool is_of_edges) {
    const std::string id = attribute.attribute("id").value();
    const std::string title = attribute.attribute("title").as_string(id.c_str());
    const std::string_view type = attribute.attribute("type").value();
    const pugi::xml_node usual = child_of(attribute, "default");
    if (!is_of_edges) {
      node_titles_[id] = title;
      if (!usual.empty()) found_.set_default(title, usual.child_value());
    } else if (is_weight(title, options_)) {
      weight_keys_.insert(id);
      if (!usual.empty()) usual_weight_ = xml_.weight(usual, usual.child_value());
    } else if (title != "networkx_key" &&
               (type == "double" || type == "float" || type == "integer" || type == "long")) {
      found_.attributes.insert(title);
    }
  }

  void read_node(const pugi::xml_node& node) {
    found_.nodes.push_back({node.attribute("id").value(), {}, node.offset_debug()});
    if (const pugi::xml_attribute label = node.attribute("label"))
      found_.nodes.back().label = label.value();
    for (const pugi::xml_node& value : items_of(node, "attvalues", "attvalue")) {
      const auto title = node_titles_.find(key_of(value));
      found_.set_of_last_node(title != node_titles_.end() ? title->second : key_of(value),
                              value.attribute("value").value());
    }
  }

  void read_edge(const pugi::xml_node& edge) {
    require_static(edge);
    const std::string type = lower_case(edge.attribute("type").as_string(usual_type_.c_str()));
    if (type != "directed" && type != "undirected" && type != "mutual")
      xml_.refuse(edge, "the edge's type " + in_quotes(type) + " is unknown");
    std::optional<double> weight = usual_weight_;
    if (const pugi::xml_attribute own = edge.attribute("weight");
        !own.empty() && is_weight("weight", options_))
      weight = xml_.weight(edge, own.value());
    for (const pugi::xml_node& value : items_of(edge, "attvalues", "attvalue")) {
      if (!weight_keys_.contains(key_of(value)) && !is_undeclared_weight(value)) continue;
      require_static(value);
      weight = xml_.weight(value, value.attribute("value").value());
    }
    has_weights_ = has_weights_ || weight;
    found_.links.push_back({edge.attribute("source").value(), edge.attribute("target").value(),
                            weight, type == "directed", edge.offset_debug()});
  }

  [[nodiscard]] bool is_undeclared_weight(const pugi::xml_node& value) const {
    return weight_keys_.empty() && key_of(value) == "weight" && is_weight("weight", options_);
  }

  const xml_file& xml_;
  const graph_file_options& options_;
  std::string usual_type_;
  std::map<std::string, std::string> node_titles_;
  std::set<std::string> weight_keys_;
  std::optional<double> usual_weight_;
  bool has_weights_ = false;
  declared_graph found_;
};

}  // namespace

declared_graph parse_gexf(const xml_file& xml, const graph_file_options& options) {
  return gexf_reader(xml, options).read();
}

}  // namespace rhodes::detail
