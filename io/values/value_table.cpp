#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

class value_table {
 public:
  value_table(text_file& file, const value_rows& rows, const value_file_options& options)
      : file_(file),
        rows_(rows),
        options_(options),
        width_(std::max(rows.header.size(), rows.first_row.size())) {
    if (options.nodes != nullptr) finder_.emplace(*options.nodes);
  }

  std::vector<double> read() {
    if (heads_nodes()) return read_across();
    choose_values();
    choose_keys();
    std::vector<std::vector<double>> columns(chosen_.size());
    for (index_t row = 0; next_row(); ++row) {
      for (std::size_t k = 0; k < chosen_.size(); ++k) columns[k].push_back(number(chosen_[k]));
      for (auto& [column, named] : keys_) named.add(fields_[column], file_.line_number());
      counts_rows_ =
          counts_rows_ && parse_whole(fields_[0]) == row + (rows_.first_row[0] == "1" ? 1 : 0);
    }
    return arranged(columns);
  }

 private:
  using key = std::pair<std::size_t, node_column>;

  [[nodiscard]] std::string title(std::size_t column) const {
    return column < rows_.header.size() ? rows_.header[column] : "";
  }
  [[nodiscard]] bool is_chosen(std::size_t column) const {
    return std::ranges::count(chosen_, column) > 0;
  }
  [[nodiscard]] bool is_index(std::size_t column) const {
    return column == 0 && !rows_.header.empty() && (title(0).empty() || title(0) == "Unnamed: 0");
  }

  bool next_row() {
    while (const auto line = file_.next_line()) {
      if (file_.line_number() < rows_.first_line || is_remark(*line)) continue;
      file_.split(*line, rows_.separator, fields_);
      if (fields_.size() > width_ || (rows_.separator == ' ' && fields_.size() < width_))
        file_.refuse("expected ", width_, " fields, but found ", fields_.size(),
                     rows_.separator == ' ' ? "; a name with a blank in it needs quotes" : "");
      if (fields_[0] != title(0) || fields_.copy() != rows_.header) return true;
    }
    return false;
  }

  double number(std::size_t column) {
    if (is_missing(fields_[column])) {
      file_.refuse("the value in column ", column + 1, " is missing",
                   rows_.separator == ',' && rows_.header.empty()
                       ? ". For decimal commas, give --decimal comma"
                       : "");
    }
    return file_.number(fields_[column], "the value", rows_.separator);
  }

  [[nodiscard]] bool heads_nodes() const {
    return finder_ && !rows_.header.empty() &&
           std::ranges::all_of(
               rows_.header, [this](const std::string& name) { return finder_->find(name) >= 0; });
  }

  // A column for each node.
  std::vector<double> read_across() {
    node_column named(*options_.nodes, *finder_);  // NOLINT(bugprone-unchecked-optional-access)
    for (const std::string& name : rows_.header) named.add(name);
    std::vector<std::vector<double>> rows;
    while (next_row()) {
      rows.emplace_back(width_);
      for (std::size_t column = 0; column < width_; ++column) rows.back()[column] = number(column);
    }
    return named.arrange(rows, file_.source());
  }

  void choose_values() {
    if (!options_.part.empty()) {
      chosen_ = chosen_columns(file_.name(), rows_.header, width_, {.columns = {options_.part}});
      return;
    }
    for (const std::string& name : options_.names) {
      if (const auto column = find_column(rows_.header, {name})) chosen_.push_back(*column);
    }
    const std::size_t wanted = std::max<std::size_t>(options_.names.size(), 1);
    if (chosen_.size() == wanted) return;
    const bool has_some = !chosen_.empty();
    chosen_.clear();
    for (std::size_t column = 0; column < width_; ++column) {
      if (!is_index(column) && !names_nodes(title(column))) chosen_.push_back(column);
    }
    if (finder_ && chosen_.size() == wanted + 1 && chosen_[0] == 0) chosen_.erase(chosen_.begin());
    require(chosen_.size() == wanted && !has_some, file_.name(), " has ", width_,
            " columns, and it is not clear which to take: ",
            wanted == 1 ? text("give ", file_.name(), ":COLUMN, by name or by number from 1")
                        : "name one for each field, or give each field a file of its own",
            rows_.separator == ',' && width_ == 2 && rows_.header.empty()
                ? ". For decimal commas, give --decimal comma"
                : "");
    if (!rows_.header.empty() && wanted > 1)
      file_.note("took its columns in the order of the fields");
  }

