#include "members.hpp"

#include "stored_run.hpp"

#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/read_table.hpp>

#include <cmath>

namespace rhodes::cli {
namespace {

using detail::in_quotes;
using detail::require;

std::string name_in(const std::string& assignment) {
  return std::string(detail::trim(assignment.substr(0, assignment.find('='))));
}

sweep_axis axis_of(const std::string& given) {
  const std::string values = given.substr(given.find('=') + 1);
  const auto listed = detail::numbers_in(values, ',');
  if (listed) return {name_in(given), *listed};
  const std::vector<double> range = detail::numbers_in(values, ':').value_or(std::vector<double>());
  require(range.size() == 3 && range[2] == std::floor(range[2]) && range[2] >= 1 &&
              range[2] <= static_cast<double>(members::most),
          "--sweep needs NAME=A:B:COUNT with a whole count from 1, NAME=V,V,... or a file, not ",
          in_quotes(given));
  return sweep_axis::evenly(name_in(given), range[0], range[1], static_cast<index_t>(range[2]));
}

members members_in(const std::string& file, decimal_mark decimal,
                   const std::vector<std::string>& known, const reporter& report) {
  const data_table rows =
      read_table(file, {.decimal = decimal,
                        .on_note = [&report](const std::string& note) { report("note: " + note); },
                        .dates = date_form::numbers,
                        .needs_every_row = true,
                        .known_names = known});
  require(!rows.names.empty(), file,
          " needs a header that names a parameter or field for each column");
  std::vector<sweep_axis> columns;
  columns.reserve(rows.columns);
  for (index_t column = 0; column < rows.columns; ++column) {
    std::vector<double> values(rows.rows());
    for (index_t row = 0; row < rows.rows(); ++row)
      values[row] = rows.values[row * rows.columns + column];
    const auto name = detail::find_column(known, {rows.names[column]});
    columns.emplace_back(name ? known[*name] : rows.names[column], std::move(values));
  }
  return members::table(std::move(columns));
}

members checked(members all, const run_description& job) {
  for (const sweep_axis& each : all.axes()) {
    require(each.name() != "signal_speed" || job.summing.signal_speed == 1,
            "'signal_speed' is both set and swept");
    for (const auto* list : {&job.settings, &job.start}) {
      for (const std::string& given : *list)
        require(name_in(given) != each.name(), in_quotes(each.name()), " is both set and swept");
    }
  }
  return all;
}

}  // namespace

members members_of(const run_description& job, const std::vector<std::string>& known_names,
                   checkpoint& stored, const reporter& report) {
  if (job.solving.resume && job.solving.resume->has("program/member_columns"))
    return table_in(*job.solving.resume);
  std::vector<sweep_axis> axes;
  for (const std::string& given : job.sweeps) {
    std::error_code ignored;
    if (given.find('=') == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.sweeps.size() == 1, "a table of members, as in ", in_quotes(given),
              ", must be the only --sweep");
      std::vector<std::string> known = known_names;
      known.insert(known.end(), {"noise", "signal_speed"});
      members all = checked(members_in(given, job.graph_options.decimal, known, report), job);
      if (!job.checkpoint.empty()) store_table(stored, all);
      return all;
    }
    axes.push_back(axis_of(given));
  }
  return axes.empty() ? members(1) : checked(members::grid(std::move(axes)), job);
}

}  // namespace rhodes::cli
