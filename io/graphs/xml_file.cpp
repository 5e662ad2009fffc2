#include <rhodes/io/graphs/xml_file.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {

xml_file::xml_file(text_file& file) : file_(file), content_(whole_text(file)) {
  const pugi::xml_parse_result parsed = document_.load_buffer(
      content_.data(), content_.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!parsed)
    file.refuse_at(line_of(parsed.offset),
                   "the XML is truncated or corrupt: ", parsed.description());
}

index_t xml_file::line_of(index_t offset) const {
  const index_t end = std::clamp<index_t>(offset, 0, std::ssize(content_) - 1);
  return 1 + std::count(content_.begin(), content_.begin() + end, '\n');
}

void xml_file::refuse(const pugi::xml_node& element, const std::string& cause) const {
  file_.refuse_at(line_of(element.offset_debug()), cause);
}

double xml_file::weight(const pugi::xml_node& element, std::string value) const {
  std::ranges::replace(value, '\n', ' ');
  const double number = parse_number(trim(value)).value_or(NAN);
  if (!std::isfinite(number))
    refuse(element, "the weight " + in_quotes(value) + " is not a finite number");
  return number;
}

void xml_file::check_depth(const pugi::xml_node& element, std::size_t depth) const {
  if (depth > max_nesting)
    refuse(element, text("graphs are nested more than ", max_nesting, " deep"));
}

declared_graph parse_xml(text_file& file, const graph_file_options& options) {
  const auto xml = std::make_shared<const xml_file>(file);
  const std::string_view kind = tag_of(xml->root());
  if (kind != "graphml" && kind != "gexf")
    xml->refuse(xml->root(), "this XML is " + in_quotes(kind) + ", and neither GraphML nor GEXF");
  declared_graph found = kind == "gexf" ? parse_gexf(*xml, options) : parse_graphml(*xml, options);
  found.line_of = [xml](index_t offset) { return xml->line_of(offset); };
  return found;
}

}  // namespace rhodes::detail
