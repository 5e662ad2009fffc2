#include <rhodes/io/graphs/edge_labels.hpp>

#include <rhodes/io/graphs/edge_columns.hpp>
#include <rhodes/io/graphs/edge_gatherer.hpp>
#include <rhodes/io/input/array_labels.hpp>
#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>
#include <map>

namespace rhodes::detail {
namespace {

using name_pair = std::pair<std::string_view, std::string_view>;
using node_pair = std::pair<index_t, index_t>;

constexpr std::size_t max_label_columns = 32;
constexpr index_t max_sampled_labels = 200;

// The first cells of a column that may name edges or their ends.
struct label_column {
  std::size_t number;
  std::string name;
  bool is_text;
  std::vector<std::string> cells{};
};

// The numbers of two columns, or twice that of one that names both ends.
struct end_columns {
  std::size_t source;
  std::size_t target;
};

std::string_view unwrapped(std::string_view name) {
  constexpr std::string_view wrapping = " '()[]";
  name.remove_prefix(std::min(name.find_first_not_of(wrapping), name.size()));
  return name.substr(0, name.find_last_not_of(wrapping) + 1);
}

class end_finder {
 public:
  end_finder(const graph& topology, const std::string& file)
      : topology_(topology), file_(file), finder_(topology) {}

  // Of a label such as a->b, a-b or ('a', 'b'). A name may hold the same mark.
  [[nodiscard]] name_pair split(std::string_view label) const {
    name_pair first;
    for (const std::string_view mark : {"<->", "->", "\u2192", "=>", "<-", "--", " to ", ",", ">",
                                        "|", ";", ":", "-", "\u2013", "_", "/", " "}) {
      for (std::size_t at = label.find(mark); at != std::string_view::npos;
           at = label.find(mark, at + 1)) {
        name_pair ends(trim(label.substr(0, at)), trim(label.substr(at + mark.size())));
        if (mark == "<-") std::swap(ends.first, ends.second);
        if (are_nodes(ends)) return ends;
        ends = {unwrapped(ends.first), unwrapped(ends.second)};
        if (are_nodes(ends)) return ends;
        if (first.first.empty()) first = ends;
      }
    }
    return first;
  }

  // `is_ordered` says that a source's column would come before its target's.
  [[nodiscard]] std::optional<end_columns> find(std::vector<label_column> columns,
                                                bool is_ordered) const {
    std::erase_if(columns, [](const label_column& column) {
      return !column.is_text && (names_weight(column.name) || names_no_weight(column.name));
    });
    columns.resize(std::min(columns.size(), max_label_columns));
    std::vector<reading> readings;
    for (const label_column& source : columns) {
      for (const label_column& target : columns) {
        if (auto found = reading_of(source, target)) readings.push_back(std::move(*found));
      }
    }
    count_edges(readings);
    std::erase_if(readings, [](const reading& each) {
      return !each.is_text && 2 * each.as_listed <= std::ssize(each.ends);
    });
    if (readings.empty()) return {};
    const auto rank = [&](const reading& each) {
      return std::pair(each.as_listed, is_ordered && each.columns.source <= each.columns.target);
    };
    const reading& best = *std::ranges::max_element(readings, {}, rank);
    for (const reading& other : readings) {
      require(rank(other) < rank(best) || other.ends == best.ends, file_,
              " could name the edges' ends in more than one way: call the right columns 'source' "
              "and 'target'");
    }
    return best.columns;
  }

 private:
  struct reading {
    end_columns columns;
    bool is_text;
    std::vector<node_pair> ends{};
    index_t as_listed = 0;  ///< The count of the graph's edges that it names.
  };

  [[nodiscard]] bool are_nodes(const name_pair& ends) const {
    return finder_.find(ends.first) >= 0 && finder_.find(ends.second) >= 0;
  }

  [[nodiscard]] node_pair key_of(index_t source, index_t target) const {
    const bool turns = topology_.direction() != direction::directed && target < source;
    return turns ? node_pair(target, source) : node_pair(source, target);
  }

  // None unless most rows name two nodes, or hold an arrow.
  [[nodiscard]] std::optional<reading> reading_of(const label_column& source,
                                                  const label_column& target) const {
    const bool is_joined = &source == &target;
    if (is_joined && !source.is_text) return {};
    reading found{{source.number, target.number}, source.is_text && target.is_text};
    std::size_t named = 0;
    for (std::size_t row = 0; row < source.cells.size(); ++row) {
      const std::string& cell = source.cells[row];
      const name_pair ends = is_joined ? split(cell) : name_pair(cell, target.cells[row]);
      named += are_nodes(ends) || (is_joined && cell.find("->") != std::string::npos) ? 1 : 0;
      found.ends.push_back(key_of(finder_.find(ends.first), finder_.find(ends.second)));
    }
    if (2 * named <= source.cells.size()) return {};
    return found;
  }

  // In one pass over the graph.
  void count_edges(std::vector<reading>& readings) const {
    if (readings.empty()) return;
    std::map<node_pair, std::vector<reading*>> naming;
    for (reading& each : readings) {
      for (const node_pair& ends : each.ends) {
        std::vector<reading*>& known = naming[ends];
        if (known.empty() || known.back() != &each) known.push_back(&each);
      }
    }
    for (index_t e = 0; e < topology_.edges(); ++e) {
      const auto [source, target, weight] = topology_.edge_at(e);
      if (const auto found = naming.find(key_of(source, target)); found != naming.end()) {
        for (reading* each : found->second) ++each->as_listed;
      }
    }
  }

