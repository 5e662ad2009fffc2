// Separable couplings in every formulation, against a plain loop over the edges.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"
#include "support/plain_kuramoto.hpp"

#include <rhodes/models/diffusion.hpp>
#include <rhodes/rhs/network.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Separable);
RHODES_ROUTE_SUITE(SeparableSteps, true);
RHODES_FORMULATION_SUITE(Formulations, true);

// Three messages from two variables, with node parameters and the time at both ends, and a pole.
struct three_products {
  static constexpr const char* variables[] = {"u", "v"};
  per_node size = 1;
  double mistake = 0;
  void parameters(auto& visit) {
    visit("size", size);
    visit("mistake", mistake);
  }

  template <class T>
  RHODES_FN vec<T, 2> edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return edge.weight() * vec<T, 2>{edge.other(size) * other[0] * T(edge.time()) - own[0],
                                     edge.own(size) / (other[1] * own[1]) + other[0] * other[0]};
  }
  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, vec<T, 2> input, auto node) const {
    return T(1) / T(1 + node.degree()) * input - own;
  }
  template <class T>
  RHODES_FN vec<T, 3> send(vec<T, 2> x, auto node) const {
    return {node[size] * x[0] * T(node.time()), 1 / x[1], x[0] * x[0] + T(mistake)};
  }
  template <class T>
  RHODES_FN vec<T, 2> receive(vec<T, 2> own, auto heard, auto node) const {
    return {heard.sum[0] - heard.weight * own[0],
            node[size] * heard.own[1] * heard.sum[1] + heard.sum[2]};
  }
};

struct separable_case {
  explicit separable_case(graph given)
      : topology(std::move(given)),
        size(random_values(topology.nodes(), 1)),
        start(random_values(2 * topology.nodes(), 2)) {
    for (double& value : start) value += 1;
  }

  std::vector<double> slope(const std::vector<double>& x, double t) const {
    const index_t n = topology.nodes();
    std::vector<double> f(2 * n);
    std::vector<double> degree(n);
    topology.for_each_link([&](index_t, int j, int i, double weight) {
      f[i] += weight * (size[j] * x[j] * t - x[i]);
      f[n + i] += weight * (size[i] / (x[n + j] * x[n + i]) + x[j] * x[j]);
      ++degree[i];
    });
    for (index_t k = 0; k < 2 * n; ++k) f[k] = f[k] / (1 + degree[k % n]) - x[k];
    return f;
  }

  void expect_right(const context& ctx, const network_options& options) const {
    network_rhs<three_products, double> twice(ctx, topology, {.size = size}, options);
    network_rhs<three_products, float> once(ctx, topology, {.size = size}, options);
    const std::vector<double> found = slope_of(twice, start, 0.7);
    EXPECT_EQ(twice.formulation().formulation, options.formulation);
    EXPECT_EQ(twice.formulation().separated, options.separate);
    EXPECT_LT(largest_difference(found, slope(start, 0.7)), 1e-13) << topology.nodes();
    EXPECT_LT(largest_difference(slope_of(once, start, 0.7), found), 2e-5) << topology.nodes();
    for (int again = 0; again < 3; ++again) EXPECT_EQ(slope_of(twice, start, 0.7), found);
  }

  graph topology;
  std::vector<double> size;
  std::vector<double> start;
};

TEST_P(Formulations, MatchAPlainLoopOnAwkwardGraphs) {
  for (const index_t nodes : {0, 1, 2, 33, 597}) {
    for (const index_t per_node : {0, 1, 70}) {
      const direction way = per_node == 1 ? direction::directed : direction::skew;
      separable_case(graph(nodes, awkward_edges(nodes, per_node * nodes), way))
          .expect_right(ctx(), forced());
    }
  }
  graph by_rows = barabasi_albert_graph(1301, 3);
  by_rows.normalise_by_degree();
  for (const graph& other :
       {by_rows, ring_graph(300, 6), complete_graph(43, -2), erdos_renyi_graph(301, 0.6)}) {
    separable_case(other).expect_right(ctx(), forced());
  }
}

TEST_P(Formulations, APoleMattersOnlyAlongEdges) {
  separable_case given(graph(4, {{0, 1}, {1, 2}}));
  given.start[7] = 0;
  network_rhs<three_products> model(ctx(), given.topology, {.size = given.size}, forced());
  EXPECT_LT(largest_difference(slope_of(model, given.start), given.slope(given.start, 0)), 1e-14);
}

