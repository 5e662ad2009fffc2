// Columns of numbers and dates: data, or a sweep's members.
#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/tables/dates.hpp>

#include <algorithm>
#include <map>

namespace rhodes::detail {
namespace {

table_hints hints_for(const table_file_options& options) {
  const auto is_header = [&options](std::span<const std::string> cells) {
    const auto is_there = [cells](const std::string& name) {
      const auto column = find_column(cells, {name});
      return column && type_of_cell(cells[*column]) == cell_type::text;
    };
    return std::ranges::any_of(options.columns, is_there) ||
           std::ranges::any_of(options.known_names, is_there);
  };
  return {.is_header = is_header, .has_header = options.header, .takes_any_comment = true};
}

class column_reader {
 public:
  column_reader(text_file& file, const table_file_options& options)
      : file_(file), options_(options), table_(file, hints_for(options)) {}

  data_table read() {
    require(!table_.rows().empty() && std::ranges::any_of(table_.rows(),
                                                          [](const sampled_row& row) {
                                                            return std::ranges::any_of(row.kinds,
                                                                                       is_value);
                                                          }),
            file_.name(), " holds no row of numbers");
    // Two such numbers are often data, but a longer run of them seldom is.
    if (!options_.header && (table_.may_have_header_of_numbers() ||
                             (table_.starts_with_column_numbers() && table_.width() > 2)))
      table_.refuse_first_row();
    chosen_ = chosen_columns(file_.name(), table_.names(), table_.width(), options_);
    if (chosen_.empty()) choose_all();
    for (const std::size_t column : chosen_)
      values_.emplace_back(table_.columns()[column].name, options_.dates);
    read_rows();
    return finish();
  }

 private:
  // In a sweep, any column that is not a parameter's and holds no quantity.
  [[nodiscard]] bool labels_rows(const table_column& column) const {
    return !options_.known_names.empty() && !table_.names().empty() &&
           !find_column(options_.known_names, {column.name}) &&
           (!is_numeric(column.kind) || names_row_labels(column.name));
  }

  // A column with a name and no number at all, beside inputs and y.
  [[nodiscard]] bool is_remarks(std::size_t number) const {
    const auto is_wordy = [number](const sampled_row& row) {
      return row[number].find_first_of("0123456789") == std::string_view::npos;
    };
    const std::string name = simplified(table_.columns()[number].name);
    return is_one_of(name, {"remark", "remarks", "note", "notes", "comment", "comments"}) &&
           std::ranges::all_of(table_.rows(), is_wordy);
  }

  [[nodiscard]] bool holds_labels(std::size_t column) const {
    return !options_.label_names.empty() &&
           find_column(options_.label_names, {table_.columns()[column].name}).has_value();
  }

  void choose_all() {
    for (std::size_t number = 0; number < table_.width(); ++number) {
      const table_column& column = table_.columns()[number];
      if (column.is_unused()) continue;
      if (column.is_index && column.kind != cell_type::date) {
        require(column.kind != cell_type::real, file_.name(),
                " starts with an unnamed column, which may be an index or an input: name it",
                options_.known_names.empty() ? choose_data : "");
        file_.note("left out ", table_.describe(number), ", an index with no name");
      } else if (labels_rows(column) || is_remarks(number)) {
        file_.note("left out ", table_.describe(number), ", which labels the rows");
      } else {
        chosen_.push_back(number);
      }
    }
    require(!chosen_.empty(), file_.name(), " has no column of numbers");
    const std::string& first = table_.columns()[chosen_[0]].name;
    const bool may_be_index = options_.known_names.empty() && !options_.names_are_optional &&
                              chosen_.size() > 2 && table_.rows().size() > 2 &&
                              !holds_labels(chosen_[0]) &&
                              (first.empty() || names_row_labels(first));
    require(!may_be_index || !counts_rows(table_.rows(), chosen_[0]), file_.name(), ": ",
            table_.describe(chosen_[0]), " counts the rows, and may be an index or an input",
            choose_data);
  }

  void read_rows() {
    index_t rows = 0;
    index_t gaps = 0;
    index_t first_gap = 0;
    std::size_t lacking = 0;
    for (; table_.next_row(); ++rows) {
      const auto gap = std::ranges::find_if(
          chosen_, [this](std::size_t column) { return is_missing(table_[column]); });
      if (gap == chosen_.end() || options_.keeps_gaps) {
        for (std::size_t k = 0; k < chosen_.size(); ++k) add(chosen_[k], values_[k]);
        continue;
      }
      lacking = *gap;
      if (options_.needs_every_row)
        file_.refuse("the value in ", table_.describe(lacking), " is missing");
      if (gaps++ == 0) first_gap = file_.line_number();
    }
    require(gaps < rows, "every row of ", file_.name(), " has a missing value; the last in ",
            table_.describe(lacking));
    if (gaps > 0) {
      file_.note("left out ", gaps, " of ", rows, " rows for a missing value; the first is line ",
                 first_gap);
    }
  }

  void add(std::size_t column, dated_column& values) {
    if (is_missing(table_[column])) return values.add_number(no_number, "");
    if (holds_labels(column)) {
      const auto next = static_cast<double>(labels_.size());
      return values.add_number(labels_.emplace(table_[column], next).first->second, "");
    }
    const std::optional<date_readings> date = parse_date(table_[column]);
    if (!values.takes(date.has_value())) {
      if (!date) static_cast<void>(number(column));
      file_.refuse(in_quotes(table_[column]), " is a ",
                   date ? "date among numbers" : "number among dates");
    }
    if (date)
      values.add_date(*date, table_[column]);
    else if (values.is_dotted_month(table_[column]))
      values.add_number(parse_number(table_[column]).value_or(0), table_[column]);
    else
      values.add_number(number(column), table_[column]);
  }

  double number(std::size_t column) {
    try {
      return table_.number(column);
    } catch (const input_error& refused) {
      const auto is_mark = [](char c) { return c == '/' || c == '.' || c == '-'; };
      const char* advice = "";
      if (std::ranges::count_if(table_[column], is_mark) == 2)
        advice = ". A date needs a day that exists, and a year of four digits";
      else if (chosen_.size() > 2)
        advice = ". Remove that column or, for gp, choose others with --columns";
      throw input_error(text(refused.what(), ", in ", table_.describe(column), advice));
    }
  }

  data_table finish() {
    data_table read{.names = {}, .columns = std::ssize(chosen_), .values = {}};
    for (std::size_t k = 0; k < chosen_.size(); ++k) {
      if (!table_.names().empty()) read.names.push_back(table_.names()[chosen_[k]]);
      std::optional<date_form> form;
      try {
        form = values_[k].finish();
      } catch (const input_error& refused) {
        throw input_error(
            text(file_.name(), ", ", table_.describe(chosen_[k]), ": ", refused.what()));
      }
      read.is_dated.push_back(form.has_value());
      read.dates = form.value_or(read.dates);
      if (form) file_.note("the dates in ", table_.describe(chosen_[k]), " were read as years");
    }
    for (std::size_t row = 0; row < values_[0].values().size(); ++row) {
      for (const dated_column& column : values_) read.values.push_back(column.values()[row]);
    }
    return read;
  }

  text_file& file_;
  const table_file_options& options_;
  text_table table_;
  std::vector<std::size_t> chosen_;
  std::vector<dated_column> values_;
  std::map<std::string, double> labels_;
};

}  // namespace

data_table read_text_columns(text_file& file, const table_file_options& options) {
  return column_reader(file, options).read();
}

}  // namespace rhodes::detail
