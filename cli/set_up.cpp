#include "set_up.hpp"

#include "stored_run.hpp"

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/file_part.hpp>
#include <rhodes/io/make_graph.hpp>
#include <rhodes/io/read_delays.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace rhodes::cli {

using detail::in_quotes;
using detail::require;
using detail::values_from;

namespace {

value_file_options reading_of(const run_description& job, std::vector<std::string> names,
                              const graph* topology) {
  return {.names = std::move(names),
          .nodes = topology,
          .shape = job.grid.shape.empty() ? std::vector<index_t>() : shape_of(job.grid),
          .decimal = job.graph_options.decimal,
          .on_note = job.graph_options.on_note};
}

}  // namespace

void find_model(run_description& job) {
  const note_taker& note = job.graph_options.on_note;
  if (job.solving.resume && job.solving.resume->has("program/model")) {
    job.found = model_definition::parse(job.solving.resume->get<std::string>("program/model"),
                                        job.model, note);
    detail::allow_unused_weights(job.definition());
  } else if (job.model.find_first_of("./") != std::string::npos) {
    job.found = model_definition::read(job.model, note);
  } else if (job.model != fitted_model) {
    job.found = model_definition::built_in(job.model);
  }
}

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

template <real T>
std::vector<double> start_of(const run_description& job, const rhs<T>& model,
                             const graph* topology) {
  const layout& shape = model.layout();
  std::map<std::string, std::string> by_field;
  for (const std::string& given : job.start) {
    const std::size_t equals = given.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.start.size() == 1,
              "give the start once as VALUE, or as FIELD=VALUE for each field");
      const detail::numbering all(shape.size(), index_range{0, shape.size()});
      return values_from(given, "x0", shape.part ? shape.part->values : all, job.seed,
                         reading_of(job, shape.all_fields(), topology));
    }
    const std::string field(detail::trim(given.substr(0, equals)));
    static_cast<void>(shape.find(field));
    require(by_field.emplace(field, detail::trim(given.substr(equals + 1))).second, "the start of ",
            in_quotes(field), " is given twice");
  }
  std::vector<double> start;
  for (const std::string& field : shape.all_fields()) {
    const auto given = by_field.find(field);
    const graph* nodes = std::ranges::count(shape.fields, field) > 0 ? topology : nullptr;
    const std::vector<double> values =
        given == by_field.end()
            ? job.definition().start(model, field, job.seed)
            : values_from(given->second, detail::start_stream(field, field == shape.fields[0]),
                          detail::items_of(shape, field), job.seed,
                          reading_of(job, {field}, nodes));
    start.insert(start.end(), values.begin(), values.end());
  }
  return start;
}

template <real T>
members with_usual_starts(members all, const run_description& job, const rhs<T>& model) {
  std::vector<std::string> given;
  for (const std::string& each : job.start) {
    given.emplace_back(detail::trim(std::string_view(each).substr(0, each.find('='))));
    if (std::ranges::count(model.layout().all_fields(), given.back()) == 0 || each == given.back())
      return all;
  }
  job.definition().vary_starts(all, model, given);
  return all;
}

template members with_usual_starts(members, const run_description&, const rhs<float>&);
template members with_usual_starts(members, const run_description&, const rhs<double>&);
template void apply_settings(with_parameters<float>&, const run_description&, const graph*);
template void apply_settings(with_parameters<double>&, const run_description&, const graph*);
template std::vector<double> start_of(const run_description&, const rhs<float>&, const graph*);
template std::vector<double> start_of(const run_description&, const rhs<double>&, const graph*);

}  // namespace rhodes::cli
