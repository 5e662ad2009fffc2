#include <rhodes/io/values/readers.hpp>

#include <rhodes/io/tables/dates.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

// A column for each array of one axis, and several for one of two.
struct array_columns {
  std::vector<std::string> names;
  std::vector<std::vector<double>> values;
  std::vector<std::pair<std::string, std::string>> clocks;  ///< Each one's units and calendar.

  void add(const std::string& name, const array_data& array) {
    const index_t width = array.shape.size() == 2 ? array.shape[1] : 1;
    for (index_t column = 0; column < width; ++column) {
      names.push_back(width == 1 ? name : text(name, column + 1));
      clocks.emplace_back(array.units, array.calendar);
      std::vector<double>& added = values.emplace_back(array.shape[0]);
      for (index_t row = 0; row < array.shape[0]; ++row)
        added[row] = array.numbers[row * width + column];
    }
  }

  // Whether the column held times.
  bool to_years(std::size_t column, const byte_source& source) {
    const std::string subject = names.empty() ? "its array" : in_quotes(names[column]);
    try {
      if (!times_to_years(values[column], clocks[column].first, clocks[column].second))
        return false;
    } catch (const input_error& refused) {
      throw input_error(text(source.name(), ", ", subject, ": ", refused.what()));
    }
    source.note("the times in ", subject, " were read as years");
    return true;
  }
};

array_columns columns_in(array_file& arrays, const byte_source& source) {
  std::vector<std::string> names = arrays.names();
  // HDF5 lists by the alphabet, and the last column is the one that depends on the others.
  const auto y = std::ranges::find(names, "y", lower_case);
  if (y != names.end()) std::rotate(y, y + 1, names.end());
  const std::vector<std::string> inputs = arrays.coordinates();
  auto next = names.begin();
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (std::ranges::count(inputs, *name) > 0) std::rotate(next++, name, name + 1);
  }
  array_columns found;
  for (const std::string& name : names) {
    const array_data array = arrays.read(name);
    if (!array.numbers.empty() && (array.shape.size() == 1 || array.shape.size() == 2))
      found.add(name, array);
  }
  require(!found.values.empty(), source.name(), " holds no array of numbers with one or two axes");
  if (names.size() == 1 && (names[0].empty() || found.values.size() > 1)) found.names.clear();
  return found;
}

}  // namespace

data_table read_array_table(array_file& arrays, const byte_source& source,
                            const table_file_options& options) {
  array_columns found = columns_in(arrays, source);
  std::vector<std::size_t> chosen =
      chosen_columns(source.name(), found.names, found.values.size(), options);
  if (chosen.empty()) {
    chosen.resize(found.values.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    const bool may_be_index = options.known_names.empty() && !options.names_are_optional &&
                              chosen.size() > 2 && !found.names.empty() &&
                              names_row_labels(found.names[0]);
    if (may_be_index && std::ranges::count(arrays.coordinates(), found.names[0]) > 0) {
      throw input_error(text(source.name(), ": the coordinate ", in_quotes(found.names[0]),
                             " may be an index or an input", choose_data));
    }
  }
  data_table table{.names = {}, .columns = std::ssize(chosen), .values = {}};
  const index_t rows = std::ssize(found.values[chosen[0]]);
  for (const std::size_t column : chosen) {
    require(std::ssize(found.values[column]) == rows, source.name(),
            " has arrays of different lengths: choose among them with --columns");
    if (!found.names.empty()) table.names.push_back(found.names[column]);
    table.is_dated.push_back(options.dates != date_form::numbers && found.to_years(column, source));
  }
  for (index_t row = 0; row < rows; ++row) {
    const auto lacks = [&](std::size_t column) { return std::isnan(found.values[column][row]); };
    if (!options.keeps_gaps && std::ranges::any_of(chosen, lacks)) {
      require(!options.needs_every_row, source.name(), " has a missing value in row ", row,
              ", counted from 0");
      continue;
    }
    for (const std::size_t column : chosen) {
      table.values.push_back(found.values[column][row]);
      require(!std::isinf(table.values.back()), source.name(), " has an infinite value in row ",
              row, ", counted from 0");
    }
  }
  require(table.rows() > 0, "every row of ", source.name(), " has a missing value");
  if (table.rows() < rows)
    source.note("left out ", rows - table.rows(), " of ", rows, " rows for a missing value");
  return table;
}

}  // namespace rhodes::detail
