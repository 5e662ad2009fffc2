#include <rhodes/io/read_series.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/strings.hpp>

#include <algorithm>
#include <map>

namespace rhodes {
namespace {

/// By a name's first word, so that "Time (h)" is "time".
std::optional<index_t> series_column(const data_table& table,
                                     std::initializer_list<std::string> names) {
  for (index_t k = 0; k < std::ssize(table.names); ++k) {
    const std::string own = detail::lower_case(table.names[k]);
    for (const std::string& name : names) {
      const std::string wanted = detail::lower_case(name);
      if (!name.empty() &&
          (own == wanted || detail::trim(own.substr(0, own.find_first_of("(["))) == wanted))
        return k;
    }
  }
  return {};
}

void order_by_nodes(std::vector<index_t>& columns, const data_table& table, const graph& nodes) {
  if (table.names.empty() || std::ssize(columns) != nodes.nodes()) return;
  std::map<std::string, index_t> named;
  for (const index_t column : columns) named[table.names[column]] = column;
  std::vector<index_t> ordered;
  for (index_t node = 0; node < nodes.nodes(); ++node) {
    if (const auto found = named.find(nodes.node_name(node)); found != named.end())
      ordered.push_back(found->second);
  }
  detail::require(ordered.size() == columns.size() || nodes.node_names().empty(),
                  "the columns of a series for each node must have the names of the graph's nodes");
  if (ordered.size() == columns.size()) columns = ordered;
}

}  // namespace

std::vector<series_data> read_series(const std::filesystem::path& path,
                                     const series_file_options& options) {
  const data_table table = read_table(path, {.decimal = options.decimal,
                                             .on_note = options.on_note,
                                             .dates = date_form::numbers,
                                             .needs_every_row = true,
                                             .label_names = {"member", "subject", "id"}});
  const std::optional<index_t> member = series_column(table, {"member", "subject", "id"});
  const index_t time = series_column(table, {"t", "time", "times"}).value_or(member == 0 ? 1 : 0);
  const std::optional<index_t> chosen =
      series_column(table, {options.column.empty() ? options.name : options.column});
  detail::require(chosen || options.column.empty(), path.string(), " has no column ",
                  detail::in_quotes(options.column));
  std::vector<index_t> columns;
  for (index_t k = 0; k < table.columns; ++k) {
    if (chosen ? k == *chosen : k != time && k != member) columns.push_back(k);
  }
  detail::require(!columns.empty() && time < table.columns && chosen != time, path.string(),
                  " needs a column of times, with a name if the others have one, and then values");
  if (options.nodes != nullptr && columns.size() > 1)
    order_by_nodes(columns, table, *options.nodes);
  std::vector<series_data> all;
  std::map<double, std::size_t> places;
  for (index_t row = 0; row < table.rows(); ++row) {
    const double* const values = &table.values[row * table.columns];
    const std::size_t place =
        places.emplace(member ? values[*member] : 0, all.size()).first->second;
    if (place == all.size()) all.emplace_back();
    all[place].times.push_back(values[time]);
    for (const index_t column : columns) all[place].values.push_back(values[column]);
  }
  detail::require(!all.empty(), path.string(), " has no rows");
  return all;
}

}  // namespace rhodes
