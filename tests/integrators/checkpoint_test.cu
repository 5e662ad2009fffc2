#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

#include <rhodes/integrators/events.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/summaries.hpp>
#include <rhodes/models/wave.hpp>
#include <rhodes/rhs/network/generators.hpp>
#include <rhodes/rhs/system.hpp>

#include <malloc.h>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Checkpoint);

using numbers = std::vector<double>;
using model_maker = std::function<std::unique_ptr<rhs<double>>()>;

/// All that a run gives, as numbers to compare bit for bit.
struct record {
  numbers saves;
  numbers ending;
};

void append(numbers& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); }

checkpoint through_a_file(const checkpoint& made) {
  const scratch_folder folder;
  write_checkpoint(folder / "kept", made);
  return read_checkpoint(folder / "kept");
}

/// Each call has a fresh model, as a new process would.
ending solve_into(record& all, const model_maker& make, time_span span,
                  const solve_options& options) {
  const auto model = make();
  state<double> x(model->context(), random_values(model->size(), options.resume ? 9 : 1));
  const auto result = solve(*model, x, span, options, [&all](const snapshot<double>& saved) {
    all.saves.push_back(saved.time());
    append(all.saves, saved.to_host());
  });
  all.ending = x.to_host();
  append(all.ending,
         std::vector<index_t>{result.steps, result.rejections, static_cast<index_t>(result.ending),
                              static_cast<index_t>(result.path)});
  for (const event_record& each : result.events) all.ending.push_back(each.time);
  return result.ending;
}

ending sweep_into(record& all, const model_maker& make, const members& varied, time_span span,
                  const solve_options& options, index_t chunk) {
  const auto model = make();
  const state<double> x(model->context(), random_values(model->size(), 1));
  const auto result =
      sweep(*model, varied, x, span, options,
            {.summaries = {models::summaries::mean(*model, model->layout().fields[0])},
             .keep_saves = true,
             .chunk = chunk});
  all = {{}, result.final_states()};
  ending how = result.size() == varied.size() ? ending::reached : ending::cancelled;
  for (index_t m = 0; m < result.size(); ++m) {
    const member_report& report = result.reports()[m];
    const member_summary& mean = result.summary("mean[" + model->layout().fields[0] + "]")[m];
    for (index_t save = 0; save < report.saves; ++save) append(all.saves, result.saved(m, save));
    EXPECT_TRUE(!is_failure(report.ending) || std::isnan(mean.mean));
    append(all.ending, numbers{report.time, static_cast<double>(report.steps),
                               std::fmin(mean.mean, HUGE_VAL), static_cast<double>(mean.samples)});
    if (report.ending == ending::cancelled) how = ending::cancelled;
  }
  for (const event_record& each : result.events) all.ending.push_back(each.time);
  all.ending.push_back(static_cast<double>(result.failure_count()));
  return how;
}

/// Runs once unbroken; then cancelled at the 1st, 2nd, 3rd, 5th ... report and resumed each time;
/// and then from some of the checkpoints that a run makes as it goes, as after a kill.
void expect_same_bits(solve_options options,
                      const std::function<ending(record&, const solve_options&)>& run) {
  record unbroken;
  run(unbroken, options);

  record broken;
  solve_options paused = options;
  checkpoint latest;
  index_t reports = 0;
  index_t breaks = 0;
  paused.on_checkpoint = [&latest](checkpoint& made) { latest = made; };
  paused.on_progress = [&](const progress& /*now*/) { return ++reports <= breaks * breaks / 2; };
  for (; run(broken, paused) == ending::cancelled; ++breaks, reports = 0)
    paused.resume = through_a_file(latest);
  EXPECT_GT(breaks, 0);
  EXPECT_TRUE(broken.saves == unbroken.saves);
  EXPECT_TRUE(broken.ending == unbroken.ending);

  record watched;
  std::vector<std::pair<checkpoint, record>> made_so_far;
  options.checkpoint_every = 0;
  options.on_checkpoint = [&](checkpoint& made) { made_so_far.emplace_back(made, watched); };
  run(watched, options);
  EXPECT_TRUE(watched.saves == unbroken.saves);
  EXPECT_TRUE(made_so_far.back().first.is_finished());
  options.on_checkpoint = {};
  for (const std::size_t third : {0, 1, 2, 3}) {
    auto [from, resumed] = made_so_far[(made_so_far.size() - 1) * third / 3];
    options.resume = from;
    run(resumed, options);
    EXPECT_TRUE(resumed.saves == unbroken.saves) << "from t = " << from.time();
    EXPECT_TRUE(resumed.ending == unbroken.ending) << "from t = " << from.time();
  }
}

