#include <rhodes/rhs/network/split.hpp>

namespace rhodes::detail {
namespace {

// Where there is no list, each rank would have to make one.
constexpr index_t max_implicit_links = index_t{1} << 24;

template <class T>
void copy_in_parallel(const context& ctx, const T* from, index_t count, T* to) {
  if (ctx.on_gpu()) return copy_bytes(ctx, from, to, count * sizeof(T));
  for_each_range(ctx, count, tuning::cpu_grain, [=](index_t first, index_t last) {
    std::copy(from + first, from + last, to + first);
  });
}

template <class Pointer>
void advance(Pointer& pointer, index_t by) {
  if (pointer != nullptr) pointer += by;
}

}  // namespace

graph_part take_part(const context& ctx, const graph& topology, const network_options& options,
                     bool has_edge_data) {
  const formulation which = options.formulation;
  require_to_split(options.delays.empty(), "a network with delays");
  require_to_split(!topology.is_implicit() || topology.links() <= max_implicit_links,
                   "a complete graph of more than 4,096 nodes");
  require_to_split(which == formulation::automatic || which == formulation::gather ||
                       which == formulation::balanced,
                   text("the ", name_of(which), " formulation"));
  require_to_split(options.separate != true, "a separated coupling");
  const incoming_links whole(topology, has_edge_data, ctx.threads());
  fingerprint seen;
  seen.add(whole.offsets);
  seen.add(whole.sources);
  seen.add(whole.weights);
  seen.require_same(ctx.ranks(), "graphs");
  return part_of(whole, ctx.ranks().rank(), ctx.ranks().size());
}

graph_statistics statistics_of(const graph_part& part) {
  // The ghosts count as nodes that hear no one while the links are looked through.
  incoming_links square = part.links;
  square.offsets.resize(part.nodes.size() + 1, square.offsets.back());
  graph_statistics found(square, graph::max_items, 1);
  found.nodes = part.links.nodes();
  found.complete = false;
  return found;
}

formulation_report choose_for_part(network_problem problem, const graph_part& part) {
  formulation& which = problem.options.formulation;
  if (which == formulation::automatic)
    which = needs_balancing(problem) ? formulation::balanced : formulation::gather;
  formulation_report chosen = choose_formulation(problem);
  chosen.reason = text("rank ", problem.ctx.ranks().rank(), " has ", part.links.nodes(),
                       " nodes and ", part.halo.ghosts, " ghosts");
  return chosen;
}

template <real T>
ghost_nodes<T>::ghost_nodes(const context& ctx, const graph_part& part, int variables,
                            index_t edge_values)
    : context_(ctx),
      ids_(ctx, part.nodes),
      own_(part.links.nodes()),
      variables_(variables),
      halo_(ctx, part.halo, variables),
      extended_(ctx, variables * ids_.size() + edge_values) {}

template <real T>
void ghost_nodes<T>::show(stage_arguments<T>& arguments) {
  const T* x = arguments.work.input;
  const index_t stride = ids_.size();
  halo_.begin({x}, own_);
  for (int v = 0; v < variables_; ++v)
    copy_in_parallel(context_, x + v * own_, own_, extended_.data() + v * stride);
  copy_in_parallel(context_, x + variables_ * own_, extended_.size() - variables_ * stride,
                   extended_.data() + variables_ * stride);
  halo_.finish(extended_.data() + own_, stride);
  arguments.shown = extended_.data();
  arguments.shown_stride = stride;
}

template <real T>
void ghost_nodes<T>::show_as_input(stage_arguments<T>& arguments) const {
  stage<T>& work = arguments.work;
  work.input = extended_.data();
  arguments.links.nodes = static_cast<int>(ids_.size());
  // The job numbers the edges' values from the end of the nodes', of which there now are more.
  const index_t back = variables_ * (own_ - ids_.size());
  step_noise<T>& noise = work.forced.noise;
  noise.sites = ids_.size();
  noise.site_values = variables_ * ids_.size();
  advance(noise.numbers.listed, back);
  advance(work.dxdt, back);
  for (combination<T>* sum : {&work.next, &work.extra}) {
    advance(sum->out, back);
    advance(sum->base, back);
    for (int j = 0; j < sum->terms; ++j) advance(sum->vectors[j], back);
  }
}

template class ghost_nodes<float>;
template class ghost_nodes<double>;

}  // namespace rhodes::detail
