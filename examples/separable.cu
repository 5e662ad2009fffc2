// A separable coupling of your own: its formulations compared, and observables of its run.
#include <rhodes/integrators/compare.hpp>
#include <rhodes/integrators/reductions.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/rhs/network.hpp>

#include <iostream>

struct phase_equations {
  template <class T>
  RHODES_FN T edge(T own, T other, auto edge) const {
    return edge.weight() * rhodes::sin(other - own);
  }
  template <class T>
  RHODES_FN T node(T /*own*/, T input, auto /*node*/) const {
    return input;
  }
  template <class T>
  RHODES_FN rhodes::vec<T, 2> send(T x, auto /*node*/) const {
    return rhodes::sincos(x);
  }
  template <class T>
  RHODES_FN T receive(T /*own*/, auto heard, auto /*node*/) const {
    return heard.sum[0] * heard.own[1] - heard.sum[1] * heard.own[0];
  }
};
using phases = rhodes::network_rhs<phase_equations>;

int main() try {
  const rhodes::context ctx;
  const rhodes::graph graph = rhodes::erdos_renyi_graph(500, 0.2);
  std::cout << rhodes::compare<phases>(ctx, graph).table();

  phases model(ctx, graph);
  std::vector<double> start(500, -1);
  std::fill_n(start.begin(), 250, 1);
  const auto square = []
      RHODES_FN(rhodes::view<const double> x, std::int64_t i) { return x[i] * x[i]; };
  const auto result = rhodes::observe(
      model, rhodes::state<double>(ctx, start), {0, 1}, {.save_every = 0.1},
      {rhodes::models::order_parameter(model), rhodes::mean_over("square", 500, square)});

  // Identical oscillators within half a turn of each other all meet at their mean.
  const std::vector<double>& last = result.observed.back();
  std::cout << "r = " << last[0] << ", mean square = " << last[2] << '\n';
  return last[0] > 1 - 1e-9 && last[2] < 1e-9 ? 0 : 1;
} catch (const rhodes::error& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
