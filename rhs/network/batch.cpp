#include <rhodes/rhs/network/batch.hpp>

#include <rhodes/rhs/network/delays.hpp>

#include <limits>

namespace rhodes::detail {
namespace {

// A warp then spans members, and reads a link's past for all of them in one go.
template <real T>
bool interleaves(const batch_source<T>& from, const sweep_shape& sweep) {
  constexpr int max_serial_degree = 1024;
  return from.problem.ctx.on_gpu() && from.problem.model.is_delayed && !sweep.varies_links() &&
         sweep.members >= warp_lanes && from.problem.graph.max_degree <= max_serial_degree;
}

// A library's product would round differently for each number of members.
template <real T>
formulation formulation_for(const batch_source<T>& from, const sweep_shape& sweep) {
  using enum formulation;
  const formulation own = from.report.formulation;
  if (interleaves(from, sweep)) return gather;
  if (own == gather || own == balanced) return own;
  if ((own == all_to_all || own == pairwise) && !sweep.varies_links()) return own;
  return needs_balancing(from.problem) ? balanced : gather;
}

}  // namespace

template <real T>
member_plan network_batch<T>::plan(const batch_source<T>& from, const sweep_shape& sweep) {
  const graph_statistics& counts = from.problem.graph;
  const index_t each_link = (sweep.varies_weights ? 3 : 0) + (sweep.varies_delays ? 4 : 0);
  return {.possible = true,
          .max_members = min(max_launch_members, std::numeric_limits<int>::max() / counts.nodes),
          .workspace =
              (2 * counts.nodes * from.problem.model.message_width + counts.links * each_link) *
              index_t{sizeof(T)},
          .interleaves_history = interleaves(from, sweep)};
}

template <real T>
network_batch<T>::network_batch(const batch_source<T>& from, const batch_members& members)
    : first_(members.first), rows_(from.rows) {
  const context& ctx = from.problem.ctx;
  const formulation which = formulation_for(from, members.sweep);
  const incoming_links links = which == formulation::all_to_all && from.topology.is_implicit()
                                   ? incoming_links()
                                   : incoming_links(from.topology, false, ctx.threads());
  if (rows_.sources == nullptr &&
      (which == formulation::gather || which == formulation::balanced)) {
    lists_ = {ctx, links, {.total_weights = from.problem.may_separate()}};
    rows_ = lists_.rows;
  }
  if (members.sweep.varies_links()) vary_links(from, members);
  // `send` and `receive` were held against `edge` with the graph's own weights alone.
  const bool separated = from.report.separated && !members.sweep.varies_weights;
  engine_ =
      make_engine<T>({from.problem, from.program, links, rows_, separated, members.count}, which);
}

template <real T>
void network_batch<T>::vary_links(const batch_source<T>& from, const batch_members& members) {
  const context& ctx = from.problem.ctx;
  // A link's weight there is the factor by which it differs from its edge's.
  const incoming_links unit(from.topology.with_unit_weights(), true, ctx.threads());
  const index_t edges = from.topology.edges();
  std::vector<T> weights;
  std::vector<double> lengths;
  for (index_t first = 0; first < members.count * edges; first += edges) {
    if (!members.delays.empty()) check_delays(from.topology, members.delays.subspan(first, edges));
    for (int node = 0; node < unit.nodes(); ++node) {
      for (int slot = unit.offsets[node]; slot < unit.offsets[node + 1]; ++slot) {
        const index_t edge = first + unit.edges[slot];
        if (!members.delays.empty()) lengths.push_back(members.delays[edge]);
        if (!members.weights.empty())
          weights.push_back(in_precision<T>(members.weights[edge] * unit.weight(slot, node)));
      }
    }
  }
  weights_ = {ctx, weights};
  lengths_ = {ctx, lengths};
  if (weights.empty()) return;
  rows_.weights = weights_.data();
  rows_.weights_by_row = false;
  rows_.member_weights = rows_.links;
}

template <real T>
adjacency<T> network_batch<T>::rows(index_t place) const {
  adjacency<T> rows = rows_;
  if (weights_.size() > 0) rows.weights += place * rows.links;
  return rows;
}

template <real T>
link_delays network_batch<T>::delays(link_delays shared, index_t place) const {
  if (lengths_.size() == 0) return shared;
  return {lengths_.data() + place * rows_.links, shared.speed_offset, rows_.links};
}

template class network_batch<float>;
template class network_batch<double>;

}  // namespace rhodes::detail
