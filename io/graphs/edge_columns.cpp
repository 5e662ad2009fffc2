#include <rhodes/io/graphs/edge_columns.hpp>

#include <algorithm>
#include <set>

namespace rhodes::detail {
namespace {

constexpr const char* choose_ends =
    ": call the right ones 'source', 'target' and 'weight' in a header, or give --columns "
    "SRC,DST[,WEIGHT] (`columns` in Python and C++)";

using id_set = std::set<std::string_view>;

id_set ids_in(sampled_rows rows, std::size_t column) {
  id_set ids;
  for (const sampled_row& row : rows) ids.insert(row[column]);
  return ids;
}

index_t shared_ids(const id_set& some, const id_set& others) {
  return std::ranges::count_if(some, [&](std::string_view id) { return others.contains(id); });
}

std::vector<double> numbers_of(sampled_rows rows, std::size_t column) {
  std::vector<double> numbers;
  for (const sampled_row& row : rows) numbers.push_back(parse_number(row[column]).value_or(0));
  return numbers;
}

// Unix times since 1985, in seconds or a thousandth part; dates such as 20240131; or years.
bool may_hold_times(const text_table& table, std::size_t column) {
  const auto [least, most] = std::ranges::minmax(numbers_of(table.rows(), column));
  for (const double unit : {1.0, 1e3, 1e6, 1e9}) {
    if (least >= 5e8 * unit && most < 2.5e9 * unit) return true;
  }
  return table.columns()[column].kind == cell_type::whole &&
         ((least >= 1.8e7 && most < 2.1e7) || (least >= 1800 && most <= 2100 && least < most));
}

// A column that counts the rows, or that never falls over many rows, as a log's times do.
bool may_order_rows(const text_table& table, std::size_t column) {
  const sampled_rows rows = table.rows();
  if (counts_rows(rows, column)) return rows.size() > (rows[0][column] == "0" ? 2 : 8);
  constexpr std::size_t many = 20;
  return table.columns()[column].kind == cell_type::whole && rows.size() >= many &&
         ids_in(rows, column).size() > many / 2 && std::ranges::is_sorted(numbers_of(rows, column));
}

// Whether three columns from `first` may be an index and two ends, and not two ends and a weight.
bool may_start_with_index(const text_table& table, std::size_t first) {
  const sampled_rows rows = table.rows();
  const auto has_mark = [&](std::size_t column) {
    return rows[0][column].find_first_of(".,") != std::string_view::npos;
  };
  if (table.columns()[first].kind != cell_type::whole ||
      table.columns()[first + 2].kind != cell_type::whole ||
      has_mark(first + 2) != has_mark(first + 1))
    return false;
  if (may_hold_times(table, first) && !may_hold_times(table, first + 1)) return true;
  const id_set left = ids_in(rows, first);
  const id_set middle = ids_in(rows, first + 1);
  const id_set right = ids_in(rows, first + 2);
  const index_t as_ends = shared_ids(left, middle);
  const index_t as_index = shared_ids(middle, right);
  if (left.size() < rows.size() || right.size() == 1) return false;
  if (!counts_rows(rows, first) || rows.size() < 3)
    return as_ends == 0 && as_index > 0 && std::ranges::is_sorted(numbers_of(rows, first));
  // A path or a ring counts its sources too.
  const bool is_chain = std::ranges::all_of(
      rows.first(rows.size() - 1),
      [&](const sampled_row& row) { return row[first + 1] == (&row)[1][first]; });
  return !is_chain || as_index > as_ends ||
         (as_index == as_ends && as_ends + 1 == std::ssize(rows));
}

class column_chooser {
 public:
  column_chooser(const text_table& table, const graph_file_options& options)
      : table_(table), options_(options), name_(table.file().name()) {}

  edge_columns choose(const edge_preamble& declared) {
    const std::vector<std::string>& given = options_.columns;
    require(given.empty() || given.size() == 2 || given.size() == 3,
            "the columns are SRC,DST or SRC,DST,WEIGHT");
    found_.type = find_column(table_.names(), {"type"});
    const bool names_own = !options_.weight.empty() && !table_.sample().has_attributes;
    if (names_own && (options_.weight != no_weight || find_column(table_.names(), {no_weight})))
      found_.weight = table_.column_named(options_.weight);
    else if (given.size() == 3)
      found_.weight = table_.column_named(given[2]);

    if (!given.empty()) {
      found_.source = table_.column_named(given[0]);
      found_.target = table_.column_named(given[1]);
    } else if (const auto ends = named_ends(table_.names())) {
      std::tie(found_.source, found_.target) = *ends;
    } else if (!declared.is_konect) {
      place_ends();
    }
    if (declared.is_konect && given.empty() && !names_own && table_.width() > 2)
      found_.weight = 2;
    else if (given.empty() && options_.weight.empty())
      find_weight();
    require(found_.source != found_.target, "the source and target columns are the same");
    require(found_.weight != found_.source && found_.weight != found_.target, name_,
            ": one column cannot be both the weight and an end of the edges");
    return found_;
  }

