#include "sweep.hpp"

#include "set_up.hpp"
#include "specifications.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/io/csv_writer.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/text_file.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rhodes::cli {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;

std::string name_in(const std::string& assignment) {
  return std::string(detail::trim(assignment.substr(0, assignment.find('='))));
}

sweep_axis axis_of(const std::string& given) {
  const std::string values = given.substr(given.find('=') + 1);
  const auto listed = numbers_in(values, ',');
  if (listed) return {name_in(given), *listed};
  const std::vector<double> range = numbers_in(values, ':').value_or(std::vector<double>());
  require(range.size() == 3 && range[2] == std::floor(range[2]) && range[2] >= 1 &&
              range[2] <= static_cast<double>(members::most),
          "--sweep needs NAME=A:B:COUNT with a whole count from 1, NAME=V,V,... or a file, not ",
          in_quotes(given));
  return sweep_axis::evenly(name_in(given), range[0], range[1], static_cast<index_t>(range[2]));
}

members members_in(const std::string& file, const reporter& report) {
  const data_table rows =
      read_table(file, {.on_note = [&report](const std::string& note) {
                   report("note: " + note + "; members count the rows that remain");
                 }});
  require(!rows.names.empty(), file,
          " needs a header that names a parameter or field for each column");
  std::vector<sweep_axis> columns;
  columns.reserve(rows.columns);
  for (index_t column = 0; column < rows.columns; ++column) {
    std::vector<double> values(rows.rows());
    for (index_t row = 0; row < rows.rows(); ++row)
      values[row] = rows.values[row * rows.columns + column];
    columns.emplace_back(rows.names[column], std::move(values));
  }
  return members::table(std::move(columns));
}

members members_of(const run_description& job, const reporter& report) {
  std::vector<sweep_axis> axes;
  for (const std::string& given : job.sweeps) {
    std::error_code ignored;
    if (given.find('=') == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.sweeps.size() == 1, "a table of members, as in ", in_quotes(given),
              ", must be the only --sweep");
      return members_in(given, report);
    }
    axes.push_back(axis_of(given));
  }
  return axes.empty() ? members(1) : members::grid(std::move(axes));
}

void refuse_settings_of(const members& all, const run_description& job) {
  for (const sweep_axis& each : all.axes()) {
    for (const auto* list : {&job.settings, &job.start}) {
      for (const std::string& given : *list)
        require(name_in(given) != each.name(), in_quotes(each.name()), " is both set and swept");
    }
  }
}

// As a solve does, a member that ends early ends its rows with its last good state.
template <real T>
void write_saves(csv_writer& out, const sweep_result<T>& result, const columns<T>& written,
                 rhs<T>& model, const members& all, const run_description& job) {
  state<T> placed(model.context(), written.fields || written.observed ? model.size() : 0);
  const auto write = [&](index_t member, double t, std::span<const T> values) {
    if (placed.size() == 0) return out.write(member, t, values);
    placed.assign(std::vector(values.begin(), values.end()));
    written.row({model.context(), t, placed}, [&](const auto& row) { out.write(member, t, row); });
  };
  auto& named = dynamic_cast<with_parameters<T>&>(model);
  for (index_t member = 0; member < result.size(); ++member) {
    // An auxiliary field may depend on the parameters.
    for (const sweep_axis& each : all.axes()) {
      if (written.fields && std::ranges::count(model.layout().fields, each.name()) == 0)
        named.set(each.name(), each.value_of(member));
    }
    const member_report& report = result.reports()[member];
    for (index_t save = 0; save < report.saves; ++save)
      write(member, result.times[save], result.saved(member, save));
    const bool is_ahead =
        report.saves == 0 ||
        (report.time - result.times[report.saves - 1]) * (job.span.end - job.span.start) > 0;
    if (report.ending != ending::reached && is_ahead)
      write(member, report.time, result.final_state(member));
  }
}

