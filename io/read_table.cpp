#include <rhodes/io/read_table.hpp>

#include <rhodes/io/text_file.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;
using row = std::vector<std::string>;

bool is_number(std::string field) {
  std::replace(field.begin(), field.end(), ',', '.');
  return !detail::is_missing(field) && detail::parse_number(field).has_value();
}

bool is_word(const std::string& field) { return !detail::is_missing(field) && !is_number(field); }

class table_reader {
 public:
  table_reader(const std::filesystem::path& path, const table_options& options)
      : file_(path), options_(options) {
    find_first_row();
  }

  data_table read() {
    choose_columns();
    data_table table{.names = {}, .columns = std::ssize(chosen_), .values = {}};
    for (std::size_t c = 0; !header_.empty() && c < chosen_.size(); ++c)
      table.names.push_back(header_[chosen_[c]]);
    index_t dropped = 0;
    index_t first_dropped = 0;
    do {
      if (!take_row(table) && dropped++ == 0) first_dropped = file_.line_number();
    } while (next_row());
    require(!table.values.empty(), "every row of ", file_.name(),
            " has a missing value; the last in column ", lacking_);
    if (dropped > 0) {
      note("left out ", dropped, " of ", dropped + table.rows(),
           " rows for a missing value; the first is line ", first_dropped);
    }
    return table;
  }

 private:
  template <class... Parts>
  void note(const Parts&... parts) const {
    if (options_.on_note) options_.on_note(text(file_.name(), ": ", parts...));
  }

  [[nodiscard]] static bool is_remark(std::string_view line) {
    return detail::is_comment(line) &&
           !detail::is_spreadsheet_error(line.substr(0, line.find_first_of(",;\t")));
  }

  [[nodiscard]] row split(std::string_view line) const {
    row fields;
    if (!detail::split_fields(line, separator_, fields)) file_.refuse("a quote is not closed");
    return fields;
  }

  bool next_row() {
    while (const auto line = file_.next_whole_line()) {
      if (is_remark(detail::trim(*line))) continue;
      fields_ = split(separator_ == '\t' ? *line : detail::trim(*line));
      return true;
    }
    return false;
  }

  // A line with numbers and words is a row, perhaps with a mistake, unless the next shows it to be
  // a title.
  [[nodiscard]] bool starts_rows() const {
    if (std::none_of(fields_.begin(), fields_.end(), is_number)) return false;
    const std::optional<std::string_view> next = file_.peek_line();
    if (!next || std::none_of(fields_.begin(), fields_.end(), is_word)) return true;
    const char separator = detail::separator_of(*next);
    row following;
    detail::split_fields(*next, separator, following);
    return std::any_of(following.begin(), following.end(), is_number) &&
           (separator_ != ' ' || (separator == ' ' && following.size() == fields_.size()));
  }

  void find_first_row() {
    std::vector<std::string_view> above;
    std::string_view remark;
    while (const auto whole = file_.next_whole_line()) {
      const std::string_view line = detail::trim(*whole);
      if (is_remark(line)) {
        remark = detail::trim(line.substr(1));
        continue;
      }
      separator_ = separator_beside(*whole, above);
      const bool whole_quotes =
          detail::split_fields(separator_ == '\t' ? *whole : line, separator_, fields_);
      if (whole_quotes && starts_rows()) {
        take_header(above, remark);
        return settle_width(above, line);
      }
      above.push_back(*whole);
    }
    throw input_error(file_.name() + " holds no row of numbers");
  }

  // A row whose last values are missing may not show its separator, but the header does.
  static char separator_beside(std::string_view line, const std::vector<std::string_view>& above) {
    const char own = detail::separator_of(detail::trim(line));
    const bool tabbed = !above.empty() && detail::separator_of(above.back()) == '\t';
    return tabbed && line.find('\t') != std::string_view::npos ? '\t' : own;
  }

