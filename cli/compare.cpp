#include "json.hpp"
#include "set_up.hpp"

#include <rhodes/integrators/compare.hpp>

namespace rhodes::cli {
namespace {

using detail::text;

template <real T>
comparison compare_in(const run_description& job, const reporter& report) {
  const context ctx(job.machine);
  const graph topology = graph_of(job);
  const auto make = [&](const network_options& forced) {
    std::unique_ptr<network<T>> model = job.definition().make<T>(ctx, topology, forced, job.seed);
    apply_settings(*model, job, &topology);
    return model;
  };
  compare_options options{.separate = job.summing.separate};
  options.on_progress = report;
  if (!job.start.empty()) options.state = start_of(job, *make(job.summing), &topology);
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

std::string compare_formulations(const run_description& job, bool as_json, const reporter& report) {
  detail::require(job.kind() == family::network, "only networks have formulations to compare, and ",
                  job.model,
                  job.kind() == family::system    ? " is a small system"
                  : job.kind() == family::stencil ? " is on a grid"
                                                  : " is for 'rhodes run'");
  const comparison found =
      job.single_precision ? compare_in<float>(job, report) : compare_in<double>(job, report);
  if (!as_json) return found.table();
  std::string rows;
  for (const comparison_row& row : found.rows)
    rows += (rows.empty() ? "\n" : ",\n") + json_row(row);
  return json_object({{"device", found.device, true},
                      name_fact("fastest", found.fastest),
                      name_fact("automatic", found.automatic.formulation),
                      {"reason", found.automatic.reason, true},
                      name_fact("reference", found.reference.formulation),
                      {"formulations", "[" + rows + "]"}}) +
         "\n";
}

}  // namespace rhodes::cli
