// An event on every edge: a line trips once the angle across it passes a limit. A generator feeds
// a consumer by two lines, and when the first has tripped the second cannot carry the load.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/edge_events.hpp>
#include <rhodes/rhs/network.hpp>

#include <cmath>
#include <iostream>

struct lines {
  rhodes::per_node power;
  rhodes::per_edge closed = 1;

  void parameters(auto& visit) {
    visit("power", power);
    visit("closed", closed);
  }

  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge[closed] * (other - own);
  }

  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto node) const {
    return node[power] + input;
  }
};

int main() try {
  const rhodes::context ctx;
  // The weights are the lines' limits.
  const rhodes::graph grid(2, {{0, 1, 0.4}, {0, 1, 0.8}}, rhodes::direction::undirected);
  const std::vector<double> power{1, -1};
  rhodes::network_rhs<lines> model(ctx, grid, {.power = power});
  rhodes::state<double> angles(ctx, 2, 0.0);

  std::vector<double> closed(grid.edges(), 1);
  const rhodes::event overload = rhodes::on_each_edge(
      ctx, grid,
      [] RHODES_FN(const rhodes::moment<double>& x, rhodes::edge line) {
        return rhodes::abs(x[line.source] - x[line.target]) - line.weight;
      },
      rhodes::crossing::rising,
      [&](const rhodes::occurrence<double>& trip) {
        closed[trip.index()] = 0;
        model.set("closed", closed);
        return rhodes::reaction::go_on;
      });
  const auto result = rhodes::solve(model, angles, {0, 5}, {.rtol = 1e-9, .events = {overload}});

  for (const rhodes::event_record& trip : result.events)
    std::cout << "line " << trip.index << " trips at t = " << trip.time << '\n';
  const double first = std::log(5.0) / 4;
  const double second = first + std::log(3.0) / 2;
  const bool agrees = result.events.size() == 2 && std::abs(result.events[0].time - first) < 1e-7 &&
                      std::abs(result.events[1].time - second) < 1e-7;
  return agrees ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
