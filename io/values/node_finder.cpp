#include <rhodes/io/values/node_finder.hpp>

#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/unicode.hpp>

#include <algorithm>

namespace rhodes::detail {

bool names_nodes(std::string_view name) {
  return is_one_of(simplified(name), {"node", "nodes", "id", "ids", "name", "names", "label",
                                      "labels", "nodeid", "nodename", "vertex"});
}

node_finder::node_finder(const graph& nodes) : count_(nodes.nodes()) {
  by_id_.reserve(nodes.node_ids().size());
  for (const index_t id : nodes.node_ids()) by_id_.emplace_back(id, by_id_.size());
  for (const std::string& name : nodes.node_names()) {
    const auto node = static_cast<int>(&name - nodes.node_names().data());
    by_name_.emplace(is_ascii(name) ? name : respelled_.emplace_back(composed(name)), node);
    if (const auto id = parse_whole(name)) by_id_.emplace_back(*id, node);
  }
  if (by_id_.size() < nodes.node_names().size()) by_id_.clear();
  std::ranges::sort(by_id_);
}

int node_finder::find(std::string_view name) const {
  if (!by_name_.empty()) {
    const auto found = is_ascii(name) ? by_name_.find(name) : by_name_.find(composed(name));
    if (found != by_name_.end()) return found->second;
    if (by_id_.empty()) return -1;
  }
  const std::optional<index_t> id = parse_whole(name);
  if (!id) return -1;
  if (by_id_.empty()) return *id >= 0 && *id < count_ ? static_cast<int>(*id) : -1;
  const auto found = std::ranges::equal_range(by_id_, *id, {}, &std::pair<index_t, int>::first);
  return found.size() == 1 ? found.front().second : -1;
}

void node_column::add(std::string_view name, index_t line) {
  const int node = finder_->find(name);
  const auto place = [&] { return in_quotes(name) + (line > 0 ? text(" on line ", line) : ""); };
  if (node < 0 && stranger_.empty()) stranger_ = place();
  if (node >= 0 && row_of_[node] >= 0 && repeat_.empty()) repeat_ = place();
  if (node >= 0 && row_of_[node] < 0) {
    row_of_[node] = rows_;
    ++found_;
  }
  ++rows_;
}

std::vector<double> node_column::arrange(const std::vector<std::vector<double>>& columns,
                                         const byte_source& source) const {
  require(repeat_.empty(), source.name(), " names a node twice: ", repeat_);
  if (!is_complete()) {
    const index_t lacking = std::ranges::find(row_of_, -1) - row_of_.begin();
    throw input_error(text(source.name(), " has no value for ", nodes_->nodes() - found_,
                           " of the ", nodes_->nodes(), " nodes, such as ",
                           in_quotes(nodes_->node_name(lacking)),
                           stranger_.empty() ? "" : "; and the graph has no node " + stranger_));
  }
  require(rows_ == found_, source.name(), " has values for ", rows_ - found_,
          rows_ - found_ == 1 ? " node" : " nodes", " that the graph lacks, such as ", stranger_,
          ". Remove them, or add them to the graph: in an edge list, a node with no edges needs "
          "one to itself, of weight 0");
  std::vector<double> values;
  values.reserve(columns.size() * row_of_.size());
  for (const std::vector<double>& column : columns) {
    for (const index_t row : row_of_) values.push_back(column[row]);
  }
  return values;
}

void note_order(const byte_source& source, const graph* nodes) {
  if (nodes == nullptr || nodes->node_names().size() < 2) return;
  source.note("it names no nodes, so its values go to them in the graph's order: ",
              in_quotes(nodes->node_name(0)), ", ", in_quotes(nodes->node_name(1)), " and so on");
}

}  // namespace rhodes::detail
