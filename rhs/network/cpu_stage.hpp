// A fused stage on the CPU, a tile of nodes at a time.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/past_run.hpp>

namespace rhodes::detail {

/// Each public function does its job, as in jobs.hpp, for the nodes in [first, last). `gather` also
/// serves a network with delays.
template <class Coupling, class T>
class cpu_stage {
 public:
  static void gather(const stage_arguments<T>& arguments, int first, int last) {
    in_tiles(arguments, first, last, [](const cpu_stage& self, int node, int count) {
      T sums[width<term> * tile];
      self.gather_tile(node, count, sums);
      self.finish_tile(node, count, nullptr,
                       [&](int i) { return load_fields<term>(sums, tile, i); });
    });
  }

  static void send(const stage_arguments<T>& arguments, int first, int last) {
    in_tiles(arguments, first, last, [&](const cpu_stage& self, int node, int count) {
      const Coupling coupling = self.coupling();
      int degrees[tile];
      for (int i = 0; i < count; ++i) degrees[i] = self.links_.degree(node + i);
      T sent[width<shown> * tile];
      for (int i = 0; i < count; ++i) {
        const node_site<T> site(node + i, degrees[i], self.time_, {}, self.links_.ids);
        store_fields(sent, tile, i, coupling.show(coupling.load(node + i), site));
      }
      for (int i = 0; i < count; ++i) {
        store_packed(arguments.messages, node + i, load_fields<shown>(sent, tile, i));
      }
    });
  }

  static void receive(const stage_arguments<T>& arguments, int first, int last) {
    in_tiles(arguments, first, last, [&](const cpu_stage& self, int node, int count) {
      self.finish_tile(node, count, arguments.shown, [node, sums = arguments.messages](int i) {
        return load_packed<term>(sums, node + i);
      });
    });
  }

 private:
  using equations_type = stl::remove_cvref_t<decltype(Coupling::equations)>;
  using value = typename Coupling::value;
  using shown = typename Coupling::shown;
  using term = term_of<Coupling>;
  static constexpr int tile = tuning::cpu_tile;

  explicit cpu_stage(const stage_arguments<T>& arguments)
      : arguments_(arguments),
        equations_(arguments.equations.template of<equations_type>(0)),
        links_(arguments.links),
        work_(arguments.work),
        shown_(arguments.shown),
        shown_stride_(arguments.shown_stride),
        time_(arguments.work.time()) {}

  template <class Body>
  static void in_tiles(const stage_arguments<T>& arguments, int first, int last, const Body& body) {
    vectorised([&arguments, &body, first, last] {
      const cpu_stage self(arguments);
      for (int node = first; node < last; node += tile) body(self, node, min(tile, last - node));
    });
  }

  [[nodiscard]] Coupling coupling() const { return {{equations_, links_, work_.input, time_}}; }

  void gather_tile(int first, int count, T* sums) const {
    // A complete graph may have more links than an int can count.
    index_t starts[tile + 1];
    starts[0] = links_.sources != nullptr ? links_.first_link(first) : 0;
    for (int i = 1; i <= count; ++i)
      starts[i] = links_.offsets != nullptr ? links_.offsets[first + i]
                                            : starts[0] + index_t{i} * links_.max_degree;
    for (int i = 0; i < count; ++i) store_fields(sums, tile, i, term{});

    int row = 0;
    for (index_t slot = starts[0]; slot < starts[count]; slot += tile) {
      while (starts[row + 1] <= slot) ++row;
      const link_run<T> run(links_, starts + row, first + row, count - row - 1, slot,
                            static_cast<int>(min<index_t>(tile, starts[count] - slot)));
      T terms[width<term> * tile];
      compute_terms(run, terms);
      for (int k = 0; k < width<term>; ++k) run.add_up(terms + k * tile, sums + k * tile + row);
      row += run.rows() - 1;
    }
  }

  [[nodiscard]] bool is_delayed() const { return arguments_.delays.lengths != nullptr; }
  [[nodiscard]] past_run<T> past_of(const link_run<T>& run) const {
    return {arguments_, run.sources(), arguments_.delays.lengths + run.first_slot(), run.count()};
  }