TEST_P(Formulations, TakeManyStepsAndAdaptiveOnes) {
  const plain_kuramoto given(500);
  for (const solve_options& options :
       {solve_options{.method = method::rk4, .dt = 0.005, .path = path::fused},
        solve_options{.rtol = 1e-10, .atol = 1e-10}}) {
    const auto solved = [&](const context& where, const network_options& how) {
      auto model = given.model(where, how);
      state<double> x(where, given.start);
      solve(model, x, {0, 1}, options);
      return x.to_host();
    };
    EXPECT_LT(largest_difference(solved(ctx(), forced()),
                                 solved(context(device::cpu), {.separate = false})),
              1e-11);
  }
}

TEST_P(Formulations, AStarOfAMillionLeavesWorksOrIsRefusedAtOnce) {
  constexpr int leaves = 1'000'000;
  const graph topology = star(leaves);
  if (forced().formulation == formulation::dense || forced().formulation == formulation::pairwise) {
    EXPECT_TRUE(throws<memory_error>("formulation needs 7.3 TiB",
                                     [&] { models::diffusion<>(ctx(), topology, {}, forced()); }));
    EXPECT_EQ(ctx().memory().peak, 0U);
    return;
  }
  // Whole numbers, so that every order of adding gives the same.
  std::vector<double> x(leaves + 1);
  std::vector<double> expected(leaves + 1);
  for (int i = 0; i <= leaves; ++i) x[i] = i % 1001;
  for (int i = 0; i <= leaves; ++i) expected[i] = x[leaves / 2] - x[i];
  for (const double value : x) expected[leaves / 2] += value - x[leaves / 2];
  models::diffusion<> model(ctx(), topology, {}, forced());
  for (int turn = 0; turn < 2; ++turn)
    EXPECT_EQ(largest_difference(slope_of(model, x), expected), 0);
}

TEST_P(SeparableSteps, MatchAPlainLoopInOneBlockAndInMany) {
  for (const index_t nodes : {33, 1024, 5000}) {
    const separable_case given(graph(nodes, awkward_edges(nodes, 2 * nodes)));
    std::vector<double> expected = given.start;
    for (int step = 0; step < 4; ++step) {
      const std::vector<double> f = given.slope(expected, 1 + step * 0.0625);
      for (std::size_t i = 0; i < f.size(); ++i) expected[i] += 0.0625 * f[i];
    }
    network_rhs<three_products> model(ctx(), given.topology, {.size = given.size},
                                      {formulation::gather});
    state<double> x(ctx(), given.start);
    solve(model, x, {1, 1.25}, routed({.method = method::euler, .dt = 0.0625}));
    EXPECT_LT(largest_difference(x.to_host(), expected), 1e-13) << nodes;
  }
}

// Low degrees and a weight on each edge, so that links are rearranged for shared memory.
TEST_P(SeparableSteps, KeepEachWeightWithItsEdge) {
  std::vector<edge> edges(3000);
  for (int e = 0; e < 3000; ++e) edges[e] = {e * 337 % 997, e / 3, 0.001 * e};
  const std::vector<double> start = random_values(1000, 1);
  std::vector<double> expected = start;
  for (const auto& [j, i, weight] : edges) expected[i] += weight * (start[j] - start[i]) / 16;
  for (const bool separate : {false, true}) {
    models::diffusion<> model(ctx(), graph(1000, edges), {}, {.separate = separate});
    state<double> x(ctx(), start);
    solve(model, x, {0, 0.0625}, routed({.method = method::euler, .dt = 0.0625}));
    EXPECT_LT(largest_difference(x.to_host(), expected), 1e-15);
  }
}

TEST_P(SeparableSteps, InFloatDiffusionLeavesAnEvenStateAlone) {
  for (const double density : {0.05, 0.9}) {
    const network_options options{GetParam().path == path::resident ? formulation::gather
                                                                    : formulation::automatic};
    graph topology = erdos_renyi_graph(300, density);
    topology.normalise_by_degree();
    models::diffusion<float> model(ctx(), topology, {.diffusivity = 100}, options);
    state<float> x(ctx(), 300, 300.1F);
    solve(model, x, {0, 1}, routed({.method = method::rk4, .dt = 0.01}));
    EXPECT_EQ(x.to_host(), std::vector(300, 300.1F));
  }
}

