#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/values/grid_labels.hpp>
#include <rhodes/io/values/node_finder.hpp>

#include <algorithm>
#include <numeric>
#include <set>

namespace rhodes::detail {
namespace {

class value_table {
 public:
  value_table(text_table& table, const value_file_options& options)
      : table_(table), file_(table.file()), options_(options), width_(table.width()) {
    if (options.nodes != nullptr) finder_.emplace(*options.nodes);
  }

  std::vector<double> read() {
    if (heads_nodes()) return read_across();
    choose_values();
    choose_keys();
    std::vector<std::vector<double>> columns(chosen_.size());
    const std::vector<std::size_t> placing = columns_of_places();
    std::vector<std::vector<double>> places(placing.size());
    const index_t start = table_.rows()[0][0] == "1" ? 1 : 0;
    for (index_t row = 0; table_.next_row(); ++row) {
      for (std::size_t k = 0; k < chosen_.size(); ++k) columns[k].push_back(number(chosen_[k]));
      for (auto& [column, named] : keys_) named.add(table_[column], file_.line_number());
      counts_rows_ = counts_rows_ && parse_whole(table_[0]) == start + row;
      for (std::size_t k = 0; k < placing.size(); ++k)
        places[k].push_back(place_in(table_[placing[k]]));
    }
    for (const std::vector<double>& labels : places) {
      for (std::vector<double>& column : columns)
        to_ascending(column, labels, 1, file_.name() + ": the rows' labels");
    }
    return arranged(columns);
  }

 private:
  using key = std::pair<std::size_t, node_column>;

  [[nodiscard]] const std::string& title(std::size_t column) const {
    return table_.columns()[column].name;
  }
  [[nodiscard]] bool has_header() const { return !table_.names().empty(); }
  [[nodiscard]] bool is_chosen(std::size_t column) const {
    return std::ranges::count(chosen_, column) > 0;
  }
  [[nodiscard]] bool is_index(std::size_t column) const {
    return table_.columns()[column].is_index;
  }
  [[nodiscard]] bool is_text(std::size_t column) const {
    return table_.columns()[column].kind == cell_type::text;
  }
  [[nodiscard]] bool holds_own_names(std::size_t column) const {
    std::set<std::string_view> seen;
    return is_text(column) && std::ranges::all_of(table_.rows(), [&](const sampled_row& row) {
             return seen.insert(row[column]).second;
           });
  }
  [[nodiscard]] const char* comma_advice() const {
    return table_.separator() == ',' && width_ == 2 && !has_header()
               ? ". For one column with decimal commas, give --decimal comma"
               : "";
  }

  double number(std::size_t column) {
    if (is_missing(table_[column]))
      file_.refuse("the value in ", table_.describe(column), " is missing", comma_advice());
    return table_.number(column);
  }

  [[nodiscard]] bool heads_nodes() const {
    const auto names = std::span(table_.names()).subspan(table_.index_width());
    return finder_ && names.size() > 1 &&
           std::ranges::all_of(
               names, [this](const std::string& name) { return finder_->find(name) >= 0; }) &&
           table_.rows().size() <= std::max<std::size_t>(options_.names.size(), 1);
  }

  // A column for each node.
  std::vector<double> read_across() {
    node_column named(*options_.nodes, *finder_);  // NOLINT(bugprone-unchecked-optional-access)
    const std::size_t first = table_.index_width();
    for (std::size_t column = first; column < width_; ++column) named.add(title(column));
    std::vector<std::vector<double>> rows;
    while (table_.next_row()) {
      const std::size_t field = rows.size();
      if (first > 0 && is_text(0) && field < options_.names.size() &&
          simplified(table_[0]) != simplified(options_.names[field]))
        file_.refuse("expected the row of ", in_quotes(options_.names[field]));
      std::vector<double>& row = rows.emplace_back();
      for (std::size_t column = first; column < width_; ++column) row.push_back(number(column));
    }
    return named.arrange(rows, file_.source());
  }

