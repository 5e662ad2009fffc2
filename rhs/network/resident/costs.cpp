#include <rhodes/rhs/network/resident/costs.hpp>

#include <rhodes/rhs/network/resident/link_tables.hpp>
#include <rhodes/rhs/network/resident/residence.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

// Nanoseconds on an H100. An instruction in float, for a multiprocessor and for a lone warp.
constexpr double instruction = 0.006;
constexpr double instruction_latency = 2.5;
// From the second-level cache: a byte that a multiprocessor streams, and a value from anywhere.
constexpr double cached_byte = 0.025;
constexpr double scattered_read = 0.7;
// A multiply-add in double on a multiprocessor's tensor cores.
constexpr double tensor_operation = 0.005;
// A sum across two lanes.
constexpr double shuffle = 30;
// For each further reader of a value that is awaited.
constexpr double crowding = 20;
// The least that a stage takes.
constexpr double launch = 4600;
constexpr double block_stage = 350;
constexpr double cluster_stage = 900;
constexpr double grid_stage = 2000;

// What a node takes beside its equations, unless its thread gathers its links.
constexpr int instructions_in_team = 50;
// More warps of one group take longer to add up their sums than they save.
constexpr int max_product_warps = 16;
constexpr int max_cluster_blocks = 8;
// A cluster lies within a group of multiprocessors, which has about so many.
constexpr int multiprocessors_in_group = 16;
constexpr double share_in_groups = 0.9;

int usable_multiprocessors(const gpu_properties& gpu, team_kind kind, int blocks) {
  if (kind != team_kind::cluster || blocks == 2) return gpu.multiprocessors;
  const int in_clusters = multiprocessors_in_group - multiprocessors_in_group % blocks;
  return static_cast<int>(share_in_groups * gpu.multiprocessors * in_clusters /
                          multiprocessors_in_group);
}

}  // namespace

stage_costs::stage_costs(const network_problem& problem, bool separated, step_kind kind,
                         const sweep_shape& sweep)
    : problem_(problem),
      gpu_(gpu_of(problem.ctx).properties()),
      separated_(separated),
      has_own_steps_(kind == step_kind::own),
      varies_weights_(sweep.varies_weights),
      members_(static_cast<double>(sweep.members)),
      nodes_(static_cast<double>(problem.graph.nodes)),
      links_(static_cast<double>(problem.graph.links)) {
  const model_statistics& model = problem.model;
  const bool has_weights = sweep.varies_weights || problem.graph.weights == weighting::by_link;
  heard_bytes_ = (separated ? model.message_width : model.heard_width) * model.scalar_bytes;
  node_bytes_ = model.variables * model.scalar_bytes;
  link_bytes_ = int{sizeof(int)} + (has_weights ? model.scalar_bytes : 0);
  const int slowness = model.scalar_bytes == sizeof(float) ? 1 : gpu_.floats_per_double;
  const int at_link = separated ? model.message_width : model.edge_operations;
  const int at_node =
      model.node_operations + 4 * model.variables + (separated ? model.edge_operations : 0);
  link_ = instruction * (10 + heard_bytes_ + slowness * at_link);
  node_ = instruction * (instructions_in_team + slowness * at_node);
  link_latency_ = instruction_latency * (10 + slowness * at_link);
  node_latency_ = instruction_latency * slowness * at_node / 2;
}

double stage_costs::staged(bool may_multiply) const {
  const graph_statistics& graph = problem_.graph;
  const double each = members_ / gpu_.multiprocessors;
  const int passes = has_own_steps_ ? 11 : 5;
  const double at_nodes = launch * (has_own_steps_ ? 1.5 : 1) + node_latency_ +
                          each * nodes_ * max(node_, passes * node_bytes_ * cached_byte * 1.5);
  if (graph.complete && problem_.may_separate()) return at_nodes + launch;
  const double own_weight = varies_weights_ ? 4 * problem_.model.scalar_bytes * cached_byte : 0;
  const double at_links =
      each * min(links_ * (max(link_, scattered_read) + own_weight), nodes_ * nodes_ * link_);
  const double product =
      2 * launch + 2 * tensor_operation * each * nodes_ * nodes_ * problem_.model.message_width;
  return at_nodes + (may_multiply ? min(at_links, product) : at_links);
}

