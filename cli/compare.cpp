#include "json.hpp"
#include "run.hpp"

#include <rhodes/integrators/compare.hpp>
#include <rhodes/run/set_up.hpp>

namespace rhodes::cli {
namespace {

using detail::text;

template <real T>
comparison compare_in(const description& job, const model_definition& definition) {
  const context ctx(job.machine);
  const graph topology = graph_of(job);
  const auto make = [&](const network_options& forced) {
    std::unique_ptr<network<T>> model = definition.make<T>(ctx, topology, forced, job.setting.seed);
    apply_settings(*model, job, &topology);
    return model;
  };
  compare_options options{.separate = job.setting.summing.separate, .members = job.compared};
  options.on_progress = [](const std::string& which) { report(which); };
  if (!job.start.empty())
    options.state = start_of(job, definition, *make(job.setting.summing), &topology);
  return compare(make, options);
}

fact name_fact(const std::string& name, auto which) { return {name, text(name_of(which)), true}; }

std::string json_row(const comparison_row& row) {
  const fact name = name_fact("formulation", row.formulation);
  if (!row.obstacle.empty()) return json_object({name, {"obstacle", row.obstacle, true}});
  return json_object({name,
                      truth_fact("separated", row.separated),
                      name_fact("path", row.path),
                      truth_fact("steps_separated", row.steps_separated),
                      number_fact("evaluation_seconds", row.evaluation_seconds),
                      number_fact("step_seconds", row.step_seconds),
                      number_fact("set_up_seconds", row.set_up_seconds),
                      {"bytes", text(row.bytes)},
                      number_fact("difference", row.difference)});
}

}  // namespace

std::string compare_formulations(const description& job, bool as_json) {
  if (!job.found || job.found->family() != family::network)
    throw input_error(text("only networks have formulations to compare, and ", job.model,
                           family_of(job) == family::system    ? " is a small system"
                           : family_of(job) == family::stencil ? " is on a grid"
                                                               : " is for 'rhodes run'"));
  const comparison found = job.setting.in_float ? compare_in<float>(job, *job.found)
                                                : compare_in<double>(job, *job.found);
  if (!as_json) return found.table();
  std::string rows;
  for (const comparison_row& row : found.rows)
    rows += (rows.empty() ? "\n" : ",\n") + json_row(row);
  return json_object({{"device", found.device, true},
                      {"members", text(found.members)},
                      name_fact("fastest", found.fastest),
                      name_fact("automatic", found.automatic.formulation),
                      {"reason", found.automatic.reason, true},
                      name_fact("reference", found.reference.formulation),
                      {"formulations", "[" + rows + "]"}}) +
         "\n";
}

}  // namespace rhodes::cli