TEST_P(Separable, InFloatAHubKeepsItsSmallTermsAndALargePhaseItsLag) {
  std::vector<double> x(1'000'001, 0.1);
  x[500'000] = 0;
  for (const formulation which : {formulation::automatic, formulation::gather}) {
    models::diffusion<float> hub(ctx(), star(1'000'000), {}, {which});
    EXPECT_NEAR(slope_of(hub, x)[500'000], 1e5, 10);
  }
  models::kuramoto<float> lagging(ctx(), graph(2, {{0, 1}}), {.lag = 9e-4}, {.separate = true});
  EXPECT_NEAR(slope_of(lagging, {30'000, 30'000})[1], -9e-4, 1e-6);
}

TEST_P(Separable, AllToAllMatchesAPlainLoop) {
  std::vector<edge> with_diagonal(900);
  for (int k = 0; k < 900; ++k) with_diagonal[k] = {k / 30, k % 30, 0.1 * (k % 30)};
  for (const bool separate : {false, true}) {
    for (const graph& complete : {complete_graph(1), complete_graph(2), complete_graph(777, 0.5),
                                  random_regular_graph(40, 39), graph(30, with_diagonal)}) {
      separable_case(complete).expect_right(ctx(), {formulation::all_to_all, separate});
    }
  }
}

TEST_P(Separable, AllToAllTakesOutANodesOwnMessageHoweverLarge) {
  for (const double huge : {1e15, 1e200}) {
    separable_case given(complete_graph(300));
    given.start[123] = huge;
    network_rhs<three_products> model(ctx(), given.topology, {.size = given.size},
                                      {formulation::all_to_all});
    EXPECT_NEAR(slope_of(model, given.start)[423], given.slope(given.start, 0)[423], 1e-13);
  }
}

TEST_P(Separable, AllToAllTakesMemoryInProportionToItsNodes) {
  constexpr int nodes = 1'000'000;
  std::vector<double> x(nodes);
  x[5] = nodes;
  models::diffusion<> model(ctx(), complete_graph(nodes, 1.0 / nodes));
  EXPECT_LE(model.formulation().bytes, 16U * nodes);
  const std::vector<double> f = slope_of(model, x);
  EXPECT_NEAR(f[5], 1 - nodes, 1e-6);
  EXPECT_NEAR(f.back(), 1, 1e-12);
}

// Declared as w (log x_j - log x_i), which `edge` is only for some weights, gains and times.
struct nearly_logarithmic {
  per_node gain = 1;
  double until = 1e30;
  double floor = 0;
  void parameters(auto& visit) {
    visit("gain", gain);
    visit("until", until);
    visit("floor", floor);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    if (edge.time() > until) return 0;
    return abs(edge.weight()) * edge.own(gain) * log((other - T(floor)) / (own - T(floor)));
  }
  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto /*node*/) const {
    return input;
  }
  template <class T>
  RHODES_FN T send(T x, auto /*node*/) const {
    return log(x - T(floor));
  }
  template <class T>
  RHODES_FN T receive(T /*own*/, auto heard, auto node) const {
    return heard.sum - T(node.degree()) * heard.own;
  }
};

TEST_P(Separable, TheCheckFindsTheOneOddWeightOrNodeAndLateTimes) {
  using model = network_rhs<nearly_logarithmic>;
  std::vector<edge> edges;
  for (int i = 1; i < 10'000; ++i) edges.push_back({i - 1, i});
  const graph line(10'000, edges);
  std::vector<double> gain(10'000, 1);
  model right(ctx(), line, {.gain = gain});
  gain[1234] = 0;
  EXPECT_REFUSED("to node 1234", right.set("gain", gain));
  EXPECT_REFUSED("do not give what edge gives", right.set("until", 1000));
  EXPECT_REFUSED("cannot be checked", right.set("floor", 100));
  EXPECT_TRUE(model(ctx(), line, {.floor = 100}, {.separate = true}).formulation().separated);
  edges[4321].weight = -1;
  EXPECT_REFUSED("with the weight -1", model(ctx(), graph(10'000, edges)));
}

TEST_P(Separable, AWrongDeclarationIsRefusedAtSetUpAndAtEachChange) {
  const separable_case given(ring_graph(10));
  const auto build = [&](const graph& topology, double mistake, const network_options& options) {
    return network_rhs<three_products>(ctx(), topology, {.size = given.size, .mistake = mistake},
                                       options);
  };
  EXPECT_REFUSED("send and receive do not give what edge gives", build(given.topology, 1e-6, {}));
  EXPECT_REFUSED("send and receive do not give", build(complete_graph(10, 1e-9), 1e-6, {}));
  auto ignoring = build(given.topology, 1, {.separate = false});
  auto model = build(given.topology, 0, {.separate = true});
  EXPECT_REFUSED("send and receive do not give", model.set("mistake", 1));
  for (network<double>* each : {&ignoring, &model}) {
    EXPECT_LT(largest_difference(slope_of(*each, given.start), given.slope(given.start, 0)), 1e-14);
  }
}

}  // namespace
}  // namespace rhodes::test
