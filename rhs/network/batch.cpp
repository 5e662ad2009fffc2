#include <rhodes/rhs/network/batch.hpp>

#include <rhodes/rhs/network/delays.hpp>

namespace rhodes::detail {
namespace {

template <real T>
batch_choice choose_for(const batch_source<T>& from, const sweep_shape& sweep) {
  if (interleaves_history(from.problem, sweep)) return {};
  // The matrix that a resident kernel has laid out serves the checks too.
  if (sweep.is_resident && !sweep.varies_links() && from.layouts.matrix.size() > 0)
    return {.formulation = formulation::dense, .separated = true};
  if (from.topology != nullptr)
    return choose_for_members(from.problem, from.report, from.sends_state, sweep);
  const bool is_balanced = from.report.formulation == formulation::balanced;
  return {is_balanced ? formulation::balanced : formulation::gather, from.report.separated};
}

// A row for each member, by `fill(member, row)`. A few at a time stay in the host's cache.
template <class X, class Fill>
buffer<X> rows_of(const context& ctx, const batch_members& members, index_t width,
                  const Fill& fill) {
  constexpr index_t values_at_once = index_t{1} << 17;
  const index_t at_once = divide_up(values_at_once, max<index_t>(width, 1));
  buffer<X> all(ctx, members.count * width);
  std::vector<X> some(min(at_once, members.count) * width);
  for (index_t first = 0; first < members.count; first += at_once) {
    const index_t count = min(at_once, members.count - first);
    for (index_t k = 0; k < count; ++k) fill(members.first + first + k, some.data() + k * width);
    copy_bytes(ctx, some.data(), all.data() + first * width, count * width * sizeof(X));
    ctx.synchronize();
  }
  return all;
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
          .max_members = max_members(from.problem),
          .workspace =
              ((counts.nodes + warp_lanes) * shown + counts.links * each_link) * index_t{sizeof(T)},
          .interleaves_history = interleaves_history(from.problem, sweep),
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
                            chosen_.in_groups,
                            interleaves_history(from.problem, members.sweep)
                                ? warps_per_row(from.problem, members.sweep.members)
                                : 1},
                           which);
}

template <real T>
void network_batch<T>::vary_links(const batch_source<T>& from, const batch_members& members) {
  const context& ctx = from.problem.ctx;
  // A link's weight there is the factor by which it differs from its edge's.
  const incoming_links unit(from.topology->with_unit_weights(), true, ctx.threads());
  const index_t links = std::ssize(unit.edges);
  if (members.delays) {
    lengths_ = rows_of<double>(ctx, members, links, [&](index_t member, double* lengths) {
      const std::vector<double> given = members.delays(member);
      check_delays(*from.topology, given);
      for (index_t slot = 0; slot < links; ++slot) lengths[slot] = given[unit.edges[slot]];
    });
  }
  if (!members.weights || links == 0) return;
  std::vector<double> factors;
  for (int node = 0; node < unit.nodes(); ++node) {
    for (int slot = unit.offsets[node]; slot < unit.offsets[node + 1]; ++slot)
      factors.push_back(unit.weight(slot, node));
  }
  weights_ = rows_of<T>(ctx, members, links, [&](index_t member, T* weights) {
    const std::vector<double> given = members.weights(member);
    for (index_t slot = 0; slot < links; ++slot)
      weights[slot] = in_precision<T>(given[unit.edges[slot]] * factors[slot]);
  });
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
