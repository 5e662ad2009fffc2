// A checkpoint goes only with the problem that it was made of.
#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/equations.hpp>
#include <rhodes/integrators/sweep.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Identity);

// By a solve and by a sweep.
void expect_only_twin_resumes(rhs<double>& first, rhs<double>& twin, rhs<double>& other,
                              const char* cause) {
  for (const bool sweeps : {false, true}) {
    const auto run = [sweeps](rhs<double>& model, double end, const solve_options& options) {
      state<double> x(model.context(), random_values(model.size(), 1));
      if (sweeps)
        sweep(model, members(1), x, {0, end}, options);
      else
        solve(model, x, {0, end}, options);
    };
    std::optional<checkpoint> kept;
    solve_options options{.method = method::heun, .dt = 0.125};
    options.on_checkpoint = [&kept](checkpoint& made) { kept = made; };
    run(first, 1, options);
    options.on_checkpoint = {};
    options.resume = kept;
    EXPECT_NO_THROW(run(twin, 1, options));
    EXPECT_REFUSED(cause, run(other, 1, options));
  }
}

TEST_P(Identity, OfTheGraphAndTheDelays) {
  const auto on = [this](index_t last, double weight, std::vector<double> delays) {
    return std::make_unique<models::kuramoto<double>>(
        ctx(), graph(4, {{0, 1}, {1, 2}, {2, last, weight}}), models::kuramoto_equations{},
        network_options{.delays = std::move(delays)});
  };
  expect_only_twin_resumes(*on(3, 1, {}), *on(3, 1, {}), *on(0, 1, {}), "the graph");
  expect_only_twin_resumes(*on(3, 1, {}), *on(3, 1, {}), *on(3, 1.001, {}), "the graph");
  expect_only_twin_resumes(*on(3, 1, {1, 2, 1}), *on(3, 1, {1, 2, 1}), *on(3, 1, {2, 1, 1}),
                           "the graph");
}

class decay final : public rhs<double> {
 public:
  explicit decay(double rate) : rhs(rhodes::context(device::cpu), 3), rate_(rate) {}
  void evaluate(view<const double> x, view<double> dxdt, stage_time /*t*/) override {
    for (index_t i = 0; i < size(); ++i) dxdt[i] = -rate_ * x[i];
  }

 private:
  double rate_;
};

TEST(IdentityOnCpu, OfABareRhs) {
  decay first(1);
  decay twin(1);
  decay other(1.001);
  expect_only_twin_resumes(first, twin, other, "another derivative");
}

TEST_P(Identity, OfWalls) {
  const auto with = [this](double value) {
    return std::make_unique<models::heat<double>>(
        ctx(), grid{{20}, {20}}, models::heat_equations{},
        stencil_options{.boundaries = {{dirichlet(value)}}});
  };
  expect_only_twin_resumes(*with(1), *with(1), *with(1.01), "another derivative");
}

TEST_P(Identity, OfATextButNotOfItsComments) {
  const auto of = [this](const char* text) {
    return model_definition::parse(text, "m").make<double>(ctx());
  };
  expect_only_twin_resumes(*of("equations.y = '(t > 5) - y'"),
                           *of("# Filling\nequations.y='(t>5) - y'\n"),
                           *of("equations.y = '(t > 6) - y'"), "the equations");
}

}  // namespace
}  // namespace rhodes::test
