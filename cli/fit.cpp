#include "progress_bar.hpp"
#include "run.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/integrators/sweep/members.hpp>
#include <rhodes/io/figure.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/io/tables/dates.hpp>
#include <rhodes/linalg/dense/jobs.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/run/columns.hpp>
#include <rhodes/run/outputs.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

namespace rhodes::cli {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;
using run::fit_description;

/// None unless `given` is `count` numbers between colons.
std::vector<double> numbers_in(std::string_view given, std::size_t count) {
  std::vector<std::string> fields;
  std::vector<double> numbers;
  detail::split_fields(given, ':', fields);
  for (const std::string& field : fields) {
    if (const auto number = detail::parse_number(field)) numbers.push_back(*number);
  }
  return fields.size() == count && numbers.size() == count ? numbers : std::vector<double>();
}

std::map<std::string, std::vector<double>> settings_in(const std::vector<std::string>& given,
                                                       const char* option, std::string_view form) {
  std::map<std::string, std::vector<double>> all;
  for (const std::string& setting : given) {
    const std::size_t equals = std::min(setting.find('='), setting.size() - 1);
    const std::vector<double> numbers =
        numbers_in(setting.substr(equals + 1), std::count(form.begin(), form.end(), ':') + 1);
    require(setting.find('=') == equals && !numbers.empty(), option, " needs NAME=", form, ", not ",
            in_quotes(setting));
    const std::string name(detail::trim(setting.substr(0, equals)));
    require(all.emplace(name, numbers).second, option, " names ", in_quotes(name), " twice");
  }
  return all;
}

template <real T>
void set_hyperparameters(gaussian_process<T>& model, const description& job) {
  const auto bounds = settings_in(job.fitting.bounds, "--bounds", "LOW:HIGH");
  const auto starts = settings_in(job.settings, "--set", "VALUE");
  for (const auto& [name, limits] : bounds) model.bound(name, limits[0], limits[1]);
  for (const auto& [name, value] : starts) model.set(name, value[0]);
  for (const auto& [name, value] : settings_in(job.fitting.fixed, "--fix", "VALUE")) {
    require(!bounds.contains(name) && !starts.contains(name), name,
            " is fixed, so it cannot have --set or --bounds too");
    model.fix(name, value[0]);
  }
  for (const auto& [name, prior] : settings_in(job.fitting.priors, "--prior", "MEDIAN:FACTOR"))
    model.set_prior(name, log_normal{prior[0], prior[1]});
}

struct observations {
  gaussian_data data;
  std::vector<std::string> names;  ///< Of the inputs, and then of y.
  bool are_named;                  ///< By the file.
  bool is_dated = false;           ///< Whether the first input is.
  date_form dates = date_form::automatic;
};

observations observations_of(const description& job) {
  require(!job.fitting.data.empty(), "gp needs --data FILE: a table of inputs, and then y");
  const graph_file_options& given = job.graph_options;
  const data_table table = read_table(job.fitting.data, {.columns = given.columns,
                                                         .decimal = given.decimal,
                                                         .on_note = given.on_note,
                                                         .header = given.header,
                                                         .dates = job.fitting.dates});
  require(table.columns > 1, job.fitting.data,
          " gives one column, but gp needs one for each input, and then y");
  const bool starts_with_y =
      !table.names.empty() && detail::simplified(table.names[0]) == "y" &&
      detail::is_one_of(detail::simplified(table.names.back()), {"x", "t", "time"});
  require(!given.columns.empty() || (!table.is_dated.back() && !starts_with_y), job.fitting.data,
          " may not have y in its last column: give --columns X,...,Y");
  observations read{
      .data = {},
      .names = table.names,
      .are_named = !table.names.empty(),
      .is_dated = table.is_dated[0],
      .dates = job.fitting.dates == date_form::automatic ? table.dates : job.fitting.dates};
  for (index_t e = 0; e < std::ssize(table.values); ++e)
    ((e + 1) % table.columns == 0 ? read.data.y : read.data.inputs).push_back(table.values[e]);
  for (const double y : read.data.y) read.data.mean += y / static_cast<double>(table.rows());
  read.data.mean = job.fitting.mean.value_or(read.data.mean);
  const auto [least, most] = std::minmax_element(read.data.y.begin(), read.data.y.end());
  require(*least < *most || job.fitting.mean.value_or(*least) != *least, "y is ", *least,
          " in every row of ", job.fitting.data, ", so there is nothing to fit");
  for (index_t c = 1; !read.are_named && c <= table.columns; ++c)
    read.names.push_back(c == table.columns ? "y" : table.columns == 2 ? "x" : text("x", c));
  return read;
}

std::vector<double> evenly(double first, double last, index_t count) {
  const sweep_axis spaced = sweep_axis::evenly("x", first, last, count);
  std::vector<double> points(count);
  for (index_t i = 0; i < count; ++i) points[i] = spaced.value_of(i);
  return points;
}

// The ends of FIRST:LAST, as numbers or years. None unless both are numbers, or both dates.
std::vector<double> ends_in(std::string_view given, const observations& read) {
  // A time of day has colons too.
  for (std::size_t colon = given.find(':'); colon != std::string_view::npos;
       colon = given.find(':', colon + 1)) {
    detail::dated_column ends("date", read.is_dated ? read.dates : date_form::numbers);
    for (const auto end :
         {detail::trim(given.substr(0, colon)), detail::trim(given.substr(colon + 1))}) {
      if (const auto number = detail::parse_number(end); number && ends.takes(false))
        ends.add_number(*number, end);
      else if (const auto date = detail::parse_date(end); date && ends.takes(true))
        ends.add_date(*date, end);
    }
    if (ends.values().size() < 2) continue;
    const bool are_dates = ends.finish().has_value();
    require(read.is_dated || !are_dates, "--predict has dates, but the data have none");
    return ends.values();
  }
  return {};
}

std::vector<double> points_to_predict(const description& job, const observations& read) {
  const std::string& given = job.fitting.predict;
  const index_t inputs = read.data.dimensions();
  if (given.empty()) return {};
  if (std::error_code absent;
      given.find(':') != std::string::npos && !std::filesystem::exists(given, absent)) {
    std::vector<double> range = ends_in(given.substr(0, given.rfind(':')), read);
    require(!range.empty(),
            "--predict needs a file, or FIRST:LAST:COUNT with two numbers or two dates, not ",
            in_quotes(given));
    range.push_back(
        detail::parse_number(detail::trim(given.substr(given.rfind(':') + 1))).value_or(0));
    constexpr double most = 1e7;
    require(inputs == 1, "--predict FIRST:LAST:COUNT is for one input, and the data have ", inputs);
    require(std::isfinite(range[1] - range[0]) && range[2] >= 1 && range[2] <= most &&
                range[2] == std::trunc(range[2]),
            "--predict FIRST:LAST:COUNT needs finite ends and a whole count from 1 to ", most);
    return evenly(range[0], range[1], static_cast<index_t>(range[2]));
  }
  // Where both files have a header, the names decide.
  table_file_options options{.names_are_optional = true,
                             .decimal = job.graph_options.decimal,
                             .on_note = job.graph_options.on_note,
                             .dates = read.dates};
  if (read.are_named) options.columns.assign(read.names.begin(), read.names.end() - 1);
  const data_table table = read_table(given, options);
  require(table.columns == inputs, given, " has ", table.columns, " columns, but the data have ",
          inputs, inputs == 1 ? " input" : " inputs");
  require(read.is_dated || !table.is_dated[0], given, " has dates, but the data have none");
  return table.values;
}

std::vector<std::string> fit_columns(const std::vector<hyperparameter>& all,
                                     const fit_description& wanted) {
  std::vector<std::string> names{"start", "log_likelihood", "converged"};
  for (const hyperparameter& each : all) names.push_back(each.name);
  if (!wanted.priors.empty()) names.emplace_back("log_posterior");
  return names;
}

std::vector<std::string> prediction_columns(const observations& read) {
  std::vector<std::string> names(read.names.begin(), read.names.end() - 1);
  names.insert(names.end(), {"mean", "variance", "observed_variance"});
  return names;
}

result_layout layout_of(const std::vector<std::string>& names, const description& job) {
  result_layout layout{.leading = {names[0]}};
  for (std::size_t k = 1; k < names.size(); ++k) layout.variables.push_back({names[k]});
  layout.attributes = {{"covariance", job.found ? job.model : job.fitting.covariance},
                       {"method", "fit"}};
  describe_run(layout, job, job.model, job.found ? &*job.found : nullptr);
  return layout;
}

// The data, and the mean with two deviations of an observation to each side.
template <real T>
figure picture_of(gaussian_process<T>& model, const std::vector<double>& best,
                  const observations& read, const std::vector<double>& wanted) {
  std::vector<double> covered = read.data.inputs;
  covered.insert(covered.end(), wanted.begin(), wanted.end());
  const auto [first, last] = std::ranges::minmax(covered);
  curve mean{"mean, 2 s.d.", evenly(first, last, 1000), {}};
  const prediction found = model.predict(best, mean.x);
  mean.y = found.mean;
  for (std::size_t k = 0; k < mean.x.size(); ++k) {
    mean.low.push_back(mean.y[k] - 2 * std::sqrt(found.observed_variance[k]));
    mean.high.push_back(2 * mean.y[k] - mean.low.back());
  }
  return {"gp",
          {{read.names[0],
            read.names[1],
            {{.label = "data", .x = read.data.inputs, .y = read.data.y, .as_dots = true}, mean}}}};
}

void write_prediction(result_writer& out, const std::vector<double>& points,
                      const prediction& found) {
  const index_t inputs = std::ssize(points) / std::ssize(found.mean);
  for (index_t i = 0; i < std::ssize(found.mean); ++i) {
    std::vector<double> rest(points.begin() + i * inputs + 1, points.begin() + (i + 1) * inputs);
    rest.insert(rest.end(), {found.mean[i], found.variance[i], found.observed_variance[i]});
    out.write(points[i * inputs], rest);
  }
}

bool has_settled(const fitted_member& member) {
  return member.status == fit_status::converged || member.status == fit_status::stalled;
}

std::string summary(const fit_result& result, double seconds) {
  std::map<fit_status, index_t> counts;
  index_t as_high = 0;
  for (const fitted_member& each : result.members) {
    ++counts[each.status];
    as_high += each.height > result.members[result.best].height - 0.01 ? 1 : 0;
  }
  std::string line = "in " + duration_text(seconds);
  for (const auto& [status, count] : counts) line += text(", ", count, " ", name_of(status));
  return text(line, "; ", as_high, " came within 0.01 of the best");
}

void report_values(const std::vector<hyperparameter>& all, const std::vector<double>& values) {
  for (std::size_t p = 0; p < all.size(); ++p) {
    const bool bounded = values[p] == all[p].low || values[p] == all[p].high;
    report(text("  ", all[p].name, " = ", values[p],
                all[p].low == all[p].high ? " (fixed)"
                : bounded                 ? " (at a bound)"
                                          : ""));
  }
}

double likelihood_as_noise(const gaussian_data& data) {
  const auto n = static_cast<int>(data.y.size());
  return detail::gaussian_log_density<double>(n, n * std::log(data.mean_square()), n);
}

// The highest first, without those that could not start.
std::vector<index_t> ranked(const fit_result& result) {
  std::vector<index_t> order;
  for (index_t m = 0; m < std::ssize(result.members); ++m) {
    if (result.members[m].status != fit_status::bad_start) order.push_back(m);
  }
  std::sort(order.begin(), order.end(), [&result](index_t a, index_t b) {
    return std::pair(result.members[a].height, b) > std::pair(result.members[b].height, a);
  });
  return order;
}

std::string names_of_inputs(const observations& read) {
  std::string inputs;
  for (auto name = read.names.begin(); name + 1 != read.names.end(); ++name)
    inputs += text(inputs.empty() ? "" : ", ", in_quotes(*name));
  return inputs;
}

template <real T>
void fit_in(const description& job) {
  const fit_description& wanted = job.fitting;
  require(wanted.starts > 0, "--starts must be at least 1");
  const auto covariance = models::covariance::parse(wanted.covariance);
  const observations read = observations_of(job);
  const std::vector<double> points = points_to_predict(job, read);
  const context ctx(job.machine);
  const std::unique_ptr<gaussian_process<T>> made =
      job.found ? job.found->make<T>(ctx, read.data, wanted.starts)
                : std::make_unique<models::gp<T>>(ctx, read.data, covariance, wanted.starts);
  gaussian_process<T>& model = *made;
  set_hyperparameters(model, job);

  require(job.plot.empty() || read.data.dimensions() == 1, "--plot draws a gp of one input");
  report(text("gp of ", in_quotes(read.names.back()), " over ", names_of_inputs(read), ": ",
              read.data.y.size(), " observations about the mean ", read.data.mean, ", ",
              wanted.starts, " starts, in ", std::is_same_v<T, float> ? "f32" : "f64",
              on_ranks(job), " on the ", ctx.describe()));

  state<T> theta = model.starts(job.setting.seed);
  const auto began = std::chrono::steady_clock::now();
  const fit_result result =
      fit(model, theta, {.max_steps = wanted.max_steps.value_or(fit_options().max_steps)});
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  state<T> heights(ctx, model.members());
  static_cast<void>(model.log_likelihood(theta, heights));
  const std::vector<T> likelihoods = ctx.ranks().join(heights.to_host());
  const std::vector<double> best = model.values(theta, result.best);
  report(summary(result, elapsed.count()));
  report(text("the best ", name_of(result.members[result.best].status), " at log likelihood ",
              likelihoods[result.best], ", with"));
  report_values(model.hyperparameters(), best);
  if (best.size() > 1 && likelihoods[result.best] < likelihood_as_noise(read.data) + 1)
    report(
        "note: this fits no better than noise alone. Try --set for a length, or another "
        "covariance");

  const std::vector<index_t> listed = wanted.all_starts ? ranked(result) : std::vector{result.best};
  std::map<index_t, std::vector<double>> found;
  for (const index_t m : listed) found[m] = model.values(theta, m);
  if (!job.writes()) return;
  result_layout layout = layout_of(
      points.empty() ? fit_columns(model.hyperparameters(), wanted) : prediction_columns(read),
      job);
  layout.rows = points.empty() ? std::ssize(listed) : std::ssize(points) / read.data.dimensions();
  for (std::size_t k = 0; k < best.size(); ++k)
    layout.arrays.push_back({{"parameters/" + model.hyperparameters()[k].name}, {best[k]}});
  result_writer out(job.out, layout);
  if (!points.empty()) {
    write_prediction(out, points, model.predict(best, points));
  } else {
    for (const index_t m : listed) {
      std::vector<double>& row = found[m];
      const bool converged = result.members[m].status == fit_status::converged;
      row.insert(row.begin(), {likelihoods[m], static_cast<double>(converged)});
      if (!wanted.priors.empty()) row.push_back(result.members[m].height);
      out.write(static_cast<double>(m), row);
    }
  }
  const bool is_good = has_settled(result.members[result.best]);
  run::supervisor plain;
  close_result(out, is_good, job, plain);
  if (wants_picture(job, is_good)) write_figure(job.plot, picture_of(model, best, read, points));
  if (!is_good) {
    throw solve_error(ending::too_many_steps, 0,
                      "the best start was still climbing: raise --max-steps");
  }
}

}  // namespace

void run_fit(const description& job) {
  if (job.setting.in_float)
    fit_in<float>(job);
  else
    fit_in<double>(job);
}

}  // namespace rhodes::cli
