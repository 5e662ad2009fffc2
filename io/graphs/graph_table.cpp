#include <rhodes/io/graphs/graph_table.hpp>

#include <rhodes/io/graphs/edge_columns.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

using column_pair = std::pair<std::size_t, std::size_t>;
using word_list = std::initializer_list<std::string_view>;

const word_list source_words{"source", "src", "from", "origin", "orig", "sender", "pre", "start"};
const word_list target_words{"target",   "dst",  "to",        "destination", "dest", "tgt",
                             "receiver", "post", "recipient", "end",         "sink"};

// Such as "source" and "target", or "from_bus" and "to_bus".
std::optional<column_pair> ends_by_role(const std::vector<std::string>& names, bool is_exact) {
  for (const std::string_view from : source_words) {
    for (std::size_t source = 0; source < names.size(); ++source) {
      if (!names[source].starts_with(from) || (names[source] == from) != is_exact) continue;
      const std::string rest = names[source].substr(from.size());
      if (is_one_of(rest, {"time", "date", "year"})) continue;
      for (const std::string_view to : target_words) {
        const auto target = std::ranges::find(names, text(to, rest));
        if (target != names.end()) return column_pair(source, target - names.begin());
      }
    }
  }
  return {};
}

// Such as "protein1" and "protein2", or "gene_a" and "gene_b", but not the genes BRCA1 and BRCA2.
std::optional<column_pair> ends_by_number(std::span<const std::string> spelled,
                                          const std::vector<std::string>& names) {
  for (std::size_t source = 0; source < names.size(); ++source) {
    std::string other = names[source];
    if (!other.ends_with('1') && !other.ends_with('a')) continue;
    const std::string stem = other.substr(0, other.size() - 1);
    const bool is_small = spelled[source][0] >= 'a' && spelled[source][0] <= 'z';
    const bool is_noun =
        stem.size() > 4 || (stem.size() > 2 && is_small) ||
        is_one_of(stem, {"id", "node", "gene", "user", "bus", "name", "city", "v", "x", "var"});
    ++other.back();
    const auto target = std::ranges::find(names, other);
    if (is_noun && target != names.end()) return column_pair(source, target - names.begin());
  }
  return {};
}

}  // namespace

std::optional<column_pair> named_ends(std::span<const std::string> names) {
  // A matrix may name its nodes anything.
  constexpr std::size_t max_list_width = 256;
  if (names.size() > max_list_width) return {};
  std::vector<std::string> simple(names.size());
  std::ranges::transform(names, simple.begin(), simplified);
  for (const bool is_exact : {true, false}) {
    if (const auto found = ends_by_role(simple, is_exact)) return found;
  }
  for (const auto& [from, to] : {std::pair{"i", "j"}, {"u", "v"}, {"fbus", "tbus"}}) {
    const auto source = find_column(simple, {from});
    const auto target = find_column(simple, {to});
    if (source && target) return column_pair(*source, *target);
  }
  const bool has_number = std::ranges::any_of(
      names, [](const std::string& name) { return is_numeric(type_of_cell(name)); });
  return has_number ? std::nullopt : ends_by_number(names, simple);
}

text_table graph_table(text_file& file, const graph_file_options& options) {
  const std::vector<std::string>& given = options.columns;
  const auto is_header = [&given](std::span<const std::string> cells) {
    if (!given.empty() && !parse_whole(given[0])) return find_column(cells, {given[0]}).has_value();
    const bool ends_with_weight =
        cells.size() == 3 && names_weight(cells[2]) && type_of_cell(cells[0]) == cell_type::text;
    return ends_with_weight || named_ends(cells).has_value();
  };
  return {file, {.is_header = is_header, .has_header = options.header}};
}

graph read_graph_table(text_file& file, const graph_file_options& options) {
  text_table table = graph_table(file, options);
  require(!table.rows().empty(), file.name(),
          table.names().empty() ? " holds no edges" : " has a header but no edges");
  require(options.form != graph_form::matrix || options.columns.empty(),
          "a matrix has no columns to choose");
  const edge_preamble declared(table);
  const bool lists_edges = options.form == graph_form::edges || !options.columns.empty() ||
                           declared.is_konect || declared.nodes || table.sample().has_attributes ||
                           (declared.way && table.width() < 4);
  const bool is_matrix =
      options.form == graph_form::matrix || (!lists_edges && holds_dense_matrix(table));
  graph read = is_matrix ? read_dense_matrix(table, options.direction.value_or(direction::directed))
                         : read_edge_list(table, declared, options);
  file.check_decimal_marks();
  return read;
}

}  // namespace rhodes::detail