// Beside a team, it counts that readers crowd around each node, and that a lane's few terms follow
// one another.
double stage_costs::gathering(resident_scope scope, int lanes) const {
  if (lanes == 1) return gathering_alone(scope, 1);
  const int degree = problem_.graph.max_degree;
  const auto held =
      static_cast<double>(min<index_t>(divide_up(degree, lanes), tuning::edges_in_flight));
  return gathering_alone(scope, lanes) + members_ * (crowding * degree + 4 * held * link_latency_);
}

double stage_costs::gathering_alone(resident_scope scope, int lanes) const {
  const auto degree = static_cast<int>(divide_up(problem_.graph.max_degree, lanes));
  // Links past the first few are fetched again in each stage.
  const bool holds_links = degree <= tuning::edges_in_flight;
  const double latency = node_latency_ + shuffle * std::log2(lanes) +
                         degree * (link_latency_ + (holds_links ? 0 : 100));
  const double work = nodes_ * lanes * (node_ - instruction * instructions_in_team) +
                      nodes_ * (lanes - 1) * instruction * instructions_in_team +
                      links_ * (holds_links ? link_ / 2 : link_ + 0.05);
  if (scope == resident_scope::grid) {
    const double reads = links_ * scattered_read;
    return members_ * (grid_stage / 2 + max(latency + (holds_links ? 0 : 25 * degree),
                                            max(work, reads) / gpu_.multiprocessors));
  }
  const double each = std::ceil(members_ / gpu_.multiprocessors);
  const int most = max_resident_threads / whole_warps(problem_.graph.nodes);
  const auto together = min<double>(each, most);
  return std::ceil(each / together) * (block_stage / 3 + max(latency, together * work));
}

int stage_costs::best_lanes() const {
  int best = 1;
  for (int lanes = 2; lanes <= warp_lanes; lanes *= 2) {
    if (nodes_ * lanes > gpu_.multiprocessors * max_resident_threads ||
        problem_.graph.max_degree <= lanes / 2 * tuning::edges_in_flight)
      break;
    if (gathering_alone(resident_scope::grid, lanes) < gathering_alone(resident_scope::grid, best))
      best = lanes;
  }
  return best;
}

double stage_costs::several_nodes() const {
  return std::ceil(members_ / gpu_.multiprocessors) *
         (block_stage + 1.5 * (nodes_ * node_ + links_ * link_));
}

team_shape stage_costs::team(team_kind kind, int blocks, int threads) const {
  const model_statistics& model = problem_.model;
  const int places = places_in_block(problem_.graph.nodes, blocks);
  const int most_threads = max_team_threads(node_bytes_);
  if (blocks > nodes_ || places > threads) return {};
  const double links = max(links_ / blocks, problem_.graph.max_degree);
  const auto room = static_cast<double>(gpu_.shared_bytes_per_block);
  const int term_bytes = model.scalar_bytes * (separated_ ? model.message_width : model.term_width);
  const double sums = declared_bytes + (places + threads / 10.0 + links / 512) * term_bytes;
  const double shown = 1.0 * blocks * places * heard_bytes_ * (kind == team_kind::cluster ? 2 : 1);
  const double copying = 300 + shown * cached_byte;
  const bool copies =
      kind != team_kind::grid || (sums + shown <= room && copying < 500 + links * scattered_read);
  const double table = 1.2 * (links * link_bytes_ + max(places, threads) * (16 + 3 * link_bytes_));
  const double bytes = sums + (copies ? shown : 0) + (varies_weights_ ? table : 0);
  // The format has 16 bits for a sum's place.
  if (bytes > room || links > 1 << 22) return {};

  const int usable = usable_multiprocessors(gpu_, kind, blocks);
  const double together = std::min({std::ceil(members_ * blocks / usable), std::floor(room / bytes),
                                    1.0 * most_threads / threads});
  const double at_once = std::floor(together * usable / blocks);
  if (at_once < 1) return {};
  const bool streams = links * link_bytes_ + together * bytes > room;
  const double link =
      std::max({link_, copies ? 0 : 1.4 * scattered_read, streams ? link_bytes_ * cached_byte : 0});
  const double least = kind == team_kind::block ? block_stage
                       : kind == team_kind::cluster
                           ? cluster_stage + shown / 2 * cached_byte
                           : grid_stage + 2 * blocks + (copies ? copying : 500);
  const double latency = least + std::ceil(links / threads) * link_latency_ + node_latency_;
  const double work = links * link + places * node_ + threads * 80 * instruction;
  // Blocks on one multiprocessor hide each other's waits.
  const double wave =
      max(latency + work / 2,
          together * work + least * (kind == team_kind::block ? 1 : 1 + (together - 1) / 6));
  return {.kind = kind,
          .blocks = blocks,
          .threads = threads,
          .copies_shown = copies,
          .blocks_together = static_cast<int>(together),
          .cost = std::ceil(members_ / at_once) * wave};
}