 private:
  [[nodiscard]] const table_column& column(std::size_t number) const {
    return table_.columns()[number];
  }

  // Where no names say so, the ends are the first two columns of two or three.
  void place_ends() {
    std::vector<std::size_t> rest;
    bool has_weight = found_.weight.has_value();
    for (std::size_t c = 0; c < table_.width(); ++c) {
      has_weight = has_weight || names_weight(column(c).name);
      if (!column(c).is_index && !column(c).is_unused() && c != found_.weight && c != found_.type &&
          !names_weight(column(c).name) && !names_no_weight(column(c).name))
        rest.push_back(c);
    }
    const auto is_text = [&](std::size_t k) { return column(rest[k]).kind == cell_type::text; };
    if (rest.size() == 3 && is_text(1) && is_text(2) && counts_rows(table_.rows(), rest[0]))
      rest.erase(rest.begin());
    const bool is_clear = rest.size() == 2 || (rest.size() == 3 && !is_text(2) && !has_weight);
    require(is_clear, name_, " has ", table_.width(), table_.width() == 1 ? " column" : " columns",
            ", and it is not clear which hold the edges", choose_ends,
            table_.width() > 3 ? ". If it is a square matrix, give --graph-form matrix" : "");
    found_.source = rest[0];
    found_.target = rest[1];
    require(simplified(column(rest[0]).name) != "target" &&
                simplified(column(rest[1]).name) != "source",
            name_, " may have its targets before its sources", choose_ends);
    // An index is not given twice.
    require(rest.size() == 2 || rest[0] > 0 || !may_start_with_index(table_, rest[0]), name_,
            " may start with an index or a time, or end with a weight", choose_ends);
  }

  [[nodiscard]] bool is_spare(std::size_t c) const {
    const bool leads = table_.names().empty() && c < found_.source;
    return c != found_.source && c != found_.target && !column(c).is_index && !leads;
  }

  void find_weight() {
    for (const std::string_view name : {"weight", "weights", "w", "value", "strength"}) {
      if (!find_column(table_.names(), {name})) continue;
      found_.weight = table_.column_named(std::string(name));
      return;
    }
    std::vector<std::size_t> numeric;
    for (std::size_t c = 0; c < table_.width(); ++c) {
      if (!is_spare(c) || column(c).is_unused()) continue;
      if (names_weight(column(c).name)) return void(found_.weight = c);
      if (!has_numbers(c)) continue;
      if (names_no_weight(column(c).name) || column(c).kind == cell_type::date)
        table_.file().note(table_.describe(c), " is no weight, and was left out");
      else
        numeric.push_back(c);
    }
    if (numeric.empty()) return;
    require(numeric.size() == 1, name_, " has several columns that may be the weight, such as ",
            table_.describe(numeric[0]), " and ", table_.describe(numeric.back()), choose_weight);
    const std::string name = simplified(column(numeric[0]).name);
    require(!name.starts_with("len") && !name.ends_with("length") && !name.starts_with("dist") &&
                !is_one_of(name, {"km", "miles", "cost", "duration", "resistance", "reactance"}),
            name_, ": ", table_.describe(numeric[0]), " may or may not be the weight",
            choose_weight);
    require(!may_hold_times(table_, numeric[0]) && !may_order_rows(table_, numeric[0]), name_, ": ",
            table_.describe(numeric[0]), " may hold times or an index, or weights", choose_weight);
    found_.weight = numeric[0];
  }

  // Such as 1,200.5 and 3 kg count too, so that they are refused and not left out.
  [[nodiscard]] bool has_numbers(std::size_t c) const {
    return is_value(column(c).kind) ||
           std::ranges::all_of(table_.rows(), [c](const sampled_row& row) {
             return row[c].find_first_of("0123456789") == 0 || is_numeric(row.kind(c));
           });
  }

  const text_table& table_;
  const graph_file_options& options_;
  const std::string& name_;
  edge_columns found_;
};

}  // namespace

bool names_weight(std::string_view name) {
  const std::string simple = simplified(name);
  return simple.starts_with("weight") || simple.ends_with("weight") ||
         is_one_of(simple, {"w", "wt", "value", "strength"});
}

bool names_no_weight(std::string_view name) {
  const std::string simple = simplified(name);
  return simple.starts_with("timestamp") || simple.ends_with("date") || simple.ends_with("time") ||
         simple.starts_with("delay") ||
         is_one_of(simple, {"id",        "edgeid", "edge",  "index", "idx",     "key",
                            "rownumber", "no",     "#",     "t",     "ts",      "unixts",
                            "year",      "month",  "day",   "lag",   "latency", "layer",
                            "label",     "type",   "class", "group", "color",   "colour"});
}

edge_columns find_edge_columns(const text_table& table, const edge_preamble& declared,
                               const graph_file_options& options) {
  return column_chooser(table, options).choose(declared);
}

}  // namespace rhodes::detail
