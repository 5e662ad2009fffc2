#include <rhodes/run/members.hpp>

#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/read_table.hpp>
#include <rhodes/run/set_up.hpp>

#include <cmath>

namespace rhodes::run {
namespace {

using detail::in_quotes;
using detail::require;

std::string name_in(const std::string& assignment) {
  return std::string(detail::trim(assignment.substr(0, assignment.find('='))));
}

sweep_axis axis_of(const std::string& given, const description& job) {
  const std::string values = given.substr(given.find('=') + 1);
  const auto listed = detail::numbers_in(values, ',');
  if (listed) return {name_in(given), *listed};
  const std::vector<double> range = detail::numbers_in(values, ':').value_or(std::vector<double>());
  require(range.size() == 3 && range[2] == std::floor(range[2]) && range[2] >= 1 &&
              range[2] <= static_cast<double>(members::most),
          job.spell("sweep"),
          " needs NAME=A:B:COUNT with a whole count from 1, NAME=V,V,... or a file, not ",
          in_quotes(given));
  return sweep_axis::evenly(name_in(given), range[0], range[1], static_cast<index_t>(range[2]));
}

std::vector<std::string> names_of(const any_model& model) {
  std::vector<std::string> names = model.layout().all_fields();
  for (const parameter_info& each : model.parameters()) names.push_back(each.name);
  return names;
}

std::vector<sweep_axis> columns_in(const std::string& file, const description& job,
                                   std::vector<std::string> known) {
  known.insert(known.end(), {"noise", "signal_speed", "seed", "weight", "delay"});
  const data_table rows = read_table(file, {.decimal = job.graph_options.decimal,
                                            .on_note = job.graph_options.on_note,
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
  return columns;
}

// A checkpoint holds the table, so that the file is not read again.
members table_of(const std::string& file, description& job, const any_model& model) {
  const std::optional<checkpoint>& resumed = job.solving.resume;
  std::vector<sweep_axis> columns;
  if (resumed && resumed->has("program/member_columns")) {
    for (const std::string& name : resumed->get<std::vector<std::string>>("program/member_columns"))
      columns.emplace_back(name, resumed->get<std::vector<double>>("program/members/" + name));
  } else {
    columns = columns_in(file, job, names_of(model));
  }
  std::vector<std::string> names;
  for (const sweep_axis& each : job.checkpoint.empty() ? std::span<sweep_axis>() : columns) {
    names.push_back(each.name());
    job.stored.put("program/members/" + each.name(),
                   std::vector(each.values().listed, each.values().listed + each.size()));
    job.stored.put("program/member_columns", names);
  }
  return members::table(std::move(columns));
}

/// Empty unless an input has this name.
std::optional<parameter_info> input_named(const any_model& model, const std::string& name) {
  for (const parameter_info& each : model.parameters()) {
    if (each.name == name && each.kind == parameter_kind::series) return each;
  }
  return {};
}

members points_of(description& job, const any_model& model) {
  std::vector<sweep_axis> axes = job.axes;
  for (const std::string& given : job.sweeps) {
    std::error_code ignored;
    if (given.find('=') == std::string::npos || std::filesystem::exists(given, ignored) ||
        (job.solving.resume && job.solving.resume->has("program/member_columns"))) {
      require(job.sweeps.size() == 1 && axes.empty(), "a table of members, as in ",
              in_quotes(given), ", must be the only ", job.spell("sweep"));
      return table_of(given, job, model);
    }
    const std::string words = given.substr(given.find('=') + 1);
    const std::optional<parameter_info> input = input_named(model, name_in(given));
    axes.push_back(
        input && !detail::numbers_in(words, ',') && !detail::numbers_in(words, ':')
            ? sweep_axis::of_series(input->name,
                                    series_in(job, *input, words, model.setting().topology.get()))
            : axis_of(given, job));
  }
  if (axes.empty()) return members(1);
  return job.is_paired ? members::table(std::move(axes)) : members::grid(std::move(axes));
}

void check_points(const members& points, const description& job, const any_model& model) {
  require(!points.varies("signal_speed") || job.setting.summing.signal_speed == 1,
          "'signal_speed' is both set and swept");
  for (const auto* list : {&job.settings, &job.start}) {
    for (const std::string& given : *list)
      require(!points.varies(name_in(given)), in_quotes(name_in(given)), " is both set and swept");
  }
  for (const site_function& each : points.site_functions()) {
    if (input_named(model, each.name)) continue;
    const index_t width = width_of(model, each.name);
    require(std::ssize(each.row(0)) == width, "the rows for ", in_quotes(each.name), " have ",
            each.row(0).size(), " values, but need ", width);
  }
  if (!points.varies("seed") || std::ranges::count(names_of(model), "seed") > 0) return;
  require(!job.repeats, "repeats of one seed would have the same noise: sweep 'seed' or give ",
          job.spell("repeats"), ", not both");
  require(model.has_noise() || job.solving.noise || !job.solving.noise_by_field.empty() ||
              points.varies("noise"),
          "'seed' is swept, but there is no noise; for new draws of the start and the parameters, "
          "give ",
          job.spell("repeats"));
}

/// A parameter or a start that the description has in words.
struct worded_value {
  std::string name;
  std::string words;
  std::string stream;  ///< As `values_from` is given it.
  /// The place of its first value in that stream, and of the next repeat's after that.
  index_t first;
  index_t stride;
};

std::vector<worded_value> worded_values(const description& job, const any_model& model) {
  const layout& shape = model.layout();
  const auto words_in = [](const std::string& given) {
    return std::string(detail::trim(given.substr(given.find('=') + 1)));
  };
  std::vector<worded_value> all;
  for (const std::string& given : job.settings) {
    const std::string name = name_in(given);
    all.push_back({name, words_in(given), name, 0, width_of(model, name)});
  }
  for (const std::string& given : job.start) {
    const std::string name = name_in(given);
    if (name != given && std::ranges::count(shape.all_fields(), name) > 0) {
      all.push_back({name, words_in(given), detail::start_stream(name, name == shape.fields[0]), 0,
                     shape.find(name).count});
      continue;
    }
    for (const std::string& field : shape.all_fields())
      all.push_back({field, given, "x0", shape.find(field).first, shape.size()});
  }
  return all;
}

std::vector<std::string> given_names(const description& job, const any_model& model) {
  std::vector<std::string> names = job.given;
  for (const worded_value& each : worded_values(job, model)) names.push_back(each.name);
  return names;
}

// The first repeat has the draws of a single run with this seed.
members draws_of(index_t repeats, const members& points, const description& job,
                 const any_model& model) {
  members all(repeats);
  for (const worded_value& each : worded_values(job, model)) {
    if (!detail::is_distribution(each.words) || points.varies(each.name)) continue;
    const auto draw = [each,
                       drawn = detail::distribution(each.words, each.stream, job.solving.seed)](
                          index_t repeat, index_t site) {
      return drawn(repeat * each.stride + each.first + site);
    };
    all.vary({each.name, draw, true}, width_of(model, each.name));
  }
  if (model.is_function()) return all;
  std::vector<std::string> taken = given_names(job, model);
  for (const sweep_axis& each : points.axes()) taken.push_back(each.name());
  for (const site_function& each : points.site_functions()) taken.push_back(each.name);
  model.visit([&](const auto& typed) {
    model.definition().vary_draws(all, typed, job.solving.seed, taken);
  });
  return all;
}

}  // namespace

members members_of(description& job, const any_model& model) {
  members all = points_of(job, model);
  check_points(all, job, model);
  if (job.repeats) {
    require(*job.repeats > 0, job.spell("repeats"), " must be at least 1");
    all = members::product(all, draws_of(*job.repeats, all, job, model));
  }
  if (model.is_function()) return all;
  model.visit([&](const auto& typed) {
    model.definition().vary_starts(all, typed, given_names(job, model));
  });
  return all;
}

bool has_draws(const description& job, const any_model& model) {
  const members one = draws_of(1, members(1), job, model);
  return !one.axes().empty() || !one.site_functions().empty();
}

index_t width_of(const any_model& model, const std::string& name) {
  for (const parameter_info& each : model.parameters()) {
    if (each.name == name) return each.size;
  }
  if (std::ranges::count(model.layout().all_fields(), name) > 0)
    return model.layout().whole().find(name).count;
  if (model.setting().topology && (name == "weight" || name == "delay"))
    return model.setting().topology->edges();
  if (name == "noise" || name == "seed") return 1;
  std::string known;
  for (const std::string& each : names_of(model)) known += (known.empty() ? "" : ", ") + each;
  throw input_error(
      detail::text("the model has no parameter or field ", in_quotes(name), "; it has ", known));
}

std::vector<double> values_of(const members& all, const any_model& model, const std::string& name,
                              index_range some) {
  const auto by_site = std::ranges::find(all.site_functions(), name, &site_function::name);
  if (by_site != all.site_functions().end())
    return by_site->tabulate<double>(
        some.first, some.count, by_site->row ? std::ssize(by_site->row(0)) : width_of(model, name));
  const auto plain = std::ranges::find(all.axes(), name, &sweep_axis::name);
  std::vector<double> values(plain != all.axes().end() ? some.count : 0);
  for (index_t m = 0; m < std::ssize(values); ++m) values[m] = plain->value_of(some.first + m);
  return values;
}

}  // namespace rhodes::run