team_shape stage_costs::best_team(bool may_cluster) const {
  team_shape best;
  const auto consider = [&](team_kind kind, int blocks) {
    for (int threads = max_team_threads(node_bytes_); threads >= 2 * warp_lanes; threads /= 2) {
      const team_shape found = team(kind, blocks, threads);
      if (found.cost < best.cost) best = found;
    }
  };
  consider(team_kind::block, 1);
  for (int blocks = 2; may_cluster && gpu_.architecture >= hopper && blocks <= max_cluster_blocks;
       ++blocks)
    consider(team_kind::cluster, blocks);
  for (int blocks = 2; gpu_.cooperative_launch && blocks <= gpu_.multiprocessors; ++blocks)
    consider(team_kind::grid, blocks);
  return best;
}

product_shape stage_costs::product(int row_tiles) const {
  const model_statistics& model = problem_.model;
  const int rows = row_tiles * tile_rows;
  const auto blocks = static_cast<int>(divide_up(problem_.graph.nodes, rows));
  const int teams = gpu_.multiprocessors / blocks;
  const index_t sources = divide_up(problem_.graph.nodes, tile_sources) * tile_sources;
  const index_t matrix = sources * rows * model.scalar_bytes;
  const index_t room = static_cast<index_t>(gpu_.shared_bytes_per_block) - declared_bytes - matrix;
  const index_t sums = index_t{sizeof(double)} * rows * sum_pitch;
  // A node has its start, its input and a running sum.
  const index_t of_member = index_t{3} * rows * node_bytes_;
  const index_t widest =
      min(index_t{tile_columns / model.message_width}, (room - sums) / of_member);
  if (teams == 0 || widest < 1) return {};
  const index_t most =
      min(room / (sums + widest * of_member), index_t{max_product_groups}) * widest;
  const double waves = std::ceil(members_ / static_cast<double>(teams * most));
  const auto in_team = static_cast<int>(std::ceil(members_ / (waves * teams)));
  const auto groups = static_cast<int>(divide_up(in_team, widest));
  const auto members = static_cast<int>(divide_up(in_team, groups));
  const int warps = min(max_resident_threads / warp_lanes / groups, max_product_warps);
  const index_t copies = min((room / groups - members * of_member) / sums, index_t{warps});

  const double products = static_cast<double>(sources * groups * tile_columns) *
                          max(rows * tensor_operation, model.scalar_bytes * cached_byte / 2);
  const double work = products + node_ * in_team * rows;
  const double latency = 1.5 * grid_stage + products / groups +
                         node_latency_ * std::ceil(1.0 * members * rows / (warps * warp_lanes));
  return {.blocks = blocks,
          .row_tiles = row_tiles,
          .members_in_group = members,
          .groups = groups,
          .warps = warps,
          .copies = static_cast<int>(copies),
          .shared_bytes = matrix + groups * (copies * sums + members * of_member),
          .cost = waves * max(latency + work / 4, work + latency / 4)};
}

product_shape stage_costs::best_product() const {
  product_shape best;
  if (gpu_.architecture < hopper || gpu_.floats_per_double > 2 || !gpu_.cooperative_launch)
    return best;
  for (int tiles = 1; tiles <= tuning::max_product_row_tiles; ++tiles) {
    if (const product_shape found = product(tiles); found.cost < best.cost) best = found;
  }
  return best;
}

}  // namespace rhodes::detail
