// A model that uses all that the network family offers, against a plain loop over its edges.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"

#include <rhodes/core/dual.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/network/links.hpp>

#include <cstring>
#include <numeric>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Network);
RHODES_ROUTE_SUITE(NetworkSteps, true);
RHODES_FORMULATION_SUITE(AnyCoupling, false);

struct rich_equations {
  static constexpr const char* variables[] = {"u", "v"};
  float gain = 0.5;
  per_edge stiffness{};
  per_node mass{};
  per_node drive{};

  void parameters(auto& visit) {
    visit("gain", gain);
    visit("stiffness", stiffness);
    visit("mass", mass);
    visit("drive", drive);
  }

  template <class T>
  RHODES_FN vec<T, 2> edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    const T label = T(edge.source() % 3) - T(edge.target() % 5);
    return {edge.weight() * sin(other[0] - 2 * own[1]) + edge.own(mass) * T(edge.time()),
            edge[stiffness] * tanh(other[1] * own[0]) + edge.other(mass) * label};
  }

  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, vec<T, 2> input, auto node) const {
    const T share = T(gain) / T(1 + node.degree());
    return {node[mass] * own[1] + share * input[0] + T(node.id() % 7),
            node[drive] * T(cos(node.time())) - own[0] + share * input[1]};
  }
};

struct rich_case {
  rich_case(index_t size, index_t links, direction how)
      : nodes(size), way(how), edges(awkward_edges(size, links)) {
    stiffness = random_values(links, 1);
    mass = random_values<float>(size, 2);
    start = random_values(2 * size, 3);
  }

  [[nodiscard]] graph topology() const { return {nodes, edges, way}; }
  [[nodiscard]] rich_equations equations() const {
    return {.stiffness = stiffness, .mass = mass, .drive = 2};
  }

  [[nodiscard]] std::vector<double> slope(const std::vector<double>& x, double t) const {
    const double* v = x.data() + nodes;
    std::vector<double> f(2 * nodes);
    std::vector<double> degree(nodes);
    const auto act = [&](std::size_t e, index_t j, index_t i, double weight) {
      f[i] += weight * std::sin(x[j] - 2 * v[i]) + mass[i] * t;
      f[nodes + i] +=
          stiffness[e] * std::tanh(v[j] * x[i]) + mass[j] * static_cast<double>(j % 3 - i % 5);
      ++degree[i];
    };
    for (std::size_t e = 0; e < edges.size(); ++e) {
      const auto [j, i, weight] = edges[e];
      act(e, j, i, weight);
      if (way != direction::directed && i != j)
        act(e, i, j, way == direction::skew ? -weight : weight);
    }
    for (index_t i = 0; i < nodes; ++i) {
      f[i] = mass[i] * v[i] + 0.5 * f[i] / (1 + degree[i]) + static_cast<double>(i % 7);
      f[nodes + i] = 2 * std::cos(t) - x[i] + 0.5 * f[nodes + i] / (1 + degree[i]);
    }
    return f;
  }

  index_t nodes;
  direction way;
  std::vector<edge> edges;
  std::vector<double> stiffness;
  std::vector<float> mass;
  std::vector<double> start;
};

template <real T>
double evaluation_error(const context& ctx, const rich_case& given,
                        const network_options& options) {
  network_rhs<rich_equations, T> model(ctx, given.topology(), given.equations(), options);
  return largest_difference(slope_of(model, given.start, 0.7), given.slope(given.start, 0.7));
}

TEST_P(AnyCoupling, MatchesAPlainLoopOnAwkwardGraphs) {
  if (forced().formulation == formulation::pairwise) {
    EXPECT_REFUSED("no place for their parameters",
                   evaluation_error<double>(ctx(), {5, 9, direction::directed}, forced()));
    return;
  }
  for (const index_t nodes : {0, 1, 2, 33, 257, 597, 19001}) {
    for (const direction way : {direction::directed, direction::undirected, direction::skew}) {
      for (const index_t per_node : {0, 1, 9}) {
        const rich_case given(nodes, per_node * nodes, way);
        EXPECT_LT(evaluation_error<double>(ctx(), given, forced()), 1e-13) << nodes;
        EXPECT_LT(evaluation_error<float>(ctx(), given, forced()), 2e-5) << nodes;
      }
    }
  }
}

