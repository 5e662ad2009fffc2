// What a bare subclass of rhs gets: reductions, named parameters and fused stages.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/core/reducer.hpp>
#include <rhodes/integrators/integrator.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/fused_rhs.hpp>
#include <rhodes/rhs/named_parameters.hpp>

#include <algorithm>
#include <numeric>

namespace rhodes::test {

// x_i' = omega_i + K (mean(x) - x_i), whose mean drifts while the rest relaxes.
template <real T>
struct relaxing : rhs<T>, named_parameters<T> {
  relaxing(const context& ctx, const std::vector<double>& omega)
      : rhs<T>(ctx, std::ssize(omega)),
        named_parameters<T>(ctx, std::ssize(omega), {{"K", 1.0}, {"omega", omega}}),
        reduce(ctx) {}

  struct value_at {
    view<const T> x;
    RHODES_FN T operator()(index_t i) const { return x[i]; }
  };
  struct pull {
    view<const T> x;
    view<T> dxdt;
    device_value<T> mean;
    device_value<T> rate;
    parameter_array<T> omega;
    RHODES_FN void operator()(index_t i) const { dxdt[i] = omega[i] + rate() * (mean() - x[i]); }
  };

  void evaluate(view<const T> x, view<T> dxdt, stage_time /*t*/) override {
    this->context().for_each(x.size(), pull{x, dxdt, reduce.mean(x.size(), value_at{x}),
                                            this->number("K"), this->array("omega")});
  }
  [[nodiscard]] bool capturable() const override { return true; }

  reducer reduce;
};

// A ring of springs, with positions and then momenta, and a force in time.
struct spring_force {
  view<const double> x;
  stage_time t;

