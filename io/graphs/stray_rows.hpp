// In a list of edges between names, a title or a footnote is much like a row.
#pragma once

#include <rhodes/io/tables/text_table.hpp>
#include <rhodes/rhs/network/graph.hpp>

namespace rhodes::detail {

/// Throws `input_error` if a line that was taken for a title may hold edges of the graph `read`.
void check_titles(const text_table& table, const graph& read);
/// Throws `input_error` if its last edge starts with a new word, and is unlike all the others.
void check_last_row(const text_table& table, const graph& read);
/// Throws `input_error` if the row just read may be a footnote.
void check_footnote(const text_table& table);
/// A quick test that spares most rows that check: a footnote follows a gap, or opens with a word
/// and a colon.
inline bool needs_footnote_check(const text_table& table) {
  const std::string_view label = table[0];
  return table.follows_gap() || (label.size() > 4 && label[1] >= 'A' && label[3] >= 'A' &&
                                 label.find(':', 4) != std::string_view::npos);
}

}  // namespace rhodes::detail
