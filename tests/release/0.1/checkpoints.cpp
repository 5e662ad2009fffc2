// A checkpoint from part-way through a run on the CPU, for every method and each way of running a
// sweep. Each also holds its unbroken run's result, which the resumed run must reach in the same
// steps. The argument is the folder `stored`; with a second one, this wrote it.
#include <rhodes/equations.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/van_der_pol.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <cmath>
#include <iostream>

namespace {

using rhodes::method;
using rhodes::solve_options;
using numbers = std::vector<double>;
/// Gives the final states, and then the counts of steps.
using run = std::function<numbers(const solve_options&)>;

struct pendulum : rhodes::rhs<double> {
  explicit pendulum(const rhodes::context& ctx) : rhs(ctx, 2) {}

  void evaluate(rhodes::view<const double> x, rhodes::view<double> dxdt,
                rhodes::stage_time /*t*/) override {
    dxdt[0] = x[1];
    dxdt[1] = -std::sin(x[0]);
  }
};

run solving(rhodes::rhs<double>& model, const numbers& start, double end) {
  return [&model, start, end](const solve_options& options) {
    rhodes::state<double> x(model.context(), start);
    const auto result = rhodes::solve(model, x, {0, end}, options);
    numbers found = x.to_host();
    found.push_back(static_cast<double>(result.steps));
    found.push_back(static_cast<double>(result.rejections));
    return found;
  };
}

run sweeping(rhodes::rhs<double>& model, const rhodes::sweep_axis& axis, const numbers& start,
             double end, rhodes::index_t chunk = 0) {
  return [&model, axis, start, end, chunk](const solve_options& options) {
    const rhodes::state<double> x(model.context(), start);
    const auto result = rhodes::sweep(model, rhodes::members::grid({axis}), x, {0, end}, options,
                                      {.keep_saves = false, .chunk = chunk});
    numbers found = result.final_states();
    for (const auto& each : result.reports()) found.push_back(static_cast<double>(each.steps));
    return found;
  };
}

void store(const std::filesystem::path& file, const run& go, solve_options options) {
  std::vector<rhodes::checkpoint> all;
  options.checkpoint_every = 1e-9;
  options.on_checkpoint = [&all](rhodes::checkpoint& made) { all.push_back(made); };
  const numbers found = go(options);
  if (all.size() < 2) throw std::runtime_error("the run made no checkpoint before its end");
  rhodes::checkpoint& chosen = all[(all.size() - 1) * 2 / 5];
  chosen.put("user/unbroken", found);
  rhodes::write_checkpoint(file, chosen);
}

// The methods' own errors are far larger than this, so a lost history would show.
void resume(const std::filesystem::path& file, const run& go, solve_options options) {
  options.resume = rhodes::read_checkpoint(file);
  const numbers unbroken = options.resume->get<numbers>("user/unbroken");
  const numbers found = go(options);
  // This method has since changed how it chooses steps, so only its state is compared.
  const bool counts_differ = options.method == method::fehlberg78 && !options.fixed_step;
  for (std::size_t i = 0; i < unbroken.size() - (counts_differ ? 2 : 0); ++i) {
    if (std::abs(found.at(i) - unbroken[i]) <= 1e-8) continue;
    throw std::runtime_error("value " + std::to_string(i) + " is off by " +
                             std::to_string(1e9 * (found[i] - unbroken[i])) + "e-9");
  }
}

using checker = std::function<void(const std::string&, const run&, const solve_options&)>;

void solves(const rhodes::context& ctx, const checker& check) {
  using enum method;
  const auto options = [](method which, rhodes::path path = rhodes::path::automatic) {
    solve_options made{.method = which, .dt = 0.0625, .rtol = 1e-5, .save_every = 2, .path = path};
    if (which == fehlberg78) made.rtol = 1e-13;
    if (which == sra1) made.noise = 0.1;
    return made;
  };
  const auto name = [](method which) { return std::string(rhodes::name_of(which)); };
  pendulum own(ctx);
  const run swinging = solving(own, {3, 0}, 20);
  for (const method which :
       {euler, rk4, cash_karp, dopri5, fehlberg78, adams_bashforth_moulton, bulirsch_stoer, bs3,
        tsit5, dop853, ssprk3, low_storage, verlet, symplectic4, rosenbrock, rkc, heun, sra1})
    check(name(which), swinging, options(which));
  for (const method which : {rk4, cash_karp, dopri5, fehlberg78})
    check("odeint-" + name(which), swinging, options(which, rhodes::path::odeint));
  for (const method which : {dopri5, fehlberg78}) {
    solve_options fixed = options(which, rhodes::path::odeint);
    fixed.fixed_step = true;
    check("odeint-fixed-" + name(which), swinging, fixed);
  }

  // A kernel is stopped only after many thousands of steps.
  rhodes::models::van_der_pol<double> system(ctx);
  for (const method which : {rk4, dopri5, dop853, rosenbrock})
    check("kernel-" + name(which), solving(system, {2, 0}, 12000),
          {.method = which, .dt = 0.0625, .rtol = 1e-5});
}

void sweeps(const rhodes::context& ctx, const checker& check) {
  rhodes::models::van_der_pol<double> system(ctx);
  const rhodes::sweep_axis mu("mu", {0.5, 1, 2});
  const solve_options adaptive{.rtol = 1e-5, .save_every = 2};
  check("sweep-kernel", sweeping(system, mu, {2, 0}, 12000), {.rtol = 1e-5, .save_every = 1000});
  check("sweep-chunks", sweeping(system, mu, {2, 0}, 12000, 1), {.rtol = 1e-5});
  check("sweep-lockstep", sweeping(system, mu, {2, 0}, 40),
        {.method = method::heun, .dt = 0.03125, .noise = 0.1, .save_every = 2});

  const numbers phases{0, 1, 2, 3, 4};
  rhodes::models::kuramoto<double> ring(ctx, rhodes::ring_graph(5), {.omega = phases});
  check("sweep-network", sweeping(ring, {"coupling", {0.5, 1, 2}}, phases, 10), adaptive);

  rhodes::models::heat<double> heat(ctx, rhodes::grid{.x = {5}});
  check("sweep-stencil", sweeping(heat, {"diffusivity", {0.02, 0.05, 0.1}}, phases, 10),
        {.method = method::heun, .dt = 0.25, .save_every = 2});

  // A kernel takes rosenbrock for at most 8 variables.
  const auto stiff = rhodes::model_definition::parse(R"toml([parameters]
    k = 1
    [equations]
    a = "-k * a * b"
    b = "a - b"
    c = "100 * (b - c)"
    d = "c - d"
    e = "d - e"
    f = "e - f"
    g = "f - g"
    h = "g - h"
    p = "h - p * p")toml")
                         .make<double>(ctx);
  check("sweep-rosenbrock", sweeping(*stiff, {"k", {0.5, 1, 2}}, numbers(9, 1), 10),
        {.method = method::rosenbrock, .rtol = 1e-5, .save_every = 2});
}

}  // namespace

int main(int count, char** words) {
  const rhodes::context ctx({.device = rhodes::device::cpu, .threads = 1});
  int failures = 0;
  const checker check = [&](const std::string& name, const run& go, solve_options options) {
    // The defaults of these two have since changed.
    options.atol = options.rtol / 1000;
    options.max_step = 1000;
    try {
      const auto file = std::filesystem::path(words[1]) / "part-way" / (name + ".checkpoint");
      (count > 2 ? store : resume)(file, go, options);
    } catch (const std::exception& failed) {
      std::cerr << name << ": " << failed.what() << '\n';
      ++failures;
    }
  };
  solves(ctx, check);
  sweeps(ctx, check);
  return failures == 0 ? 0 : 1;
}
