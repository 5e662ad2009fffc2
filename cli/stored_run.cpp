#include "stored_run.hpp"

#include "outputs.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/io/results/draft_file.hpp>

namespace rhodes::cli {
namespace {

namespace fs = std::filesystem;
using numbers = std::vector<double>;
using words = std::vector<std::string>;

fs::path folder_of(const std::string& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path());
}

// Relative to the checkpoint, so that a folder can move with all that is in it.
std::string stored_path(const std::string& path, const std::string& checkpoint) {
  if (path.empty() || detail::is_written_directly(path)) return path;
  return fs::path(".") /
         (folder_of(path) / fs::path(path).filename()).lexically_relative(folder_of(checkpoint));
}

std::string restored_path(const std::string& path, const std::string& checkpoint) {
  if (!path.starts_with("./")) return path;
  return (folder_of(checkpoint) / path).lexically_normal().lexically_proximate(fs::current_path());
}

}  // namespace

checkpoint stored_description(const run_description& job) {
  checkpoint stored;
  if (job.checkpoint.empty()) return stored;
  if (job.solving.resume) detail::share_entries(*job.solving.resume, "program/", stored);
  stored.put("program/arguments", job.arguments);
  if (!job.definition().is_built_in()) stored.put("program/model", job.definition().text());
  stored.put("program/out", stored_path(job.out, job.checkpoint));
  stored.put("program/plot", stored_path(job.plot, job.checkpoint));
  words inputs = input_files(job);
  for (std::string& each : inputs) each = stored_path(each, job.checkpoint);
  stored.put("program/inputs", std::move(inputs));
  stored.put("program/max_steps", std::vector{job.solving.max_steps});
  stored.put("program/checkpoint_every", job.solving.checkpoint_every);
  return stored;
}

void restore_description(run_description& job, const checkpoint& from, const std::string& file) {
  detail::forget_identity(job.solving.resume.emplace(from));
  if (from.has("program/inputs")) {
    for (std::string& each : job.earlier_inputs.emplace(from.get<words>("program/inputs")))
      each = restored_path(each, file);
  }
  job.checkpoint = job.resumed_file = file;
  job.out = job.earlier_out = restored_path(from.get<std::string>("program/out"), file);
  job.plot = restored_path(from.get<std::string>("program/plot"), file);
  job.span.end = from.number("end");
  job.solving.max_steps = from.get<std::vector<index_t>>("program/max_steps").at(0);
  job.solving.checkpoint_every = from.number("program/checkpoint_every");
  if (from.get<std::string>("settings/device") == "CPU") job.machine.device = device::cpu;
}

bool has_delivered(const checkpoint& made, const std::string& file) {
  if (!made.is_finished() || !made.has("program/out")) return made.is_finished();
  const std::string out = restored_path(made.get<std::string>("program/out"), file);
  std::error_code absent;
  if (made.has("output/draft"))
    return !fs::exists(
        detail::resolved(out).replace_filename(made.get<std::string>("output/draft")), absent);
  // A sweep writes its result after its last checkpoint.
  return detail::is_written_directly(out) ||
         fs::last_write_time(out, absent) >= fs::last_write_time(file);
}

void store_graph(checkpoint& to, const graph& topology) {
  const index_t count = topology.is_implicit() ? 0 : topology.edges();
  std::vector<int> sources(count);
  std::vector<int> targets(count);
  numbers weights;
  for (index_t e = 0; e < count; ++e) {
    const edge listed = topology.edge_at(e);
    sources[e] = static_cast<int>(listed.source);
    targets[e] = static_cast<int>(listed.target);
    if (listed.weight == 1 && weights.empty()) continue;
    weights.resize(count, 1);
    weights[e] = listed.weight;
  }
  to.put("program/graph/nodes", static_cast<double>(topology.nodes()));
  to.put("program/graph/direction", static_cast<int>(topology.direction()));
  to.put("program/graph/is_complete", topology.is_implicit() ? 1.0 : 0.0);
  to.put("program/graph/sources", std::move(sources));
  to.put("program/graph/targets", std::move(targets));
  to.put("program/graph/weights", std::move(weights));
  to.put("program/graph/names", topology.node_names());
  to.put("program/graph/ids", topology.node_ids());
}

graph graph_in(const checkpoint& from) {
  const auto nodes = static_cast<index_t>(from.number("program/graph/nodes"));
  if (from.number("program/graph/is_complete") != 0) return complete_graph(nodes);
  graph kept(nodes, from.get<std::vector<int>>("program/graph/sources"),
             from.get<std::vector<int>>("program/graph/targets"),
             from.get<numbers>("program/graph/weights"),
             static_cast<direction>(static_cast<int>(from.number("program/graph/direction"))));
  if (const auto& names = from.get<words>("program/graph/names"); !names.empty())
    kept.name_nodes(names);
  if (const auto& ids = from.get<std::vector<index_t>>("program/graph/ids"); !ids.empty())
    kept.name_nodes(ids);
  return kept;
}

void store_formulation(checkpoint& to, const formulation_report& summed, bool on_gpu) {
  to.put("program/formulation", std::string(name_of(summed.formulation)));
  to.put("program/separated", summed.separated ? 1.0 : 0.0);
  to.put("program/on_gpu", on_gpu ? 1.0 : 0.0);
}

bool take_formulation(const checkpoint& from, const formulation_report& now, bool on_gpu,
                      network_options& options) {
  formulation_report then{.separated = from.number("program/separated") != 0};
  for (const formulation each : all_formulations) {
    if (name_of(each) == from.get<std::string>("program/formulation")) then.formulation = each;
  }
  const bool is_same = then.formulation == now.formulation && then.separated == now.separated;
  if (is_same || on_gpu != (from.number("program/on_gpu") != 0)) return false;
  options.formulation = then.formulation;
  options.separate = then.separated;
  return true;
}

void store_table(checkpoint& to, const members& all) {
  words names;
  for (const sweep_axis& each : all.axes()) {
    names.push_back(each.name());
    to.put("program/members/" + each.name(),
           numbers(each.values().listed, each.values().listed + each.size()));
  }
  to.put("program/member_columns", names);
}

members table_in(const checkpoint& from) {
  const auto& names = from.get<words>("program/member_columns");
  std::vector<sweep_axis> columns;
  columns.reserve(names.size());
  for (const std::string& name : names)
    columns.emplace_back(name, from.get<numbers>("program/members/" + name));
  return members::table(std::move(columns));
}

}  // namespace rhodes::cli
