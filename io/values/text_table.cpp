#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/values/dates.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::detail {
namespace {

using row = std::vector<std::string>;

bool is_word(const std::string& field) {
  return !is_missing(field) && !is_number(field) && !year_of(field);
}

class table_reader {
 public:
  table_reader(text_file& file, const table_file_options& options)
      : file_(file), options_(options) {
    find_first_row();
  }

  data_table read() {
    choose_columns();
    data_table table{.names = {}, .columns = std::ssize(chosen_), .values = {}};
    for (std::size_t c = 0; !header_.empty() && c < chosen_.size(); ++c)
      table.names.push_back(header_[chosen_[c]]);
    note_dates();
    file_.forget_as_read();
    index_t dropped = std::ssize(empty_rows_);
    index_t first_dropped = empty_rows_.empty() ? 0 : empty_rows_[0];
    do {
      if (!take_row(table) && dropped++ == 0) first_dropped = file_.line_number();
    } while (next_row());
    require(!table.values.empty(), "every row of ", file_.name(),
            " has a missing value; the last in column ", lacking_);
    if (dropped > 0) {
      file_.note("left out ", dropped, " of ", dropped + table.rows(),
                 " rows for a missing value; the first is line ", first_dropped);
    }
    return table;
  }

 private:
  bool next_row() {
    while (const auto line = file_.next_whole_line()) {
      if (is_remark(trim(*line))) continue;
      file_.split(separator_ == '\t' ? *line : trim(*line), separator_, split_);
      fields_ = split_.copy();
      if (header_.empty() || fields_ != header_) return true;
    }
    return false;
  }

  // A line with numbers and words is a row, perhaps with a mistake, unless the next shows it to be
  // a title.
  [[nodiscard]] bool starts_rows() {
    if (std::ranges::any_of(fields_,
                            [](const std::string& field) { return year_of(field).has_value(); }) &&
        separator_ != ' ')
      return true;
    if (std::none_of(fields_.begin(), fields_.end(), is_number)) return false;
    const std::optional<std::string_view> next = file_.peek_line();
    if (!next || std::none_of(fields_.begin(), fields_.end(), is_word)) return true;
    const char separator = file_.separator_of(*next);
    row following;
    split_fields(*next, separator, following);
    return std::any_of(following.begin(), following.end(), is_number) &&
           (separator_ != ' ' || (separator == ' ' && following.size() == fields_.size()));
  }

  // Such as 8/3, right below a header.
  [[nodiscard]] bool is_bad_row(const std::vector<std::string_view>& above) const {
    row words;
    return !above.empty() && !fields_.empty() && fields_[0].find_first_of("0123456789") == 0 &&
           split_fields(trim(above.back()), separator_, words) && words.size() == fields_.size();
  }

  void find_first_row() {
    std::vector<std::string_view> above;
    std::string_view remark;
    while (const auto whole = file_.next_whole_line()) {
      const std::string_view line = trim(*whole);
      if (is_remark(line)) {
        remark = trim(line.substr(1));
        continue;
      }
      separator_ = separator_beside(*whole, above);
      const bool whole_quotes =
          split_fields(separator_ == '\t' ? *whole : line, separator_, fields_);
      if (whole_quotes && !fields_.empty() && std::ranges::all_of(fields_, is_missing)) {
        empty_rows_.push_back(file_.line_number());
        continue;
      }
      if (whole_quotes && (starts_rows() || is_bad_row(above))) {
        take_header(above, remark);
        return settle_width(above, line);
      }
      above.push_back(*whole);
    }
    throw input_error(file_.name() + " holds no row of numbers");
  }

  // A row whose last values are missing may not show its separator, but the header does.
  [[nodiscard]] char separator_beside(std::string_view line,
                                      const std::vector<std::string_view>& above) const {
    const char own = file_.separator_of(trim(line));
    const bool tabbed = !above.empty() && file_.separator_of(above.back()) == '\t';
    return tabbed && line.find('\t') != std::string_view::npos ? '\t' : own;
  }

  // The header is the last line of words that is wide enough, unless that gives units, or an
  // earlier one has the columns that are asked for.
  void take_header(const std::vector<std::string_view>& above, std::string_view remark) {
    row words;
    for (const std::string_view line : above) {
      if (!split_fields(separator_ == '\t' ? line : trim(line), separator_, words)) continue;
      if (!options_.columns.empty() && find_column(header_, {options_.columns[0]})) break;
      if (words.size() >= fields_.size() && (header_.empty() || !is_units(words)) &&
          std::any_of(words.begin(), words.end(), is_word))
        header_ = words;
    }
    if (header_.empty() && split_fields(remark, separator_, words) &&
        words.size() == fields_.size() && std::all_of(words.begin(), words.end(), is_word))
      header_ = words;
  }