  // Whether a column's name could stand over any values, as those that pandas and R make up do.
  [[nodiscard]] bool is_nameless(std::size_t column) const {
    const std::string name = simplified(title(column));
    const bool is_numbered = parse_whole(name.substr(name.starts_with('v') ? 1 : 0)).has_value();
    return name.empty() || is_numbered || (name == "x" && is_index(0)) ||
           is_one_of(name, {"value", "values", "val", "data", "x0", "start", "initial", "state"});
  }

  void choose_values() {
    if (!options_.part.empty()) return chosen_.push_back(table_.column_named(options_.part));
    std::string lacking;
    for (const std::string& name : options_.names) {
      if (find_column(table_.names(), {name}))
        chosen_.push_back(table_.column_named(name));
      else if (lacking.empty())
        lacking = name;
    }
    const std::size_t wanted = std::max<std::size_t>(options_.names.size(), 1);
    if (chosen_.size() == wanted) return;
    const bool has_some = !chosen_.empty();
    chosen_.clear();
    for (std::size_t column = 0; column < width_; ++column) {
      if (!is_index(column) && !names_nodes(title(column)) && !table_.columns()[column].is_unused())
        chosen_.push_back(column);
    }
    if (finder_ && chosen_.size() == wanted + 1 && chosen_[0] == 0) chosen_.erase(chosen_.begin());
    const bool is_clear = chosen_.size() == wanted && !has_some &&
                          (lacking.empty() ||
                           std::ranges::all_of(chosen_, [this](auto c) { return is_nameless(c); }));
    require(is_clear, file_.name(),
            has_header() && !lacking.empty()
                ? " has no column " + in_quotes(lacking)
                : text(" has ", width_, " columns, and it is not clear which to take"),
            wanted == 1 ? text(": to choose one, give ", file_.name(),
                               ":COLUMN, by name or by number from 1 (`part` in C++)")
                        : ": name one for each field, or give each field a file of its own",
            comma_advice());
  }

  // Those that say where a row is on a grid: one called x, or else the index.
  [[nodiscard]] std::vector<std::size_t> columns_of_places() const {
    if (options_.shape.empty()) return {};
    if (const auto x = find_column(table_.names(), {"x"}); x && !is_chosen(*x)) return {*x};
    std::vector<std::size_t> index(table_.index_width());
    std::iota(index.begin(), index.end(), 0);
    return index;
  }

  // Any column may name the nodes, whatever it is called.
  void choose_keys() {
    for (std::size_t column = 0; finder_ && column < width_; ++column) {
      const bool may_name = finder_->find(table_.rows()[0][column]) >= 0 ||
                            names_nodes(title(column)) || is_text(column);
      if (column == 0 || (!is_chosen(column) && may_name))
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
    const bool is_label = column == 0
                              ? width_ == chosen_.size() + 1 || is_text(0)
                              : holds_own_names(column) && !options_.nodes->node_names().empty();
    return is_label || !has_header() || 2 * named.found() > options_.nodes->nodes() ? 2 : 0;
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
    // Between blanks, a title may pass for a header.
    const bool is_headed = has_header() && (table_.separator() != ' ' || keys_.size() > 1);
    require(keys_.empty() || !is_chosen(0) || is_headed || !options_.part.empty() ||
                !keys_[0].second.is_complete(),
            file_.name(),
            " may have the nodes' names in its first column, or values: give it a header with a "
            "column 'node'");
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
      throw input_error(text(refused.what(), comma_advice()));
    }
  }

  text_table& table_;
  text_file& file_;
  const value_file_options& options_;
  std::size_t width_;
  std::optional<node_finder> finder_;
  std::vector<std::size_t> chosen_;
  std::vector<key> keys_;
  bool counts_rows_ = true;  ///< Whether the first column does.
};

}  // namespace

std::vector<double> read_value_table(text_table& table, const value_file_options& options) {
  return value_table(table, options).read();
}

}  // namespace rhodes::detail
