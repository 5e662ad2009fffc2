// Many steps of a small network with delays, a block for each member. The first warps own the
// nodes, and the others the links, a few of one node to each thread. In a stage the nodes publish
// their input, the links add up their terms while the nodes draw their noise, and the nodes gather
// those sums. Each kind of warp has a loop of its own, so a thread needs only its own registers.
#pragma once

#include <rhodes/core/device/teams.cuh>
#include <rhodes/rhs/network/kernels/link_window.cuh>
#include <rhodes/rhs/network/kernels/resident.cuh>

namespace rhodes::detail {

/// Keeps the compiler from moving the work on `value` to before a barrier.
__device__ __forceinline__ index_t pinned(index_t value) {
  asm volatile("" : "+l"(value));
  return value;
}

template <class Coupling, class T>
class delayed_block {
 public:
  using equations_type = stl::remove_cvref_t<decltype(Coupling::equations)>;

  __device__ __forceinline__ delayed_block(const delayed_arguments<T>& arguments,
                                           const equations_type& equations)
      : arguments_(arguments),
        links_(arguments.network.links),
        equations_(equations),
        past_(arguments.forced.past, blockIdx.x, arguments.subdiagonal.steps.first),
        inputs_(dynamic_shared<T>()),
        sums_(inputs_ + arguments.node_threads * width<value>) {}

  __device__ __forceinline__ void run_nodes() {
    const int node = within_block::node(arguments_.network);
    const bool owns = threadIdx.x < links_.nodes;
    const read_from_registers<equations_type, T> reader(equations_,
                                                        arguments_.network.per_node_words, node);
    const int degree = links_.degree(node);
    const int first = arguments_.first_pieces[node];
    const int end = arguments_.first_pieces[node + 1];
    const bool is_noisy = arguments_.forced.is_noisy();
    const int last_stage = arguments_.subdiagonal.stages - 1;
    held_noise<value, T> noise(arguments_.forced.noise, blockIdx.x, node, links_.nodes);
    through_run<value>(arguments_, blockIdx.x, node, owns, [&](int number, const value& x) {
      value dxdt;
      const auto take_stage = [&](const value& input, double time, int stage) {
        store_packed(inputs_, threadIdx.x, input);
        meet_in_block();
        const node_site<T, const decltype(reader)&> site(node, degree, time, reader);
        value increment{};
        if (is_noisy && stage == 0) noise.draw(pinned(arguments_.subdiagonal.steps.first + number));
        if (is_noisy)
          increment = noise.added_to(increment, coupling(time).amplitude(input, site), stage);
        meet_in_block();
        dxdt =
            coupling(time).derivative(input, input, total_of(first, end), T(0), site) + increment;
        if (owns && stage == 0 && stage != last_stage)
          record_values<equations_type>(past_, links_.nodes, node, stage, dxdt, dxdt);
        return dxdt;
      };
      const value result = arguments_.subdiagonal.step(number, x, take_stage);
      if (owns) record_values<equations_type>(past_, links_.nodes, node, last_stage, dxdt, result);
      past_.move_on();
      return result;
    });
  }

  /// For any method, and any number of pieces.
  __device__ __forceinline__ void run_links() {
    const double steps_per_length = find_steps_per_length();
    for (int number = 0; number < arguments_.subdiagonal.count(); ++number, past_.move_on()) {
      for (int stage = 0; stage < arguments_.subdiagonal.stages; ++stage) {
        const Coupling now = coupling(arguments_.subdiagonal.time(number, stage));
        meet_in_block();
        for (int p = link_thread(); p < pieces(); p += blockDim.x - arguments_.node_threads) {
          const link_piece piece = arguments_.pieces[p];
          const auto own = load_packed<value>(inputs_, piece.node);
          term sum{};
#pragma unroll 1
          for (int slot = piece.first_slot; slot < piece.first_slot + piece.links; ++slot) {
            const int source = links_.sources[slot];
            const value other = shown_earlier<equations_type>(
                past_, links_.nodes, source, lag_at(slot, steps_per_length), stage,
                [&](int k) { return inputs_[source * width<value> + k]; });
            sum += now.term(
                own, other,
                {source, piece.node, slot, links_.weight(slot, piece.node), delay_at(slot)});
          }
          store_fields(sums_, pieces(), piece.place, sum);
        }
        meet_in_block();
      }
    }
  }

