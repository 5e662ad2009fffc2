#include <rhodes/io/tables/sample.hpp>

#include <rhodes/io/tables/dates.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr std::size_t max_sampled_rows = 200;
// A wide matrix is sampled only as far as its layout needs.
constexpr std::size_t min_sampled_rows = 12;
constexpr std::size_t max_sampled_bytes = std::size_t{1} << 18;

using line_list = std::span<const std::string_view>;

// Removes NetworkX's dictionary from the end of a line, and returns it.
std::string_view take_attributes(std::string_view& line) {
  if (!line.ends_with('}')) return {};
  const std::size_t open = std::min(line.find("{'"), line.rfind("{}"));
  if (open == std::string_view::npos || open == 0) return {};
  const std::string_view attributes = line.substr(open);
  line = trim(line.substr(0, open));
  return attributes;
}

bool separates(char separator, std::string_view line) {
  field_list cells;
  take_attributes(line);
  return cells.split(separator == '\t' ? line : trim(line), separator) && cells.written() > 1;
}

bool separates_most(char separator, line_list lines) {
  const auto count = std::ranges::count_if(
      lines, [separator](std::string_view line) { return separates(separator, line); });
  return 2 * count >= std::ssize(lines);
}

// Lists of numbers often mix tabs and spaces.
bool is_spaced_numbers(std::string_view line) {
  field_list cells;
  cells.split(line, '\t');
  return line.find_first_not_of("0123456789+-.eE \t") == std::string_view::npos &&
         std::ranges::any_of(cells.copy(), [](const std::string& cell) {
           return cell.find(' ') != std::string::npos && !parse_date(cell);
         });
}

// Such as "omega" above "0,5" and "1,25": one name, so one column.
bool has_one_named_column(line_list lines, const std::function<bool(const std::string&)>& is_name) {
  const auto header = std::ranges::find_if(lines, [&](std::string_view line) {
    return !separates(',', line) && !separates(' ', line) && is_name(std::string(trim(line)));
  });
  return lines.end() - header > 2 &&
         std::all_of(header + 1, lines.end(),
                     [](std::string_view line) { return is_numeric(type_of_cell(trim(line))); });
}

// Where the rows lack their later cells, only the header shows the separator.
char separator_in_header(line_list lines, const std::function<bool(const std::string&)>& is_name) {
  std::vector<std::string> cells;
  for (const std::string_view line : lines) {
    for (const char separator : {'\t', ';', ','}) {
      if (split_fields(line, separator, cells) && cells.size() > 1 &&
          std::ranges::any_of(cells, is_name))
        return separator;
    }
  }
  return ' ';
}

char separator_of(line_list all, bool has_decimal_commas,
                  const std::function<bool(const std::string&)>& is_name) {
  const line_list lines = all.last(typical_count(all.size()));
  const auto is_date = [](std::string_view line) { return parse_date(trim(line)).has_value(); };
  if (std::ranges::all_of(lines, is_date) || has_one_named_column(all, is_name))
    return no_separator;
  if (separates_most('\t', lines)) {
    // Tabs that only indent or end a line separate nothing.
    const bool is_inner =
        std::ranges::any_of(all, [](std::string_view line) { return separates('\t', trim(line)); });
    if (is_inner && std::ranges::none_of(lines, is_spaced_numbers)) return '\t';
  }
  if (separates_most(';', lines)) return ';';
  if (!has_decimal_commas && separates_most(',', lines)) return ',';
  // A name may hold bars, as in sp|P04637|P53, so they separate only where blanks do not.
  const auto shows_bars = [](std::string_view line) {
    return separates('|', line) &&
           (!separates(' ', line) || line.find(" | ") != std::string_view::npos);
  };
  if (separates_most('|', lines) && std::ranges::any_of(all, shows_bars)) return '|';
  return separates_most(' ', lines) ? ' ' : separator_in_header(all, is_name);
}

bool is_sample_full(std::size_t rows, std::size_t bytes) {
  return rows >= max_sampled_rows || (rows >= min_sampled_rows && bytes > max_sampled_bytes);
}

// Excel's "sep=;".
bool declares_separator(std::string_view line) {
  return line.size() == 5 && lower_case(line).starts_with("sep=");
}

std::size_t margin_of(sampled_rows rows) {
  std::optional<std::size_t> margin;
  for (const sampled_row& row : rows) {
    const auto first = std::ranges::find_if_not(row.cells, &std::string::empty);
    // A title may stand in the margin.
    if (row.size() > 1 || row.kind(0) != cell_type::text)
      margin = std::min<std::size_t>(margin.value_or(row.size()), first - row.cells.begin());
  }
  return margin.value_or(0);
}

}  // namespace