  // The header is the last line of words that is wide enough, unless that gives units.
  void take_header(const std::vector<std::string_view>& above, std::string_view remark) {
    row words;
    for (const std::string_view line : above) {
      if (!detail::split_fields(separator_ == '\t' ? line : detail::trim(line), separator_, words))
        continue;
      if (words.size() >= fields_.size() && (header_.empty() || !is_units(words)) &&
          std::any_of(words.begin(), words.end(), is_word))
        header_ = words;
    }
    if (header_.empty() && detail::split_fields(remark, separator_, words) &&
        words.size() == fields_.size() && std::all_of(words.begin(), words.end(), is_word))
      header_ = words;
  }

  void settle_width(const std::vector<std::string_view>& above, std::string_view first) {
    row words;
    if (header_.empty() && !above.empty()) {
      detail::split_fields(above.back(), separator_, words);
      // R quotes the names of its rows, and gives their column no name.
      if (words.size() + 1 == fields_.size() && first.starts_with('"')) {
        header_ = words;
        header_.insert(header_.begin(), "");
      } else {
        note("took ", in_quotes(above.back()), " for a title, since it does not name each column");
      }
    }
    width_ = std::max(header_.size(), fields_.size());
    // With no header, the first row may be the one that lacks its last value.
    if (header_.empty() && first.ends_with(separator_) &&
        detail::split_fields(file_.peek_line().value_or(""), separator_, words))
      width_ = std::max(width_, words.size());
    if (!header_.empty() || width_ < 2 || !counts_columns()) return;
    if (!fields_[0].empty())
      return note("took line ", file_.line_number(),
                  " as data. If it numbers the columns, remove it");
    header_ = fields_;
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

  [[nodiscard]] std::size_t column_named(const std::string& wanted) const {
    const std::string name = detail::lower_case(detail::trim(wanted));
    const auto matches = [&name](const std::string& each) {
      return detail::lower_case(each) == name;
    };
    const auto found = std::count_if(header_.begin(), header_.end(), matches);
    require(found <= 1, file_.name(), " has two columns named ", in_quotes(wanted),
            ": give a number");
    if (found == 1) return std::find_if(header_.begin(), header_.end(), matches) - header_.begin();
    const index_t number = detail::parse_whole(name).value_or(0);
    require(!options_.names_are_optional, file_.name(), " has no column ", in_quotes(wanted),
            ": rename one, or remove the header");
    std::string known;
    for (const std::string& each : header_) known += text(in_quotes(each), ", ");
    require(number >= 1 && number <= static_cast<index_t>(width_), file_.name(), " has no column ",
            in_quotes(wanted), "; use ", known, known.empty() ? "" : "or ", "a number from 1 to ",
            width_);
    return number - 1;
  }

  void choose_columns() {
    for (const std::string& name : options_.columns) {
      if (options_.names_are_optional && header_.empty()) break;
      const std::size_t column = column_named(name);
      require(std::find(chosen_.begin(), chosen_.end(), column) == chosen_.end(), "the column ",
              in_quotes(name), " is chosen twice");
      chosen_.push_back(column);
    }
    if (!chosen_.empty()) return;
    const bool indexed = header_.size() > 1 && (header_[0].empty() || header_[0] == "Unnamed: 0");
    if (indexed) note("left out the first column, an index with no name");
    chosen_.resize(width_ - (indexed ? 1 : 0));
    std::iota(chosen_.begin(), chosen_.end(), indexed ? 1 : 0);
  }

  [[nodiscard]] double number_in(std::size_t column) {
    try {
      return file_.number(fields_[column], "the value", separator_);
    } catch (const input_error& refused) {
      throw input_error(text(refused.what(), " (column ", column + 1,
                             width_ > 2 ? "; --columns can leave it out)" : ")"));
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
      if (detail::is_missing(fields_[column]))
        lacking_ = column + 1;
      else
        table.values.push_back(number_in(column));
    }
    const bool complete = table.values.size() == before + chosen_.size();
    if (!complete) table.values.resize(before);
    return complete;
  }

  detail::text_file file_;
  const table_options& options_;
  char separator_ = ' ';
  row header_;
  row fields_;
  std::size_t width_ = 0;
  std::size_t lacking_ = 0;  ///< The column, from 1, of the latest missing value.
  std::vector<std::size_t> chosen_;
};

}  // namespace

data_table read_table(const std::filesystem::path& path, const table_options& options) {
  return table_reader(path, options).read();
}

}  // namespace rhodes
