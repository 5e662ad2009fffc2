#include "info.hpp"

#include "json.hpp"
#include "launch.hpp"
#include "run.hpp"

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/version.hpp>

namespace rhodes::cli {
namespace {

using detail::text;

std::string list(const std::vector<fact>& facts, bool as_json) {
  if (as_json) return json_object(facts) + "\n";
  std::string lines;
  for (const fact& each : facts) lines += text(each.name, ": ", each.value, "\n");
  return lines;
}

template <class Model>
std::string describe_model(const model_definition& entry, const std::unique_ptr<Model>& model) {
  std::string parameters;
  for (const parameter_info& each : model->parameters()) {
    parameters += text(parameters.empty() ? "" : ", ", each.name, " = ", each.value.value_or(0),
                       each.kind == parameter_kind::per_node ? " (per node)" : "",
                       each.kind == parameter_kind::per_cell ? " (per cell)" : "");
  }
  std::string start;
  auto usual = entry.parts().starts.begin();
  for (const std::string& field : model->layout().all_fields())
    start += text(" ", field, "=", usual++->words);
  return text(entry.name(),
              entry.family() == family::stencil  ? " (on a grid)"
              : entry.family() == family::system ? " (a small system)"
                                                 : "",
              "\n  ", entry.text(), "\n  parameters: ", parameters, "\n  start:", start, "\n");
}

}  // namespace

std::string describe_build(const context& ctx, bool as_json) {
#ifdef RHODES_WITH_CUDA
  constexpr bool with_cuda = true;
#else
  constexpr bool with_cuda = false;
#endif
  return list({{"version", RHODES_VERSION, true},
               truth_fact("cuda", with_cuda),
               truth_fact("mpi", has_mpi),
               {"device", ctx.on_gpu() ? "gpu" : "cpu", true},
               {"description", ctx.describe(), true},
               {"threads", text(ctx.threads())},
               {"ranks", text(ctx.ranks().size())}},
              as_json);
}

std::string describe_graph(const graph& topology, bool as_json) {
  const graph_summary counts = topology.summary();
  return list({{"nodes", text(counts.nodes)},
               {"entries", text(counts.entries)},
               number_fact("weight_sum", counts.weight_sum),
               {"max_degree", text(counts.max_degree)},
               truth_fact("symmetric", counts.symmetric)},
              as_json);
}

std::string describe_models() {
  std::string listed;
  const context ctx(device::cpu);
  for (const model_definition& entry : model_definition::all_built_in()) {
    if (entry.family() == family::stencil)
      listed += describe_model(entry, entry.make<double>(ctx, grid{.x = {8}}));
    else if (entry.family() == family::system)
      listed += describe_model(entry, entry.make<double>(ctx));
    else
      listed += describe_model(entry, entry.make<double>(ctx, graph(0, {})));
  }
  return listed + fitted_model +
         " (fitted to data)\n"
         "  theta' = grad log p(y | theta), in the logarithms of a covariance's hyperparameters\n"
         "  covariances: " +
         models::covariance::names() +
         ", and their sums and products\n"
         "  start: from the scales of the data\n";
}

}  // namespace rhodes::cli
