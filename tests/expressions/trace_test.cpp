// Traced structs against the same structs as g++ compiles them, and against known answers.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/stencil.hpp>
#include <rhodes/rhs/system.hpp>
#include <rhodes/rhs/traced.hpp>

#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/brusselator.hpp>
#include <rhodes/models/burgers.hpp>
#include <rhodes/models/cahn_hilliard.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/fitzhugh_nagumo.hpp>
#include <rhodes/models/ginzburg_landau.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/robertson.hpp>
#include <rhodes/models/shallow_water.hpp>
#include <rhodes/models/sis.hpp>
#include <rhodes/models/stuart_landau.hpp>
#include <rhodes/models/swing.hpp>
#include <rhodes/models/van_der_pol.hpp>
#include <rhodes/models/wave.hpp>
#include <rhodes/models/wilson_cowan.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Tracing);

template <real T>
std::vector<T> derivative_of(rhs<T>& model) {
  std::vector<T> values = random_values<T>(model.size(), 1);
  for (T& each : values) each += T(0.5);
  const state<T> x(model.context(), values);
  state<T> dxdt(model.context(), model.size());
  model(x, dxdt, 0.7);
  return dxdt.to_host();
}

/// With the parameters as they are, and then with all of them set, arrays to arrays.
template <class Traced, class Compiled>
void expect_same_f(Traced&& traced, Compiled&& compiled, double tolerance = 1e-12) {
  SCOPED_TRACE(detail::type_name<Traced>());
  const auto compare = [&] {
    const auto expected = derivative_of(compiled);
    const double size = largest_difference(expected, std::vector<double>(expected.size()));
    EXPECT_GT(size, 0);
    EXPECT_LE(largest_difference(derivative_of(traced), expected), tolerance * size);
  };
  EXPECT_EQ(traced.layout().fields, compiled.layout().fields);
  EXPECT_EQ(traced.layout().angles, compiled.layout().angles);
  compare();
  int stream = 2;
  for (const parameter_info& each : compiled.parameters()) {
    const std::vector<double> values = random_values(each.size, stream++);
    const auto set = [&](auto& model) {
      if (each.kind == parameter_kind::number)
        model.set(each.name, values[0]);
      else
        model.set(each.name, values);
    };
    set(traced);
    set(compiled);
  }
  compare();
}

graph weighted_graph() {
  return {5, {{0, 1, 0.5}, {1, 2, 2}, {2, 0, 1.5}, {3, 0, 0.25}, {2, 3, 3}, {0, 2, 1}}};
}

template <template <class> class... Each>
void expect_same_systems(const context& ctx) {
  (expect_same_f(traced_system<Each>(ctx), models::built_in_system<Each<double>, double>(ctx)),
   ...);
}

template <template <class> class... Each>
void expect_same_networks(const context& ctx) {
  const graph topology = weighted_graph();
  (expect_same_f(traced_network<Each>(ctx, topology, {}, {.separate = false}),
                 models::built_in_network<Each<double>, double>(ctx, topology)),
   ...);
}

template <template <class> class... Each>
void expect_same_stencils(const context& ctx) {
  const grid cells{{7, 0.5}, {6, 0.3}};
  const stencil_options walls{.boundaries = {{neumann(0), {side::x_low, side::x_high}}}};
  (expect_same_f(traced_stencil<Each, 2>(ctx, cells, {}, walls),
                 models::built_in_stencil<Each<double>, double>(ctx, cells, {}, walls)),
   ...);
}

TEST_P(Tracing, BuiltInSystemsGiveTheirCompiledF) {
  using namespace models;
  expect_same_systems<basic_lorenz_equations, basic_robertson_equations,
                      basic_van_der_pol_equations>(ctx());
}

TEST_P(Tracing, BuiltInNetworksGiveTheirCompiledF) {
  using namespace models;
  expect_same_networks<basic_adaptive_kuramoto_equations, basic_consensus_equations,
                       basic_diffusion_equations, basic_fitzhugh_nagumo_equations,
                       basic_kuramoto_equations, basic_sis_equations, basic_stuart_landau_equations,
                       basic_swing_equations, basic_wilson_cowan_equations>(ctx());
}

