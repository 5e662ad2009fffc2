// Node-link JSON, as NetworkX and D3 have it: {"directed": ..., "nodes": [...], "links": [...]}.
// RapidJSON takes the NaN that Python writes, and gives each number as it is spelled.
#include <rhodes/io/graphs/declared_graph.hpp>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

class node_link_reader {
 public:
  node_link_reader(text_file& file, const graph_file_options& options)
      : file_(file), options_(options), content_(whole_text(file)), stream_(content_.c_str()) {}

  declared_graph read() {
    constexpr unsigned flags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseIterativeFlag |
                               rapidjson::kParseNumbersAsStringsFlag;
    events handler{{}, *this};
    const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<flags>(stream_, handler);
    if (parsed.IsError())
      file_.refuse_at(line_at(parsed.Offset()), "the JSON is truncated or corrupt: ",
                      rapidjson::GetParseError_En(parsed.Code()));
    require(has_nodes_ && has_links_, file_.name(),
            " is JSON, but not a node-link graph, with 'nodes' and either 'links' or 'edges'");
    for (declared_graph::link& each : found_.links) each.is_directed = is_directed_.value_or(true);
    found_.says_direction = is_directed_.has_value();
    resolve_places();
    return std::move(found_);
  }

 private:
  enum class kind { text, number, other };
  struct level {
    bool is_array;
    std::string key{};
  };

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON calls them by name
  struct events : rapidjson::BaseReaderHandler<> {
    node_link_reader& to;

    bool Null() { return to.take("null", kind::other); }
    bool Bool(bool truth) { return to.take(truth ? "true" : "false", kind::other); }
    bool RawNumber(const char* at, unsigned size, bool /*copy*/) {
      return to.take({at, size}, kind::number);
    }
    bool String(const char* at, unsigned size, bool /*copy*/) {
      return to.take({at, size}, kind::text);
    }
    bool Key(const char* at, unsigned size, bool /*copy*/) {
      to.open_.back().key.assign(at, size);
      return true;
    }
    bool StartObject() { return to.open(false); }
    bool StartArray() { return to.open(true); }
    bool EndObject(unsigned /*count*/) { return to.close(); }
    bool EndArray(unsigned /*count*/) { return to.close(); }
  };
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  // Offsets only grow.
  index_t line_at(std::size_t offset) {
    for (; counted_ < std::min(offset, content_.size() - 1); ++counted_)
      line_ += content_[counted_] == '\n' ? 1 : 0;
    return line_;
  }
  index_t line() { return line_at(stream_.Tell()); }

  [[nodiscard]] bool is_in_nodes() const { return !open_.empty() && open_[0].key == "nodes"; }
  [[nodiscard]] bool is_in_links() const {
    return !open_.empty() && (open_[0].key == "links" || open_[0].key == "edges");
  }
  [[nodiscard]] bool is_in_lists() const { return is_in_nodes() || is_in_links(); }
  // An array where a node's or an edge's value belongs: Python's tuples are saved so.
  [[nodiscard]] bool is_in_tuple() const {
    return is_in_lists() && open_.size() > 3 && open_[3].is_array;
  }

  [[noreturn]] void refuse_shape() {
    file_.refuse_at(line(), in_quotes(open_[0].key), " must be a list of objects");
  }

  bool open(bool is_array) {
    if (open_.size() == max_nesting)
      file_.refuse_at(line(), "values are nested more than ", max_nesting, " deep");
    if (is_in_lists() && open_.size() <= 2 && is_array != (open_.size() == 1)) refuse_shape();
    if (is_in_lists() && open_.size() == 1 &&
        std::exchange(is_in_nodes() ? has_nodes_ : has_links_, true))
      file_.refuse_at(line(), in_quotes(open_[0].key), " is a second list of the same things");
    if (is_in_nodes() && open_.size() == 2) found_.nodes.push_back({{}, {}, line()});
    if (is_in_links() && open_.size() == 2) found_.links.push_back({{}, {}, {}, false, line()});
    if (open_.size() == 2) has_named_weight_ = false;
    if (is_in_links() && open_.size() == 3 && is_weight(open_[2].key, options_))
      file_.refuse_at(line(), "the weight is not one number");
    open_.push_back({is_array});
    if (is_in_tuple()) add_to_tuple("(");
    return true;
  }