  // Any column may name the nodes, whatever it is called.
  void choose_keys() {
    for (std::size_t column = 0; finder_ && column < width_; ++column) {
      const bool starts_well =
          column < rows_.first_row.size() && finder_->find(rows_.first_row[column]) >= 0;
      if (column == 0 || (!is_chosen(column) && (starts_well || names_nodes(title(column)))))
        keys_.emplace_back(column, node_column(*options_.nodes, *finder_));
    }
  }

  // How surely a column is meant to name the nodes; 0 if it is not.
  [[nodiscard]] int claim_of(const key& each) const {
    const auto& [column, named] = each;
    if (is_chosen(column)) return 0;
    if (is_index(column) && counts_rows_) return named.is_complete() ? 1 : 0;
    if (lower_case(title(column)).starts_with("node") && names_nodes(title(column))) return 4;
    if (is_index(column) || names_nodes(title(column))) return 3;
    const bool is_label =
        column == 0 && (width_ == chosen_.size() + 1 || !is_number(rows_.first_row[0]));
    return is_label || rows_.header.empty() || 2 * named.found() > options_.nodes->nodes() ? 2 : 0;
  }

  [[nodiscard]] const key* best_key() const {
    const auto rank = [this](const key& each) {
      const int claim = claim_of(each);
      return std::tuple(claim > 1 && each.second.is_complete(), claim > 1 ? each.second.found() : 0,
                        claim);
    };
    const auto best = std::ranges::max_element(keys_, {}, rank);
    if (best == keys_.end() || claim_of(*best) == 0) return nullptr;
    for (const key& other : keys_) {
      if (claim_of(other) == 0 || !other.second.is_complete() ||
          other.second.agrees_with(best->second))
        continue;
      require(rank(other) < rank(*best), file_.name(), " could name the nodes in column ",
              best->first + 1, " or in column ", other.first + 1, ": call the right one 'node'");
      file_.note("took column ", best->first + 1, " for the nodes' names, and not column ",
                 other.first + 1, "; a column called 'node' comes first");
    }
    return &*best;
  }

  [[nodiscard]] std::vector<double> arranged(
      const std::vector<std::vector<double>>& columns) const {
    require(keys_.empty() || !is_chosen(0) || !rows_.header.empty() || !options_.part.empty() ||
                !keys_[0].second.is_complete(),
            file_.name(),
            " may have the nodes' names in its first column, or values: give it a header");
    const key* best = best_key();
    if (best == nullptr) {
      std::vector<double> values;
      for (const std::vector<double>& column : columns)
        values.insert(values.end(), column.begin(), column.end());
      if (finder_)
        file_.note("no column of it matches the nodes' names, so its rows go to them in order");
      return values;
    }
    try {
      return best->second.arrange(columns, file_.source());
    } catch (const input_error& refused) {
      if (rows_.separator != ',' || width_ != 2 || !rows_.header.empty()) throw;
      throw input_error(
          text(refused.what(), ". For one column with decimal commas, give --decimal comma"));
    }
  }

  text_file& file_;
  const value_rows& rows_;
  const value_file_options& options_;
  std::size_t width_;
  std::optional<node_finder> finder_;
  std::vector<std::size_t> chosen_;
  std::vector<key> keys_;
  bool counts_rows_ = true;  ///< Whether the first column does.
  field_list fields_;
};

}  // namespace

std::vector<double> read_value_table(text_file& file, const value_rows& rows,
                                     const value_file_options& options) {
  return value_table(file, rows, options).read();
}

}  // namespace rhodes::detail