  const graph& topology_;
  const std::string& file_;
  node_finder finder_;
};

// `next` moves to a row and gives its value, and `cell` then gives its labels.
graph gathered(const end_finder& finder, end_columns columns, const auto& next, const auto& cell) {
  edge_gatherer edges;
  std::vector<double> values;
  while (const std::optional<double> value = next()) {
    const auto source = cell(columns.source);
    const auto target = cell(columns.target);
    const name_pair ends =
        columns.source == columns.target ? finder.split(source) : name_pair(source, target);
    edges.add_edge(ends.first, ends.second);
    values.push_back(*value);
  }
  return edges.finish(std::move(values), direction::directed, [](const std::string& /*note*/) {});
}

std::optional<graph> in_table(text_table& table, const graph& topology, const std::string& part) {
  if (table.width() < 2 || table.rows().empty()) return {};
  const std::size_t chosen = part.empty() ? table.width() - 1 : table.column_named(part);
  std::vector<label_column> labels;
  for (std::size_t c = 0; c < table.width(); ++c) {
    const table_column& column = table.columns()[c];
    const bool only_counts =
        column.is_index && table.index_width() == 1 && counts_rows(table.rows(), c);
    if (c == chosen || only_counts || column.kind == cell_type::real) continue;
    labels.push_back({c, column.name, column.kind == cell_type::text});
    for (const sampled_row& row : table.rows()) labels.back().cells.emplace_back(row[c]);
  }
  const end_finder finder(topology, table.file().name());
  const std::optional<end_columns> ends = finder.find(std::move(labels), true);
  if (!ends) return {};
  // Without a choice, the last column must be the only other one of numbers.
  for (std::size_t c = table.index_width(); part.empty() && c < chosen; ++c) {
    if (c != ends->source && c != ends->target && is_numeric(table.columns()[c].kind)) return {};
  }
  const auto next = [&] {
    return table.next_row() ? std::optional(table.number(chosen, "the delay")) : std::nullopt;
  };
  graph listed = gathered(finder, *ends, next, [&](std::size_t column) { return table[column]; });
  table.file().check_decimal_marks();
  return listed;
}

// The two ends in an array such as `edge_index`, which has a row for each end, or `edges`.
named_arrays paired_ends(array_file& arrays, index_t count) {
  for (const std::string& name : arrays.names()) {
    const std::string leaf = lower_case(name.substr(name.find_last_of("/.") + 1));
    if (leaf.find("edge") == std::string::npos && leaf.find("link") == std::string::npos) continue;
    if (arrays.read_sparse(name)) continue;
    const array_data both = arrays.read(name);
    const bool has_rows = both.shape == std::vector<index_t>{2, count} &&
                          (count != 2 || leaf.find("index") != std::string::npos);
    if (!has_rows && both.shape != std::vector<index_t>{count, 2}) continue;
    if (!std::ranges::all_of(both.numbers, is_whole)) continue;
    named_arrays ends{{"source", {}}, {"target", {}}};
    for (index_t k = 0; k < 2 * count; ++k)
      ends[has_rows ? k / count : k % 2].second.texts.push_back(label_at(both, k));
    return ends;
  }
  return {};
}

std::optional<graph> in_arrays(array_file& arrays, const graph& topology, const std::string& file,
                               const std::string& part) {
  const std::vector<std::string> all = part.empty() ? data_names(arrays) : arrays.names();
  const auto chosen = part.empty() && all.size() == 1 ? 0 : find_column(all, {part});
  if (!chosen) return {};
  const array_data values = arrays.read(all[*chosen]);
  const index_t count = std::ssize(values.numbers);
  if (std::ranges::count(values.shape, count) == 0) return {};
  named_arrays lists = paired_ends(arrays, count);
  if (lists.empty()) lists = lists_beside(arrays, all[*chosen], count);
  std::vector<label_column> labels;
  std::vector<std::string> names;
  for (const auto& [name, list] : lists) {
    names.push_back(name.substr(name.find_last_of("/.") + 1));
    labels.push_back({labels.size(), names.back(), !list.texts.empty()});
    for (index_t k = 0; k < std::min(count, max_sampled_labels); ++k)
      labels.back().cells.push_back(label_at(list, k));
  }
  const end_finder finder(topology, file);
  const auto named = named_ends(names);
  const std::optional<end_columns> ends =
      named ? end_columns{named->first, named->second} : finder.find(std::move(labels), false);
  if (!ends) return {};
  index_t row = -1;
  const auto next = [&] {
    return ++row < count ? std::optional(values.numbers[row]) : std::nullopt;
  };
  return gathered(finder, *ends, next,
                  [&](std::size_t column) { return label_at(lists[column].second, row); });
}

}  // namespace

std::optional<graph> read_labelled_edges(const std::filesystem::path& path, const graph& topology,
                                         const delay_file_options& options) {
  std::string part = options.part;
  byte_source source(path, options.on_note, part);
  if (const auto arrays = open_arrays(source))
    return in_arrays(*arrays, topology, source.name(), part);
  text_file file(source, options.decimal);
  if (std::string banner; format_of(file, banner) != text_format::table) return {};
  text_table table = graph_table(file, {});
  return in_table(table, topology, part);
}

}  // namespace rhodes::detail