TEST_P(NetworkSteps, MatchAPlainLoopInOneBlockAndInMany) {
  for (const index_t nodes : {1, 33, 1000, 1024, 1025, 20011}) {
    rich_case given(nodes, 3 * nodes, direction::undirected);
    // Low degrees, so that the nodes and links are rearranged for shared memory.
    for (index_t e = 0; nodes == 1000 && e < 3 * nodes; ++e) {
      given.edges[e].source = e % nodes;
      given.edges[e].target = (e * (e < nodes ? 337 : 711) + e / nodes) % nodes;
    }
    std::vector<double> expected = given.start;
    for (int step = 0; step < 7; ++step) {
      const std::vector<double> f = given.slope(expected, 1 + step * 0.125);
      for (std::size_t i = 0; i < f.size(); ++i) expected[i] += 0.125 * f[i];
    }
    network_rhs<rich_equations> model(ctx(), given.topology(), given.equations(),
                                      {formulation::gather});
    state<double> x(ctx(), given.start);
    solve(model, x, {1, 1.875}, routed({.method = method::euler, .dt = 0.125}));
    EXPECT_LT(largest_difference(x.to_host(), expected), 1e-12) << nodes;
  }
}

// A ring that is numbered at random and passes nothing back, so no node waits for its readers. One
// node hears many more, and its block falls behind.
rich_case scattered_ring(index_t nodes) {
  rich_case given(nodes, nodes + nodes / 100, direction::directed);
  for (index_t e = 0; e < std::ssize(given.edges); ++e) {
    given.edges[e].source = (e < nodes ? e : e - nodes) * 7919 % nodes;
    given.edges[e].target = e < nodes ? (e + 1) * 7919 % nodes : 0;
  }
  return given;
}

TEST_P(NetworkSteps, MatchAPlainLoopOverManyStagesOnAScatteredRing) {
  constexpr int steps = 75;
  constexpr double dt = 1.0 / 64;
  for (const index_t nodes : {1100, ctx().on_gpu() ? 110'003 : 5003}) {
    const rich_case given = scattered_ring(nodes);
    std::vector<double> expected = given.start;
    for (int step = 0; step < steps; ++step) {
      const std::vector<double> f = given.slope(expected, step * dt);
      for (std::size_t i = 0; i < f.size(); ++i) expected[i] += dt * f[i];
    }
    const auto error = [&]<class T>(T) {
      network_rhs<rich_equations, T> model(ctx(), given.topology(), given.equations(),
                                           {formulation::gather});
      state<T> x(ctx(), std::vector<T>(given.start.begin(), given.start.end()));
      solve(model, x, {0, steps * dt}, routed({.method = method::euler, .dt = dt}));
      return largest_difference(x.to_host(), expected);
    };
    EXPECT_LT(error(0.0), 1e-12) << nodes;
    EXPECT_LT(error(0.0F), 1e-4) << nodes;
  }
}

struct wide_equations {
  static constexpr const char* variables[] = {"a", "b", "c", "d", "e"};

  template <class T>
  RHODES_FN T edge(vec<T, 5> own, vec<T, 5> other, auto edge) const {
    return edge.weight() * (other[4] - own[0]) + other[1] / 64;
  }
  template <class T>
  RHODES_FN vec<T, 5> node(vec<T, 5> own, T input, auto /*node*/) const {
    return {input, own[0], own[1], own[2], own[3]};
  }
};

// The larger has no room for its nodes in shared memory.
TEST_P(NetworkSteps, MatchAPlainLoopWithWideNodes) {
  for (const index_t nodes : {5003, 110'003}) {
    const rich_case given = scattered_ring(nodes);
    std::vector<double> expected = random_values(5 * nodes, 4);
    state<double> x(ctx(), expected);
    for (int step = 0; step < 5; ++step) {
      const std::vector<double> at = expected;
      for (const auto [j, i, weight] : given.edges)
        expected[i] += (weight * (at[4 * nodes + j] - at[i]) + at[nodes + j] / 64) / 8;
      for (index_t i = nodes; i < 5 * nodes; ++i) expected[i] += at[i - nodes] / 8;
    }
    network_rhs<wide_equations> model(ctx(), given.topology(), {}, {formulation::gather});
    solve(model, x, {0, 0.625}, routed({.method = method::euler, .dt = 0.125}));
    EXPECT_LT(largest_difference(x.to_host(), expected), 1e-11) << nodes;
  }
}

struct poisoning {
  template <class T>
  RHODES_FN T edge(T /*own*/, T other, auto /*edge*/) const {
    return other;
  }
  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    if (node.time() > 0.5) memset(&input, 0xff, sizeof input);
    return input;
  }
};

// A resident kernel takes this NaN for a value that has not arrived, unless it is changed.
TEST_P(NetworkSteps, EndOnANanOfAllOnes) {
  const rich_case given = scattered_ring(5003);
  network_rhs<poisoning> model(ctx(), given.topology(), {}, {formulation::gather});
  state<double> x(ctx(), given.nodes, 1.0);
  EXPECT_THROW(solve(model, x, {0, 1}, routed({.method = method::rk4, .dt = 0.125})), solve_error);
}

struct inverse_distance {
  template <class T>
  RHODES_FN T edge(T own, T other, auto /*edge*/) const {
    return 1 / (other - own);
  }
  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto /*node*/) const {
    return input;
  }
};

