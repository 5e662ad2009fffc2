// Values in text: a result of ours, a grid's rows, one row or column, or a table.
#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/values/grid_labels.hpp>
#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

bool has_wanted_name(std::span<const std::string> cells, const value_file_options& options) {
  const auto is_there = [cells](const std::string& name) {
    return !name.empty() && find_column(cells, {name});
  };
  return std::ranges::any_of(options.names, is_there) || is_there(options.part);
}

table_hints hints_for(const value_file_options& options) {
  return {.is_header = [&options](std::span<const std::string> cells) {
    const auto is_number = [](const std::string& cell) { return is_numeric(type_of_cell(cell)); };
    return std::ranges::none_of(cells, is_number) &&
           (has_wanted_name(cells, options) || std::ranges::any_of(cells, names_nodes));
  }};
}

class value_reader {
 public:
  value_reader(text_file& file, const value_file_options& options)
      : file_(file), options_(options), table_(file, hints_for(options)) {}

  std::vector<double> read() {
    const bool is_one_word = table_.rows().size() == 1 && table_.width() == 1 &&
                             table_.columns()[0].kind == cell_type::text;
    require(!table_.rows().empty() && table_.width() > 0 && !is_one_word, file_.name(),
            " holds no line that starts with a number");
    if (is_result()) return read_last_save();
    if (has_row_for_each_field()) return read_field_rows();
    if (heads_one_row() || heads_grid()) table_.take_first_row_as_header();
    if (is_table()) return read_value_table(table_, options_);
    if (!options_.part.empty()) static_cast<void>(table_.column_named(options_.part));
    require(table_.width() > 1 || !options_.part.empty() || options_.names.empty() ||
                has_wanted_name(table_.names(), options_) || !names_nodes(table_.columns()[0].name),
            file_.name(), " names nodes, but has no column ",
            in_quotes(options_.names.empty() ? "" : options_.names[0]));
    std::vector<double> values = read_bare();
    note_order(file_.source(), options_.nodes);
    return values;
  }

 private:
  [[nodiscard]] std::size_t row_length() const {
    return options_.shape.empty() ? 0 : options_.shape.back();
  }

  // Whether only some of its columns may hold the values.
  [[nodiscard]] bool is_table() const {
    if (table_.width() < 2) return false;
    if (options_.shape.empty()) return table_.rows().size() > 1 || !table_.names().empty();
    if (options_.part.empty() && !has_wanted_name(table_.names(), options_)) return false;
    require(
        options_.shape.size() == 1 || !find_column(table_.names(), {"x", "y", "row", "i"}) ||
            std::ranges::count(options_.names, "x") + std::ranges::count(options_.names, "y") > 0,
        file_.name(),
        " has a row for each cell, with its place: save the values alone, as the grid's rows");
    return true;
  }

  // The nodes' numbers, above their values.
  [[nodiscard]] bool heads_one_row() const {
    if (options_.nodes == nullptr || !table_.names().empty() || table_.rows().size() != 2 ||
        options_.nodes->nodes() < 3)
      return false;
    const node_finder finder(*options_.nodes);
    node_column named(*options_.nodes, finder);
    for (const std::string& name : table_.rows()[0].cells) named.add(name);
    return named.is_complete() && options_.names.size() < 2;
  }

  // An empty corner, and a coordinate above each of the grid's columns.
  [[nodiscard]] bool heads_grid() const {
    return row_length() > 0 && table_.names().empty() && table_.rows().size() > 1 &&
           table_.width() == row_length() + 1 && table_.rows()[0][0].empty();
  }

  [[nodiscard]] bool is_result() const {
    const std::vector<std::string>& header = table_.names();
    return header.size() > 1 && header[0] == "t" && !options_.names.empty() &&
           (header[1].ends_with(']') || (options_.nodes == nullptr && options_.shape.empty()));
  }