void expect_same_solve(const model_maker& make, time_span span, const solve_options& options) {
  SCOPED_TRACE(detail::text(name_of(options.method), " on the path ", name_of(options.path)));
  expect_same_bits(options, [&](record& all, const solve_options& given) {
    return solve_into(all, make, span, given);
  });
}

void expect_same_sweep(const model_maker& make, const members& varied, time_span span,
                       const solve_options& options) {
  for (const index_t chunk : {0, 2}) {
    SCOPED_TRACE(detail::text(name_of(options.method), " in chunks of ", chunk));
    expect_same_bits(options, [&](record& all, const solve_options& given) {
      return sweep_into(all, make, varied, span, given, chunk);
    });
  }
}

model_maker oscillators(const context& ctx, index_t nodes, const network_options& summing = {}) {
  return [=, omega = random_values(nodes, 2, 3)] {
    return std::make_unique<models::kuramoto<double>>(ctx, random_regular_graph(nodes, 3, 1),
                                                      models::kuramoto_equations{.omega = omega},
                                                      summing);
  };
}

model_maker butterfly(const context& ctx) {
  return [=] { return std::make_unique<models::lorenz<double>>(ctx); };
}

/// Its bounces wear it out, in a member that is no parameter.
struct ball_equations {
  static constexpr const char* variables[] = {"height", "speed"};
  static constexpr crossing events[] = {crossing::falling};
  double bounce = 1;
  double wear = 0;
  void parameters(auto& visit) { visit("bounce", bounce); }

  template <class T>
  RHODES_FN vec<T, 2> derivative(vec<T, 2> x, auto /*site*/) const {
    return {x[1], T(-10)};
  }
  template <class T>
  RHODES_FN T event(vec<T, 2> x, auto /*site*/) const {
    return x[0];
  }
  template <class T>
  RHODES_FN reaction react(int /*event*/, vec<T, 2>& x, auto /*site*/) {
    wear += 1e-7;
    x[1] *= T(wear - bounce);
    return reaction::go_on;
  }
};

struct half_turn {
  RHODES_FN double operator()(const moment<double>& x) const { return sin(x[0]); }
};

TEST_P(Checkpoint, NoiseAndDelaysResumeToTheSameBits) {
  const model_maker delayed = oscillators(ctx(), 12, {.delays = random_values(18, 3, 0.5)});
  const model_maker grid = [this] {
    return std::make_unique<models::heat<double>>(ctx(), rhodes::grid{{20}, {9}});
  };
  for (const path way : {path::automatic, path::fused}) {
    solve_options options{.method = method::heun,
                          .dt = 0.01,
                          .noise = 0.2,
                          .seed = 3,
                          .save_every = 0.315,
                          .stop_at = {0.9},
                          .path = way};
    expect_same_solve(butterfly(ctx()), {0, 3}, options);
    expect_same_solve(delayed, {0, 3}, options);
    expect_same_sweep(butterfly(ctx()), members::table({sweep_axis("rho", {1, 2, 3})}), {0, 3},
                      options);
    options.past = 0.5;
    expect_same_sweep(delayed, members::table({sweep_axis("signal_speed", {2, 0.5, 1})}), {0, 3},
                      options);
    expect_same_solve(
        grid, {0, 3},
        {.method = method::euler, .dt = 0.01, .noise = 0.2, .save_every = 0.315, .path = way});
    expect_same_solve(delayed, {0, 3},
                      {.method = method::rk4, .dt = 0.01, .save_every = 0.315, .path = way});
  }
}

TEST_P(Checkpoint, EveryMethodResumesToTheSameBits) {
  for (const method which : all_methods()) {
    if (which == method::verlet || which == method::symplectic4) continue;
    for (const path way : {path::automatic, path::fused, path::odeint}) {
      const solve_options options{
          .method = which, .dt = 0.013, .save_every = 0.31, .stop_at = {0.9, 2.2}, .path = way};
      const auto model = oscillators(ctx(), 12)();
      state<double> x(ctx(), model->size());
      if (!throws("path cannot be taken", [&] {
            integrator<double>(*model, x, 0, {.method = which, .dt = 1, .path = way});
          }))
        expect_same_solve(oscillators(ctx(), 12), {0, 3}, options);
    }
  }
  expect_same_solve(oscillators(ctx(), 12), {3, 0},
                    {.dt = 0.01, .fixed_step = true, .path = path::odeint});
}