  bool close() {
    const bool was_in_tuple = is_in_tuple();
    open_.pop_back();
    if (was_in_tuple) tuple_ += ')';
    return !was_in_tuple || is_in_tuple() || take(std::exchange(tuple_, {}), kind::text);
  }

  void add_to_tuple(const std::string& item) {
    tuple_ += tuple_.empty() || tuple_.ends_with('(') ? item : ", " + item;
  }

  // Some writers keep the attributes in an object of their own.
  [[nodiscard]] bool is_at_attribute() const {
    return open_.size() == 3 ||
           (open_.size() == 4 && (open_[2].key == "attributes" || open_[2].key == "data"));
  }

  bool take(const std::string& value, kind type) {
    if (open_.size() == 1 && open_[0].key == "directed") {
      is_directed_ = value == "true" || value == "1";
      if (!*is_directed_ && value != "false" && value != "0")
        file_.refuse_at(line(), "'directed' must be true or false");
    }
    if (is_in_lists() && open_.size() <= 2) refuse_shape();
    if (is_in_tuple())
      add_to_tuple(type == kind::text ? "'" + value + "'" : value);
    else if (is_in_nodes() && is_at_attribute())
      take_of_node(open_.back().key, value, found_.nodes.back());
    else if (is_in_links() && is_at_attribute())
      take_of_link(open_.back().key, value, type, found_.links.back());
    return true;
  }

  void take_of_node(const std::string& key, const std::string& value, declared_graph::node& it) {
    if (key == "id" || (key == "key" && it.id.empty())) it.id = value;
    if (key == "name" || (key == "label" && !it.label)) it.label = value;
    found_.set_of_last_node(key, value);
  }

  // D3's examples call the weight "value".
  void take_of_link(const std::string& key, const std::string& value, kind type,
                    declared_graph::link& it) {
    if (key == "source" || key == "target") {
      (key == "source" ? it.source : it.target) = value;
      are_ends_numbers_ = are_ends_numbers_ && type == kind::number;
    } else if (is_weight(key, options_) || (key == "value" && options_.weight.empty() &&
                                            !has_named_weight_ && type == kind::number)) {
      it.weight = parse_number(value).value_or(NAN);
      if (!std::isfinite(*it.weight))
        file_.refuse_at(line(), "the weight ", in_quotes(value), " is not a finite number");
      has_named_weight_ = is_weight(key, options_);
    } else if (type == kind::number && key != "id" && key != "key") {
      found_.attributes.insert(key);
    }
  }

  // In older files an edge's ends are places in the list of nodes. Then no id is a number.
  void resolve_places() {
    const auto has_number = [](const declared_graph::node& it) {
      return parse_number(it.id).has_value();
    };
    if (!are_ends_numbers_ || std::ranges::any_of(found_.nodes, has_number)) return;
    for (std::size_t k = 0; k < found_.nodes.size(); ++k) {
      declared_graph::node& it = found_.nodes[k];
      if (!it.id.empty()) it.label = it.id;
      it.id = text(k);
    }
    found_.prefers_labels = true;
  }

  text_file& file_;
  const graph_file_options& options_;
  std::string content_;
  rapidjson::StringStream stream_;
  std::size_t counted_ = 0;
  index_t line_ = 1;
  std::vector<level> open_;
  std::string tuple_;
  std::optional<bool> is_directed_;
  bool has_nodes_ = false;
  bool has_links_ = false;
  bool has_named_weight_ = false;
  bool are_ends_numbers_ = true;
  declared_graph found_;
};

}  // namespace

declared_graph parse_node_link(text_file& file, const graph_file_options& options) {
  return node_link_reader(file, options).read();
}

}  // namespace rhodes::detail
