// A user's own equations, in each family.
#include "expect.hpp"

#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/fit.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/gaussian.hpp>
#include <rhodes/rhs/network.hpp>
#include <rhodes/rhs/stencil.hpp>
#include <rhodes/rhs/sum.hpp>
#include <rhodes/rhs/system.hpp>

#include <iostream>
#include <numbers>

namespace {

struct decay : rhodes::rhs<double> {
  using rhs::rhs;
  void evaluate(rhodes::view<const double> x, rhodes::view<double> dxdt,
                rhodes::stage_time t) override {
    context().for_each(size(), [=] RHODES_FN(rhodes::index_t i) { dxdt[i] = -t() * x[i]; });
  }
};

void subclass(const rhodes::context& ctx) {
  decay model(ctx, 3);
  auto twice = model + rhodes::acting_on(model, {2, 1, 0});
  rhodes::state<double> x(ctx, 3, 1.0);
  const auto half = [] RHODES_FN(const rhodes::moment<double>& now) { return now[0] - 0.5; };
  const auto result = rhodes::solve(
      twice, x, {0, 9},
      {.rtol = 1e-9, .events = {rhodes::on_crossing(half, rhodes::crossing::any, rhodes::stop)}});
  expect("the event's time", result.events.at(0).time, std::sqrt(std::log(2.0)));
  expect("an ending by an event", result.ending == rhodes::ending::event ? 1 : 0, 1);
}

struct exchange {
  rhodes::per_node source = 0;
  rhodes::per_edge width = 1;
  void parameters(auto& visit) {
    visit("source", source);
    visit("width", width);
  }
  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge.weight() * edge[width] * (other - own);
  }
  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[source] + input / T(node.degree());
  }
};

void network(const rhodes::context& ctx) {
  const std::vector<double> sources{-1, 1};
  const rhodes::graph pair(2, {{0, 1, 2}}, rhodes::direction::undirected);
  rhodes::network_rhs<exchange> model(ctx, pair, {.source = sources},
                                      {.formulation = rhodes::formulation::gather});
  model.set("width", 2);
  rhodes::state<double> x(ctx, model.size());
  rhodes::solve(model, x, {0, 100}, {.rtol = 1e-10, .steady = 1e-7});
  expect("the gap at rest", x.at(1) - x.at(0), 0.25);
}

struct conduction {
  static constexpr const char* fields[] = {"u"};
  rhodes::per_cell source = 0;
  void parameters(auto& visit) { visit("source", source); }
  template <class T>
  RHODES_FN T cell(auto u, auto site) const {
    return rhodes::laplacian(u) + site[source] * site.x();
  }
  template <class T>
  RHODES_FN T boundary_value(auto wall) const {
    return wall.x();
  }
};

void stencil(const rhodes::context& ctx) {
  const rhodes::grid line{.x = {8, 0.5}};
  rhodes::stencil_rhs<conduction, 1, float> model(
      ctx, line, {},
      {.boundaries = {{rhodes::neumann(1)},
                      {rhodes::dirichlet(rhodes::varying), {rhodes::side::x_low}, "u"}}});
  rhodes::state<float> u(ctx, line.sample<float>([](double x) { return std::sin(x); }));
  rhodes::solve(model, u, {0, 80}, {.method = rhodes::method::rk4, .dt = 0.1});
  expect("the last cell", ctx.to_host(model.field("u", u, 80)).back(), 3.75, 1e-3);
}

struct spring {
  static constexpr const char* variables[] = {"x", "v"};
  double stiffness = 1;
  void parameters(auto& visit) { visit("stiffness", stiffness); }
  template <class T>
  RHODES_FN rhodes::vec<T, 2> derivative(rhodes::vec<T, 2> x, auto /*site*/) const {
    return {x[1], -T(stiffness) * x[0]};
  }
};

void small_system(const rhodes::context& ctx) {
  rhodes::system_rhs<spring> model(ctx);
  const auto place = [] RHODES_FN(rhodes::view<const double> x, double /*t*/) { return x[0]; };
  const auto result = rhodes::sweep(
      model, rhodes::members::grid({rhodes::sweep_axis::evenly("stiffness", 1, 4, 2)}),
      rhodes::state<double>(ctx, {1, 0}), {0, 1}, {.rtol = 1e-9, .save_every = 0.5},
      {.summaries = {rhodes::summary_of("place", place)}});
  expect("the failures", static_cast<double>(result.failure_count()), 0);
  expect("a final state", result.final_state(1)[0], std::cos(2.0));
  expect("a summary", result.summary("place")[0].min, std::cos(1.0));
  expect("a member's time", result.reports()[1].time, 1);
}

struct white {
  static constexpr const char* hyperparameters[] = {"variance"};
  template <class T>
  [[nodiscard]] RHODES_FN T covariance(auto a, auto b, auto theta) const {
    return a == b ? theta[0] : T(0);
  }
};

void process(const rhodes::context& ctx) {
  rhodes::gaussian_process_rhs<white> model(ctx, {.inputs = {0, 1}, .y = {1, 3}}, 4);
  rhodes::state<double> theta = model.starts();
  const rhodes::fit_result result = rhodes::fit(model, theta, {.tolerance = 1e-6});
  expect("the variance", model.values(theta, result.best)[0], 5, 1e-4);
  expect("the likelihood", result.members[result.best].height,
         -1 - std::log(10 * std::numbers::pi));
}

}  // namespace

int main() try {
  const rhodes::context ctx(rhodes::device::cpu);
  for (const auto check : {subclass, network, stencil, small_system, process}) check(ctx);
  return 0;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
