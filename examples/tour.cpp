// The short pieces of code in the manual, each held to a known answer. Most are on two coupled
// oscillators. The argument is the folder examples/models.
#include <rhodes/equations.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/langevin.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/models/covariances.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>

#include <cmath>
#include <iostream>
#include <numeric>

namespace {

void expect(const std::string& what, double found, double exact, double tolerance) {
  std::cout << what << ": " << found << ", in theory " << exact << '\n';
  if (!(std::abs(found - exact) <= tolerance)) throw std::runtime_error(what + " is wrong");
}

double gap_of(const rhodes::state<double>& x) { return x.at(1) - x.at(0); }

// The gap starts at 2 and obeys d' = -2 coupling sin d. `pull` is the coupling's integral in time.
double gap_after(double pull) { return 2 * std::atan(std::tan(1.0) * std::exp(-2 * pull)); }

void solving(const rhodes::context& ctx, const rhodes::graph& graph) {
  rhodes::models::kuramoto<double> model(ctx, graph, {.coupling = 0.01});
  const rhodes::state<double> start(ctx, {0.0, 2.0});
  rhodes::state<double> x = start;
  const auto result = rhodes::solve(model, x, {0, 100}, {.rtol = 1e-8, .save_every = 1});
  expect("a save", result.states[50][1] - result.states[50][0], gap_after(0.5), 1e-6);

  rhodes::solve(model, x, {0, 1}, {.save_every = 0.5}, [](const rhodes::snapshot<double>& saved) {
    std::cout << saved.time() << ' ' << saved.to_host()[0] << '\n';
  });
  expect("a second solve", gap_of(x), gap_after(1.01), 1e-6);

  x = start;
  const rhodes::butcher_tableau heun_euler{
      .order = 2, .a = {{1}}, .b = {0.5, 0.5}, .embedded = {1, 0}};
  rhodes::solve(model, x, {0, 10}, {.tableau = heun_euler});
  expect("a tableau", gap_of(x), gap_after(0.1), 1e-5);

  x = start;
  rhodes::integrator<double> stepper(model, x, 0, {.rtol = 1e-8});
  stepper.advance_to(5);
  model.set("coupling", 0.2);
  stepper.advance_to(10);
  expect("stepping by hand", gap_of(x), gap_after(1.05), 1e-6);
}

void parameters(const rhodes::context& ctx, const rhodes::graph& graph) {
  const std::vector<double> omega{-1, 1};
  rhodes::models::kuramoto<double> model(ctx, graph, {.coupling = 2, .omega = omega});
  model.set("coupling", 3);
  rhodes::state<double> x(ctx, 2);
  rhodes::solve(model, x, {0, 10});
  expect("the locked gap", gap_of(x), std::asin(1.0 / 3), 1e-5);
}

void formulation(const rhodes::context& ctx, const rhodes::graph& graph) {
  rhodes::models::kuramoto<double> model(ctx, graph, {},
                                         {.formulation = rhodes::formulation::dense});
  rhodes::state<double> x(ctx, {0.0, 2.0});
  rhodes::solve(model, x, {0, 1});
  expect("a dense product", gap_of(x), gap_after(1), 1e-5);
}

// In step, both turn at the w for which w = omega - sin(w delay).
void delays(const rhodes::context& ctx, const rhodes::graph& graph) {
  const std::vector<double> lengths{2.5};
  rhodes::state<double> x(ctx, 2);
  rhodes::models::kuramoto<double> model(ctx, graph, {.omega = 0.25},
                                         {.delays = lengths, .signal_speed = 5});
  rhodes::solve(model, x, {0, 1000}, {.method = rhodes::method::rk4, .dt = 0.1});
  const double w = x.at(0) / 1000;
  expect("the delayed frequency", w, 0.25 - std::sin(w / 2), 1e-4);
}

// Without coupling, each phase is a Wiener process.
void noise(const rhodes::context& ctx) {
  rhodes::models::kuramoto<double> model(ctx, rhodes::ring_graph(2000), {.coupling = 0});
  rhodes::state<double> x(ctx, 2000);
  rhodes::solve(model, x, {0, 10},
                {.method = rhodes::method::heun, .dt = 0.01, .noise = 0.8, .seed = 7});
  const std::vector<double> ends = x.to_host();
  expect("the variance", std::inner_product(ends.begin(), ends.end(), ends.begin(), 0.0) / 2000,
         6.4, 0.8);
}

void score_flows(const rhodes::context& ctx) {
  const rhodes::gaussian density{.mean = {1, -2}, .covariance = {1, 0.6, 0.6, 0.8}};
  rhodes::score_flow<double> flow(ctx, density, 5000);
  rhodes::state<double> x(ctx, flow.size());
  rhodes::solve(flow, x, {0, 15}, rhodes::langevin(0.025));
  const std::vector<double> samples = x.to_host();
  double covariance = 0;
  for (std::size_t i = 0; i < samples.size(); i += 2)
    covariance += (samples[i] - 1) * (samples[i + 1] + 2) / 5000;
  expect("the samples' covariance", covariance, 0.6, 0.06);

  rhodes::score_flow<double> modes(
      ctx, {{.mean = {-1}, .covariance = {0.1}, .weight = 3}, {.mean = {2}, .covariance = {0.5}}});
  rhodes::state<double> point(ctx, {3.0});
  rhodes::solve(modes, point, {0, 20});
  expect("the nearer mode", point.at(0), 2, 1e-5);
}

// Far from the data, a prediction is the process's mean.
void process(const rhodes::context& ctx) {
  const rhodes::gaussian_data data{.inputs = {0, 1, 2, 3}, .y = {4, 6, 5, 7}, .mean = 5.5};
  namespace models = rhodes::models;
  models::gp<double> model(ctx, data, models::matern52() + models::noise(), 1000);
  const std::vector<double> first = model.values(model.starts(), 0);
  expect("a far prediction", model.predict(first, std::vector{1e4}).mean[0], 5.5, 1e-9);
}

void text(const rhodes::context& ctx, const rhodes::graph& graph,
          const std::filesystem::path& folder) {
  const auto definition = rhodes::model_definition::read(folder / "kuramoto.toml");
  const auto model = definition.make<double>(ctx, graph);
  rhodes::state<double> x(ctx, definition.start(*model));
  rhodes::solve(*model, x, {0, 10});
  const std::vector<double> start = definition.start(*model);
  const std::vector<double> omega = model->get("omega");
  expect("the sum of the phases", x.at(0) + x.at(1),
         start[0] + start[1] + 10 * (omega[0] + omega[1]), 1e-9);
}

}  // namespace

int main(int count, char** words) try {
  const rhodes::context ctx;
  const rhodes::graph pair(2, {{0, 1}}, rhodes::direction::undirected);
  solving(ctx, pair);
  parameters(ctx, pair);
  formulation(ctx, pair);
  delays(ctx, pair);
  noise(ctx);
  score_flows(ctx);
  process(ctx);
  text(ctx, pair, count > 1 ? words[1] : "examples/models");
  return 0;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