TEST_P(Checkpoint, KernelsAndGraphsResumeToTheSameBits) {
  for (const method which : {method::rk4, method::dopri5, method::rosenbrock})
    expect_same_solve(butterfly(ctx()), {0, 400}, {.method = which, .dt = 0.01, .save_every = 0.1});
  expect_same_solve(butterfly(ctx()), {0, 2000}, {.rtol = 1e-9});
  expect_same_solve(oscillators(ctx(), 3000), {0, 10}, {.save_every = 0.007});
  expect_same_solve(oscillators(ctx(), 3000, {.renumber = true}), {0, 5},
                    {.save_every = 1, .path = path::fused});
}

TEST_P(Checkpoint, StencilsResumeToTheSameBits) {
  const grid cells{.x = {70}, .y = {50}};
  const numbers source = random_values(cells.cells(), 3);
  const model_maker heat = [&] {
    return std::make_unique<models::heat<double>>(ctx(), cells,
                                                  models::heat_equations{.source = source});
  };
  for (const method which : {method::euler, method::rk4, method::low_storage, method::rkc})
    expect_same_solve(heat, {0, 20.05}, {.method = which, .dt = 0.1, .save_every = 3.33});
  const model_maker wave = [&] { return std::make_unique<models::wave<double>>(ctx(), cells); };
  expect_same_solve(wave, {0, 20}, {.method = method::verlet, .dt = 0.1, .save_every = 3.33});
}

TEST_P(Checkpoint, EventsAndWhatTheyChangedResume) {
  const model_maker ball = [this] {
    return std::make_unique<system_rhs<ball_equations, double>>(ctx());
  };
  expect_same_solve(ball, {0, 30}, {.save_every = 0.01});
  expect_same_sweep(ball, members::grid({{"bounce", {0.5, 0.99, 1}}}), {0, 30},
                    {.save_every = 0.01});

  models::kuramoto<double>* latest = nullptr;
  const model_maker noted = [&] {
    auto model = oscillators(ctx(), 12)();
    latest = dynamic_cast<models::kuramoto<double>*>(model.get());
    return model;
  };
  const action<double> weaken = [&latest](const occurrence<double>& /*now*/) {
    latest->set("coupling", 0.9 * latest->get("coupling")[0]);
    return reaction::go_on;
  };
  expect_same_solve(noted, {0, 20}, {.events = {on_crossing(half_turn(), crossing::any, weaken)}});
  expect_same_solve(oscillators(ctx(), 12), {0, 20},
                    {.dt = 0.001, .save_every = 0.001, .steady = 2.5, .path = path::fused});
}

TEST_P(Checkpoint, SweepsResumeToTheSameBits) {
  const members rho = members::grid({{"rho", {1, 10, 28, 1e300, 40}}});
  for (const method which : {method::rk4, method::dopri5})
    expect_same_sweep(butterfly(ctx()), rho, {0, 300},
                      {.method = which, .dt = 0.01, .save_every = 0.1});
  const members coupling = members::grid({{"coupling", {0, 1, 2}}});
  for (const method which : {method::rk4, method::dopri5, method::rosenbrock}) {
    expect_same_sweep(oscillators(ctx(), 12), coupling, {0, 4},
                      {.method = which, .dt = 0.01, .save_every = 0.333, .stop_at = {1.5, 4}});
  }
}

TEST(CheckpointOfASweep, HoldsNothingThatMemoryHeldBefore) {
  // The first member fails at once, while the other is under way.
  const members rho = members::grid({{"rho", {1e300, 28}}});
  const auto first_file = [&rho](int litter) {
    const scratch_folder folder;
    solve_options options{.method = method::rk4, .dt = 0.01, .save_every = 500};
    options.on_progress = [](const progress& /*now*/) { return false; };
    options.on_checkpoint = [&](checkpoint& made) { write_checkpoint(folder / "kept", made); };
    record ignored;
    mallopt(M_PERTURB, litter);
    EXPECT_EQ(sweep_into(ignored, butterfly(context(device::cpu)), rho, {0, 1000}, options, 0),
              ending::cancelled);
    mallopt(M_PERTURB, 0);
    return folder.read("kept");
  };
  EXPECT_TRUE(first_file(1) == first_file(2));
}

