// pugixml's elements, whatever prefix a writer gave to their namespace.
#pragma once

#include <pugixml.hpp>

#include <string_view>
#include <vector>

namespace rhodes::detail {

/// Of an element or an attribute, without the prefix.
std::string_view tag_of(const auto& named) {
  const std::string_view name = named.name();
  return name.substr(name.find(':') + 1);
}

/// The first such child; it may be null.
inline pugi::xml_node child_of(const pugi::xml_node& parent, std::string_view tag) {
  return parent.find_child([tag](const pugi::xml_node& child) { return tag_of(child) == tag; });
}

inline std::vector<pugi::xml_node> children_of(const pugi::xml_node& parent, std::string_view tag) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node& child : parent.children()) {
    if (tag_of(child) == tag) found.push_back(child);
  }
  return found;
}

}  // namespace rhodes::detail
