// The stage of the links' own variables on the CPU, a tile of links at a time.
#pragma once

#include <rhodes/rhs/network/jobs.hpp>
#include <rhodes/rhs/network/past_run.hpp>

namespace rhodes::detail {

template <class Equations, class T>
class cpu_edge_stage {
 public:
  /// Does `edge_state_job`, with delays or without, for the links listed in [first, last).
  static void run(const stage_arguments<T>& arguments, int first, int last) {
    vectorised([&arguments, first, last] {
      for (int from = first; from < last; from += tile)
        cpu_edge_stage(arguments, from, min(tile, last - from)).finish();
    });
  }

 private:
  using value = node_value<Equations, T>;
  using state = edge_value<Equations, T>;
  static constexpr int tile = tuning::cpu_tile;

  cpu_edge_stage(const stage_arguments<T>& arguments, int first, int count)
      : arguments_(arguments), first_(first), count_(count) {
    for (int e = 0; e < count; ++e) {
      const auto [source, target, slot] = arguments.listed[first + e];
      sources_[e] = source;
      targets_[e] = target;
      slots_[e] = slot;
      weights_[e] = arguments.links.weight(slot, target);
      lengths_[e] = is_delayed() ? arguments.delays.lengths[slot] : 0;
    }
  }

  [[nodiscard]] bool is_delayed() const { return arguments_.delays.lengths != nullptr; }
  [[nodiscard]] past_run<T> past() const {
    return {arguments_, sources_.items, lengths_.items, count_};
  }

  // As in `cpu_stage`, each variable's column is an object apart.
  template <class... Others>
  void differentiate(T* derivatives, const Others&... others) const {
    constexpr int k = sizeof...(Others);
    if constexpr (k < width<value>) {
      link_column<T> other;
      const T* const present = arguments_.work.input + index_t{k} * arguments_.links.nodes;
      if (is_delayed()) other = past().template seen<Equations, k>();
      for (int e = 0; !is_delayed() && e < count_; ++e) other[e] = present[sources_[e]];
      differentiate(derivatives, others..., other);
    } else {
      const link_column<double> delays = is_delayed() ? past().delays() : lengths_;
      const Equations equations = arguments_.equations.template of<Equations>(0);
      const auto whole = coupling_for<by_edge<Equations, T>>(arguments_, 0, equations);
      for (int e = 0; e < count_; ++e) {
        const link<T> along{sources_[e], targets_[e], slots_[e], weights_[e], delays[e]};
        const state dxdt =
            equations.edge_derivative(whole.load(along.target), value{others[e]...},
                                      whole.edge_state(first_ + e), whole.site(along));
        store_fields(derivatives, tile, e, dxdt);
      }
    }
  }

  void finish() const {
    T derivatives[width<state> * tile];
    differentiate(derivatives);
    const stage<T>& work = arguments_.work;
    const adjacency<T>& links = arguments_.links;
    for (int k = 0; k < width<state>; ++k) {
      const index_t first = index_t{width<value>} * links.nodes + index_t{k} * links.links + first_;
      // The equations' own noise is that of the nodes.
      if (by_edge<Equations, T>::noise == noise_kind::none && work.forced.is_noisy())
        work.template add_noise_to_tile<tile>(first, count_, nullptr, derivatives + k * tile);
      work.template finish<tile>(first, count_, derivatives + k * tile);
    }
  }

  const stage_arguments<T>& arguments_;
  int first_;
  int count_;
  link_column<int> sources_{};
  link_column<int> targets_{};
  link_column<int> slots_{};
  link_column<T> weights_{};
  link_column<double> lengths_{};
};

}  // namespace rhodes::detail
