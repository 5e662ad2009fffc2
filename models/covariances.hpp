// The built-in covariance functions, and their sums and products.
#pragma once

#include <rhodes/models/composite_covariance.hpp>
#include <rhodes/rhs/gaussian/process.hpp>

namespace rhodes {
namespace detail {
struct covariance_plan;
}  // namespace detail

namespace models {

/// A sum of products of the functions below. Multiplied out, it may have 32 factors in all.
class covariance {
 public:
  explicit covariance(detail::covariance_kind kind) : leaves_{{kind}}, terms_{{0}} {}

  /// From a text such as "se + se * (periodic + constant) + noise". Parentheses may nest 16 deep.
  /// Throws `input_error`, naming the place, for anything else.
  static covariance parse(std::string_view text);
  /// Those that `parse` takes, as a list in words.
  static std::string names();

  friend covariance operator+(covariance a, const covariance& b) { return a.join(b, false); }
  /// A product needs only one variance, so a factor's that would be redundant is fixed at 1.
  friend covariance operator*(covariance a, const covariance& b) { return a.join(b, true); }

 private:
  friend detail::covariance_plan;
  /// In a product of sums, one side's variances are ratios to its first, which is 1.
  enum class variance { of_y, ratio, one };
  struct leaf {
    detail::covariance_kind kind;
    variance scale = variance::of_y;
  };

  covariance& join(const covariance& other, bool multiplies);

  std::vector<leaf> leaves_;
  std::vector<std::vector<int>> terms_;
};

// Each has a variance v. With a length l_d for each input, r^2 = sum_d (a_d - b_d)^2 / l_d^2.

/// v exp(-r^2 / 2)
inline covariance squared_exponential() { return covariance(detail::covariance_kind::se); }
/// v exp(-r)
inline covariance matern12() { return covariance(detail::covariance_kind::matern12); }
/// v (1 + s) exp(-s), with s = sqrt(3) r
inline covariance matern32() { return covariance(detail::covariance_kind::matern32); }
/// v (1 + s + s^2 / 3) exp(-s), with s = sqrt(5) r
inline covariance matern52() { return covariance(detail::covariance_kind::matern52); }
/// v (1 + r^2 / (2 alpha))^-alpha
inline covariance rational_quadratic() { return covariance(detail::covariance_kind::rq); }
/// v exp(-2 sum_d sin^2(pi (a_d - b_d) / period_d) / l_d^2)
inline covariance periodic() { return covariance(detail::covariance_kind::periodic); }
/// v for an observation with itself, else 0
inline covariance noise() { return covariance(detail::covariance_kind::noise); }
/// v
inline covariance constant() { return covariance(detail::covariance_kind::constant); }

/// A Gaussian process whose GPU code is compiled at first use, so it runs there from any compiler.
/// Its hyperparameters have names such as "se.length", and take their starts and bounds from the
/// scales of the data.
template <real T = double>
class gp : public gaussian_process<T> {
 public:
  gp(const context& ctx, const gaussian_data& data, const covariance& function,
     index_t members = 1);
};

}  // namespace models
}  // namespace rhodes
