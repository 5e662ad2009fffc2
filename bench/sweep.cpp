// Compares the formulations over sizes, densities and kinds of graph, and writes CSV.
#include <rhodes/core/random.hpp>
#include <rhodes/integrators/compare.hpp>
#include <rhodes/io/make_graph.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/kuramoto.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <deque>
#include <filesystem>
#include <future>

namespace rhodes::bench {
namespace {

using detail::text;

// A graph whose name starts with this is given random weights.
constexpr std::string_view weighted = "weighted ";

std::vector<std::string> standard_grid() {
  std::vector<std::string> grid;
  for (const int side : {10, 32, 100, 316, 1000, 3162}) {
    const int nodes = side * side;
    grid.push_back(text("lattice:shape=", side, "x", side));
    grid.push_back(text("barabasi-albert:n=", nodes, ",m=", side > 1000 ? 2 : 4));
    grid.push_back(text("complete:n=", side == 100 ? 3000 : nodes));
    for (const int degree : {3, 12, 48}) {
      if (std::int64_t{nodes} * degree <= 30'000'000)
        grid.push_back(text("regular:n=", nodes, ",degree=", degree));
    }
  }
  for (const int nodes : {10'000, 200'000}) grid.push_back(text("ring:n=", nodes, ",degree=48"));
  for (const int nodes : {2'500'000, 5'000'000})
    grid.push_back(text("regular:n=", nodes, ",degree=3"));
  for (const int nodes : {100, 1000, 4000}) {
    for (const double density : {0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0}) {
      if (density * nodes < 10) continue;
      const std::string name = text("erdos-renyi:n=", nodes, ",p=", density);
      grid.push_back(text(weighted, name));
      if (density == 0.4 || density == 0.7) grid.push_back(name);
    }
  }
  return grid;
}

graph graph_named(const std::string& name) {
  if (!name.starts_with(weighted)) return make_graph(name, {.needs_direction = false});
  const graph plain = make_graph(name.substr(weighted.size()));
  std::vector<edge> edges(plain.edges());
  for (index_t e = 0; e < plain.edges(); ++e) {
    edges[e] = plain.edge_at(e);
    edges[e].weight = random_sequence{}.uniform(e);
  }
  return {plain.nodes(), edges, plain.direction()};
}

template <class Model>
void sweep(const context& ctx, const std::string& name, const graph& topology,
           const std::string& model, const compare_options& options) {
  // By edge, a complete graph takes n^2 work whatever is done.
  const bool by_edge = model == "consensus" || options.separate == false;
  if (by_edge && topology.links() > graph::max_items) return;
  const comparison found = compare<Model>(ctx, topology, {}, options);
  for (const comparison_row& row : found.rows) {
    if (!row.obstacle.empty()) continue;
    std::printf("%s,\"%s\",%ld,%ld,%s,%d,%s,%.4g,%.4g,%.3g,%zu,%.1e,%d\n", model.c_str(),
                std::filesystem::path(name).filename().c_str(), topology.nodes(), topology.links(),
                std::string(name_of(row.formulation)).c_str(), row.separated ? 1 : 0,
                std::string(name_of(row.path)).c_str(), 1e6 * row.evaluation_seconds,
                1e6 * row.step_seconds, 1e3 * row.set_up_seconds, row.bytes, row.difference,
                row.formulation == found.automatic.formulation ? 1 : 0);
  }
  std::fflush(stdout);
}

int run(int argc, char** argv) {
  CLI::App app("Times every formulation on a grid of graphs.");
  std::vector<std::string> graphs;
  std::vector<std::string> names{"kuramoto", "consensus", "diffusion"};
  bool only = false;
  bool on_cpu = false;
  double seconds = 0.03;
  app.add_option("GRAPHS", graphs, "Files or generators, beside the standard grid");
  app.add_flag("--only", only, "Leave out the standard grid");
  app.add_flag("--cpu", on_cpu, "Use the CPU");
  app.add_option("--seconds", seconds, "For each timing");
  app.add_option("--models", names, "Kuramoto can also be held to one form of its coupling")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(
          {"kuramoto", "kuramoto-by-edge", "kuramoto-separated", "consensus", "diffusion"}));
  CLI11_PARSE(app, argc, argv);
  if (!only) std::ranges::copy(standard_grid(), std::back_inserter(graphs));

  // The limit leaves out dense matrices of sparse graphs that are too large to be of interest.
  const context ctx(
      {.device = on_cpu ? device::cpu : device::gpu, .memory_limit = std::size_t{6} << 30});
  std::fprintf(stderr, "%s\n", ctx.describe().c_str());
  std::puts(
      "model,graph,nodes,links,formulation,separated,path,evaluation_us,step_us,set_up_ms,bytes,"
      "difference,automatic");
  // For the GPU all are drawn at once, and before any timing, which a busy host would disturb.
  const auto policy = on_cpu ? std::launch::deferred : std::launch::async;
  std::deque<std::future<graph>> drawn;
  for (const std::string& name : graphs) drawn.push_back(std::async(policy, graph_named, name));
  for (const auto& each : drawn) {
    if (!on_cpu) each.wait();
  }
  for (const std::string& name : graphs) {
    const graph topology = drawn.front().get();
    drawn.pop_front();
    for (const std::string& model : names) {
      compare_options options{.seconds = seconds};
      if (model.starts_with("kuramoto-")) options.separate = model == "kuramoto-separated";
      const auto compare_one = model == "consensus"   ? sweep<models::consensus<>>
                               : model == "diffusion" ? sweep<models::diffusion<>>
                                                      : sweep<models::kuramoto<>>;
      compare_one(ctx, name, topology, model, options);
    }
  }
  return 0;
}

}  // namespace
}  // namespace rhodes::bench

int main(int argc, char** argv) try {
  return rhodes::bench::run(argc, argv);
} catch (const std::exception& failed) {
  std::fprintf(stderr, "%s\n", failed.what());
  return 1;
}
