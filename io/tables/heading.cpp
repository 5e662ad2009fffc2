// The last rows of the sample show which columns hold values. A header is a row of words in those
// columns, above the first row that has values there. A row that may be a damaged one is kept, so
// that reading it fails.
#include <rhodes/io/tables/heading.hpp>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace rhodes::detail {
namespace {

// How far down a header is looked for below lines that could be rows.
constexpr std::size_t max_preamble = 20;

// A word, and not a mistyped number or a spreadsheet's error.
bool is_word(const sampled_row& row, std::size_t column) {
  const std::string_view cell = row[column];
  const bool is_bracketed_number = cell.starts_with('(') && cell.find_first_of("0123456789") == 1;
  const bool is_wide_digit = cell >= "\uff10" && cell < "\uff1a";
  return row.kind(column) == cell_type::text && cell.find_first_of("0123456789+-.") != 0 &&
         !cell.starts_with("\u2212") && !is_spreadsheet_error(cell) && !is_bracketed_number &&
         !is_wide_digit;
}

bool is_marked_unit(std::string_view cell) {
  const bool is_bracketed = (cell.starts_with('(') && cell.ends_with(')')) ||
                            (cell.starts_with('[') && cell.ends_with(']'));
  return cell == "-" || (is_bracketed && (cell.substr(1, cell.size() - 2) == "1" ||
                                          !parse_number(cell.substr(1, cell.size() - 2))));
}

// Such as kg, m/s2 or 1/s.
bool is_bare_unit(const sampled_row& row, std::size_t column, std::size_t max_length) {
  const std::string_view cell = row[column];
  const bool is_plain = cell.find_first_of("0123456789") == std::string_view::npos ||
                        cell.find_first_of("/^") != std::string_view::npos;
  const bool is_rate = cell.starts_with("1/") && cell.size() > 2 && cell[2] > '9';
  return cell.size() <= max_length && ((is_word(row, column) && is_plain) || is_rate);
}

std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

class heading_finder {
 public:
  heading_finder(const table_sample& sample, const table_hints& hints)
      : sample_(sample), rows_(sample.rows), hints_(hints) {
    const sampled_rows typical = rows_.last(typical_count(rows_.size()));
    std::map<std::size_t, int> votes;
    for (const sampled_row& row : typical) ++votes[row.written];
    const std::size_t written = std::ranges::max(typical, {}, [&](const sampled_row& row) {
                                  return votes[row.written];
                                }).written;
    for (const sampled_row& row : typical)
      width_ = std::max(width_, row.written == written ? row.size() : 0);
    for (std::size_t column = 0; column < width_; ++column)
      kinds_.push_back(type_of_column(typical, column));
    value_columns_ = std::ranges::count_if(kinds_, is_value);
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      for (std::size_t column = 0; column < rows_[at].size(); ++column) {
        if (rows_[at].kind(column) == cell_type::text) last_seen_[rows_[at][column]] = at;
      }
    }
    while (first_fit_ + 1 < rows_.size() && !fits(rows_[first_fit_])) ++first_fit_;
  }

  [[nodiscard]] table_heading find() const {
    std::optional<std::size_t> header = known_header();
    if (!header) header = header_of_labels();
    if (!header) header = header_of_words();
    std::size_t first = 0;
    while (first < header.value_or(first_fit_) && (header || !may_be_row(first))) ++first;
    if (hints_.has_header) header = *hints_.has_header ? std::optional(first) : std::nullopt;
    if (!header) return {commented_names(rows_[first]), first, {}, first};

    table_heading found{rows_[first].cells, first, first, first + 1};
    if (lacks_index_name(first)) found.names.insert(found.names.begin(), "");
    while (found.first_row + 1 < rows_.size() && gives_units(rows_[found.first_row]))
      ++found.first_row;
    return found;
  }

 private:
  [[nodiscard]] bool is_spaced() const { return sample_.dialect.separator == ' '; }
  [[nodiscard]] bool holds_text(std::size_t column) const {
    return column < width_ && kinds_[column] == cell_type::text;
  }
  [[nodiscard]] bool is_as_wide(const sampled_row& row) const {
    return is_spaced() ? row.size() == width_ : row.written >= width_;
  }

  // Of the row's cells outside the columns of text.
  template <class Test>
  [[nodiscard]] index_t count_cells(const sampled_row& row, const Test& test) const {
    index_t count = 0;
    for (std::size_t column = 0; column < row.size(); ++column)
      count += !holds_text(column) && test(column) ? 1 : 0;
    return count;
  }
  [[nodiscard]] index_t words_in(const sampled_row& row) const {
    return count_cells(row, [&](std::size_t column) { return is_word(row, column); });
  }
  [[nodiscard]] index_t values_in(const sampled_row& row) const {
    return count_cells(row, [&](std::size_t column) {
      const bool wants_date = column < width_ && kinds_[column] == cell_type::date;
      return wants_date ? is_value(row.kind(column)) : is_numeric(row.kind(column));
    });
  }

