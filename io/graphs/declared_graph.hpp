#pragma once

#include <rhodes/io/graphs/formats.hpp>

#include <map>
#include <set>

namespace rhodes::detail {

/// A graph whose file declares its nodes, and then joins them by id. `place` is where the file
/// says so, in any unit that `line_of` turns into a line.
struct declared_graph {
  struct node {
    std::string id;
    std::optional<std::string> label;
    index_t place = 0;
  };
  struct link {
    std::string source;
    std::string target;
    std::optional<double> weight;
    bool is_directed = false;
    index_t place = 0;
  };
  struct node_attribute {
    std::string usual;
    std::vector<std::pair<std::size_t, std::string>> given;  ///< By the node's index.
  };

  std::vector<node> nodes;
  std::vector<link> links;
  /// Whether labels, if each node has its own, take the place of the ids.
  bool prefers_labels = false;
  /// If not, the options must.
  bool says_direction = true;
  /// The names of the edges' other numbers.
  std::set<std::string> attributes;
  std::map<std::string, node_attribute> node_attributes;
  std::function<index_t(index_t)> line_of = [](index_t line) { return line; };

  void set_default(const std::string& attribute, std::string value) {
    node_attributes[attribute].usual = std::move(value);
  }
  void set_of_last_node(const std::string& attribute, std::string value) {
    node_attributes[attribute].given.emplace_back(nodes.size() - 1, std::move(value));
  }

  /// In the order of `nodes`.
  [[nodiscard]] std::vector<std::string> node_names() const;
  [[nodiscard]] graph finish(const text_file& file, const graph_file_options& options) const;
};

/// GraphML or GEXF.
declared_graph parse_xml(text_file& file, const graph_file_options& options);
declared_graph parse_gml(text_file& file, const graph_file_options& options);
declared_graph parse_pajek(text_file& file, const graph_file_options& options);
declared_graph parse_node_link(text_file& file, const graph_file_options& options);
/// Empty for a format that does not declare its nodes.
std::optional<declared_graph> parse_declared(text_format format, text_file& file,
                                             const graph_file_options& options);

/// Whether an attribute of this name is the weight.
bool is_weight(std::string_view name, const graph_file_options& options);
/// GML and Pajek write other characters as HTML does, such as &#233;.
std::string without_entities(std::string_view quoted);
/// The lines that are left, in UTF-8.
std::string whole_text(text_file& file);

}  // namespace rhodes::detail