TEST_P(Tracing, BuiltInStencilsGiveTheirCompiledF) {
  using namespace models;
  expect_same_stencils<basic_brusselator_equations, basic_burgers_equations,
                       basic_cahn_hilliard_equations, basic_ginzburg_landau_equations,
                       basic_gray_scott_equations, basic_heat_equations,
                       basic_shallow_water_equations, basic_wave_equations>(ctx());
}

TEST_P(Tracing, SeparatesACouplingInFloat) {
  const std::vector<double> omega = random_values(6, 9);
  const models::kuramoto_equations given{.coupling = 2, .omega = omega, .lag = 0.3};
  traced_network<models::basic_kuramoto_equations, float> traced(ctx(), complete_graph(6), given,
                                                                 {.separate = true});
  EXPECT_TRUE(traced.formulation().separated);
  expect_same_f(traced, models::kuramoto<float>(ctx(), complete_graph(6), given), 1e-5);
}

template <class Parameter>
struct whole_network {
  static constexpr const char* variables[] = {"a", "b"};
  per_edge length = 2;
  Parameter limit = 1;
  per_node gain = 3;

  void parameters(auto& visit) {
    visit("gain", gain);
    visit("limit", limit);
    visit("length", length);
  }

  template <class T>
  vec<T, 2> edge(vec<T, 2> own, vec<T, 2> other, auto edge) const {
    return {edge.weight() * rhodes::max(other[0] - own[1], 0) / edge[length],
            edge.own(gain) * T(edge.source()) - edge.other(gain) * T(edge.target())};
  }

  template <class T>
  vec<T, 2> node(vec<T, 2> own, vec<T, 2> sums, auto node) const {
    const auto is_high = own[0] > T(limit) && !(own[1] <= 1 || T(2) < T(1));
    return {rhodes::where(is_high, sums[0], -1) + T(node.id()) * T(rhodes::cos(node.time())),
            sums[1] / (T(node.degree()) + 1) + rhodes::pow(own[1], T(1 + limit)) * node[gain]};
  }
};

TEST_P(Tracing, ANetworkReadsAllOfItsSites) {
  const context cpu(device::cpu);
  expect_same_f(traced_network<whole_network>(ctx(), weighted_graph(), {.limit = 0.9}),
                network_rhs<whole_network<double>>(cpu, weighted_graph(), {.limit = 0.9}));
}

template <class Parameter>
struct whole_stencil {
  static constexpr const char* fields[] = {"u", "v"};
  static constexpr int radius = 2;
  static constexpr bool corners = true;
  struct means : pass<pass_kind::mean> {
    static constexpr const char* fields[] = {"mean_u", "mean_v"};
  };
  using passes = rhodes::passes<means>;
  per_cell conductivity = 2;
  Parameter speed = 0.5;

  void parameters(auto& visit) {
    visit("conductivity", conductivity);
    visit("speed", speed);
  }

  template <class T>
  vec<T, 2> fill(means /*pass*/, auto u, auto v, auto /*site*/) const {
    return {u(), v() * v()};
  }

  template <class T>
  vec<T, 2> cell(auto u, auto v, T mean_u, T mean_v, auto site) const {
    const auto product = rhodes::pointwise([&](T a, T b) { return a * b * mean_v; }, u, v);
    return {rhodes::diffusion(site.around(conductivity), u) + rhodes::laplacian(product) +
                rhodes::upwind(u, 1, v() - T(2 * speed)) + mean_u * T(site.x() * site.spacing(1)),
            rhodes::second_partial(v.shifted(0, 1), 1) + rhodes::gradient(u)[1] +
                u(1, -1) * T(site.cells(0))};
  }

  template <class T>
  T boundary_value(auto wall) const {
    if (wall.field() == 0 && wall.outward() > 0) return T(wall.y() + wall.time());
    return T(speed) * wall[conductivity];
  }
};

TEST_P(Tracing, AStencilHasItsOperatorsPassesAndBoundaries) {
  const context cpu(device::cpu);
  const grid cells{{7, 0.5}, {6, 0.3}};
  const stencil_options walls{.boundaries = {{dirichlet(varying)}, {neumann(varying), {}, "v"}}};
  expect_same_f(traced_stencil<whole_stencil, 2>(ctx(), cells, {}, walls),
                stencil_rhs<whole_stencil<double>, 2>(cpu, cells, {}, walls));
}

