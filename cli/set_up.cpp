#include "set_up.hpp"

#include "specifications.hpp"
#include "stored_run.hpp"

#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/file_part.hpp>
#include <rhodes/io/make_graph.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/models/summaries.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace rhodes::cli {

using detail::in_quotes;
using detail::require;

namespace {

value_options reading_of(const run_description& job, std::vector<std::string> names,
                         const graph* topology) {
  return {.names = std::move(names),
          .nodes = topology,
          .shape = job.grid.shape.empty() ? std::vector<index_t>() : shape_of(job.grid),
          .decimal = job.graph_options.decimal,
          .on_note = job.graph_options.on_note};
}

template <class Quantity, real T>
struct quantity_makers {
  using of_field = Quantity (*)(const rhs<T>&, std::string_view);

  Quantity (*order)(const rhs<T>&);
  Quantity (*planar_order)(const rhs<T>&, std::string_view, std::string_view);
  of_field mean;
  of_field minimum;
  of_field maximum;
};

template <class Quantity, real T>
std::vector<Quantity> quantities(const run_description& job, const std::vector<std::string>& names,
                                 const rhs<T>& model, const quantity_makers<Quantity, T>& make) {
  std::vector<Quantity> wanted;
  for (const std::string& name : names) {
    if (name == "order") {
      const phases where = model_named(job.model).phases;
      require(where != phases::none, job.model, " has no phases, and so no order parameter");
      wanted.push_back(where == phases::x_and_y ? make.planar_order(model, "x", "y")
                                                : make.order(model));
      continue;
    }
    require(name == "mean" || name == "min" || name == "max", "there is no observable ",
            in_quotes(name), "; use order, mean, min or max");
    const auto of_field = name == "mean" ? make.mean : name == "min" ? make.minimum : make.maximum;
    for (const std::string& field : model.layout().all_fields())
      wanted.push_back(of_field(model, field));
  }
  return wanted;
}

}  // namespace

graph graph_of(const run_description& job) {
  require(!job.graph.empty(), "a graph is needed: give --graph FILE, or a generator:\n",
          describe_generators());
  graph topology = job.solving.resume ? graph_in(*job.solving.resume)
                                      : make_graph(job.graph, job.graph_options, job.seed);
  if (job.normalise) topology.normalise_by_degree();
  return topology;
}

std::vector<double> delays_of(const run_description& job, const graph& topology) {
  if (job.delays.empty()) return {};
  if (job.solving.resume) return job.solving.resume->get<std::vector<double>>("program/delays");
  if (const auto number = detail::parse_number(job.delays)) return {*number};
  const auto named = detail::file_part_in(job.delays).value_or(detail::file_part{job.delays, ""});
  std::error_code absent;
  require(std::filesystem::exists(named.file, absent),
          "--delays takes one number or a file, and there is no file ", in_quotes(job.delays));
  std::vector<std::string> ends = job.graph_options.columns;
  ends.resize(!ends.empty() && std::filesystem::equivalent(named.file, job.graph, absent) ? 2 : 0);
  const std::vector<double> read =
      read_delays(named.file, topology,
                  {named.part, ends, job.graph_options.decimal, job.graph_options.on_note});
  // A graph with no edges has delays too.
  return read.empty() ? std::vector{0.0} : read;
}

std::vector<double> past_of(const run_description& job, const layout& shape,
                            const graph* topology) {
  if (job.past.empty()) return {};
  if (job.solving.resume) return job.solving.resume->get<std::vector<double>>("program/past");
  std::error_code absent;
  require(job.past.find('=') == std::string::npos || std::filesystem::exists(job.past, absent),
          "--past takes one value for the whole state, and not FIELD=VALUE");
  return values_from(job.past, "past", shape.size(), job.seed,
                     reading_of(job, shape.all_fields(), topology));
}

template <real T>
void apply_settings(with_parameters<T>& model, const run_description& job, const graph* topology) {
  const std::vector<parameter_info> known = model.parameters();
  std::set<std::string> seen;
  for (const std::string& setting : job.settings) {
    const std::size_t equals = setting.find('=');
    require(equals != std::string::npos, "a setting is NAME=VALUE, not ", in_quotes(setting));
    const std::string name(detail::trim(setting.substr(0, equals)));
    const std::string value(detail::trim(setting.substr(equals + 1)));
    require(seen.insert(name).second, "the parameter ", in_quotes(name), " is set twice");
    const auto about = std::find_if(known.begin(), known.end(),
                                    [&](const parameter_info& p) { return p.name == name; });
    const std::optional<double> number = detail::parse_number(value);
    if (number || about == known.end()) {
      model.set(name, number.value_or(0));  // It refuses an unknown name, and lists the known.
    } else {
      require(about->kind != parameter_kind::number, "the parameter ", in_quotes(name),
              " is one number, not ", in_quotes(value));
      model.set(name, values_from(value, name, about->size, job.seed,
                                  reading_of(job, {name},
                                             about->kind == parameter_kind::per_node ? topology
                                                                                     : nullptr)));
    }
  }
}

std::vector<double> start_of(const run_description& job, const layout& shape,
                             const graph* topology) {
  std::map<std::string, std::string> by_field;
  for (const std::string& given : job.start) {
    const std::size_t equals = given.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.start.size() == 1,
              "give the start once as VALUE, or as FIELD=VALUE for each field");
      return values_from(given, "x0", shape.size(), job.seed,
                         reading_of(job, shape.all_fields(), topology));
    }
    const std::string field(detail::trim(given.substr(0, equals)));
    static_cast<void>(shape.find(field));
    require(by_field.emplace(field, detail::trim(given.substr(equals + 1))).second, "the start of ",
            in_quotes(field), " is given twice");
  }
  std::vector<double> start;
  auto usual = model_named(job.model).default_start.begin();
  for (const std::string& field : shape.all_fields()) {
    const std::string& given = by_field.emplace(field, *usual++).first->second;
    const std::string name = start.empty() ? "x0" : "x0 " + field;
    const std::vector<double> values = values_from(
        given, name, shape.find(field).count, job.seed,
        reading_of(job, {field}, std::ranges::count(shape.fields, field) > 0 ? topology : nullptr));
    start.insert(start.end(), values.begin(), values.end());
  }
  return start;
}

template <real T>
std::vector<observable<T>> observables_of(const run_description& job,
                                          const std::vector<std::string>& names,
                                          const rhs<T>& model) {
  using namespace models;
  return quantities<observable<T>, T>(
      job, names, model, {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

template <real T>
std::vector<summary<T>> summaries_of(const run_description& job,
                                     const std::vector<std::string>& names, const rhs<T>& model) {
  using namespace models::summaries;
  return quantities<summary<T>, T>(
      job, names, model, {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                                    \
  template void apply_settings(with_parameters<T>&, const run_description&, const graph*);       \
  template std::vector<summary<T>> summaries_of(const run_description&,                          \
                                                const std::vector<std::string>&, const rhs<T>&); \
  template std::vector<observable<T>> observables_of(                                            \
      const run_description&, const std::vector<std::string>&, const rhs<T>&)

// NOLINTEND(bugprone-macro-parentheses)
RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);

}  // namespace rhodes::cli