  // From a result of ours, whose columns are such as x[alice].
  std::vector<double> read_last_save() {
    const std::vector<std::string>& header = table_.names();
    std::string last;
    while (const auto line = table_.next_line()) last = *line;
    table_.split(last);
    if (table_.cells().size() != header.size())
      file_.refuse("expected ", header.size(), " values, but found ", table_.cells().size());
    std::vector<double> values;
    for (const std::string& name :
         options_.part.empty() ? options_.names : std::vector{options_.part}) {
      std::vector<std::string_view> sites;
      std::vector<double> field;
      for (std::size_t column = 1; column < header.size(); ++column) {
        const std::string_view title = header[column];
        if (title != name && !(title.starts_with(name + '[') && title.ends_with(']'))) continue;
        if (title != name)
          sites.push_back(title.substr(name.size() + 1, title.size() - name.size() - 2));
        field.push_back(table_.number(column));
      }
      require(!field.empty(), file_.name(), " has no column of ", in_quotes(name));
      if (options_.nodes != nullptr && !sites.empty() &&
          sites[0].find("->") == std::string_view::npos) {
        const node_finder finder(*options_.nodes);
        node_column named(*options_.nodes, finder);
        for (const std::string_view site : sites) named.add(site);
        field = named.arrange({field}, file_.source());
      }
      values.insert(values.end(), field.begin(), field.end());
    }
    file_.note("took its last row, at t = ", table_[0]);
    return values;
  }

  // The columns that label a grid's rows. One too many that only counts them is an index.
  [[nodiscard]] std::size_t label_width() const {
    if (table_.index_width() > 0 || row_length() == 0) return table_.index_width();
    const bool has_labels =
        table_.columns()[0].kind == cell_type::text || counts_rows(table_.rows(), 0);
    return table_.width() == row_length() + 1 && table_.rows().size() > 1 && has_labels ? 1 : 0;
  }

  // One column, one row, or the rows of a grid.
  std::vector<double> read_bare() {
    const std::size_t first = label_width();
    const std::size_t count = table_.width() - first;
    if (count > 1 && count != row_length() && table_.rows().size() > 1) {
      file_.refuse_at(table_.rows()[0].line, "expected one column, or rows of ", row_length(),
                      " numbers as in the grid, but this row has ", count,
                      ". Is the table transposed, or has it an index?",
                      count == 2 ? " For decimal commas, give --decimal comma" : "");
    }
    std::vector<double> values;
    std::vector<std::vector<double>> levels(row_length() > 0 ? first : 0);
    while (table_.next_row()) {
      for (std::size_t k = 0; k < levels.size(); ++k) levels[k].push_back(place_in(table_[k]));
      for (std::size_t column = first; column < table_.width(); ++column)
        values.push_back(table_.number(column));
    }
    // Only the count of rows shows that the first numbers the columns.
    const index_t cells =
        std::reduce(options_.shape.begin(), options_.shape.end(),
                    std::max<index_t>(std::ssize(options_.names), 1), std::multiplies());
    if (count > 1 && table_.starts_with_column_numbers() && values.size() == cells + count)
      values.erase(values.begin(), values.begin() + count);
    for (const std::vector<double>& labels : levels)
      to_ascending(values, labels, static_cast<index_t>(count),
                   file_.name() + ": the rows' labels");
    if (count == row_length() && !table_.names().empty()) {
      std::vector<double> labels(count);
      std::ranges::transform(std::span(table_.names()).subspan(first), labels.begin(), place_in);
      to_ascending(values, labels, 1, file_.name() + ": the columns' labels");
    }
    return values;
  }

  // As a Series of pandas has them.
  [[nodiscard]] bool has_row_for_each_field() const {
    const auto names_field = [this](const sampled_row& row) {
      return find_column(options_.names, {row[0]}).has_value();
    };
    return options_.nodes == nullptr && options_.shape.empty() && options_.names.size() > 1 &&
           (table_.width() == 2 || (table_.width() > 2 && !options_.part.empty())) &&
           table_.columns()[0].kind == cell_type::text &&
           std::ranges::any_of(table_.rows(), names_field);
  }

  std::vector<double> read_field_rows() {
    const std::size_t column = options_.part.empty() ? 1 : table_.column_named(options_.part);
    std::vector<double> values(options_.names.size(), NAN);
    while (table_.next_row()) {
      const std::size_t field = find_column(options_.names, {table_[0]}).value_or(values.size());
      if (field == values.size()) file_.refuse("there is no field ", in_quotes(table_[0]));
      if (!std::isnan(values[field])) file_.refuse(in_quotes(table_[0]), " has a row already");
      values[field] = table_.number(column);
    }
    for (std::size_t field = 0; field < values.size(); ++field) {
      require(!std::isnan(values[field]), file_.name(), " has no row for ",
              in_quotes(options_.names[field]));
    }
    return values;
  }

  text_file& file_;
  const value_file_options& options_;
  text_table table_;
};

}  // namespace

std::vector<double> read_text_values(text_file& file, const value_file_options& options) {
  return value_reader(file, options).read();
}

}  // namespace rhodes::detail