TEST_P(NetworkSteps, SourcesDriveTargetsAndAbsentEdgesAreNeverComputed) {
  network_rhs<inverse_distance> model(ctx(), graph(4, {{0, 3}, {1, 3}, {2, 3}}));
  state<double> x(ctx(), {1, 2, 4, 0});
  solve(model, x, {0, 1}, routed({.method = method::euler, .dt = 1}));
  EXPECT_EQ(x.to_host(), (std::vector<double>{1, 2, 4, 1.75}));
}

TEST_P(AnyCoupling, AnAbsentEdgeAddsNothingWhereTheCouplingIsSingular) {
  // The repeated edge acts twice, and one of weight zero acts too, since `edge` ignores weights.
  const graph sparse(5, {{0, 3}, {1, 3, 0}, {2, 3}, {2, 3}});
  network_rhs<inverse_distance> model(ctx(), sparse, {}, forced());
  EXPECT_EQ(slope_of(model, {1, 2, 4, 0, 0}), (std::vector<double>{0, 0, 0, 2, 0}));
}

TEST_P(Network, ACompleteGraphLeavesOutTheDiagonal) {
  for (const index_t nodes : {1, 2, 5, 258, 1031}) {
    std::vector<double> x(nodes);
    std::vector<double> expected(nodes);
    std::iota(x.begin(), x.end(), 0);
    for (index_t i = 0; i < nodes; ++i) {
      for (index_t j = 0; j < nodes; ++j) expected[i] += i == j ? 0 : 1 / (x[j] - x[i]);
    }
    network_rhs<inverse_distance> model(ctx(), complete_graph(nodes), {},
                                        {formulation::all_to_all});
    EXPECT_EQ(model.formulation().bytes, 0U);
    EXPECT_LT(largest_difference(slope_of(model, x), expected), 1e-13) << nodes;
  }
}

struct differentiate {
  const void* equations;
  detail::adjacency<double> links;
  const dual<double>* x;
  view<double> derivatives;

  RHODES_FN void operator()(index_t i) const {
    const detail::by_edge<rich_equations, double, dual<double>> coupling{
        {*static_cast<const rich_equations*>(equations), links, x, 0.7}};
    const auto node = static_cast<int>(i);
    const auto f = detail::gather_derivative(coupling, detail::link_batch(links, node), node,
                                             coupling.load(node), x, links.nodes);
    derivatives[i] = f[0].derivative;
    derivatives[links.nodes + i] = f[1].derivative;
  }
};

TEST_P(Network, DualNumbersGiveTheDirectionalDerivative) {
  const rich_case given(97, 400, direction::directed);
  const detail::incoming_links links(given.topology(), true);
  const detail::parameter_store<double> parameters(ctx(), detail::image_of(given.equations()),
                                                   {97, 400, links.edges});
  const detail::stored_links<double> stored(ctx(), links, {});

  constexpr double h = 1e-6;
  const std::vector<double> along = random_values(194, 4);
  std::vector<dual<double>> seeded;
  std::vector<double> ahead;
  std::vector<double> behind;
  for (std::size_t i = 0; i < along.size(); ++i) {
    seeded.emplace_back(given.start[i], along[i]);
    ahead.push_back(given.start[i] + h * along[i]);
    behind.push_back(given.start[i] - h * along[i]);
  }
  const detail::buffer<dual<double>> x(ctx(), seeded);
  state<double> derivatives(ctx(), 194);
  ctx().for_each(97, differentiate{parameters.equations(), stored.rows, x.data(), derivatives});

  std::vector<double> expected = given.slope(ahead, 0.7);
  const std::vector<double> before = given.slope(behind, 0.7);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = (expected[i] - before[i]) / (2 * h);
  EXPECT_LT(largest_difference(derivatives.to_host(), expected), 1e-8);
}

}  // namespace
}  // namespace rhodes::test