template <real T>
std::vector<std::string> summary_columns(const members& all, const sweep_options<T>& kept,
                                         bool is_system) {
  std::vector<std::string> names;
  for (const sweep_axis& each : all.axes()) names.push_back(each.name());  // NOLINT(performance-*)
  names.emplace_back("failed");
  for (const summary<T>& each : kept.summaries) {
    // A system's field is one value, which is its own mean.
    const std::size_t first = each.name.find('[') + 1;
    const std::string name =
        is_system ? each.name.substr(first, each.name.size() - first - 1) : each.name;
    for (const char* word : {"mean", "min", "max"}) names.push_back(text(word, "(", name, ")"));
  }
  return names;
}

template <real T>
void write_summaries(csv_writer& out, const sweep_result<T>& result, const members& all,
                     const sweep_options<T>& kept) {
  std::vector<double> row;
  for (index_t member = 0; member < result.size(); ++member) {
    const member_report& report = result.reports()[member];
    row.clear();
    for (const sweep_axis& each : all.axes()) row.push_back(each.value_of(member));
    row.push_back(is_failure(report.ending) ? 1 : 0);
    for (const summary<T>& each : kept.summaries) {
      const member_summary& found = result.summary(each.name)[member];
      row.insert(row.end(), {found.mean, found.minimum, found.maximum});
    }
    out.write(member, report.time, row);
  }
}

template <real T>
void explain_failures(const sweep_result<T>& result, const reporter& report) {
  constexpr index_t most_explained = 10;
  index_t explained = 0;
  member_report last;
  for (index_t member = 0; explained < min(result.failures(), most_explained); ++member) {
    last = result.reports()[member];
    if (!is_failure(last.ending)) continue;
    report(result.describe(member));
    ++explained;
  }
  if (explained == 0) return;
  throw solve_error(detail::failure_of(last.ending), last.time,
                    text(result.failures(), " of ", result.size(), " members failed"));
}

}  // namespace

template <real T>
void sweep_and_write(rhs<T>& model, const state<T>& start, const columns<T>& written,
                     const run_description& job, const reporter& report) {
  const members all = members_of(job, report);
  refuse_settings_of(all, job);
  solve_options options = job.solving;
  sweep_options<T> kept{.summarise_from = job.summarise_from};
  const bool has_saves = options.save_every || !options.save_at.empty();
  std::vector<std::string> names;
  if (job.summarise_from) {
    require(has_saves, "summaries are taken at the saves: give --save-every or --save-at");
    kept.summaries = summaries_of(job, model);
    kept.keep_final_states = false;
    names = summary_columns(all, kept, model_named(job.model).is_system());
  } else if (!has_saves) {
    options.save_at = {job.span.start};
    if (job.span.end != job.span.start) options.save_at.push_back(job.span.end);
  }
  const std::vector<std::string> leading{"member", "t"};
  csv_writer out = names.empty() ? csv_writer(job.out, written.count, written.name, leading)
                                 : csv_writer(
                                       job.out, std::ssize(names),
                                       [&names](index_t i) { return names[i]; }, leading);

  const auto began = std::chrono::steady_clock::now();
  const sweep_result<T> result = sweep(model, all, start, job.span, options, kept);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  if (job.summarise_from)
    write_summaries(out, result, all, kept);
  else
    write_saves(out, result, written, model, all, job);
  out.finish();
  report(text(name_of(options.method), " on the ", name_of(result.path), " path (", result.reason,
              "): ", result.size(), result.size() == 1 ? " member in " : " members in ",
              std::round(elapsed.count() * 1e5) / 100, " ms"));
  explain_failures(result, report);
}

template void sweep_and_write(rhs<float>&, const state<float>&, const columns<float>&,
                              const run_description&, const reporter&);
template void sweep_and_write(rhs<double>&, const state<double>&, const columns<double>&,
                              const run_description&, const reporter&);

}  // namespace rhodes::cli
