#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

using row = std::vector<std::string>;

struct sampled_line {
  index_t number;
  char separator;
  row fields;
};

// A word, as opposed to a number that is missing or mistyped.
bool starts_with_word(const row& fields) {
  const std::string first = fields.empty() ? "" : fields[0];
  if (fields.size() <= 1 && is_missing(first)) return false;
  return !is_number(first) && first.find_first_of("0123456789+-.#[") != 0 &&
         !first.starts_with("\u2212");
}

class value_reader {
 public:
  value_reader(text_file& file, const value_file_options& options)
      : file_(file), options_(options) {
    take_sample();
    if (has_decimal_commas()) {
      file_.take_commas_as_decimal();
      take_sample();
    }
    file_.forget_as_read();
  }

  std::vector<double> read() {
    require(!sample_.empty(), file_.name(), " holds no line that starts with a number");
    if (is_result()) return read_last_save();
    const value_rows rows = find_rows();
    const bool has_more_rows = rows.first_line != sample_.back().number;
    if (options_.shape.empty() && rows.first_row.size() > 1 &&
        (has_more_rows || !rows.header.empty()))
      return read_value_table(file_, rows, options_);
    require(options_.part.empty() || find_column(rows.header, {options_.part}), file_.name(),
            " has no column ", in_quotes(options_.part));
    std::vector<double> values = read_bare();
    note_order(file_.source(), options_.nodes);
    return values;
  }

 private:
  void take_sample() {
    constexpr std::size_t most_lines = 30;
    sample_.clear();
    std::vector<std::string_view> lines;
    for (auto line = file_.next_line(); line && sample_.size() < most_lines;
         line = file_.next_line()) {
      if (is_remark(*line) && sample_.empty()) remark_ = trim(line->substr(1));
      if (is_remark(*line)) continue;
      lines.push_back(*line);
      sample_.push_back({file_.line_number(), file_.separator_of(*line), {}});
      split_fields(*line, sample_.back().separator, sample_.back().fields);
    }
    // A name may hold what looks like another separator.
    for (std::size_t k = 0; k < lines.size(); ++k) {
      const sampled_line& model = sample_.back();
      if (model.separator != ' ' && model.fields.size() > 1 &&
          fields_.split(lines[k], model.separator) && fields_.size() == model.fields.size())
        sample_[k] = {sample_[k].number, model.separator, fields_.copy()};
    }
    file_.rewind();
  }

  // Under the very name that is wanted, there is one column.
  [[nodiscard]] bool has_decimal_commas() const {
    const auto header = std::ranges::find_if(sample_, [this](const sampled_line& line) {
      return line.fields.size() == 1 && options_.names.size() == 1 &&
             find_column(line.fields, {options_.names[0]});
    });
    const auto fits = [](const sampled_line& line) {
      return !line.fields.empty() && line.fields.size() <= 2 &&
             (line.fields.size() == 1 || line.separator == ',') &&
             line.fields.front().find('.') == std::string::npos &&
             line.fields.back().find('.') == std::string::npos;
    };
    return options_.decimal == decimal_mark::automatic && sample_.end() - header > 2 &&
           std::all_of(header + 1, sample_.end(), fits);
  }

  // The last line of the sample shows what a row looks like.
  [[nodiscard]] value_rows find_rows() const {
    const sampled_line& model = sample_.back();
    const auto is_heading = [&model](const sampled_line& line) {
      const bool is_unlike =
          line.separator != model.separator || line.fields.size() != model.fields.size();
      const bool has_corner = line.fields.size() > 1 && line.fields[0].empty();
      return starts_with_word(line.fields) &&
             (is_unlike || has_corner || std::ranges::none_of(line.fields, is_number));
    };
    const auto is_header = [&](const sampled_line& line) {
      return line.separator == model.separator && line.fields.size() == model.fields.size() &&
             (is_named_by(line.fields) || std::ranges::any_of(line.fields, names_nodes));
    };
    auto first = std::find_if_not(sample_.begin(), sample_.end() - 1, is_heading);
    if (const auto header = std::find_if(sample_.begin(), first, is_header); header != first)
      first = header + 1;
    if (heads_one_row()) first = sample_.begin() + 1;
    value_rows rows{{}, first->number, first->separator, first->fields};
    if (first != sample_.begin())
      rows.header = first[-1].fields;
    else if (split_fields(remark_, rows.separator, rows.header) && !is_named_by(rows.header))
      rows.header.clear();
    // R gives its column of row names no name.
    if (rows.header.size() + 1 == rows.first_row.size() && rows.first_row.size() > 2 &&
        is_named_by(rows.header))
      rows.header.insert(rows.header.begin(), "");
    if (rows.header.size() < rows.first_row.size() ||
        (rows.first_row.size() == 1 && rows.header.size() > 1))
      rows.header.clear();
    return rows;
  }