  /// A thread has one piece. Spare threads and links repeat the last, and count for nothing.
  __device__ __forceinline__ void slide_links() {
    const double steps_per_length = find_steps_per_length();
    const bool counts = link_thread() < pieces();
    const link_piece piece = arguments_.pieces[counts ? link_thread() : pieces() - 1];
    const auto slot_of = [&](int m) { return piece.first_slot + min(m, piece.links - 1); };
    const history_rings<T>& kept = arguments_.forced.past;
    using window_type = link_window<typename Coupling::heard, T>;
    const typename window_type::ring_shape rings{kept.slots, links_.nodes * kept.pitch()};
    window_type windows[per_piece];
    T weights[per_piece];
    bool any_short = false;
    const int last_stage = arguments_.subdiagonal.stages - 1;
    RHODES_UNROLL
    for (int m = 0; m < per_piece; ++m) {
      const int source = links_.sources[slot_of(m)];
      const lag<T> late = lag_at(slot_of(m), steps_per_length);
      windows[m].open(rings, kept.values + kept.ring(blockIdx.x, source), past_.slot(late.whole),
                      source, late);
      if (last_stage > 0) windows[m].fetch(rings);
      weights[m] = links_.weight(slot_of(m), piece.node);
      any_short = any_short || windows[m].is_short();
    }
    any_short = __any_sync(~0U, any_short);
    const int turns = arguments_.subdiagonal.count() << last_stage;
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
      const int stage = turn & last_stage;
      const Coupling now = coupling(arguments_.subdiagonal.time(turn >> last_stage, stage));
      meet_in_block();
      const auto own = load_packed<value>(inputs_, piece.node);
      if (any_short) {
        RHODES_UNROLL
        for (auto& window : windows)
          window.look_at(Coupling::heard_from(load_packed<value>(inputs_, window.source())),
                         stage == 0);
      }
      // The loads keep the cache busy for most of a stage, so they go out while the links work.
      if (stage == last_stage) {
        RHODES_UNROLL
        for (auto& window : windows) window.fetch(rings);
      }
      term sum{};
      RHODES_UNROLL
      for (int m = 0; m < per_piece; ++m) {
        const term found = now.term(
            own, Coupling::shown_from(windows[m].seen()),
            {windows[m].source(), piece.node, slot_of(m), weights[m], delay_at(slot_of(m))});
        if (m == 0 || m < piece.links) sum += found;
      }
      if (counts) store_fields(sums_, pieces(), piece.place, sum);
      meet_in_block();
      if (stage == 0) {
        RHODES_UNROLL
        for (auto& window : windows) window.slide();
      }
    }
  }

 private:
  using value = typename Coupling::value;
  using term = term_of<Coupling>;
  static constexpr int per_piece = tuning::links_per_piece;

  __device__ __forceinline__ Coupling coupling(double time) const {
    return {{equations_, links_, nullptr, time}};
  }
  __device__ __forceinline__ int link_thread() const {
    return threadIdx.x - arguments_.node_threads;
  }
  __device__ __forceinline__ int pieces() const { return arguments_.piece_count; }

  __device__ __forceinline__ double speed() const {
    return arguments_.delays.speed(&arguments_.network.equations.template of<char>(blockIdx.x));
  }
  __device__ __forceinline__ double delay_at(int slot) const {
    return arguments_.delays.lengths[slot] / speed();
  }
  __device__ __forceinline__ double find_steps_per_length() const {
    return arguments_.forced.past.steps_per_length(speed());
  }
  __device__ __forceinline__ lag<T> lag_at(int slot, double steps_per_length) const {
    return lag_of<T>(arguments_.delays.lengths[slot] * steps_per_length);
  }

  template <int Count>
  __device__ __forceinline__ term tree_of(int first, int end) const {
    if constexpr (Count == 1)
      return first < end ? load_fields<term>(sums_, pieces(), first) : term{};
    else
      return tree_of<Count / 2>(first, end) + tree_of<Count - Count / 2>(first + Count / 2, end);
  }

  // The links wait for this, so its loads go out together.
  __device__ __forceinline__ term total_of(int first, int end) const {
    constexpr int batch = 8;
    term total = tree_of<batch>(first, end);
#pragma unroll 1
    for (first += batch; first < end; first += batch) total += tree_of<batch>(first, end);
    return total;
  }

  const delayed_arguments<T>& arguments_;
  const adjacency<T>& links_;
  const equations_type& equations_;
  history_cursor<T> past_;
  T* const inputs_;
  T* const sums_;
};

template <class Coupling, class T>
__global__ void __launch_bounds__(max_delayed_threads, 1)
    delayed_kernel(const __grid_constant__ delayed_arguments<T> arguments) {
  using block = delayed_block<Coupling, T>;
  using equations_type = typename block::equations_type;
  held_equations<equations_type> equations =
      arguments.network.equations.template of<equations_type>(blockIdx.x);
  block own(arguments, equations);
  // The shuffle tells the compiler that a warp's lanes agree.
  if (__shfl_sync(~0U, threadIdx.x, 0) < arguments.node_threads)
    own.run_nodes();
  else if (arguments.slides)
    own.slide_links();
  else
    own.run_links();
}

}  // namespace rhodes::detail