  void settle_width(const std::vector<std::string_view>& above, std::string_view first) {
    row words;
    if (header_.empty() && !above.empty()) {
      split_fields(above.back(), separator_, words);
      // R quotes the names of its rows, and gives their column no name.
      if (words.size() + 1 == fields_.size() && first.starts_with('"')) {
        header_ = words;
        header_.insert(header_.begin(), "");
      } else {
        file_.note("took ", in_quotes(above.back()),
                   " for a title, since it does not name each column",
                   words.size() == 1 && fields_.size() == 2 && separator_ == ','
                       ? ". For one column with decimal commas, give --decimal comma"
                       : "");
      }
    }
    width_ = std::max(header_.size(), fields_.size());
    // With no header, the first row may be the one that lacks its last value.
    if (header_.empty() && first.ends_with(separator_) &&
        split_fields(file_.peek_line().value_or(""), separator_, words))
      width_ = std::max(width_, words.size());
    if (!header_.empty() || width_ < 2 || !counts_columns()) return;
    if (!fields_[0].empty())
      return file_.note("took line ", file_.line_number(),
                        " as data. If it numbers the columns, remove it");
    header_ = fields_;
    header_.resize(width_);
    require(next_row(), file_.name(), " holds no row of numbers");
  }

  static bool is_units(const row& words) {
    return std::any_of(words.begin(), words.end(), [](const std::string& word) {
      return word.starts_with('(') || word.starts_with('[') || word == "-";
    });
  }

  // As pandas heads columns that have no names, perhaps beside its index.
  [[nodiscard]] bool counts_columns() const {
    const std::size_t skipped = fields_[0].empty() ? 1 : 0;
    for (std::size_t c = skipped; c < fields_.size(); ++c) {
      if (fields_[c] != text(c - skipped)) return false;
    }
    return true;
  }

  void note_dates() const {
    for (const std::size_t column : chosen_) {
      const std::string first = column < fields_.size() ? fields_[column] : "";
      if (year_of(first)) file_.note("the dates in column ", column + 1, " were read as years");
      if (is_packed_date(first)) {
        file_.note("column ", column + 1,
                   " may hold dates, which were read as plain numbers; "
                   "written as YYYY-MM-DD they are read as years");
      }
    }
  }

  void choose_columns() {
    chosen_ = chosen_columns(file_.name(), header_, width_, options_);
    if (!chosen_.empty()) return;
    const bool indexed = header_.size() > 1 && !fields_.empty() && !year_of(fields_[0]) &&
                         (header_[0].empty() || header_[0] == "Unnamed: 0");
    if (indexed) file_.note("left out the first column, an index with no name");
    chosen_.resize(width_ - (indexed ? 1 : 0));
    std::iota(chosen_.begin(), chosen_.end(), indexed ? 1 : 0);
  }

  [[nodiscard]] double number_in(std::size_t column) {
    if (const auto year = year_of(fields_[column])) return *year;
    if (std::ranges::count(fields_[column], '/') == 2 ||
        std::ranges::count(fields_[column], '.') == 2)
      file_.refuse(in_quotes(fields_[column]),
                   " is not a number. If it is a date, write it as YYYY-MM-DD");
    try {
      return file_.number(fields_[column], "the value", separator_);
    } catch (const input_error& refused) {
      throw input_error(
          text(refused.what(), " (column ", column + 1,
               width_ > 2 ? "; remove it or, for gp, choose others with --columns)" : ")"));
    }
  }

  // Returns false for a row with a missing value.
  bool take_row(data_table& table) {
    // With blanks between the values, a short row does not show which is missing.
    if (fields_.size() > width_ ||
        (separator_ == ' ' && fields_.size() < width_ && fields_.size() > 1))
      file_.refuse("expected ", width_, " values, but found ", fields_.size());
    fields_.resize(width_);
    const std::size_t before = table.values.size();
    for (const std::size_t column : chosen_) {
      if (is_missing(fields_[column]))
        lacking_ = column + 1;
      else
        table.values.push_back(number_in(column));
    }
    const bool complete = table.values.size() == before + chosen_.size();
    if (!complete) table.values.resize(before);
    return complete;
  }

  text_file& file_;
  const table_file_options& options_;
  char separator_ = ' ';
  row header_;
  std::vector<index_t> empty_rows_;  ///< The lines above the first row that lack every value.
  field_list split_;
  row fields_;
  std::size_t width_ = 0;
  std::size_t lacking_ = 0;  ///< The column, from 1, of the latest missing value.
  std::vector<std::size_t> chosen_;
};

}  // namespace

data_table read_text_table(text_file& file, const table_file_options& options) {
  return table_reader(file, options).read();
}

}  // namespace rhodes::detail