TEST_P(Checkpoint, AFinishedRunGoesOnToALaterEnd) {
  for (const model_maker& make : {oscillators(ctx(), 12), butterfly(ctx())}) {
    for (const auto& [which, first_end, tolerance] :
         {std::tuple{method::rk4, 1.0, 0.0},
          {method::rk4, 1.1, 1e-5},
          {method::dopri5, 1.1, 1e-5},
          {method::adams_bashforth_moulton, 1.1, 1e-4}}) {
      solve_options options{.method = which, .dt = 0x1p-9, .rtol = 1e-9, .save_every = 0.5};
      record unbroken;
      solve_into(unbroken, make, {0, 2}, options);
      record extended;
      std::optional<checkpoint> last;
      options.on_checkpoint = [&last](checkpoint& made) { last = made; };
      solve_into(extended, make, {0, first_end}, options);
      options.resume = last;
      EXPECT_REFUSED("cannot go on to 0.5", solve_into(extended, make, {0, 0.5}, options));
      solve_into(extended, make, {0, 2}, options);
      // An end that is no save time keeps its save.
      const auto row = static_cast<std::ptrdiff_t>(unbroken.saves.size() / 5);
      if (first_end != 1)
        extended.saves.erase(extended.saves.begin() + 3 * row, extended.saves.begin() + 4 * row);
      EXPECT_LE(largest_difference(extended.saves, unbroken.saves), tolerance) << name_of(which);
    }
  }
}

TEST_P(Checkpoint, AFinishedSweepGoesOnIfItsMembersRunSideBySide) {
  const members rho = members::grid({{"rho", {1, 10, 28}}});
  for (const index_t chunk : {0, 2}) {
    solve_options options{.method = method::rk4, .dt = 0x1p-7, .save_every = 0.5};
    record unbroken;
    sweep_into(unbroken, butterfly(ctx()), rho, {0, 2}, options, chunk);
    record extended;
    std::optional<checkpoint> last;
    options.on_checkpoint = [&last](checkpoint& made) { last = made; };
    sweep_into(extended, butterfly(ctx()), rho, {0, 1}, options, chunk);
    options.resume = last;
    const auto extend = [&] {
      sweep_into(extended, butterfly(ctx()), rho, {0, 2}, options, chunk);
    };
    if (chunk != 0) {
      EXPECT_TRUE(throws("side by side", extend));
      continue;
    }
    extend();
    EXPECT_EQ(extended.saves, unbroken.saves);
    EXPECT_EQ(extended.ending, unbroken.ending);
  }
}

TEST_P(Checkpoint, GoesOnOnAnotherDeviceOrPathAndSaysSo) {
  for (const method which : {method::rk4, method::dopri5}) {
    solve_options options{.method = which, .dt = 0.01, .rtol = 1e-9, .save_every = 0.5};
    record unbroken;
    solve_into(unbroken, oscillators(ctx(), 12), {0, 3}, options);
    record moved;
    std::optional<checkpoint> last;
    options.on_checkpoint = [&last](checkpoint& made) { last = made; };
    options.on_progress = [](const progress& now) { return now.time < 1; };
    options.path = path::odeint;
    solve_into(moved, oscillators(context(device::cpu), 12), {0, 3}, options);
    std::string warning;
    options.on_warning = [&warning](const std::string& message) { warning = message; };
    options.on_progress = {};
    options.resume = last;
    options.path = ctx().on_gpu() ? path::resident : path::fused;
    solve_into(moved, oscillators(ctx(), 12), {0, 3}, options);
    EXPECT_NE(warning.find("not to the same bits"), std::string::npos);
    EXPECT_LT(largest_difference(moved.saves, unbroken.saves), 1e-7);
  }
}

TEST_P(Checkpoint, OfAnotherRunIsRefused) {
  record all;
  std::optional<checkpoint> last;
  solve_into(all, butterfly(ctx()), {0, 1},
             {.on_checkpoint = [&last](checkpoint& made) { last = made; }});
  const auto resume = [&](const model_maker& make, time_span span, solve_options options) {
    options.resume = last;
    solve_into(all, make, span, options);
  };
  EXPECT_REFUSED("differ in rtol", resume(butterfly(ctx()), {0, 1}, {.rtol = 1e-3}));
  EXPECT_REFUSED("differ in method", resume(butterfly(ctx()), {0, 1}, {.method = method::bs3}));
  EXPECT_REFUSED("differ in start", resume(butterfly(ctx()), {0.5, 1}, {}));
  EXPECT_REFUSED("differ in size", resume(oscillators(ctx(), 12), {0, 1}, {}));
  EXPECT_REFUSED("differ in kind",
                 sweep_into(all, butterfly(ctx()), members(2), {0, 1}, {.resume = last}, 0));
}

}  // namespace
}  // namespace rhodes::test
