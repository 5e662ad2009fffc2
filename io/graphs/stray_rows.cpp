#include <rhodes/io/graphs/stray_rows.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

// Such as "a" and "b", or "n1" and "n20".
bool is_named_alike(std::string_view one, std::string_view other) {
  const auto stem = [](std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  };
  return (one.size() == 1 && other.size() == 1) || stem(one) == stem(other);
}

bool has_same_case(std::string_view one, std::string_view other) {
  const auto is_capital = [](std::string_view word) { return word[0] >= 'A' && word[0] <= 'Z'; };
  return !one.empty() && !other.empty() && is_capital(one) == is_capital(other);
}

bool may_hold_edges(const sampled_row& title, const sampled_row& first, const graph& read) {
  if (title.size() < 2) return false;
  const auto nodes = std::ranges::count_if(title.cells, [&](const std::string& word) {
    return std::ranges::count(read.node_names(), word) > 0;
  });
  if (first.follows_gap) return 2 * nodes >= std::ssize(title.cells);
  const bool ends_with_numbers =
      title.size() > 2 && first.kind(0) == cell_type::text &&
      std::all_of(title.kinds.begin() + 2, title.kinds.end(), is_numeric);
  const bool lists_names =
      first.kind(0) == cell_type::text && std::ranges::none_of(title.kinds, is_numeric) &&
      std::ranges::all_of(title.cells,
                          [&](const std::string& word) { return has_same_case(word, first[0]); });
  return nodes > 0 || ends_with_numbers || lists_names ||
         (is_named_alike(title[0], first[0]) && is_named_alike(title[1], first[0]));
}

bool has_caption_mark(std::string_view cell) {
  return cell.ends_with(':') || cell.find(": ") != std::string_view::npos ||
         cell.starts_with("\u00a9") || cell.starts_with("* ");
}

constexpr const char* footnote_or_edge =
    "this may be a footnote or an edge. Start a footnote with #, or move an edge to the top";

}  // namespace

void check_last_row(const text_table& table, const graph& read) {
  if (read.node_names().empty() || read.edges() < 3) return;
  const auto has_numbers = [&read](const edge& each) {
    return std::pair(is_numeric(type_of_cell(read.node_names()[each.source])),
                     is_numeric(type_of_cell(read.node_names()[each.target])));
  };
  const edge last = read.edge_at(read.edges() - 1);
  const std::pair<bool, bool> own = has_numbers(last);
  if (own.first) return;
  for (index_t e = 0; e + 1 < read.edges(); ++e) {
    const edge each = read.edge_at(e);
    if (each.source == last.source || each.target == last.source || has_numbers(each) == own)
      return;
  }
  throw input_error(text(table.file().name(), ", the last row: ", footnote_or_edge));
}

void check_titles(const text_table& table, const graph& read) {
  for (const sampled_row& title : table.bare_titles()) {
    if (!may_hold_edges(title, table.rows()[0], read)) continue;
    table.file().refuse_at(title.line,
                           "this may be a title, or hold edges. Start a title with #. Give each "
                           "edge a row of its own, and all rows the same columns");
  }
}

void check_footnote(const text_table& table) {
  const std::string_view label = table[0];
  const std::string opening = lower_case(label.substr(0, label.find_first_of(": ")));
  const bool is_announced = is_one_of(opening, {"source", "sources", "note", "notes", "copyright"});
  if (!is_announced && !table.follows_gap()) return;
  const bool is_phrase = label.find(' ') != std::string_view::npos;
  const bool is_marked = has_caption_mark(label);
  if (!is_marked && !is_phrase && !is_announced) return;
  // It is a row if an earlier one is like it.
  const bool has_number = is_numeric(type_of_cell(table[1]));
  const auto is_like = [&](const sampled_row& row) {
    if (row.line >= table.file().line_number()) return false;
    if (std::ranges::count(row.cells, label) > 0) return true;
    if (is_marked) return std::ranges::any_of(row.cells, has_caption_mark);
    return row.kind(0) == cell_type::text && is_numeric(row.kind(1)) == has_number &&
           (!is_announced || !is_phrase || row[0].find(' ') != std::string_view::npos);
  };
  if (table.rows()[0].line < table.file().line_number() &&
      std::ranges::none_of(table.rows(), is_like)) {
    table.file().refuse(footnote_or_edge);
  }
}

}  // namespace rhodes::detail
