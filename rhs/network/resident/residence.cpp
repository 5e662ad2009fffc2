#include <rhodes/rhs/network/resident/residence.hpp>

#include <rhodes/methods/coefficients.hpp>
#include <rhodes/rhs/network/resident/banks.hpp>
#include <rhodes/rhs/network/resident/costs.hpp>
#include <rhodes/rhs/network/resident/neighbourhoods.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace rhodes::detail {
namespace {

const char* where(const launch_shape& shape) {
  return shape.cooperative ? "the network fits the GPU's registers"
                           : "the network fits one thread block";
}

std::vector<int> places_of(const incoming_links& links, const std::vector<int>& homes) {
  std::vector<int> places;
  places.reserve(links.sources.size());
  for (const int source : links.sources) places.push_back(homes[source]);
  return places;
}

}  // namespace

std::string bar_to_residence(const network_problem& problem, kernel_handle kernel) {
  if (!problem.ctx.on_gpu()) return "the CPU has no resident path";
  if (problem.graph.nodes == 0) return "the network is empty";
  return kernel == nullptr ? "edges with state do not run resident" : "";
}

template <real T>
residence<T>::residence(const network_problem& problem, const coupling_kernels<T>& kernels)
    : context_(problem.ctx),
      max_degree_(problem.graph.max_degree),
      shown_width_(kernels.shown_width),
      nodes_(problem.graph.nodes),
      why_not_(bar_to_residence(problem, kernels.fixed.block)) {
  if (!why_not_.empty()) return;

  gpu_backend& gpu = gpu_of(context_);
  if (nodes_ <= max_resident_threads && problem.graph.links <= tuning::max_edges_in_one_block) {
    shape_ = {.threads = whole_warps(nodes_),
              .shared_bytes = 2 * nodes_ * shown_width_ * sizeof(T)};
    plain_.kernel = kernels.fixed.block;
    adaptive_.kernel = kernels.own_steps.block;
    noisy_.kernel = kernels.noisy.block;
    constexpr std::size_t declared = 3072;  // More than the kernel's own shared memory.
    if (shape_.shared_bytes + declared <= gpu.properties().shared_bytes_per_block) return;
  }
  lanes_ = stage_costs(problem, false, step_kind::fixed, {.members = 1}).best_lanes();
  // One block on each multiprocessor, since a barrier's cost grows with the blocks.
  const int threads = whole_warps(divide_up(nodes_ * lanes_, gpu.properties().multiprocessors));
  shape_ = {.blocks = divide_up(nodes_ * lanes_, threads), .threads = threads, .cooperative = true};
  if (const index_t bytes = 2 * index_t{sizeof(T)} * threads * shown_width_;
      lanes_ == 1 && bytes <= tuning::max_bytes_shown_in_block)
    shape_.shared_bytes = bytes;
  plain_.kernel = kernels.fixed.grid;
  adaptive_.kernel = kernels.own_steps.grid;
  noisy_.kernel = kernels.noisy.grid;
  if (threads > max_resident_threads || !gpu.properties().cooperative_launch)
    rule_out("the GPU cannot hold a thread for every node at once");
}

template <real T>
index_t residence<T>::at_once(const variant& which) const {
  if (!which.at_once)
    which.at_once = gpu_of(context_).resident_blocks(which.kernel, shape_) / shape_.blocks;
  return *which.at_once;
}

template <real T>
void residence<T>::rule_out(std::string reason) {
  if (plain_.kernel != nullptr) why_not_ = std::move(reason);
  plain_.kernel = nullptr;
}

template <real T>
void residence<T>::take_workspace(const incoming_links& links) {
  const std::size_t bytes = shown_width_ * sizeof(T);
  if (scope() == resident_scope::none) return;
  if (scope() == resident_scope::grid) {
    half_ring_ = half_ring_for(context_, nodes_, static_cast<int>(bytes));
    exchange_ = buffer<T>(context_, 2 * nodes_ * half_ring_ * shown_width_);
    block_sums_ = buffer<sum_slot>(context_, 2 * shape_.blocks);
    if (shape_.shared_bytes > 0) gather(links);
  }
  if (scope() == resident_scope::block && bytes <= 16 && std::has_single_bit(bytes) &&
      nodes_ >= tuning::min_nodes_to_spread && max_degree_ <= tuning::max_degree_to_spread) {
    unspread_.offsets = links.offsets;
    unspread_.sources = links.sources;
    homes_ = buffer<int>(context_, nodes_);
    places_ = buffer<int>(context_, std::ssize(links.sources));
  }
}