template <class Parameter>
struct dropped_ball {
  static constexpr const char* variables[] = {"height", "speed"};
  static constexpr crossing events[] = {crossing::falling, crossing::falling};
  Parameter gravity = 2;
  Parameter bounces = 0;

  void parameters(auto& visit) {
    visit("gravity", gravity);
    visit("bounces", bounces);
  }

  template <class T>
  vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return {x[1], T(-gravity)};
  }
  template <class T>
  vec<T, 2> event(vec<T, 2> x, auto /*site*/) const {
    return {x[0], rhodes::where(bounces > 0, x[1], 1)};
  }
  template <class T>
  reaction react(int which, vec<T, 2>& x, auto /*site*/) {
    if (which == 1) return reaction::stop;
    x[1] *= T(-0.5);
    bounces += 1;
    return reaction::go_on;
  }
};

// It lands after sqrt(2 / gravity), and then rises to a quarter of its height in half that time.
TEST_P(Tracing, ASweepHasItsEventsAndParameters) {
  traced_system<dropped_ball> model(ctx());
  const std::vector<double> gravities{0.5, 2, 8};
  const auto result =
      sweep(model, members::grid({{"gravity", gravities}}), state<double>(ctx(), {1, 0}), {0, 10});
  for (int member = 0; member < 3; ++member) {
    EXPECT_NEAR(result.reports()[member].time, 1.5 * std::sqrt(2 / gravities[member]), 1e-6);
    EXPECT_NEAR(result.final_state(member)[0], 0.25, 1e-6);
  }
}

template <class Parameter>
struct noisy_growth {
  static constexpr int size = 2;
  Parameter sigma = 0.3;
  void parameters(auto& visit) { visit("sigma", sigma); }

  template <class T>
  vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return -x;
  }
  template <class T>
  vec<T, 2> noise(vec<T, 2> x, auto /*site*/) const {
    return {T(sigma) * x[1], 1};
  }
};

TEST_P(Tracing, NoiseTakesTheSamePath) {
  const auto end_of = [](rhs<double>&& model) {
    state<double> x(model.context(), {1, 2});
    solve(model, x, {0, 1}, {.method = method::euler, .dt = 0.1, .seed = 4});
    return x.to_host();
  };
  // The devices round their normal numbers differently.
  EXPECT_LT(largest_difference(end_of(traced_system<noisy_growth>(ctx())),
                               end_of(system_rhs<noisy_growth<double>>(context(device::cpu)))),
            1e-4);
}

template <class Parameter>
struct hides_a_member : models::basic_lorenz_equations<Parameter> {
  double hidden = 1;
};

enum class misstep { captures, copies, shifts, infinite };

template <misstep Which>
struct careless {
  template <class Parameter>
  struct equations {
    static constexpr const char* fields[] = {"u"};
    per_cell source = 1;
    void parameters(auto& visit) { visit("source", source); }

    template <class T>
    T cell(auto u, auto site) const {
      const per_cell copy = source;
      if (Which == misstep::captures) return laplacian(pointwise([&](T a) { return a * u(); }, u));
      if (Which == misstep::copies) return site[copy];
      if (Which == misstep::infinite) return rhodes::min(u(), HUGE_VAL);
      return laplacian(pointwise([](T a, T b) { return a * b; }, u, u.shifted(0, 1)));
    }
  };
};

TEST(TracingRefuses, WhatItWouldGetWrong) {
  const context ctx(device::cpu);
  const grid line{{8}};
  EXPECT_REFUSED("name each member there", traced_system<hides_a_member>(ctx));
  EXPECT_REFUSED("has captured a value of the cell",
                 traced_stencil<careless<misstep::captures>::equations, 1>(ctx, line));
  EXPECT_REFUSED("pass the member itself",
                 traced_stencil<careless<misstep::copies>::equations, 1>(ctx, line));
  EXPECT_REFUSED("cannot take a shifted field",
                 traced_stencil<careless<misstep::shifts>::equations, 1>(ctx, line));
  EXPECT_REFUSED("only finite constants",
                 traced_stencil<careless<misstep::infinite>::equations, 1>(ctx, line));
  EXPECT_REFUSED("for a grid in 2D", traced_stencil<models::basic_heat_equations, 2>(ctx, line));
}

}  // namespace
}  // namespace rhodes::test
