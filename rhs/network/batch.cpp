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

template <real T>
batch_choice choose_for(const batch_source<T>& from, const sweep_shape& sweep) {
  if (interleaves(from, sweep)) return {};
  if (from.topology != nullptr)
    return choose_for_members(from.problem, from.report, from.sends_state, sweep);
  const bool is_balanced = from.report.formulation == formulation::balanced;
  return {is_balanced ? formulation::balanced : formulation::gather, from.report.separated};
}

}  // namespace

template <real T>
member_plan network_batch<T>::plan(const batch_source<T>& from, const sweep_shape& sweep) {
  if (from.topology == nullptr && (from.rows.sources == nullptr || sweep.varies_links()))
    return {.reason = text("the graph has over ", max_batched_edges, " edges")};
  const graph_statistics& counts = from.problem.graph;
  const index_t each_link = (sweep.varies_weights ? 3 : 0) + (sweep.varies_delays ? 4 : 0);
  const model_statistics& model = from.problem.model;
  const index_t shown = max(2 * model.message_width, model.variables);
  return {.possible = true,
          .max_members = min(max_launch_members, std::numeric_limits<int>::max() / counts.nodes),
          .workspace =
              ((counts.nodes + warp_lanes) * shown + counts.links * each_link) * index_t{sizeof(T)},
          .interleaves_history = interleaves(from, sweep),
          .formulation = name_of(is_lone(sweep) ? from.report.formulation
                                                : choose_for(from, sweep).formulation)};
}

template <real T>
network_batch<T>::network_batch(const batch_source<T>& from, const batch_members& members)
    : first_(members.first), chosen_(choose_for(from, members.sweep)), rows_(from.rows) {
  const context& ctx = from.problem.ctx;
  const formulation which = chosen_.formulation;
  std::optional<incoming_links> listed;
  const auto links = [&]() -> const incoming_links& {
    return listed ? *listed : listed.emplace(*from.topology, false, ctx.threads());
  };
  if (rows_.sources == nullptr &&
      (which == formulation::gather || which == formulation::balanced)) {
    stored_links<T>& lists = from.layouts.lists;
    if (lists.rows.nodes == 0)
      lists = {ctx, links(), {.total_weights = from.problem.may_separate()}};
    rows_ = lists.rows;
  }
  if (members.sweep.varies_links()) vary_links(from, members);
  engine_ = make_engine<T>({from.problem,
                            from.program,
                            links,
                            from.layouts,
                            rows_,
                            chosen_.separated,
                            {members.first, members.count},
                            members.sweep.members,
                            chosen_.in_groups},
                           which);
}

template <real T>
void network_batch<T>::vary_links(const batch_source<T>& from, const batch_members& members) {
  const context& ctx = from.problem.ctx;
  // A link's weight there is the factor by which it differs from its edge's.
  const incoming_links unit(from.topology->with_unit_weights(), true, ctx.threads());
  const index_t edges = from.topology->edges();
  std::vector<T> weights;
  std::vector<double> lengths;
  for (index_t first = 0; first < members.count * edges; first += edges) {
    if (!members.delays.empty()) check_delays(*from.topology, members.delays.subspan(first, edges));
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
