#include "stored_run.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/run/checkpoints.hpp>

namespace rhodes::cli {
namespace {

using numbers = std::vector<double>;
using words = std::vector<std::string>;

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
  for (const auto& [name, end] : topology.layers()) {
    words names = to.has("program/graph/layers") ? to.get<words>("program/graph/layers") : words();
    names.push_back(name);
    to.put("program/graph/layers", std::move(names));
    to.put("program/graph/layer_ends/" + name, static_cast<double>(end));
  }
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
  if (!from.has("program/graph/layers")) return kept;
  std::vector<std::pair<std::string, index_t>> ends;
  for (const std::string& name : from.get<words>("program/graph/layers"))
    ends.emplace_back(name, from.number("program/graph/layer_ends/" + name));
  kept.name_layers(std::move(ends));
  return kept;
}

}  // namespace

void store_description(description& job, const run::any_model& model) {
  if (job.checkpoint.empty() || !job.writes()) return;
  checkpoint& stored = job.stored;
  const run::model_setting& setting = model.setting();
  if (job.solving.resume) {
    detail::share_entries(*job.solving.resume, "program/", stored);
  } else if (setting.topology) {
    store_graph(stored, *setting.topology);
    stored.put("program/delays", setting.summing.delays);
  } else if (setting.cells) {
    stored.put("program/mask", std::string(setting.walls.mask.begin(), setting.walls.mask.end()));
  }
  if (!job.solving.resume && (setting.topology || !job.past.empty()))
    stored.put("program/past", job.solving.past.constant);
  stored.put("program/arguments", job.arguments);
  if (!model.definition().is_built_in()) stored.put("program/model", model.definition().text());
  stored.put("program/max_steps", std::vector{job.solving.max_steps});
  stored.put("program/checkpoint_every", job.solving.checkpoint_every);
  if (const formulation_report* summed = model.formulation()) {
    stored.put("program/formulation", std::string(name_of(summed->formulation)));
    stored.put("program/separated", summed->separated ? 1.0 : 0.0);
    stored.put("program/on_gpu", model.context().on_gpu() ? 1.0 : 0.0);
  }
}

void restore_description(description& job, const checkpoint& from, const std::string& file) {
  checkpoint trusted = from;
  detail::forget_identity(trusted);
  job.checkpoint = file;
  job.out = job.plot = "";
  resume_from(job, trusted, file);
  job.span.end = from.number("end");
  job.solving.max_steps = from.get<std::vector<index_t>>("program/max_steps").at(0);
  job.solving.checkpoint_every = from.number("program/checkpoint_every");
  if (from.get<std::string>("settings/device") == "CPU") job.machine.device = device::cpu;
}

void restore_inputs(description& job) {
  if (!job.solving.resume) return;
  const checkpoint& from = *job.solving.resume;
  if (family_of(job) == family::stencil) {
    const auto& mask = from.get<std::string>("program/mask");
    job.setting.walls.mask.assign(mask.begin(), mask.end());
  }
  if (!job.past.empty()) job.solving.past = from.get<numbers>("program/past");
  if (family_of(job) != family::network) return;
  graph topology = graph_in(from);
  // A layer's weights were normalised before they were stored.
  if (job.normalise && job.layers.empty()) topology.normalise_by_degree();
  job.setting.topology = std::make_shared<const graph>(std::move(topology));
  if (!job.delays.empty() || !job.layer_delays.empty())
    job.setting.summing.delays = from.get<numbers>("program/delays");
}

bool take_formulation(description& job, const run::any_model& model) {
  const formulation_report* now = model.formulation();
  if (!job.solving.resume || now == nullptr || model.layout().is_split()) return false;
  const checkpoint& from = *job.solving.resume;
  formulation_report then{.separated = from.number("program/separated") != 0};
  for (const formulation each : all_formulations) {
    if (name_of(each) == from.get<std::string>("program/formulation")) then.formulation = each;
  }
  const bool is_same = then.formulation == now->formulation && then.separated == now->separated;
  if (is_same || model.context().on_gpu() != (from.number("program/on_gpu") != 0)) return false;
  job.setting.summing.formulation = then.formulation;
  job.setting.summing.separate = then.separated;
  return true;
}

}  // namespace rhodes::cli