  /// One variable at both ends of a run's links.
  struct ends {
    const link_column<T>& own;
    const link_column<T>& other;
  };

  // Each variable's columns are objects apart, so that the compiler drops those which the edge
  // function does not read.
  template <class... Ends>
  void compute_terms(const link_run<T>& run, T* terms, const Ends... variables) const {
    constexpr int k = sizeof...(Ends);
    if constexpr (k < width<value>) {
      link_column<T> own;
      link_column<T> other;
      run.at_targets(own, [x = work_.input + index_t{k} * links_.nodes](int i) { return x[i]; });
      if (is_delayed())
        other = past_of(run).template seen<equations_of<Coupling>, k>();
      else
        run.at_sources(other, shown_ + k * shown_stride_);
      compute_terms(run, terms, variables..., ends{own, other});
    } else {
      link_column<int> targets;
      run.at_targets(targets, [](int node) { return node; });
      link_column<T> room;
      const T* const weights = run.weights(room);
      link_column<double> delays;
      if (is_delayed())
        delays = past_of(run).delays();
      else
        delays = {};
      const int* const sources = run.sources();
      const int first = run.first_slot();
      const Coupling whole = coupling();
      for (int e = 0; e < run.count(); ++e) {
        store_fields(terms, tile, e,
                     whole.term(value{variables.own[e]...}, value{variables.other[e]...},
                                {sources[e], targets[e], first + e, weights[e], delays[e]}));
      }
    }
  }

  // `messages` holds what the nodes have sent, or is nullptr if they show their variables.
  template <class Messages, class Sum>
  void finish_tile(int first, int count, Messages messages, const Sum& sum_of) const {
    const Coupling whole = coupling();
    int degrees[tile];
    T total_weights[tile];
    for (int i = 0; i < count; ++i) degrees[i] = links_.degree(first + i);
    for (int i = 0; i < count; ++i) total_weights[i] = links_.total_weight(first + i);
    T derivatives[width<value> * tile];
    for (int i = 0; i < count; ++i) {
      shown sent{};
      if constexpr (stl::is_pointer_v<Messages>) sent = load_packed<shown>(messages, first + i);
      const node_site<T> site(first + i, degrees[i], time_, {}, links_.ids);
      store_fields(
          derivatives, tile, i,
          whole.derivative(whole.load(first + i), sent, sum_of(i), total_weights[i], site));
    }
    if (work_.forced.is_noisy()) add_noise(first, count, degrees, derivatives);
    for (int v = 0; v < width<value>; ++v) {
      work_.template finish<tile>(index_t{v} * links_.nodes + first, count, derivatives + v * tile);
    }
    if (!is_delayed()) return;
    for (int v = 0, k = 0; v < width<value>; ++v) {
      if (!is_read_by_edges<equations_of<Coupling>>(v)) continue;
      past_run<T>::record(work_, k++ * links_.nodes + first, count, derivatives + v * tile,
                          work_.next.out + index_t{v} * links_.nodes + first);
    }
  }

  void add_noise(int first, int count, const int* degrees, T* derivatives) const {
    const Coupling whole = coupling();
    T amplitudes[width<value> * tile];
    for (int i = 0; i < count; ++i) {
      const node_site<T> site(first + i, degrees[i], time_, {}, links_.ids);
      store_fields(amplitudes, tile, i, whole.amplitude(whole.load(first + i), site));
    }
    for (int v = 0; v < width<value>; ++v) {
      work_.template add_noise_to_tile<tile>(index_t{v} * links_.nodes + first, count,
                                             amplitudes + v * tile, derivatives + v * tile);
    }
  }

  const stage_arguments<T>& arguments_;
  // Copies, so that the compiler knows that no store changes them.
  equations_type equations_;
  adjacency<T> links_;
  const stage<T>& work_;
  const T* shown_;
  index_t shown_stride_;
  double time_;
};

/// Does a job one item at a time.
template <class Job, class Arguments>
void cpu_job(const Arguments& arguments, int first, int last) {
  for (int i = first; i < last; ++i) Job::run(arguments, i);
}

}  // namespace rhodes::detail