  RHODES_FN vec<double, 2> operator()(index_t i) const {
    const index_t n = x.size() / 2;
    return {x[n + i], sin(x[(i + 1) % n] - x[i]) + sin(x[(i + n - 1) % n] - x[i]) + cos(t())};
  }
};

struct plain_springs : rhs<double> {
  using rhs::rhs;
  void evaluate(view<const double> x, view<double> dxdt, stage_time t) override {
    const spring_force force{x, t};
    context().for_each(size(), [=] RHODES_FN(index_t i) {
      const index_t n = x.size() / 2;
      dxdt[i] = force(i % n)[i < n ? 0 : 1];
    });
  }
};

struct fused_springs : fused_rhs<double> {
  using fused_rhs::fused_rhs;
  void evaluate_fused(view<const double> x, fused_output<double>& dxdt, stage_time t) override {
    for (int call = 0; call < calls; ++call) dxdt.assign(spring_force{x, t});
  }
  [[nodiscard]] bool capturable() const override { return true; }
  int calls = 1;
};

struct fused_decay : fused_rhs<float> {
  using fused_rhs::fused_rhs;
  void evaluate_fused(view<const float> x, fused_output<float>& dxdt, stage_time t) override {
    dxdt.assign([=] RHODES_FN(index_t i) { return sin(t()) - x[i]; });
  }
  [[nodiscard]] bool capturable() const override { return true; }
};

template <class Model>
struct shaken : Model, with_noise<double> {
  using Model::Model;
  struct amplitude_of {
    view<const double> x;
    view<double> amplitude;
    RHODES_FN void operator()(index_t i) const { amplitude[i] = 0.1 * cos(x[i]); }
  };
  void noise(view<const double> x, view<double> amplitude, stage_time /*t*/) override {
    this->context().for_each(x.size(), amplitude_of{x, amplitude});
  }
};

// The sums of x and x^2, and then the mean, the least and the greatest of x.
// NOLINTNEXTLINE(misc-use-anonymous-namespace): it stays beside the models, for its GPU lambdas
static std::vector<double> statistics_of(reducer& reduce, const state<double>& values) {
  const view<const double> x = values;
  const auto own = [=] RHODES_FN(index_t i) { return x[i]; };
  const auto sums =
      reduce.sum(x.size(), [=] RHODES_FN(index_t i) { return vec<double, 2>{x[i], x[i] * x[i]}; });
  const auto mean = reduce.mean(x.size(), own);
  const auto least = reduce.minimum(x.size(), own);
  const auto greatest = reduce.maximum(x.size(), own);
  state<double> found(values.context(), 5);
  const view<double> out = found;
  values.context().for_each(5, [=] RHODES_FN(index_t k) {
    out[k] = k < 2 ? sums()[static_cast<int>(k)] : k == 2 ? mean() : k == 3 ? least() : greatest();
  });
  return found.to_host();
}

namespace {

RHODES_DEVICE_SUITE(Subclass);
using SubclassGpu = on_gpu;

constexpr index_t awkward = 597;

// From zero.
std::vector<double> relaxed(const std::vector<double>& omega, double rate, double t) {
  const double drift = std::reduce(omega.begin(), omega.end()) / static_cast<double>(omega.size());
  std::vector<double> x = omega;
  for (double& each : x) each = drift * t - (each - drift) * std::expm1(-rate * t) / rate;
  return x;
}

TEST_P(Subclass, ReductionsAgreeWithPlainLoops) {
  reducer reduce(ctx());
  for (const index_t count : {1, 31, 1024, 1025, 70'001, 1'100'003}) {
    std::vector<double> values = random_values(count, 1);
    for (double& each : values) each -= 2;
    const long double sum = std::accumulate(values.begin(), values.end(), 0.0L);
    const long double squares =
        std::inner_product(values.begin(), values.end(), values.begin(), 0.0L);
    const state<double> x(ctx(), values);
    const std::vector<double> found = statistics_of(reduce, x);
    EXPECT_NEAR(found[0] / sum, 1, 1e-13) << count;
    EXPECT_NEAR(found[1] / squares, 1, 1e-13) << count;
    EXPECT_NEAR(found[2], sum / count, 1e-13) << count;
    EXPECT_EQ(found[3], std::ranges::min(values));
    EXPECT_EQ(found[4], std::ranges::max(values));
    EXPECT_EQ(statistics_of(reduce, x), found);

    values[count / 2] = NAN;
    for (const double each : statistics_of(reduce, {ctx(), values})) EXPECT_TRUE(std::isnan(each));
  }
  EXPECT_EQ(statistics_of(reduce, state<double>(ctx(), 0))[0], 0);
}

TEST_P(Subclass, EvaluatingAllocatesNothing) {
  relaxing<double> model(ctx(), random_values(5000, 1));
  const state<double> x(ctx(), model.size());
  state<double> dxdt = x;
  ctx().reset_peak_memory();
  model(x, dxdt, 0);
  EXPECT_EQ(ctx().memory().peak, ctx().memory().current);
}

// On a GPU these steps are replayed from graphs, which the integrator may keep between its calls.
TEST_P(Subclass, EachChangeOfAParameterIsSeen) {
  for (const method which : {method::rk4, method::dopri5}) {
    std::vector<double> omega = random_values(3001, 1);
    relaxing<double> model(ctx(), omega);
    state<double> x(ctx(), model.size());
    integrator<double> steps(model, x, 0, {.method = which, .dt = 0.004, .rtol = 1e-10});
    steps.advance_to(1);
    EXPECT_LT(largest_difference(x.to_host(), relaxed(omega, 1, 1)), 1e-9);

    omega = random_values(model.size(), 2);
    model.set("K", 3);
    model.set("omega", omega);
    EXPECT_EQ(model.get("K"), std::vector{3.0});
    EXPECT_EQ(model.get("omega"), omega);
    x.assign(std::vector<double>(model.size()));
    steps.advance_to(2);
    EXPECT_LT(largest_difference(x.to_host(), relaxed(omega, 3, 1)), 1e-9);

    model.set("omega", 0.5);
    x.assign(std::vector<double>(model.size()));
    steps.advance_to(3);
    EXPECT_NEAR(x.at(7), 0.5, 1e-9);
  }
}

TEST_P(Subclass, ASweepVariesNumbersAndArrays) {
  relaxing<float> model(ctx(), random_values(awkward, 9));
  const std::vector rates{0.5, 1.0, 4.0};
  members all = members::grid({{"K", rates}});
  all.vary("omega", [](index_t member, index_t site) {
    return random_sequence{1, static_cast<std::uint64_t>(member)}.uniform(site);
  });
  const auto found =
      sweep(model, all, state<float>(ctx(), awkward), {0, 2}, {.method = method::rk4, .dt = 0.01});
  for (index_t member = 0; member < 3; ++member) {
    const auto end = found.final_state(member);
    EXPECT_LT(largest_difference(std::vector(end.begin(), end.end()),
                                 relaxed(random_values(awkward, member), rates[member], 2)),
              2e-5);
  }
  EXPECT_EQ(model.get("K"), std::vector{1.0});
}

TEST_P(Subclass, ACheckpointHoldsTheParameters) {
  const std::vector<double> omega = random_values(awkward, 1);
  relaxing<double> first(ctx(), omega);
  first.set("K", 3);
  state<double> x(ctx(), awkward);
  solve_options options{.method = method::rk4, .dt = 1.0 / 256};
  std::optional<checkpoint> kept;
  options.on_checkpoint = [&kept](checkpoint& made) { kept = made; };
  solve(first, x, {0, 1}, options);

  relaxing<double> second(ctx(), std::vector<double>(awkward));
  options.resume = kept;
  solve(second, x, {0, 2}, options);
  EXPECT_LT(largest_difference(x.to_host(), relaxed(omega, 3, 2)), 1e-9);
}

TEST_P(Subclass, MisusedParametersAreRefused) {
  using named = named_parameters<double>;
  named model(ctx(), 2, {{"K", 1.0}, {"omega", std::vector{1.0, 2.0}}});
  EXPECT_REFUSED("no parameter 'k'; it has K, omega", model.number("k"));
  EXPECT_REFUSED("read it with array()", model.number("omega"));
  EXPECT_REFUSED("read it with number()", model.array("K"));
  EXPECT_REFUSED("3 values, but the model has 2 sites", model.set("omega", std::vector(3, 1.0)));
  EXPECT_REFUSED("0 values", named(ctx(), 2, {{"omega", std::vector<double>()}}));
  EXPECT_REFUSED("'K' twice", named(ctx(), 2, {{"K", 1.0}, {"K", 2.0}}));
  EXPECT_REFUSED("not finite", named(ctx(), 2, {{"K", HUGE_VAL}}));
}

TEST_F(SubclassGpu, TheHostCannotReadAValueOnTheGpu) {
  const named_parameters<double> model(ctx(), 1, {{"K", 1.0}});
  EXPECT_REFUSED("read it inside for_each", model.number("K")());
}

template <class Model>
std::pair<std::vector<double>, index_t> springs_by(const context& ctx, solve_options options) {
  Model model(ctx, 2 * awkward);
  state<double> x(ctx, random_values(model.size(), 1));
  options.dt = 1.0 / 128;
  options.save_every = 1.5;
  const auto result = solve(model, x, {0, 2}, options);
  return {x.to_host(), result.evaluations};
}

TEST_P(Subclass, FusedStagesGiveWhatSeparateOnesDo) {
  for (const method which : all_methods()) {
    if (which == method::rosenbrock) continue;
    const auto plain = springs_by<plain_springs>(ctx(), {.method = which});
    const auto fused = springs_by<fused_springs>(ctx(), {.method = which});
    // RKC estimates its spectral radius from differences, which magnify rounding.
    EXPECT_LT(largest_difference(fused.first, plain.first), which == method::rkc ? 1e-7 : 1e-11)
        << name_of(which);
    if (!is_adaptive(which)) {
      EXPECT_EQ(fused.second, plain.second) << name_of(which);
    }
  }
}

TEST_P(Subclass, AFusedModelKeepsItsNoise) {
  const solve_options heun{.method = method::heun};
  const auto noisy = springs_by<shaken<fused_springs>>(ctx(), heun).first;
  EXPECT_LT(largest_difference(noisy, springs_by<shaken<plain_springs>>(ctx(), heun).first), 1e-11);
  EXPECT_GT(largest_difference(noisy, springs_by<fused_springs>(ctx(), heun).first), 0.01);
}

TEST_P(Subclass, AFusedModelInFloatFollowsItsSolution) {
  fused_decay model(ctx(), 20'011);
  state<float> x(ctx(), model.size(), 1);
  solve(model, x, {0, 3}, {.method = method::rk4, .dt = 0.01});
  const double exact = 1.5 * std::exp(-3.0) + (std::sin(3.0) - std::cos(3.0)) / 2;
  EXPECT_LT(largest_difference(x.to_host(), std::vector(model.size(), exact)), 2e-6);
}

TEST_P(Subclass, AFusedModelMustAssignAllOfFOnce) {
  fused_springs model(ctx(), 4);
  state<double> x(ctx(), 4);
  model.calls = 0;
  EXPECT_REFUSED("call dxdt.assign", solve(model, x, {0, 1}, {.method = method::rk4, .dt = 0.1}));
  model.calls = 2;
  EXPECT_REFUSED("assign twice", solve(model, x, {0, 1}));
  fused_springs odd(ctx(), 3);
  state<double> y(ctx(), 3);
  EXPECT_REFUSED("does not divide", solve(odd, y, {0, 1}));
}

}  // namespace
}  // namespace rhodes::test