// It cannot wait for a long run, as spreading does, because it changes the order of the error's
// sum.
template <real T>
void residence<T>::gather(const incoming_links& links) {
  const std::vector<int> threads = gather_neighbours(links, shape_.threads);
  if (threads.empty()) return;
  std::vector<int> nodes(nodes_);
  for (int node = 0; node < nodes_; ++node) nodes[threads[node]] = node;
  thread_nodes_ = buffer<int>(context_, nodes);
  places_ = buffer<int>(context_, places_of(links, threads));
}

template <real T>
void residence<T>::spread() {
  constexpr std::size_t bank_row_bytes = 128;
  const incoming_links links = std::exchange(unspread_, {});
  const std::vector<int> homes =
      spread_over_banks(links, static_cast<int>(bank_row_bytes / (shown_width_ * sizeof(T))));
  const std::vector<int> places = places_of(links, homes);
  copy_bytes(context_, homes.data(), homes_.data(), homes.size() * sizeof(int));
  copy_bytes(context_, places.data(), places_.data(), places.size() * sizeof(int));
  context_.synchronize();
  is_spread_ = true;
}

template <real T>
std::string residence<T>::obstacle(index_t members) const {
  if (plain_.kernel == nullptr) return why_not_;
  return shape_.cooperative && members > 1 ? "the resident kernel takes one member at a time" : "";
}

template <real T>
resident_plan residence<T>::plan(const tableau& method, step_kind kind) const {
  const index_t members = at_once(kind == step_kind::fixed   ? plain_
                                  : kind == step_kind::noisy ? noisy_
                                                             : adaptive_);
  const char* const too_large = "the resident kernel does not fit the GPU";
  if (members == 0) return {.reason = too_large, .members = {.reason = too_large}};
  constexpr index_t nanoseconds_per_edge = 500;
  const int stages = method.stages + (kind == step_kind::own ? 0 : 1);
  const index_t affordable =
      tuning::max_serial_edges_per_run / slowness(context_, sizeof(T)) / std::max(max_degree_, 1);
  return {.possible = true,
          .reason = where(shape_),
          .longest_run = std::clamp<index_t>(affordable, 1, tuning::max_steps_per_run),
          .fills_taps = true,
          .members = {.possible = true,
                      .reason = where(shape_),
                      .max_members = shape_.cooperative ? 1 : 64 * members,
                      .side_by_side = members,
                      .attempt_work = nanoseconds_per_edge * (max_degree_ + 4) * stages,
                      .formulation = lanes_ > 1 ? name_of(formulation::gather) : ""}};
}

template <real T>
launch_shape residence<T>::shape_for(index_t members) const {
  launch_shape shape = shape_;
  shape.blocks *= members;
  return shape;
}

template <real T>
resident_network<T> residence<T>::placed(resident_network<T> network, index_t members) {
  // The search changes no result, and many members repay it at once.
  if (unspread_.nodes() > 0 && members > gpu_of(context_).properties().multiprocessors) spread();
  network.exchange = exchange_.data();
  network.block_sums = block_sums_.data();
  network.half_ring = half_ring_;
  network.lane_bits = std::countr_zero(static_cast<unsigned>(lanes_));
  network.places_in_block = shape_.shared_bytes > 0 ? shape_.threads : 0;
  if (is_spread_) network.homes = homes_.data();
  if (thread_nodes_.size() > 0) network.thread_nodes = thread_nodes_.data();
  if (is_spread_ || thread_nodes_.size() > 0) network.links.places = places_.data();
  return network;
}

template <real T>
void residence<T>::run(forced_arguments<T> arguments, index_t members) {
  arguments.network = placed(arguments.network, members);
  if (arguments.forced.adds_to_steps())
    gpu_of(context_).launch(noisy_.kernel, shape_for(members), arguments);
  else
    gpu_of(context_).launch<resident_arguments<T>>(plain_.kernel, shape_for(members), arguments);
  // It costs nothing while the GPU is busy for longer.
  const index_t evaluations = arguments.subdiagonal.steps.count * arguments.subdiagonal.stages;
  if (unspread_.nodes() > 0 && evaluations >= tuning::min_evaluations_to_spread) spread();
}

template <real T>
void residence<T>::run(const resident_network<T>& network, const tableau& method,
                       const member_run<T>& members) {
  gpu_of(context_).launch(
      adaptive_.kernel, shape_for(members.count),
      resident_member_arguments<T>{placed(network, members.count), members, with_fsal(method)});
  // The length of these runs is not known, but a second one is seldom the last.
  if (std::exchange(has_run_members_, true) && unspread_.nodes() > 0) spread();
}

template class residence<float>;
template class residence<double>;

}  // namespace rhodes::detail
