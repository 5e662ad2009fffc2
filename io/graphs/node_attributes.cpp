#include <rhodes/io/graphs/declared_graph.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

std::vector<double> numbers_of_nodes(const declared_graph& found, const std::string& attribute,
                                     const text_file& file) {
  const auto& [usual, given] = found.node_attributes.at(attribute);
  const auto refuse = [&](std::size_t node, const auto&... cause) {
    file.refuse_at(found.line_of(found.nodes[node].place), "the node's attribute ",
                   in_quotes(attribute), cause...);
  };
  std::vector<const std::string*> spelled(found.nodes.size(), &usual);
  for (const auto& [node, value] : given) {
    if (std::exchange(spelled[node], &value) != &usual) refuse(node, " has several values");
  }
  std::vector<double> numbers;
  for (const std::string* each : spelled) {
    const std::string_view value = trim(*each);
    if (is_missing(value)) refuse(numbers.size(), " is missing");
    const double number = parse_number(value).value_or(parse_truth(value).value_or(NAN));
    if (!std::isfinite(number))
      refuse(numbers.size(), " is ", in_quotes(value), ", which is not a finite number");
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

std::unique_ptr<array_file> open_node_attributes(text_file& file,
                                                 const std::vector<std::string>& wanted) {
  std::string banner;
  const std::optional<declared_graph> found = parse_declared(format_of(file, banner), file, {});
  if (!found) {
    file.rewind();
    return {};
  }
  std::vector<std::string> known;
  for (const auto& [name, attribute] : found->node_attributes) known.push_back(name);
  require(!known.empty(), file.name(), " holds a graph whose nodes have no attribute");
  require(!wanted.empty(), file.name(), " holds a graph: give ", file.name(),
          ":ATTRIBUTE, with one of ", some_names(known));
  const std::vector<index_t> shape{std::ssize(found->nodes)};
  named_arrays arrays{{"node", {.shape = shape, .texts = found->node_names()}}};
  for (const std::string& name : wanted) {
    const auto alike = find_column(known, {name});
    require(alike.has_value(), file.name(), " has no attribute ", in_quotes(name),
            " of its nodes: give ", file.name(), ":ATTRIBUTE, with one of ", some_names(known));
    const std::string& own =
        found->node_attributes.contains(name) ? name : known[alike.value_or(0)];
    arrays.emplace_back(name, array_data{shape, numbers_of_nodes(*found, own, file)});
  }
  return held_arrays(file.name(), std::move(arrays));
}

}  // namespace rhodes::detail
