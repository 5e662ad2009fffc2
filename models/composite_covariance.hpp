// A sum of products of built-in covariances, as a function that a kernel can call.
#pragma once

#include <rhodes/rhs/gaussian/covariance.hpp>

namespace rhodes::detail {

enum class covariance_kind { se, matern12, matern32, matern52, rq, periodic, noise, constant };

struct composite_covariance {
  static constexpr int max_factors = 32;

  /// Its hyperparameters are the variance, the lengths, and then alpha or the periods.
  struct factor {
    covariance_kind kind;
    int first;
    int term_first;  ///< The whole term's hyperparameters lie in [term_first, term_last).
    int term_last;
    bool ends_term;
    bool in_noise;  ///< Whether its term has a factor of noise.
  };

  factor factors[max_factors];
  int count;

  template <class T>
  [[nodiscard]] RHODES_INLINE T covariance(auto a, auto b, auto theta) const {
    T sum = 0;
    T product = 0;
    for (int f = 0; f < count; ++f) {
      const factor& own = factors[f];
      if (!theta.needs(own.term_first, own.term_last) || (own.in_noise && a != b)) continue;
      product = own.first == own.term_first ? theta[own.first] : product * theta[own.first];
      if (own.kind < covariance_kind::noise) product *= correlation<T>(own, a, b, theta);
      if (own.ends_term) sum += product;
    }
    return sum;
  }

 private:
  template <class T>
  RHODES_INLINE static T correlation(const factor& own, auto a, auto b, auto theta) {
    using number = decltype(a[0]);
    const int lengths = own.first + 1;
    const int shape = lengths + a.size();
    T r2 = 0;
    for (int d = 0; d < a.size(); ++d) {
      const number apart = a[d] - b[d];
      const T r =
          own.kind == covariance_kind::periodic
              ? sin(number(3.141592653589793) * apart / theta[shape + d]) * 2 / theta[lengths + d]
              : apart / theta[lengths + d];
      r2 += r * r;
    }
    // Every kind is a polynomial times one exponential.
    T exponent = r2 / 2;
    T polynomial = 1;
    if (own.kind == covariance_kind::rq) {
      exponent = theta[shape] * log1p(exponent / theta[shape]);
    } else if (own.kind != covariance_kind::se && own.kind != covariance_kind::periodic) {
      const int twice_order =
          2 * (static_cast<int>(own.kind) - static_cast<int>(covariance_kind::matern12)) + 1;
      exponent = sqrt(r2 * number(twice_order));
      if (twice_order > 1) polynomial += exponent;
      if (twice_order > 3) polynomial += r2 * number(5.0 / 3);
    }
    return polynomial * exp(-exponent);
  }
};

}  // namespace rhodes::detail
