#include "support/checks.hpp"

#include <rhodes/methods/driver.hpp>
#include <rhodes/methods/method.hpp>

#include <numeric>

namespace rhodes::test {
namespace {

TEST(Tableau, IntegratesPolynomialsUpToItsOrder) {
  for (const method which : all_methods()) {
    EXPECT_EQ(method_named(name_of(which)), which);
    const detail::tableau* m = detail::tableau_of(which);
    if (m == nullptr) continue;
    for (int s = 0; s < m->stages; ++s) {
      EXPECT_NEAR(std::accumulate(m->a[s], m->a[s] + s, 0.0), m->c[s], 1e-14);
    }
    for (int power = 0; power < m->order; ++power) {
      double integral = 0;
      for (int s = 0; s < m->stages; ++s) integral += m->b[s] * std::pow(m->c[s], power);
      EXPECT_NEAR(integral, 1.0 / (power + 1), 1e-14) << name_of(which);
    }
    EXPECT_EQ(m->is_subdiagonal(), which == method::euler || which == method::rk4 ||
                                       which == method::bs3 || which == method::heun ||
                                       which == method::sra1);
    EXPECT_EQ(m->first_same_as_last, which == method::dopri5 || which == method::tsit5 ||
                                         which == method::bs3 || which == method::dop853);
    EXPECT_EQ(m->error_order > 0 && m->is_blind_to_time(), which == method::fehlberg78);
  }
  EXPECT_REFUSED("use euler, rk4", method_named("rk5"));
}

TEST(TimeGrid, IsExactAndMonotonePastTwoToThe31) {
  const detail::time_grid grid{0, 0.125, 1e12};
  for (index_t step = (index_t{1} << 31) - 3; step < (index_t{1} << 31) + 3; ++step) {
    EXPECT_EQ(grid.at(step) * 8, static_cast<double>(step));
  }
  EXPECT_EQ((detail::time_grid{0, 0.1, 2.3}.at(23)), 2.3);
}

TEST(StepControl, RejectsWhatIsNotFiniteAndDoesNotGrowAfterARejection) {
  const detail::tolerance allowed{1e-6};
  EXPECT_TRUE(std::isnan(allowed.weight(0, allowed.absolute, 1.0, HUGE_VAL)));
  EXPECT_EQ(0 * allowed.weight(0, allowed.absolute, 0.0, 0.0), 0);
  detail::pi_controller controller;
  const float exponent = detail::pi_controller::exponent_for(4);
  EXPECT_EQ(controller.factor(std::nan(""), exponent), 0.2F);
  EXPECT_EQ(controller.factor(0, exponent), 1);
  EXPECT_EQ(controller.factor(0, exponent), 10);
}

TEST(StepDriver, CountsFixedStepsPastTwoToThe31) {
  constexpr index_t first = (index_t{1} << 31) - 3;
  const detail::step_limits leg{.end = 1e12, .fixed = 0.125, .max_attempts = 2 * first};
  detail::step_driver driver{.t = first / 8.0, .steps = first};
  for (index_t step = first + 1; step < first + 7; ++step) {
    driver.conclude(driver.judge(driver.propose(leg), 0, leg), leg);
    EXPECT_EQ(driver.t * 8, static_cast<double>(step));
  }
}

}  // namespace
}  // namespace rhodes::test
