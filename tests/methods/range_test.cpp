#include "support/checks.hpp"

#include <rhodes/methods/events.hpp>
#include <rhodes/methods/inputs.hpp>

#include <functional>

namespace rhodes::test {
namespace {

using detail::range;
namespace bounds = detail::bounds;

TEST(Range, HoldsEveryValueOfItsInterval) {
#define BOTH(name) {[](range x) { return bounds::name(x); }, [](double x) { return std::name(x); }}
  const std::pair<std::function<range(range)>, std::function<double(double)>> functions[] = {
      BOTH(sin),
      BOTH(cos),
      BOTH(tan),
      BOTH(exp),
      BOTH(cosh),
      BOTH(tanh),
      BOTH(erfc),
      BOTH(log),
      BOTH(sqrt),
      BOTH(acos),
      BOTH(abs),
      BOTH(floor),
      {[](range x) { return bounds::pow(x, 9.0); }, [](double x) { return std::pow(x, 9); }},
      {[](range x) { return bounds::pow(x, -2.0); }, [](double x) { return 1 / (x * x); }},
      {[](range x) { return bounds::pow(0.5, x); }, [](double x) { return std::exp2(-x); }},
      {[](range x) { return bounds::atan2(bounds::sin(x), x); },
       [](double x) { return std::atan2(std::sin(x), x); }},
      {[](range x) { return bounds::divide(bounds::max(x, 1), bounds::subtract(2, x)); },
       [](double x) { return std::max(x, 1.0) / (2 - x); }}};
#undef BOTH
  const random_sequence random{24};
  index_t next = 0;
  for (const auto& [bound, value] : functions) {
    for (int trial = 0; trial < 2000; ++trial) {
      const double from = 4 * random.normal(next++);
      const double width = std::exp(3 * random.normal(next++));
      const range found = bound({from, from + width, from});
      const double inside = value(from + width * random.uniform(next++));
      const double rounding = 1e-14 * std::abs(inside);
      ASSERT_FALSE(inside < found.low - rounding || inside > found.high + rounding)
          << "function " << next / 6000 << " from " << from << " over " << width;
    }
  }
}

TEST(LookingAhead, StopsJustShortOfTheFirstSwitchInEitherDirection) {
  const random_sequence random{7};
  for (index_t trial = 0; trial < 500; ++trial) {
    const double direction = trial % 2 == 0 ? 1 : -1;
    const double on = std::exp(10 * random.normal(2 * trial));
    const double off = on * (1 + 1e-9 + random.uniform(2 * trial + 1));
    const auto window = detail::look_ahead({0, 5 * off, direction, 5 * off}, [=](const range& t) {
      const range ahead = bounds::multiply(t, direction);
      return bounds::both(bounds::less(on, ahead), bounds::less(ahead, off)).cover;
    });
    EXPECT_LE(window.until, on);
    EXPECT_GT(window.resume, on);
    EXPECT_LT(window.resume - window.until, 1e-13 * on);
  }
}

TEST(Schedule, GivesEachTimeOnceInEitherDirection) {
  const schedule times{.first = -0.3, .every = 0.1, .last = 99.7};
  for (const double direction : {1, -1}) {
    int count = 0;
    for (double t = -1000 * direction; std::isfinite(t = times.after(t, direction)); ++count)
      EXPECT_NEAR(t, direction > 0 ? 0.1 * count - 0.3 : 99.7 - 0.1 * count, 1e-12);
    EXPECT_EQ(count, 1001);
  }
}

}  // namespace
}  // namespace rhodes::test