cell_type type_of_cell(std::string_view cell) {
  if (cell.empty()) return cell_type::empty;
  if (is_missing(cell)) return cell_type::missing;
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  if (const std::optional<double> number = parse_number(pointed)) {
    if (!std::isfinite(*number)) return cell_type::missing;
    return parse_whole(cell) ? cell_type::whole : cell_type::real;
  }
  if (parse_truth(cell)) return cell_type::whole;
  return parse_date(cell) ? cell_type::date : cell_type::text;
}

cell_type type_of_column(sampled_rows rows, std::size_t column) {
  const auto count = [&](cell_type kind) {
    return std::ranges::count(rows, kind, [&](const sampled_row& row) { return row.kind(column); });
  };
  const index_t reals = count(cell_type::real);
  const index_t numbers = reals + count(cell_type::whole);
  const index_t dates = count(cell_type::date);
  if (count(cell_type::text) > numbers + dates) return cell_type::text;
  if (dates > numbers) return cell_type::date;
  return reals > 0 ? cell_type::real : numbers > 0 ? cell_type::whole : cell_type::empty;
}

bool counts_rows(sampled_rows rows, std::size_t column) {
  index_t next = !rows.empty() && rows[0][column] == "1" ? 1 : 0;
  return std::ranges::all_of(rows,
                             [&](const sampled_row& row) { return row[column] == text(next++); });
}

bool counts_from(std::span<const std::string> cells, std::size_t start) {
  return !cells.empty() &&
         std::ranges::all_of(cells, [&](const std::string& cell) { return cell == text(start++); });
}

std::size_t typical_count(std::size_t lines) {
  return lines <= 2 ? std::min<std::size_t>(lines, 1) : std::max<std::size_t>(2, lines / 3);
}

bool is_remark(std::string_view line) {
  const bool is_rule =
      line.find_first_not_of("-=+|: \t") == std::string_view::npos &&
      (line.find("---") != std::string_view::npos || line.find("===") != std::string_view::npos);
  if (is_rule || line.starts_with("```")) return true;
  return is_comment(line) && !is_spreadsheet_error(line.substr(0, line.find_first_of(",;\t")));
}

std::string_view table_dialect::split(text_file& file, std::string_view line,
                                      field_list& cells) const {
  // A tab at either end stands beside an empty cell.
  if (separator != '\t') line = trim(line);
  const std::string_view attributes = take_attributes(line);
  file.split(line, separator, cells);
  if (separator == '\t' && cells.written() == 1 && is_spaced_numbers(line)) cells.split(line, ' ');
  for (std::size_t column = 0; column < margin; ++column) {
    if (!cells[column].empty()) file.refuse(in_quotes(cells[column]), " is left of the table");
  }
  if (margin > 0) cells.drop_first(margin);
  return attributes;
}

table_sample::table_sample(text_file& file,
                           const std::function<bool(const std::string&)>& is_name) {
  std::vector<std::string_view> lines;
  std::size_t bytes = 0;
  while (const auto line =
             is_sample_full(lines.size(), bytes) ? std::nullopt : file.next_whole_line()) {
    if (is_remark(trim(*line))) continue;
    lines.push_back(*line);
    bytes += line->size();
  }
  const bool is_declared = !lines.empty() && declares_separator(lines[0]);
  dialect.separator =
      is_declared ? lines[0].back() : separator_of(lines, file.has_decimal_commas(), is_name);
  file.rewind();

  field_list cells;
  index_t previous = 0;
  while (const auto line = file.next_whole_line()) {
    const index_t number = file.line_number();
    if (is_remark(trim(*line)) || (rows.empty() && declares_separator(*line))) {
      if (remarks.size() == max_sampled_rows) remarks.pop_back();
      remarks.emplace_back(number, trim(*line));
    } else if (rows.size() == lines.size()) {
      is_whole_file = false;
      break;
    } else {
      const bool starts_quoted = trim(*line).starts_with('"');
      has_attributes = !dialect.split(file, *line, cells).empty() || has_attributes;
      rows.push_back(
          {number, cells.copy(), {}, cells.written(), number > previous + 1, starts_quoted});
    }
    previous = file.line_number();
  }
  file.rewind();

  for (sampled_row& row : rows) {
    for (const std::string& cell : row.cells) row.kinds.push_back(type_of_cell(cell));
  }
  dialect.margin = margin_of(rows);
  for (sampled_row& row : rows) {
    if (row.size() <= dialect.margin) continue;
    row.cells.erase(row.cells.begin(), row.cells.begin() + dialect.margin);
    row.kinds.erase(row.kinds.begin(), row.kinds.begin() + dialect.margin);
    row.written -= dialect.margin;
  }
}

}  // namespace rhodes::detail
