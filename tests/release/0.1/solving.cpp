// Built-in models, Odeint, batches and files. The argument is the folder `stored`.
#include "expect.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/io/make_graph.hpp>
#include <rhodes/io/read_values.hpp>
#include <rhodes/linalg.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/observables.hpp>
#include <rhodes/odeint.hpp>

#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>

#include <iostream>

namespace {

// The first of two nodes that share what they hold, from 1 and 0.
double first_at(double t) { return (1 + std::exp(-2 * t)) / 2; }

void solving(const rhodes::context& ctx, const std::filesystem::path& stored) {
  rhodes::models::diffusion<double> model(ctx, rhodes::make_graph("complete:n=2"));
  rhodes::state<double> x(ctx, {1.0, 0.0});
  const auto result = rhodes::solve(
      model, x, {0, 1}, {.method = rhodes::method::dop853, .rtol = 1e-9, .save_at = {0.5}});
  expect("a save", result.states.at(0)[0], first_at(result.times.at(0)));

  boost::numeric::odeint::runge_kutta4<rhodes::state<double>> odeint;
  odeint.do_step(std::ref(model), x, 1.0, 0.01);
  rhodes::integrator<double> stepper(model, x, 1.01, {.rtol = 1e-9});
  stepper.advance_to(2);
  const auto seen = rhodes::observe(model, x, {2, 3}, {}, {rhodes::models::maximum(model, "x")});
  expect("an observable", seen.observed.back()[0], first_at(3));

  try {
    rhodes::solve(model, x, {0, 1e6}, {.max_steps = 3});
    throw std::runtime_error("three steps were enough");
  } catch (const rhodes::solve_error& failed) {
    expect("the cause", failed.cause() == rhodes::ending::too_many_steps ? 1 : 0, 1);
  }

  expect("a stored result", rhodes::read_values(stored / "network.h5", {.names = {"x"}}).at(0),
         first_at(1));
  const rhodes::checkpoint kept = rhodes::read_checkpoint(stored / "network.checkpoint");
  rhodes::solve(model, x, {0, 2}, {.method = rhodes::method::rk4, .dt = 0.01, .resume = kept});
  expect("a resumed solve", x.at(0), first_at(2));

  rhodes::checkpoint own = kept;
  own.put("user/count", 3.0);
  own.put("user/list", std::vector{4, 5});
  expect("an entry of one number", own.number("user/count"), 3);
  expect("an entry of several", own.get<std::vector<int>>("user/list").at(1), 5);
  expect("the new names", static_cast<double>(own.names().size() - kept.names().size()), 2);
}

void text(const rhodes::context& ctx) {
  const auto definition = rhodes::model_definition::parse("initial.y = 1\nequations.y = '-y^2'");
  const auto model = definition.make<double>(ctx);
  rhodes::state<double> y(ctx, definition.start(*model));
  rhodes::solve(*model, y, {0, 3});
  expect("a text's solution", y.at(0), 0.25);
}

void batch(const rhodes::context& ctx) {
  namespace linalg = rhodes::linalg;
  rhodes::state<double> values(ctx, {4, 2, 2, 5, 1, 2, 2, 1});
  const auto k = linalg::matrices(values, {.count = 2, .rows = 2});
  const linalg::report report = linalg::cholesky(ctx, k, k);
  expect("a factor", values.at(3), 2);
  expect("a status", report.failures().at(0).cause == linalg::status::indefinite ? 1 : 0, 1);
}

}  // namespace

int main(int /*count*/, char** words) try {
  const rhodes::context ctx({.device = rhodes::device::automatic, .threads = 1});
  solving(ctx, words[1]);
  text(ctx);
  batch(ctx);
  return 0;
} catch (const std::exception& failed) {
  std::cerr << failed.what() << '\n';
  return 1;
}
