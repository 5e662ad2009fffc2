#include <rhodes/rhs/network/choice.hpp>

#include <rhodes/core/device/context_resources.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes {

std::string_view name_of(formulation which) {
  constexpr std::array names{"auto",     "gather", "balanced", "blocked",
                             "cusparse", "dense",  "pairwise", "all-to-all"};
  return names.at(static_cast<std::size_t>(which));
}

namespace detail {
namespace {

using enum formulation;

// Completes "the NAME formulation ...", or is empty if nothing but memory is in the way.
std::string obstacle(const network_problem& problem, formulation which) {
  const auto& [ctx, graph, model, options] = problem;
  if (!ctx.on_gpu() && which != gather && which != dense && which != all_to_all) {
    return "needs a GPU";
  }
  if (model.is_delayed && which != gather && which != balanced)
    return "cannot read the past: with delays, use gather or balanced";
  if (is_product(which) && !problem.may_separate()) {
    return model.message_width > 0 ? "needs the separated coupling, which is switched off"
                                   : "needs a separable coupling: equations with send and receive";
  }
  if (which == blocked && options.separate == true) return "does not use send and receive";
  if ((which == pairwise || which == all_to_all) && model.has_edge_data()) {
    return "keeps no list of edges, so it has no place for their parameters or variables";
  }
  if (which == all_to_all) {
    return graph.complete ? ""
                          : "needs a complete graph, with one weight for all edges into a node";
  }
  if (graph.links > graph::max_items) {
    return text("lists at most ", graph::max_items, " directed edges, and this graph has ",
                graph.links);
  }
  const std::size_t tile_bytes = std::size_t{links_per_tile} * model.scalar_bytes *
                                 std::max(model.term_width, model.message_width);
  if (which == balanced && tile_bytes > gpu_of(ctx).properties().shared_bytes_per_block) {
    return "cannot hold a tile of these edges' values in shared memory";
  }
  return "";
}

double bytes_of_ring(const network_problem& problem) {
  const auto& [ctx, graph, model, options] = problem;
  if (model.resident != resident_scope::grid) return 0;
  const auto ring = [&problem](int width) {
    const int bytes = std::max(width, 1) * problem.model.scalar_bytes;
    return 2.0 * bytes * half_ring_for(problem.ctx, problem.graph.nodes, bytes);
  };
  return static_cast<double>(graph.nodes) *
         std::max(ring(model.variables), ring(model.message_width));
}

// The most of the context's memory that building and running it takes, a little overestimated.
double bytes_needed(const network_problem& problem, formulation which) {
  const auto& [ctx, graph, model, options] = problem;
  const auto nodes = static_cast<double>(graph.nodes);
  const auto links = static_cast<double>(graph.links);
  const double scalar = model.scalar_bytes;
  const double index = sizeof(int);
  const double messages = problem.may_separate() ? nodes * model.message_width * scalar : 0;
  const double least = nodes * model.node_arrays * scalar + 2 * messages;
  if (which == all_to_all) return least;

  const double per_link = index + (graph.weights == weighting::by_link ? scalar : 0) +
                          model.edge_parameters * scalar + (model.is_delayed ? sizeof(double) : 0) +
                          (model.edge_variables > 0 ? 4 * index : 0);
  const double lists = least + nodes * (index + scalar) + links * per_link;
  const double for_library = 2 * messages + (ctx.on_gpu() ? tuning::cublas_workspace_bytes : 0);
  switch (which) {
    case balanced:
      return lists + 2 * links + (options.formulation == automatic ? bytes_of_ring(problem) : 0);
    case blocked:  // Sorting takes four indices a link, and is over before the copy is made.
      return lists + links * (index + 4 + std::max(4 * index, model.variables * scalar));
    case cusparse:
      return lists + for_library + nodes * index + links * (scalar + 1);
    case dense:
      return lists + for_library + (links + nodes * nodes) * scalar;
    case pairwise:
      return lists + (links + nodes * nodes) * scalar;
    default:
      if (model.resident != resident_scope::grid) return lists;
      const double neighbourhoods = graph.links > 0 ? (nodes + links) * index : 0;
      return lists + neighbourhoods + bytes_of_ring(problem);
  }
}

// The lists on the host that the context's arrays are copied from.
double host_bytes_needed(const network_problem& problem, formulation which) {
  if (which == all_to_all) return 0;
  const auto& [ctx, graph, model, options] = problem;
  const bool copied =
      which == cusparse || ((which == dense || which == pairwise) && !graph.known_distinct);
  const int per_link = 5 + (graph.weights == weighting::by_link ? 12 : 0) + (copied ? 16 : 0) +
                       (model.has_edge_data() ? 20 : 0);
  return static_cast<double>(graph.links) * per_link;
}

// Completes "the NAME formulation ...", or is empty if it fits with `beside` bytes to spare.
std::string shortage(const network_problem& problem, formulation which, double beside = 0) {
  const bool on_gpu = problem.ctx.on_gpu();
  const double needed = bytes_needed(problem, which) + beside;
  const auto lack = [](double wanted, const char* where, double room) -> std::string {
    if (wanted <= room) return "";
    return text("needs ", bytes_text(wanted), ", and there is not enough memory: the ", where,
                " has room for ", bytes_text(room));
  };
  std::string in_context =
      lack(needed, on_gpu ? "GPU" : "CPU", static_cast<double>(spare_memory(problem.ctx)));
  if (!in_context.empty()) return in_context;
  return lack(host_bytes_needed(problem, which) + (on_gpu ? 0 : needed), "host", host_room());
}

bool is_local(const graph_statistics& graph) {
  return graph.local_fraction() >= tuning::least_local_fraction;
}

bool suits_a_resident_thread(const network_problem& problem) {
  const auto& [ctx, graph, model, options] = problem;
  if (model.resident == resident_scope::none) return false;
  const bool in_block = model.resident == resident_scope::block;
  if (problem.may_separate()) {
    return graph.max_degree <=
           (in_block ? tuning::max_degree_in_block : tuning::max_degree_in_grid);
  }
  return graph.max_degree <=
         (in_block ? tuning::max_degree_in_block_by_edge : tuning::max_degree_in_grid_by_edge);
}

// Whether every pair costs less than every link. Pairs are cheapest where they are separated.
bool is_dense(const network_problem& problem) {
  const graph_statistics& graph = problem.graph;
  if (graph.nodes <= tuning::block_threads)
    return graph.density() >= tuning::least_density_of_one_tile;
  if (graph.links < tuning::min_links_for_pairwise) return false;
  if (!problem.may_separate()) return graph.density() >= tuning::least_density_by_edge;
  return graph.density() >= (graph.weights == weighting::by_link
                                 ? tuning::least_separable_density_with_weights
                                 : tuning::least_separable_density);
}

// The formulations that are worth trying, best first.
std::vector<formulation_report> candidates(const network_problem& problem) {
  const auto& [ctx, graph, model, options] = problem;
  std::vector<formulation_report> best;
  const auto consider = [&best](bool pays, formulation which, const std::string& reason) {
    if (pays) best.push_back({.formulation = which, .reason = reason});
  };
  consider(graph.complete && !suits_a_resident_thread(problem), all_to_all,
           "the graph is complete");
  const std::string filled = text(std::lround(100 * graph.density()), "% of the matrix is filled");
  if (!ctx.on_gpu()) {
    // Not in float, where a product loses too much of a difference such as x_j - x_i.
    consider(graph.density() >= tuning::least_density_on_cpu &&
                 graph.weights == weighting::by_link && model.scalar_bytes == sizeof(double),
             dense, filled);
    consider(true, gather, "the CPU's threads take whole nodes");
    return best;
  }
  consider(suits_a_resident_thread(problem), gather, "the degrees are low, and the graph is small");
  consider(is_dense(problem), pairwise, filled);
  consider(graph.far_fraction() >= tuning::least_far_fraction, blocked,
           "edges reach all over a state that outgrows the cache");
  consider(needs_balancing(problem), balanced, text("degrees reach ", graph.max_degree));
  consider(true, gather, text("no degree is above ", graph.max_degree));
  return best;
}

// A coupling that sends its state saves no arithmetic, and may cancel: sum - weight * own.
bool separating_pays(const network_problem& problem, formulation which, bool sends_state,
                     index_t members = 1) {
  const auto& [ctx, graph, model, options] = problem;
  if (!ctx.on_gpu()) {
    if (which == all_to_all) return true;
    if (!sends_state) return graph.mean_degree() >= tuning::least_separated_degree_on_cpu;
    return model.scalar_bytes == sizeof(double) &&
           graph.mean_degree() >= tuning::least_separated_degree_on_cpu_for_state;
  }
  // Sending takes a launch, and saves nothing where the time goes on fetching the neighbours.
  const index_t terms = which == pairwise ? graph.nodes * graph.nodes : graph.links;
  if (terms * members < tuning::min_terms_to_separate) return false;
  if (which == all_to_all) return true;
  return !sends_state && (which == pairwise || (which == gather && is_local(graph)));
}

// Whether one dense product over so many members takes less time than their links would.
bool product_pays(const network_problem& problem, bool sends_state, index_t members) {
  const auto& [ctx, graph, model, options] = problem;
  const bool is_single = model.scalar_bytes == sizeof(float);
  if (!may_use_product(problem, sends_state)) return false;
  const auto columns = static_cast<double>(members * model.message_width);
  const auto links = static_cast<double>(graph.links * members);
  const auto pairs = static_cast<double>(graph.nodes * graph.nodes);
  // Not by what is free, which would make the bits depend on other work.
  const auto limit = static_cast<double>(context_access::of(ctx).memory_limit);
  const double messages = min(columns * static_cast<double>(graph.nodes), 0x1p22);
  if ((pairs + 4 * messages) * model.scalar_bytes > limit / 32) return false;
  if (!ctx.on_gpu())
    return pairs * max(columns, tuning::cpu_columns_to_read) < tuning::cpu_pairs_per_link * links;
  const double slowness = is_single ? 1 : gpu_of(ctx).properties().floats_per_double / 2.0;
  return pairs * max(slowness * columns, tuning::columns_to_read) <
         tuning::pairs_per_link * (links - tuning::links_per_product_launch);
}

// Whether a gather over a sweep repays a copy of what the nodes show, with the members innermost.
bool grouping_pays(const network_problem& problem, int shown_width, const sweep_shape& sweep) {
  const auto& [ctx, graph, model, options] = problem;
  const index_t links = graph.links * sweep.members;
  const index_t hidden =
      max(tuning::max_gather_degree, links / tuning::grouped_links_to_hide_a_degree);
  return ctx.on_gpu() && !model.is_delayed && !sweep.varies_links() && !sweep.is_resident &&
         sweep.members >= tuning::members_in_group && links >= tuning::min_links_to_group &&
         graph.nodes <= graph::max_items / tuning::members_in_group && graph.max_degree <= hidden &&
         graph.mean_degree() >= tuning::least_degree_to_group * (1 + shown_width);
}

formulation_report admit(const network_problem& problem, const formulation_report& chosen) {
  const std::string subject = text("the ", name_of(chosen.formulation), " formulation ");
  const std::string in_the_way = obstacle(problem, chosen.formulation);
  require(in_the_way.empty(), subject, in_the_way);
  const std::string lack = shortage(problem, chosen.formulation);
  if (!lack.empty()) throw memory_error(subject + lack);
  return chosen;
}

}  // namespace

index_t nodes_in_cache(const context& ctx, int scalar_bytes) {
  if (!ctx.on_gpu()) return graph::max_items;
  const auto cache = static_cast<double>(gpu_of(ctx).properties().cache_bytes);
  return static_cast<index_t>(tuning::near_fraction_of_cache * cache / scalar_bytes);
}

formulation_report choose_formulation(const network_problem& problem) {
  const auto& [ctx, graph, model, options] = problem;
  require(options.separate != true || model.message_width > 0,
          "the coupling cannot be separated: its equations have no send and receive");
  require(options.separate != true || !model.is_delayed,
          "the coupling cannot be separated, because it has delays");
  require(model.message_width == 0 || model.edge_parameters == 0,
          "equations with send and receive cannot have a per_edge parameter: put it in the graph's "
          "weights");
  if (options.formulation != automatic) {
    return admit(problem, {.formulation = options.formulation, .reason = "it was asked for"});
  }
  // A faster formulation must not take the room that a solve needs.
  const double states = (static_cast<double>(graph.nodes) * model.variables +
                         static_cast<double>(graph.links) * model.edge_variables) *
                        model.scalar_bytes * tuning::states_to_leave_room_for;
  const std::vector<formulation_report> best = candidates(problem);
  for (const formulation_report& candidate : best) {
    const formulation which = candidate.formulation;
    if (!obstacle(problem, which).empty()) continue;
    if (shortage(problem, which, which == all_to_all ? 0 : states).empty()) return candidate;
  }
  return admit(problem, best.back());
}

bool needs_balancing(const network_problem& problem) {
  const graph_statistics& graph = problem.graph;
  // A thread takes its node's links one after another, which only other nodes' work can hide.
  const index_t hidden =
      std::min(tuning::max_gather_degree,
               tuning::least_hidden_degree + graph.links / tuning::links_to_hide_a_degree);
  return obstacle(problem, balanced).empty() &&
         (graph.max_degree > hidden ||
          (graph.mean_degree() > tuning::max_scattered_degree && !is_local(graph)));
}

bool interleaves_history(const network_problem& problem, const sweep_shape& sweep) {
  constexpr int max_serial_degree = 1024;
  return problem.ctx.on_gpu() && problem.model.is_delayed && !sweep.varies_links() &&
         sweep.members >= warp_lanes && problem.graph.max_degree <= max_serial_degree;
}

int warps_per_row(const network_problem& problem, index_t members) {
  const auto& [ctx, graph, model, options] = problem;
  if (!ctx.on_gpu() || model.term_width > tuning::max_shared_term_width) return 1;
  constexpr int most = tuning::across_members_threads / warp_lanes;
  const index_t room =
      index_t{most} * tuning::across_members_blocks * gpu_of(ctx).properties().multiprocessors;
  const index_t rows = graph.nodes * divide_up(members, warp_lanes);
  int warps = 1;
  while (warps < most && rows * warps * 2 <= room &&
         graph.mean_degree() >= 2 * warps * tuning::edges_in_flight)
    warps *= 2;
  return warps;
}

int half_ring_for(const context& ctx, index_t nodes, int shown_bytes) {
  if (shown_bytes > tuning::max_polled_bytes) return 1;
  const double room =
      std::min(tuning::ring_share_of_cache * gpu_of(ctx).properties().cache_bytes,
               static_cast<double>(spare_memory(ctx)) / tuning::states_to_leave_room_for);
  return static_cast<int>(
      std::clamp<double>(room / (2 * nodes * shown_bytes), 1, tuning::longest_half_ring));
}

void choose_separation(const network_problem& problem, bool sends_state,
                       formulation_report& chosen) {
  const auto& [ctx, graph, model, options] = problem;
  const formulation which = chosen.formulation;
  if (!problem.may_separate() || which == blocked) return;
  const bool forced = is_product(which) || options.separate == true;
  chosen.separated = forced || separating_pays(problem, which, sends_state);
  chosen.separated_when_resident = separates_when_resident(problem, sends_state);
}

bool separates_when_resident(const network_problem& problem, bool sends_state) {
  const formulation asked = problem.options.formulation;
  if (!problem.may_separate() || asked == dense) return problem.may_separate();
  return (asked == automatic || asked == gather) &&
         (problem.options.separate == true || !sends_state);
}

// In float, a product loses too much of a difference such as x_j - x_i.
bool may_use_product(const network_problem& problem, bool sends_state) {
  return problem.may_separate() && (!sends_state || problem.model.scalar_bytes == sizeof(double)) &&
         problem.graph.nodes <= tuning::max_nodes_for_product;
}

batch_choice choose_for_members(const network_problem& problem, const formulation_report& alone,
                                bool sends_state, const sweep_shape& sweep) {
  const auto& [ctx, graph, model, options] = problem;
  const formulation own = alone.formulation;
  const bool is_free =
      options.formulation == automatic && !sweep.varies_links() && !sweep.is_resident;
  if (is_free && own != all_to_all && product_pays(problem, sends_state, sweep.members))
    return {.formulation = dense, .separated = true};
  const bool may_gather =
      options.formulation == gather || (is_free && own != all_to_all && own != pairwise);
  const bool sends =
      problem.may_separate() &&
      (options.separate == true || (!sends_state && model.message_width <= 2 * model.heard_width));
  if (may_gather && grouping_pays(problem, sends ? model.message_width : model.heard_width, sweep))
    return {gather, sends, true};
  const bool keeps_own = own == gather || own == balanced ||
                         (own != blocked && own != cusparse && !sweep.varies_links());
  const formulation which = keeps_own ? own : needs_balancing(problem) ? balanced : gather;
  const bool separates =
      alone.separated || (which == pairwise && problem.may_separate() &&
                          separating_pays(problem, which, sends_state, sweep.members));
  // `send` and `receive` were held against `edge` with the graph's own weights alone.
  return {which, separates && !sweep.varies_weights};
}

}  // namespace detail
}  // namespace rhodes
