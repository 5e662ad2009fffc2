#include <rhodes/io/read_values.hpp>

#include <rhodes/io/text_file.hpp>

#include <algorithm>

namespace rhodes {
namespace {

// A title or a header, as opposed to a number that is missing or mistyped.
bool is_heading(const std::vector<std::string>& fields) {
  const std::string first = fields.empty() ? "" : fields[0];
  if (fields.size() <= 1 && detail::is_missing(first)) return false;
  return !detail::parse_number(first) && first.find_first_of("0123456789+-.#[") != 0 &&
         !first.starts_with("\u2212");
}

// A row of a grid must not pass for a heading because its first value is bad.
void check_heading(const detail::text_file& file, const std::vector<std::string>& fields,
                   index_t row_length) {
  const auto is_number = [](const std::string& field) {
    return detail::parse_number(field).has_value();
  };
  if (row_length > 1 && std::ssize(fields) >= row_length &&
      std::all_of(fields.begin() + 1, fields.end(), is_number)) {
    file.refuse("the row starts with ", detail::in_quotes(fields[0]),
                ", not a number: a value is missing, or the file has an index column");
  }
}

// For a file that is not one column or one row. The earlier rows have `before` values each.
void check_row(const detail::text_file& file, index_t count, index_t before, index_t row_length) {
  if (row_length == 0) {
    file.refuse(
        "expected one column or one bare row of numbers, in the order of the nodes, with no "
        "names or index and with decimal points");
  }
  if (count == row_length && before == row_length) return;
  const bool own = count != row_length;
  file.refuse("expected one column, or rows of ", row_length, " numbers as in the grid, but ",
              own ? "this" : "an earlier", " row has ", own ? count : before,
              ". Is the table transposed, or has it an index?");
}

}  // namespace

std::vector<double> read_values(const std::filesystem::path& path, index_t row_length) {
  detail::text_file file(path);
  std::vector<double> values;
  std::vector<std::string> fields;
  std::size_t names = 0;
  index_t rows = 0;
  while (const auto line = file.next_line()) {
    if (detail::is_comment(*line) && !detail::is_spreadsheet_error(*line)) continue;
    const char separator = detail::separator_of(*line);
    if (!detail::split_fields(*line, separator, fields)) file.refuse("a quote is not closed");
    if (values.empty() && is_heading(fields)) {
      check_heading(file, fields, row_length);
      names = fields.size();
      continue;
    }
    if (fields.empty()) file.refuse("the value is missing");
    const index_t count = std::ssize(fields);
    const index_t before = rows == 0 ? count : std::ssize(values) / rows;
    const bool named_columns = count > 1 && names == fields.size();
    if (named_columns || (rows > 0 && count * before != 1))
      check_row(file, count, before, row_length);
    ++rows;
    for (const std::string& field : fields)
      values.push_back(file.number(field, "the value", separator));
  }
  detail::require(!values.empty(), file.name(), " holds no line that starts with a number");
  return values;
}

}  // namespace rhodes
