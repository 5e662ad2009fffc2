#include "set_up.hpp"

#include "specifications.hpp"

#include <rhodes/io/make_graph.hpp>
#include <rhodes/io/text_file.hpp>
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

std::vector<double> values_for(const run_description& job, const std::string& specification,
                               std::string_view name, index_t count) {
  return values_from(specification, name, count, job.seed,
                     job.grid.shape.empty() ? 0 : grid_of(job.grid).x.cells);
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
  graph topology = make_graph(job.graph, job.graph_options, job.seed);
  if (job.normalise) topology.normalise_by_degree();
  return topology;
}

template <real T>
void apply_settings(with_parameters<T>& model, const run_description& job) {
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
      model.set(name, values_for(job, value, name, about->size));
    }
  }
}

std::vector<double> start_of(const run_description& job, const layout& shape) {
  std::map<std::string, std::string> by_field;
  for (const std::string& given : job.start) {
    const std::size_t equals = given.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.start.size() == 1,
              "give the start once as VALUE, or as FIELD=VALUE for each field");
      return values_for(job, given, "x0", shape.size());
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
    const std::vector<double> values = values_for(job, given, name, shape.find(field).count);
    start.insert(start.end(), values.begin(), values.end());
  }
  return start;
}

template <real T>
std::vector<observable<T>> observables_of(const run_description& job, const rhs<T>& model) {
  using namespace models;
  return quantities<observable<T>, T>(
      job, job.observe, model,
      {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

template <real T>
std::vector<summary<T>> summaries_of(const run_description& job, const rhs<T>& model) {
  using namespace models::summaries;
  return quantities<summary<T>, T>(
      job, job.observe.empty() ? std::vector<std::string>{"mean"} : job.observe, model,
      {order_parameter<T>, order_parameter<T>, mean<T>, minimum<T>, maximum<T>});
}

template void apply_settings(with_parameters<float>&, const run_description&);
template void apply_settings(with_parameters<double>&, const run_description&);
template std::vector<summary<float>> summaries_of(const run_description&, const rhs<float>&);
template std::vector<summary<double>> summaries_of(const run_description&, const rhs<double>&);
template std::vector<observable<float>> observables_of(const run_description&, const rhs<float>&);
template std::vector<observable<double>> observables_of(const run_description&, const rhs<double>&);

}  // namespace rhodes::cli
