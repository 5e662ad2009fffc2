#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/graphs.hpp"

#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/network/renumbering.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace rhodes::test {
namespace {

graph scrambled(const graph& plain) {
  std::vector<int> numbers(plain.nodes());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));
  std::vector<edge> edges;
  edges.reserve(plain.edges());
  for (index_t e = 0; e < plain.edges(); ++e) {
    edges.push_back({numbers[plain.edge_at(e).source], numbers[plain.edge_at(e).target]});
  }
  return {plain.nodes(), edges, plain.direction()};
}

// Uses all that a site can tell of a node's identity.
struct nosy_equations {
  static constexpr const char* variables[] = {"a", "b"};
  per_node gain = 1;
  void parameters(auto& visit) { visit("gain", gain); }

  template <class T>
  RHODES_FN T edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return edge.weight() * edge.other(gain) * (other[0] - own[1]) +
           T(edge.source() % 7 - edge.target() % 5);
  }
  template <class T>
  RHODES_FN vec<T, 2> node(vec<T, 2> own, T input, auto node) const {
    return {input - node[gain] * own[0], T(node.id() % 3) - own[1]};
  }
};

TEST(Renumbering, IsForMeshesInScatteredOrderAlone) {
  const auto pays = [](const graph& topology) {
    return detail::is_scattered_mesh({topology, false});
  };
  EXPECT_TRUE(pays(scrambled(lattice_graph({200, 200}))));
  EXPECT_TRUE(pays(scrambled(lattice_graph({40, 40, 40}))));
  EXPECT_FALSE(pays(lattice_graph({200, 200})));
  EXPECT_FALSE(pays(random_regular_graph(40'000, 3)));
  EXPECT_FALSE(pays(graph(1000, {})));
}

TEST(Renumbering, BringsALatticesNeighboursTogether) {
  const detail::incoming_links links(scrambled(lattice_graph({100, 100})), false);
  const std::vector<int> order = detail::locality_order(links);
  std::vector<int> numbers(links.nodes(), -1);
  for (int node = 0; node < links.nodes(); ++node) numbers[order.at(node)] = node;
  ASSERT_EQ(std::ranges::count(numbers, -1), 0);
  for (int node = 0; node < links.nodes(); ++node) {
    for (int slot = links.offsets[node]; slot < links.offsets[node + 1]; ++slot) {
      ASSERT_LE(std::abs(numbers[node] - numbers[links.sources[slot]]), 400);
    }
  }
}

RHODES_DEVICE_SUITE(Renumbered);

TEST_P(Renumbered, ShowsNothingButTheUsersOrder) {
  const graph topology(900, awkward_edges(900, 3000));
  const std::vector<double> gain = random_values(900, 1);
  for (const method which : {method::rk4, method::dopri5}) {
    const auto run = [&](bool renumber) {
      network_rhs<nosy_equations> model(ctx(), topology, {.gain = gain}, {.renumber = renumber});
      state<double> x(ctx(), random_values(1800, 2));
      const solve_options options{
          .method = which, .dt = 0.01, .save_every = 0.025, .path = path::fused};
      solve(model, x, {0, 0.05}, options);
      model.set("gain", random_values(900, 3));
      auto result = solve(model, x, {0, 0.05}, options);
      EXPECT_EQ(result.reason.find("renumbered") != std::string::npos, renumber);
      result.states.push_back(x.to_host());
      return result.states;
    };
    const auto plain = run(false);
    const auto renumbered = run(true);
    ASSERT_EQ(renumbered.size(), 4U);
    for (int i = 0; i < 4; ++i) EXPECT_LT(largest_difference(plain[i], renumbered[i]), 1e-11);
  }
}

TEST_P(Renumbered, LeavesTheLastGoodStateInTheUsersOrder) {
  const graph topology = scrambled(lattice_graph({20, 20}));
  const auto run = [&](bool renumber) {
    models::diffusion<> model(ctx(), topology, {},
                              {.formulation = formulation::gather, .renumber = renumber});
    state<double> x(ctx(), random_values(400, 1));
    failure_of([&] {
      solve(model, x, {0, 1e4}, {.method = method::euler, .dt = 10, .path = path::fused});
    });
    return x.to_host();
  };
  EXPECT_EQ(run(true), run(false));
}

TEST_P(Renumbered, IsChosenForALongSolveAlone) {
  models::kuramoto<float> model(ctx(), scrambled(lattice_graph({520, 520})));
  state<float> x(ctx(), random_values<float>(model.size(), 1));
  const auto renumbers = [&](double steps) {
    const auto result = solve(model, x, {0, steps * 0.01}, {.method = method::euler, .dt = 0.01});
    return result.reason.find("renumbered") != std::string::npos;
  };
  EXPECT_FALSE(renumbers(5));
  EXPECT_TRUE(renumbers(ctx().on_gpu() ? 50'000 : 200));
  EXPECT_FALSE(renumbers(5));
}

TEST_P(Renumbered, SaysWhyItCannotApply) {
  EXPECT_REFUSED("renumbering needs",
                 models::kuramoto<>(ctx(), complete_graph(5), {},
                                    {.formulation = formulation::all_to_all, .renumber = true}));
}

}  // namespace
}  // namespace rhodes::test
