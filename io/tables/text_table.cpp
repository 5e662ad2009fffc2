#include <rhodes/io/tables/text_table.hpp>

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

namespace rhodes::detail {

std::size_t column_named(const std::string& file, std::span<const std::string> names,
                         std::size_t width, const std::string& wanted) {
  const std::string_view name = trim(wanted);
  if (const auto found = name.empty() ? std::nullopt : find_column(names, {name})) {
    const auto alike = names[*found] == name
                           ? std::ranges::count(names, name)
                           : std::ranges::count(names, simplified(name), simplified);
    require(alike == 1, file, " has two columns named ", in_quotes(wanted), ": give a number");
    return *found;
  }
  constexpr std::size_t max_listed = 12;
  std::string known;
  for (const std::string& each : names.first(std::min(names.size(), max_listed)))
    known += text(in_quotes(each), ", ");
  const index_t number = parse_whole(name).value_or(0);
  require(number >= 1 && std::cmp_less_equal(number, width), file, " has no column ",
          in_quotes(wanted), "; use ", known, known.empty() ? "" : "or ", "a number from 1 to ",
          width);
  return number - 1;
}

text_table::text_table(text_file& file, const table_hints& hints)
    : file_(file), sample_(file, [&hints](const std::string& word) {
        return hints.is_header(std::span(&word, 1));
      }) {
  table_heading heading = find_heading(sample_, hints);
  first_row_ = heading.first_row;
  names_ = std::move(heading.names);
  if (heading.header) {
    header_cells_ = sample_.rows[*heading.header].cells;
    header_line_ = sample_.rows[*heading.header].line;
  } else if (!names_.empty()) {
    header_line_ = rows()[0].line;
  }
  describe_columns(heading.header ? sample_.rows[*heading.header].written : 0);
  if (heading.titles > 0) {
    file.note("took what is above line ", sample_.rows[heading.titles].line, " for a title");
  }
  if (heading.header && first_row_ > *heading.header + 1)
    file.note("took line ", sample_.rows[*heading.header + 1].line, " for units");
  file.forget_as_read();
}

// A column is the table's if the header or the first row has a cell for it, even an empty one.
void text_table::describe_columns(std::size_t header_width) {
  const sampled_rows body = rows();
  first_line_ = body.empty() ? std::numeric_limits<index_t>::max() : body[0].line;
  const std::size_t room = header_width > 0 || body.empty() ? header_width : body[0].written;
  std::size_t width = names_.size();
  for (const sampled_row& row : body) width = std::max(width, row.size() <= room ? row.size() : 0);
  if (!names_.empty()) names_.resize(width);
  columns_.assign(width, {});
  bool is_index = !names_.empty() && width > 1;
  for (std::size_t column = 0; column < width; ++column) {
    const std::string name = names_.empty() ? "" : names_[column];
    is_index = is_index && column + 1 < width && (name.empty() || name.starts_with("Unnamed: "));
    columns_[column] = {name, type_of_column(body, column), is_index};
  }
}

std::size_t text_table::index_width() const {
  return std::ranges::count_if(columns_, &table_column::is_index);
}

bool text_table::starts_with_column_numbers() const {
  return names_.empty() && rows().size() > 1 && rows()[0].size() == width() &&
         counts_from(rows()[0].cells, 0);
}

bool text_table::may_have_header_of_numbers() const {
  if (!starts_with_column_numbers() || width() < 2 || separator() == ' ') return false;
  const auto is_unlike = [&](std::size_t column) {
    return std::ranges::all_of(rows().subspan(1), [&](const sampled_row& row) {
      return row.kind(column) == cell_type::text ||
             row[column].find_first_of(".,") != std::string::npos;
    });
  };
  const bool is_repeated = rows()[1][0] == "0" && rows()[1][1] == "1";
  return is_repeated || is_unlike(1) || is_unlike(width() - 1);
}

void text_table::take_first_row_as_header() {
  const sampled_row& header = sample_.rows[first_row_++];
  names_ = header.cells;
  describe_columns(header.written);
}

void text_table::refuse_first_row() const {
  file_.refuse_at(rows()[0].line,
                  "this may be a header or a row. Give --header yes or --header no (`header` in "
                  "C++), or give the file a header whose names say what its columns are");
}

// Among names, "#tag,other" is as likely a row as a comment.
void text_table::check_comment(std::string_view line) {
  const bool is_spaced = line.size() < 2 || line[1] == ' ' || line[1] == '\t' || line[1] == line[0];
  if (is_spaced || !is_comment(line) || width() < 2 || columns_[0].kind != cell_type::text) return;
  if (cells_.split(line, separator()) && cells_.size() == width()) {
    file_.refuse(in_quotes(line),
                 " may be a comment or a row: quote the name, or put a space after the comment "
                 "mark");
  }
}

std::optional<std::string_view> text_table::next_line() {
  follows_gap_ = false;
  for (index_t above = file_.line_number(); const auto line = file_.next_whole_line();
       above = file_.line_number()) {
    follows_gap_ = follows_gap_ || file_.line_number() > above + 1;
    const bool is_plain = std::isalnum(static_cast<unsigned char>(line->front())) != 0;
    if (!is_plain && is_remark(trim(*line))) {
      if (file_.line_number() > header_line_) check_comment(trim(*line));
    } else if (file_.line_number() >= first_line_) {
      total_line_ = 0;
      return line;
    }
  }
  if (total_line_ > 0) file_.refuse_at(total_line_, "this looks like a row of totals: remove it");
  return {};
}

// A label that no earlier row has.
bool text_table::is_total() const {
  const std::string_view label = cells_[0];
  if (label.size() < 3 || label.size() > 12 ||
      std::string_view("TtSsGg").find(label[0]) == std::string_view::npos)
    return false;
  const auto has_label = [&](const sampled_row& row) {
    return row.line < file_.line_number() && std::ranges::count(row.cells, label) > 0;
  };
  return is_one_of(lower_case(label),
                   {"total", "total:", "totals", "grand total", "sum", "sum:"}) &&
         std::ranges::none_of(rows(), has_label);
}

bool text_table::split(std::string_view line) {
  attributes_ = sample_.dialect.split(file_, line, cells_);
  if (!header_cells_.empty() && cells_[0] == header_cells_[0] && cells_.copy() == header_cells_ &&
      !counts_from(header_cells_, 0))
    return false;
  // With blanks between the cells, a short row does not show which is missing.
  const bool is_short = separator() == ' ' && cells_.size() < width() &&
                        (cells_.size() > 1 || !is_missing(cells_[0]));
  if (cells_.size() > width() || is_short) {
    const bool has_name = std::ranges::count(columns_, cell_type::text, &table_column::kind) > 0;
    file_.refuse("expected ", width(), width() == 1 ? " value" : " values", ", but found ",
                 cells_.size(),
                 is_short             ? ""
                 : has_name           ? ". A name that holds the separator needs quotes"
                 : separator() == ',' ? ". Write no decimal commas or thousands separators between "
                                        "commas"
                                      : "");
  }
  if (is_total()) total_line_ = file_.line_number();
  return true;
}

bool text_table::next_row() {
  while (const auto line = next_line()) {
    if (split(*line)) return true;
  }
  return false;
}

std::string text_table::describe(std::size_t column) const {
  const std::string& name = columns_[column].name;
  return text("column ", column + 1, name.empty() ? "" : " (" + in_quotes(name) + ")");
}

double text_table::number(std::size_t column, const char* what) {
  const std::string_view cell = cells_[column];
  if (cell.empty()) file_.refuse(what, " in ", describe(column), " is missing");
  return file_.number(cell, what, separator());
}

}  // namespace rhodes::detail