  [[nodiscard]] bool fits(const sampled_row& row) const {
    if (!is_as_wide(row)) return false;
    if (value_columns_ == 0) return !row[0].empty() && (width_ < 2 || !row[1].empty());
    const auto is_misplaced = [&](std::size_t column) {
      return row.kind(column) == cell_type::text && column < width_ && is_value(kinds_[column]);
    };
    return values_in(row) > 0 && count_cells(row, is_misplaced) == 0;
  }

  // Whether a name in the row comes again lower down, as a node's does, and a column's does not.
  [[nodiscard]] bool recurs(std::size_t at) const {
    return std::ranges::any_of(rows_[at].cells, [&](const std::string& cell) {
      const auto seen = last_seen_.find(cell);
      return seen != last_seen_.end() && seen->second > at &&
             rows_[seen->second].cells != rows_[at].cells;
    });
  }

  // Such as "node1 node2" above "node3 node4", or "u v" above "v w".
  [[nodiscard]] bool resembles_rows(std::size_t at) const {
    const std::string_view name = rows_[at][0];
    const bool has_number = without_number(name) != name;
    if (recurs(at) && (has_number || name.size() == 1)) return true;
    return has_number && at + 1 < rows_.size() &&
           without_number(rows_[at + 1][0]) == without_number(name);
  }

  [[nodiscard]] bool is_known(std::size_t at) const {
    const sampled_row& row = rows_[at];
    const bool has_width =
        is_spaced() ? row.size() == width_ || lacks_index_name(at) : row.size() > 1 || width_ < 2;
    if (!has_width || !hints_.is_header(row.cells)) return false;
    if (value_columns_ == 0) return !resembles_rows(at);
    return words_in(row) > 0 || (!recurs(at) && !resembles_rows(at));
  }

