#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/core/dual.hpp>

#include <limits>
#include <numbers>

namespace rhodes::test {
namespace {

RHODES_DEVICE_SUITE(Math);

enum class wanted { sine, sine_of_both, cosine_of_both };

struct take_sines {
  view<double> x;
  wanted which = wanted::sine;
  RHODES_FN void operator()(index_t i) const {
    x[i] = which == wanted::sine ? rhodes::sin(x[i])
                                 : rhodes::sincos(x[i])[which == wanted::sine_of_both ? 0 : 1];
  }
};

double worst_sine(const context& ctx, wanted which) {
  std::vector<double> angles;
  for (const double scale : {1e-300, 1e-5, 1.0, 7.0, 1e3, 1e6, 2e9, 1e15, 1e300}) {
    for (const double u : random_values(20000, 3, 2)) angles.push_back(scale * (u - 1));
  }
  for (int k = 1; k < 20000; ++k) angles.push_back(std::numbers::pi / 2 * k * k);
  state<double> x(ctx, angles);
  ctx.for_each(x.size(), take_sines{x, which});
  const std::vector<double> sines = x.to_host();
  double worst = 0;
  for (std::size_t i = 0; i < angles.size(); ++i) {
    const long double angle = angles[i];
    const long double exact = which == wanted::cosine_of_both ? std::cos(angle) : std::sin(angle);
    const double unit = std::ldexp(1.0, std::ilogb(exact) - 52);
    worst = max(worst, static_cast<double>(std::abs(sines[i] - exact) / unit));
  }
  return worst;
}

TEST_P(Math, SineAndCosineAreGoodToAFewUnitsInTheLastPlace) {
  for (const wanted which : {wanted::sine, wanted::sine_of_both, wanted::cosine_of_both}) {
    EXPECT_LE(worst_sine(ctx(), which), ctx().on_gpu() ? 2.5 : 4);
  }
}

TEST_P(Math, SineOfWhatIsNotFiniteIsNan) {
  state<double> x(ctx(), {HUGE_VAL, -HUGE_VAL, std::nan(""), 0});
  ctx().for_each(4, take_sines{x});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(std::isnan(x.at(i)));
  EXPECT_EQ(x.at(3), 0);
}

struct take_exponentials {
  view<double> x;
  RHODES_FN void operator()(index_t i) const { x[i] = rhodes::exp(x[i]); }
};

std::vector<double> exponentials(const context& ctx, const std::vector<double>& of) {
  state<double> x(ctx, of);
  ctx.for_each(x.size(), take_exponentials{x});
  return x.to_host();
}

TEST_P(Math, TheExponentialIsGoodToTheLastPlaceDownToSubnormals) {
  std::vector<double> powers;
  for (const double scale : {1e-300, 1e-5, 0.4, 3.0, 40.0, 709.78}) {
    for (const double u : random_values(30000, 4, 2)) powers.push_back(scale * (u - 1));
  }
  for (const double u : random_values(5000, 5, 40)) powers.push_back(-707 - u);
  const std::vector<double> found = exponentials(ctx(), powers);
  double worst = 0;
  for (std::size_t i = 0; i < powers.size(); ++i) {
    const long double exact = std::exp(static_cast<long double>(powers[i]));
    const long double unit = std::ldexp(1.0L, std::max(std::ilogb(exact), -1022) - 52);
    worst = max(worst, static_cast<double>(std::abs(found[i] - exact) / unit));
  }
  EXPECT_LE(worst, ctx().on_gpu() ? 1 : 4);
}

TEST_P(Math, TheExponentialOverflowsUnderflowsAndKeepsNan) {
  for (const double far : {746.0, 768.0, 769.0, 1500.0, 3e9, 1e18, 1e308, HUGE_VAL})
    EXPECT_EQ(exponentials(ctx(), {far, -far, 0}), (std::vector<double>{HUGE_VAL, 0, 1})) << far;
  EXPECT_EQ(exponentials(ctx(), {709.79})[0], HUGE_VAL);
  for (const double found : exponentials(ctx(), {std::nan(""), -std::nan("12345")}))
    EXPECT_TRUE(std::isnan(found));
}

TEST(Scalars, FloatStaysFloatAndNanCannotHide) {
  static_assert(std::is_same_v<decltype(rhodes::sin(1.0F)), float>);
  static_assert(std::is_same_v<decltype(rhodes::pow(1.0F, 2)), float>);
  const double nan = std::nan("");
  for (const double value :
       {rhodes::max(nan, 1), rhodes::max(1.0, nan), rhodes::min(nan, 1), rhodes::min(1.0, nan)}) {
    EXPECT_TRUE(std::isnan(value));
  }
}

template <class T>
std::vector<T> every_function(T x) {
  return {sin(x),
          cos(x),
          sincos(x)[0],
          sincos(x)[1],
          tan(x),
          asin(x),
          acos(x),
          atan(x),
          sinh(x),
          cosh(x),
          tanh(x),
          exp(x),
          expm1(x),
          log(x),
          log1p(x),
          erf(x),
          erfc(x),
          asinh(x),
          acosh(x + 1),
          atanh(x),
          cbrt(x),
          floor(x + 1),
          sqrt(x),
          abs(-x),
          pow(x, 3),
          pow(x, x),
          atan2(x, 1 - x * x),
          (2 - x) / (x * x + 1),
          max(x, 2 * x),
          min(x, 0.1)};
}

TEST(Dual, DerivativesMatchFiniteDifferences) {
  constexpr double h = 1e-6;
  for (const double x : {0.2, 0.55, 0.8}) {
    const auto exact = every_function(dual<double>(x, 1));
    for (std::size_t k = 0; k < exact.size(); ++k) {
      EXPECT_NEAR(exact[k].value, every_function(x)[k], 1e-15) << k;
      EXPECT_NEAR(exact[k].derivative,
                  (every_function(x + h)[k] - every_function(x - h)[k]) / (2 * h), 1e-8)
          << k;
    }
  }
  EXPECT_EQ(pow(dual<double>(-2, 1), 2).derivative, -4);
  EXPECT_EQ(sqrt(dual<double>(0)).derivative, 0);
}

TEST(Dual, SeveralDirectionsMatchOneAtATime) {
  const auto together = every_function(dual<double, 3>(0.55, {1, -2, 0}));
  const auto alone = every_function(dual<double>(0.55, 1));
  for (std::size_t k = 0; k < alone.size(); ++k) {
    EXPECT_DOUBLE_EQ(together[k].derivative[0], alone[k].derivative) << k;
    EXPECT_DOUBLE_EQ(together[k].derivative[1], -2 * alone[k].derivative) << k;
    EXPECT_EQ(together[k].derivative[2], 0) << k;
  }
}

// The known answers of Random123, by the generator's authors.
TEST(Random, PhiloxGivesThePublishedBlocks) {
  const auto words = [](detail::philox_block block) {
    return std::vector(block.items, block.items + 4);
  };
  EXPECT_EQ(words(detail::philox({0, 0, 0, 0}, 0)),
            words({0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(
      words(detail::philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822)),
      words({0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Random, NormalHasTheRightMoments) {
  constexpr int count = 200'000;
  vec<double, 3> moments{};
  for (int i = 0; i < count; ++i) {
    const double z = random_sequence{3, 4}.normal(i);
    moments += vec<double, 3>{z, z * z, z * z * z * z} * (1.0 / count);
  }
  EXPECT_NEAR(moments[0], 0, 0.01);
  EXPECT_NEAR(moments[1], 1, 0.015);
  EXPECT_NEAR(moments[2], 3, 0.1);
}

}  // namespace
}  // namespace rhodes::test
