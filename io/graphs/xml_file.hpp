#pragma once

#include <rhodes/io/graphs/declared_graph.hpp>
#include <rhodes/io/input/xml.hpp>

namespace rhodes::detail {

/// A text parsed whole as XML, whose refusals name the line. A place in it is an offset.
class xml_file {
 public:
  /// `file` must outlive this.
  explicit xml_file(text_file& file);

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  [[nodiscard]] index_t line_of(index_t offset) const;
  [[noreturn]] void refuse(const pugi::xml_node& element, const std::string& cause) const;
  /// `value`, which `element` gives, as a finite number.
  [[nodiscard]] double weight(const pugi::xml_node& element, std::string value) const;
  /// Refuses an element within more than `max_nesting` of its kind.
  void check_depth(const pugi::xml_node& element, std::size_t depth) const;

 private:
  text_file& file_;
  std::string content_;
  pugi::xml_document document_;
};

declared_graph parse_graphml(const xml_file& xml, const graph_file_options& options);
declared_graph parse_gexf(const xml_file& xml, const graph_file_options& options);

}  // namespace rhodes::detail