  [[nodiscard]] std::optional<std::size_t> known_header() const {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < first_fit_; ++at) found = is_known(at) ? at : found;
    if (!found && is_known(first_fit_)) found = first_fit_;
    // Details of an export may look like rows, but a gap sets them off.
    const std::size_t end = std::min(rows_.size() - 1, max_preamble);
    for (std::size_t at = first_fit_ + 1; !found && at < end && !recurs(at - 1); ++at) {
      if (rows_[at].follows_gap && values_in(rows_[at]) == 0 && is_known(at)) found = at;
    }
    return found;
  }

  // Whether the row names each row below it, as the header of a matrix does.
  [[nodiscard]] bool names_rows(std::size_t at) const {
    const sampled_row& row = rows_[at];
    const sampled_rows below = rows_.subspan(at + 1);
    if (below.size() < 2) return false;
    const bool has_corner = row.size() >= below[0].size() && row.size() + 1 != below[0].written;
    if (has_corner && (is_numeric(row.kind(0)) || row.size() < 3)) return false;
    std::unordered_set<std::string> names;
    for (std::size_t column = has_corner ? 1 : 0; column < row.size(); ++column) {
      if (holds_text(std::max<std::size_t>(column, 1))) return false;
      names.insert(lower_case(row[column]));
    }
    return std::ranges::all_of(
               below, [&](const sampled_row& each) { return names.erase(lower_case(each[0])); }) &&
           (names.empty() || !sample_.is_whole_file);
  }

  // As pandas heads columns that have no names, or numbers for names.
  [[nodiscard]] bool numbers_columns(std::size_t at) const {
    const sampled_row& row = rows_[at];
    if (counts_from(row.cells, 0)) {
      const auto starts_with_number = [](const sampled_row& each) {
        return is_numeric(each.kind(0));
      };
      return row.size() == width_ && width_ > 1 && !is_spaced() && kinds_[0] != cell_type::empty &&
             std::ranges::none_of(rows_.subspan(at + 1), starts_with_number);
    }
    if (row.size() < 2 || !row[0].empty() || row.size() != width_) return false;
    const auto names = std::span(row.cells).subspan(1);
    const bool is_labelled = holds_text(0) && value_columns_ + 1 == std::ssize(kinds_);
    return counts_from(names, 0) || (names.size() > 1 && counts_from(names, 1)) || is_labelled;
  }

  [[nodiscard]] std::optional<std::size_t> header_of_labels() const {
    for (std::size_t at = 0; at <= first_fit_ && at + 1 < rows_.size(); ++at) {
      if (names_rows(at)) return at;
      if (numbers_columns(at) && !rows_[at + 1][0].empty()) return at;
      if (at < first_fit_ && is_header_like(at)) break;
    }
    return {};
  }

  // R gives the column of its rows' names no name, and no cell in the header.
  [[nodiscard]] bool lacks_index_name(std::size_t at) const {
    const sampled_row& row = rows_[at];
    if (row.written + 1 != width_ || at + 1 == rows_.size()) return false;
    const sampled_rows below = rows_.subspan(at + 1);
    const bool is_labelled = holds_text(0) && value_columns_ + 1 == std::ssize(kinds_);
    const bool is_quoted = row.starts_quoted && below[0].starts_quoted;
    return names_rows(at) || (is_quoted && (is_labelled || below[0].kind(0) == cell_type::whole));
  }

  [[nodiscard]] bool is_header_like(std::size_t at) const {
    const sampled_row& row = rows_[at];
    if (lacks_index_name(at)) return true;
    const auto named = std::ranges::count_if(row.cells, std::not_fn(&std::string::empty));
    const auto needed = std::ssize(kinds_) - std::ranges::count(kinds_, cell_type::empty);
    // A header that is too short is still one, so that the rows are refused.
    const bool is_short = named > 1 && at + 1 == first_fit_ && !rows_[first_fit_].follows_gap;
    const bool has_width =
        is_spaced() ? row.size() == width_ : named + (row[0].empty() ? 1 : 0) >= needed || is_short;
    const bool is_wordy =
        words_in(row) > 0 || (row[0].empty() && (value_columns_ == 0 || !holds_text(0)));
    return has_width && is_wordy && values_in(row) == 0 && !recurs(at) &&
           !std::ranges::all_of(row.cells, [](const std::string& cell) {
             return cell.empty() || is_marked_unit(cell);
           });
  }

  [[nodiscard]] std::optional<std::size_t> header_of_words() const {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < first_fit_; ++at) {
      if (!is_header_like(at)) continue;
      const sampled_row& row = rows_[at];
      // Right below a header, one word in place of a value may be a mistake.
      const bool is_plain_name =
          width_ == 1 && row[0].find_first_of("0123456789") == std::string_view::npos;
      const bool is_sure = words_in(row) > 1 || is_plain_name || row.follows_gap;
      if (!found || (is_sure && (row.follows_gap || !gives_units(row, 2)))) found = at;
    }
    return found;
  }

  // Units are in brackets, or are words of at most `max_length` bytes below the columns of values.
  [[nodiscard]] bool gives_units(const sampled_row& row, std::size_t max_length = 8) const {
    std::size_t marked = 0;
    std::size_t bare = 0;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (is_marked_unit(row[column]))
        ++marked;
      else if (!holds_text(column) && is_bare_unit(row, column, max_length))
        ++bare;
      else if (!row[column].empty())
        return false;
    }
    return bare == 0 ? marked > 0 : width_ > 1 && (bare + marked > 1 || row[0].empty());
  }

  // Of a row above the first that fits, in a table with no header.
  [[nodiscard]] bool may_be_row(std::size_t at) const {
    const sampled_row& row = rows_[at];
    if (std::ranges::count(row.kinds, cell_type::text) == 0) return true;
    if (row.size() <= width_ && recurs(at)) return true;
    const bool lacks_only_values = row.size() > 1 && words_in(row) == 0;
    return is_as_wide(row) && (values_in(row) > 0 || lacks_only_values ||
                               (value_columns_ > 0 && !holds_text(0) && !is_word(row, 0)));
  }

  // Of the last comment above the first row.
  [[nodiscard]] std::vector<std::string> commented_names(const sampled_row& first) const {
    std::string_view comment;
    for (const auto& [line, remark] : sample_.remarks) {
      if (line < first.line && is_comment(remark))
        comment = trim(std::string_view(remark).substr(1));
    }
    const auto is_text = [](const std::string& cell) {
      return type_of_cell(cell) == cell_type::text;
    };
    std::vector<std::string> names;
    for (const char separator : {sample_.dialect.separator, ' ', ','}) {
      if (split_fields(comment, separator, names) && names.size() == first.size() &&
          std::ranges::all_of(names, is_text) &&
          (hints_.takes_any_comment || hints_.is_header(names)))
        return names;
    }
    return {};
  }

  const table_sample& sample_;
  sampled_rows rows_;
  const table_hints& hints_;
  std::size_t width_ = 0;
  std::vector<cell_type> kinds_;
  index_t value_columns_ = 0;
  std::unordered_map<std::string_view, std::size_t> last_seen_;  ///< The last row with each text.
  std::size_t first_fit_ = 0;
};

}  // namespace

table_heading find_heading(const table_sample& sample, const table_hints& hints) {
  return sample.rows.empty() ? table_heading() : heading_finder(sample, hints).find();
}

}  // namespace rhodes::detail