  // The nodes' numbers, above their values.
  [[nodiscard]] bool heads_one_row() const {
    if (options_.nodes == nullptr || sample_.size() != 2 || options_.nodes->nodes() < 3)
      return false;
    const node_finder finder(*options_.nodes);
    node_column named(*options_.nodes, finder);
    for (const std::string& name : sample_[0].fields) named.add(name);
    return named.is_complete() && options_.names.size() < 2;
  }

  [[nodiscard]] bool is_named_by(const row& header) const {
    const auto is_in = [&header](const std::string& name) {
      return find_column(header, {name}).has_value();
    };
    return std::ranges::any_of(options_.names, is_in) ||
           (!options_.part.empty() && is_in(options_.part));
  }

  [[nodiscard]] bool is_result() const {
    const row& header = sample_[0].fields;
    return header.size() > 1 && header[0] == "t" && !options_.names.empty() &&
           (header[1].ends_with(']') || (options_.nodes == nullptr && options_.shape.empty()));
  }

  // From a result of ours, whose columns are such as x[alice].
  std::vector<double> read_last_save() {
    const row& header = sample_[0].fields;
    std::string last;
    while (const auto line = file_.next_line()) last = *line;
    if (!fields_.split(last, sample_[0].separator) || fields_.size() != header.size())
      file_.refuse("expected ", header.size(), " values, but found ", fields_.size());
    std::vector<double> values;
    for (const std::string& name : options_.part.empty() ? options_.names : row{options_.part}) {
      std::vector<std::string_view> sites;
      std::vector<double> field;
      for (std::size_t column = 1; column < header.size(); ++column) {
        const std::string_view title = header[column];
        if (title != name && !(title.starts_with(name + '[') && title.ends_with(']'))) continue;
        if (title != name)
          sites.push_back(title.substr(name.size() + 1, title.size() - name.size() - 2));
        field.push_back(file_.number(fields_[column], "the value", sample_[0].separator));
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
    file_.note("took its last row, at t = ", fields_[0]);
    return values;
  }

  // One column, one row, or the rows of a grid.
  std::vector<double> read_bare() {
    const index_t row_length = options_.shape.empty() ? 0 : options_.shape.back();
    std::vector<double> values;
    std::size_t names = 0;
    index_t rows = 0;
    while (const auto line = file_.next_line()) {
      if (is_remark(*line)) continue;
      const char separator = file_.separator_of(*line);
      if (!fields_.split(*line, separator)) file_.refuse("a quote is not closed");
      if (values.empty() && starts_with_word(fields_.copy())) {
        check_heading(fields_.copy(), row_length);
        names = fields_.size();
        continue;
      }
      if (fields_.size() == 0) file_.refuse("the value is missing");
      const index_t count = std::ssize(fields_);
      const index_t before = rows == 0 ? count : std::ssize(values) / rows;
      if ((count > 1 && names == fields_.size()) || (rows > 0 && count * before != 1))
        check_row(count, before, row_length);
      ++rows;
      for (index_t k = 0; k < count; ++k)
        values.push_back(file_.number(fields_[k], "the value", separator));
    }
    require(!values.empty(), file_.name(), " holds no line that starts with a number");
    return values;
  }

  // A row of a grid must not pass for a heading because its first value is bad.
  void check_heading(const row& fields, index_t row_length) const {
    if (row_length > 1 && std::ssize(fields) >= row_length &&
        std::all_of(fields.begin() + 1, fields.end(), is_number)) {
      file_.refuse("the row starts with ", in_quotes(fields[0]),
                   ", not a number: a value is missing, or the file has an index column");
    }
  }

  // The earlier rows have `before` values each.
  void check_row(index_t count, index_t before, index_t row_length) const {
    if (row_length == 0)
      file_.refuse("expected one number in each row. For decimal commas, give --decimal comma");
    if (count == row_length && before == row_length) return;
    const bool own = count != row_length;
    file_.refuse("expected one column, or rows of ", row_length, " numbers as in the grid, but ",
                 own ? "this" : "an earlier", " row has ", own ? count : before,
                 ". Is the table transposed, or has it an index?");
  }

  text_file& file_;
  const value_file_options& options_;
  std::vector<sampled_line> sample_;
  std::string remark_;  ///< The last comment above it.
  field_list fields_;
};

}  // namespace

std::vector<double> read_text_values(text_file& file, const value_file_options& options) {
  return value_reader(file, options).read();
}

}  // namespace rhodes::detail
