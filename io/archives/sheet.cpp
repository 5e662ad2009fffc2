// A worksheet of SpreadsheetML (ECMA-376, part 1, 18.3).
#include <rhodes/io/archives/sheet.hpp>

#include <rhodes/io/input/fields.hpp>

#include <algorithm>
#include <charconv>

namespace rhodes::detail {
namespace {

// Excel's own.
constexpr index_t max_sheet_rows = 1 << 20;
constexpr index_t max_sheet_columns = 1 << 14;

// A character that XML cannot hold is written as _x000D_.
std::string without_escapes(std::string_view stored) {
  std::string plain;
  for (std::size_t at = 0; at < stored.size(); ++at) {
    const std::string_view escape = stored.substr(at, 7);
    unsigned point = 0;
    if (escape.size() == 7 && escape.starts_with("_x") && escape.ends_with('_') &&
        std::from_chars(&escape[2], &escape[6], point, 16).ptr == &escape[6]) {
      append_utf8(plain, point);
      at += 6;
    } else {
      plain += stored[at];
    }
  }
  return plain;
}

std::string csv_quoted(std::string_view words) {
  std::string field = "\"";
  for (const char c : words) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

class sheet_reader {
 public:
  sheet_reader(const workbook_tables& tables, const std::string& subject, expansion_limit limit)
      : tables_(tables), subject_(subject), limit_(std::move(limit)) {}

  std::string read(const pugi::xml_node& sheet) {
    for (const pugi::xml_node& row : children_of(child_of(sheet, "sheetData"), "row")) {
      const index_t number = row.attribute("r").as_llong(row_ + 1);
      require(number > row_ && number <= max_sheet_rows, subject_, " is corrupt: it has a row ",
              number, " after row ", row_);
      row_ = number;
      column_ = 0;
      for (const pugi::xml_node& each : children_of(row, "c")) read_cell(each);
    }
    require(!cells_.empty(), subject_, " is empty");
    return joined();
  }

 private:
  struct cell {
    index_t row;
    index_t column;
    std::string value;
    bool is_text;
  };

  [[noreturn]] void refuse(const char* cause) const {
    std::string letters;
    for (index_t rest = column_; rest > 0; rest = (rest - 1) / 26)
      letters.insert(letters.begin(), static_cast<char>('A' + (rest - 1) % 26));
    throw input_error(text(subject_, ", cell ", letters, row_, ": ", cause));
  }

  // A cell with no reference follows the last.
  void move_to(std::string_view reference) {
    index_t column = 0;
    for (const char c : reference.substr(0, 4)) {
      if (c < 'A' || c > 'Z') break;
      column = 26 * column + (c - 'A' + 1);
    }
    if (reference.empty()) column = column_ + 1;
    if (column <= column_ || column > max_sheet_columns)
      refuse("the next cell is out of order, or beyond the last column");
    column_ = column;
  }

  void read_cell(const pugi::xml_node& element) {
    move_to(element.attribute("r").value());
    const std::string_view type = element.attribute("t").as_string("n");
    const pugi::xml_node held = child_of(element, "v");
    const std::string stored(trim(held.child_value()));
    const bool is_stale = (stored.empty() && (type != "str" || !held)) ||
                          (stored == "0" && tables_.awaits_calculation);
    if (is_stale && !child_of(element, "f").empty())
      refuse("its formula was never calculated; open the workbook in a spreadsheet, and save it");
    if (type == "inlineStr") return add(text_of_string_item(child_of(element, "is")), true);
    if (stored.empty()) return;
    if (type == "s") {
      const index_t index = parse_whole(stored).value_or(-1);
      if (index < 0 || index >= std::ssize(tables_.strings)) refuse("its text is not in the file");
      return add(tables_.strings[index], true);
    }
    if (type == "b") return add(stored == "0" || stored == "false" ? "FALSE" : "TRUE", false);
    if (type != "n") return add(without_escapes(stored), true);
    if (!parse_number(stored)) refuse("it should hold a number, but does not");
    const std::size_t style = element.attribute("s").as_uint();
    const cell_format format =
        style < tables_.formats.size() ? tables_.formats[style] : cell_format();
    add(format.spell(stored, tables_.counts_from_1904), false);
  }

  void add(std::string value, bool is_text) {
    limit_.add(static_cast<double>(value.size()));
    if (trim(value).empty()) return;
    first_column_ = std::min(first_column_, column_);
    last_column_ = std::max(last_column_, column_);
    cells_.push_back({row_, column_, std::move(value), is_text});
  }

  // Remarks above the table stay comments. Elsewhere, a name such as #1 is none.
  [[nodiscard]] std::size_t leading_comments() const {
    std::size_t count = 0;
    for (; count + 1 < cells_.size(); ++count) {
      const cell& it = cells_[count];
      if (!is_comment(it.value) || it.row == cells_[count + 1].row ||
          it.value.find_first_of("\r\n") != std::string::npos)
        break;
    }
    return count;
  }

  std::string joined() {
    const index_t commas = last_column_ - first_column_;
    const std::size_t comments = leading_comments();
    std::string lines;
    index_t row = 0;
    for (std::size_t k = 0; k < cells_.size(); lines += '\n') {
      // In a lone column, a blank line would hide a missing value.
      const bool is_gap = commas == 0 && k > comments && !cells_[k].is_text;
      while (++row < cells_[k].row) lines += is_gap ? "\"\"\n" : "\n";
      if (k < comments) {
        lines += cells_[k++].value;
        continue;
      }
      limit_.add(static_cast<double>(commas));
      index_t column = first_column_;
      for (; k < cells_.size() && cells_[k].row == row; column = cells_[k++].column) {
        lines.append(cells_[k].column - column, ',');
        lines += cells_[k].is_text ? csv_quoted(cells_[k].value) : cells_[k].value;
      }
      lines.append(last_column_ - column, ',');
    }
    return lines;
  }

  const workbook_tables& tables_;
  const std::string& subject_;
  expansion_limit limit_;
  index_t row_ = 0;  ///< Rows and columns count from 1.
  index_t column_ = 0;
  index_t first_column_ = max_sheet_columns;
  index_t last_column_ = 0;
  std::vector<cell> cells_;
};

}  // namespace

// Formatted text comes in runs. A phonetic run is no part of it.
std::string text_of_string_item(const pugi::xml_node& item) {
  std::string whole = child_of(item, "t").child_value();
  for (const pugi::xml_node& run : children_of(item, "r"))
    whole += child_of(run, "t").child_value();
  return without_escapes(whole);
}

bool has_cells(const pugi::xml_node& sheet) {
  return std::ranges::any_of(
      children_of(child_of(sheet, "sheetData"), "row"), [](const pugi::xml_node& row) {
        return std::ranges::any_of(children_of(row, "c"), [](const pugi::xml_node& cell) {
          return !cell.first_child().empty();
        });
      });
}

std::string sheet_as_csv(const pugi::xml_node& sheet, const workbook_tables& tables,
                         const std::string& subject, expansion_limit limit) {
  return sheet_reader(tables, subject, std::move(limit)).read(sheet);
}

}  // namespace rhodes::detail
