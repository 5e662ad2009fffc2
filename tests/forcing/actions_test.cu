// Series, spikes, bounds, shared noise, reductions and records with compiled structs.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/equations/recorder.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/network/layers.hpp>
#include <rhodes/rhs/sum.hpp>
#include <rhodes/rhs/system.hpp>

#include <numeric>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Actions);

using numbers = std::vector<double>;

struct infusion {
  static constexpr const char* variables[] = {"amount"};
  series rate{interpolation::linear};

  void parameters(auto& visit) { visit("rate", rate); }
  template <class T>
  RHODES_FN T derivative(T /*amount*/, auto site) const {
    return T(rate(site.time()));
  }
};

TEST_P(Actions, NoKnotOfAnyMemberIsSteppedOver) {
  const std::vector<series_data> rates{{{0, 5, 5.001, 5.002, 10}, {0, 0, 1000, 0, 0}},
                                       {{0, 2, 2.002, 2.004, 10}, {0, 0, 1000, 0, 0}}};
  system_rhs<infusion> model(ctx());
  model.set("rate", rates[0]);
  state<double> x(ctx(), numbers{0});
  const auto each = sweep(model, members::grid({sweep_axis::of_series("rate", rates)}), x, {0, 10});
  EXPECT_LT(largest_difference(each.final_states(), numbers{1, 2}), 1e-8);
  solve(model, x, {0, 10});
  EXPECT_NEAR(x.to_host()[0], 1, 1e-8);
  EXPECT_REFUSED("rate", solve(model, x, {0, 11}));
  auto twice = model + model;
  solve(twice, x, {0, 10});
  EXPECT_NEAR(x.to_host()[0], 3, 1e-8);
}

struct neuron {
  per_node drive = 0;

  void parameters(auto& visit) { visit("drive", drive); }
  template <class T>
  RHODES_FN T edge(T /*own*/, T /*other*/, auto /*edge*/) const {
    return 0;
  }
  template <class T>
  RHODES_FN T node(T /*v*/, T /*input*/, auto site) const {
    return site[drive];
  }
  template <class T>
  RHODES_FN unsigned after_step(T& v, auto /*site*/) const {
    if (v < 1) return 0;
    v = 0;
    return 1;
  }
  template <class T>
  RHODES_FN T sent(int /*event*/, T /*own*/, T /*other*/, auto edge) const {
    return edge.weight();
  }
};

TEST_P(Actions, SpikesTravelAlongEachLayerAtItsDelay) {
  const std::vector<graph_layer> layers{{"near", graph(3, {{0, 1, 0.125}}), {0}},
                                        {"far", graph(3, {{0, 2, 0.25}}), {1.5}}};
  network_rhs<neuron> model(ctx(), layered_graph(layers), {}, {.delays = layered_delays(layers)});
  model.set("drive", numbers{1, 0, 0});
  state<double> x(ctx(), numbers(3));
  const auto done = solve(model, x, {0, 3.25}, {.method = method::euler, .dt = 0.125});
  EXPECT_EQ(x.to_host(), (numbers{0.25, 0.375, 0.25}));
  ASSERT_EQ(done.events.size(), 3U);
  for (int k = 0; k < 3; ++k) EXPECT_EQ(done.events[k].time, k + 1);

  network_rhs<neuron> prompt(ctx(), graph(3, {}));
  EXPECT_REFUSED("a sum would leave out", rhs_sum<double>(std::vector{term<double>{&prompt}}));
}

struct herd {
  static constexpr pass_kind reductions[] = {pass_kind::mean};
  reduced_values<1> reduced;

  void parameters(auto& /*visit*/) {}
  template <class T>
  RHODES_FN T edge(T /*own*/, T /*other*/, auto /*edge*/) const {
    return 0;
  }
  template <class T>
  RHODES_FN T reduced_terms(T own, auto /*site*/) const {
    return own;
  }
  template <class T>
  RHODES_FN T node(T own, T /*input*/, auto site) const {
    return site[reduced] - own;
  }
};

TEST_P(Actions, NodesRelaxToTheirMeanAndProbesRecordIt) {
  constexpr int n = 5000;
  network_rhs<herd> model(ctx(), graph(n, {}));
  const numbers start = random_values(n, 1);
  const double mean = std::accumulate(start.begin(), start.end(), 0.0) / n;
  state<double> x(ctx(), start);
  solve_options options{.rtol = 1e-10, .atol = 1e-12, .save_every = 0.5};
  recorder<double> kept(model, {.save = {"x"}, .sites = {7, 4321}}, {0, 1}, options);
  solve(model, x, {0, 1}, options, kept);
  numbers exact;
  for (const double t : kept.times()) {
    for (const int node : {7, 4321}) exact.push_back(mean + (start[node] - mean) * std::exp(-t));
  }
  ASSERT_EQ(exact.size(), 6U);
  EXPECT_LT(largest_difference(kept.results().front().values, exact), 1e-8);
}

struct twins {
  static constexpr const char* variables[] = {"a", "b"};

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> /*x*/, auto /*site*/) const {
    return {0, 0};
  }
  template <class T>
  RHODES_FN vec<T, 2> noise(vec<T, 2> /*x*/, auto /*site*/) const {
    return {0, 0};
  }
  template <class T>
  RHODES_FN vec<T, 2> shared_noise(vec<T, 2> /*x*/, auto /*site*/, auto dw) const {
    return {dw.at_site(0), dw.at_site(0)};
  }
  template <class T>
  RHODES_FN vec<T, 2> bounded(vec<T, 2> x, auto /*site*/) const {
    return {x[0], x[1] < 0 ? 0 : x[1]};
  }
};

TEST_P(Actions, VariablesShareNoiseWithinTheirBounds) {
  system_rhs<twins> model(ctx());
  state<double> x(ctx(), numbers{0, 0});
  double lowest = 0;
  solve(model, x, {0, 64},
        {.method = method::euler, .dt = 0.25, .noise = 1, .seed = 4, .save_every = 0.25},
        [&](const snapshot<double>& sample) {
          const numbers now = sample.to_host();
          lowest = std::min(lowest, now[0]);
          EXPECT_NEAR(now[1], now[0] - lowest, 1e-12);  // Skorokhod's formula.
        });
  EXPECT_LT(lowest, 0);
}

}  // namespace
}  // namespace rhodes::test
