// Every operation beside LAPACK, in each arrangement, on matrices that are ill-conditioned or need
// pivoting.
#include "matrices.hpp"

#include <algorithm>
#include <numeric>

namespace rhodes::test {
namespace {

using linalg::order;

RHODES_DEVICE_SUITE(BesideLapack);

template <class T>
struct trial {
  /// The last member is ill-conditioned. Small matrices come in enough to fill several blocks.
  [[nodiscard]] std::vector<matrix> members(bool symmetric) const {
    std::vector<matrix> all;
    const int count = n < 12 ? 70 : n < 40 ? 7 : 2;
    const double worst = sizeof(T) == 4 ? 1e3 : 1e11;
    for (int m = 0; m < count; ++m) {
      const bool last = m == count - 1;
      matrix a = symmetric || last ? conditioned(n, last ? worst : 10, symmetric, n + m)
                                   : random_matrix(n, n, 100 * n + m);
      if (!symmetric && !last && n > 1) a(0, 0) = 0;
      all.push_back(rounded<T>(a));
    }
    return all;
  }

  [[nodiscard]] std::vector<matrix> sides(std::size_t count, int columns) const {
    std::vector<matrix> all;
    all.reserve(count);
    for (std::size_t m = 0; m < count; ++m)
      all.push_back(rounded<T>(random_matrix(n, columns, 7 + m)));
    return all;
  }

  /// LAPACK's own residual can be zero by luck.
  static void expect_as_good(double ours, double lapacks) {
    EXPECT_LE(ours, 4 * std::max(lapacks, roundoff<T>));
  }

  int n;
  arrangement in;
  arrangement out;
};

// The four pairs of orders take turns, with gaps and without.
template <class Check>
void for_each_trial(const context& ctx, const Check& check) {
  int turn = 0;
  const auto run = [&]<class T>(T, int n) {
    SCOPED_TRACE(detail::text("n = ", n, ", ", 8 * sizeof(T), " bits, turn ", turn));
    const auto way = [&](int bit) {
      return arrangement{(turn >> bit) % 2 == 0 ? order::column_major : order::row_major, turn % 3};
    };
    check(trial<T>{n, way(0), way(1)});
    ++turn;
  };
  for (const int n : sizes_for(ctx)) {
    for (int repeat = 0; repeat < (n < 40 || n == 209 || n == 272 ? 4 : 1); ++repeat) run(0.0F, n);
    for (int repeat = 0; repeat < (n < 40 || n == 161 || n == 208 ? 5 : 2); ++repeat) run(0.0, n);
  }
}

std::vector<matrix> lower_only(std::vector<matrix> members) {
  for (matrix& k : members) {
    for (int j = 0; j < k.rows; ++j) std::fill_n(&k(0, j), j, NAN);
  }
  return members;
}

// `l(i, j)` gives the Cholesky factor.
long double log_density_from(const auto& l, const std::vector<double>& y) {
  std::vector<long double> z(y.begin(), y.end());
  long double sum = 0;
  for (int i = 0; i < std::ssize(z); ++i) {
    for (int j = 0; j < i; ++j) z[i] -= l(i, j) * z[j];
    z[i] /= l(i, i);
    sum -= z[i] * z[i] / 2 + std::log(l(i, i) * std::sqrt(2 * M_PIl));
  }
  return sum;
}

long double precise_log_density(const matrix& k, const std::vector<double>& y) {
  std::vector<long double> values(k.values.begin(), k.values.end());
  const auto l = [&](int i, int j) -> long double& { return values[j * k.rows + i]; };
  for (int i = 0; i < k.rows; ++i) {
    for (int j = 0; j <= i; ++j) {
      for (int m = 0; m < j; ++m) l(i, j) -= l(i, m) * l(j, m);
      l(i, j) = j == i ? std::sqrt(l(i, j)) : l(i, j) / l(j, j);
    }
  }
  return log_density_from(l, y);
}

TEST_P(BesideLapack, Cholesky) {
  for_each_trial(ctx(), [&]<class T>(const trial<T>& it) {
    const std::vector<matrix> k = it.members(true);
    stored<T> given(ctx(), lower_only(k), it.in);
    stored<T> factors(ctx(), std::ssize(k), it.n, it.n, it.out);
    linalg::cholesky(ctx(), given.all(), factors.all()).check();
    linalg::cholesky(ctx(), given.all(), given.all()).check();
    for (const std::vector<matrix>& l : {factors.fetch(), given.fetch()}) {
      for (std::size_t m = 0; m < k.size(); ++m) {
        const matrix theirs = lapack<T>::cholesky(k[m]);
        it.expect_as_good(residual(l[m], transposed(l[m]), k[m]),
                          residual(theirs, transposed(theirs), k[m]));
        EXPECT_TRUE(it.n == 1 || l[m](0, it.n - 1) == 0);
      }
    }
  });
}

TEST_P(BesideLapack, LogDensityAndDeterminant) {
  for_each_trial(ctx(), [&]<class T>(const trial<T>& it) {
    std::vector<matrix> k = it.members(true);
    k.pop_back();
    const index_t count = std::ssize(k);
    const std::vector<matrix> y = it.sides(k.size(), 1);
    const matrix mean = rounded<T>(random_matrix(it.n, 1, 1));
    stored<T> given(ctx(), lower_only(k), it.in);
    state<T> densities(ctx(), count);
    state<T> determinants(ctx(), count);
    linalg::log_density(ctx(), given.all(), stored<T>(ctx(), y, it.out).all(),
                        stored<T>(ctx(), {mean}).all(), densities)
        .check();
    linalg::log_determinant(ctx(), given.all(), determinants).check();
    const std::vector<matrix> after = given.fetch();
    for (index_t m = 0; m < count; ++m) {
      std::vector<double> away = y[m].values;
      for (int i = 0; i < it.n; ++i) away[i] -= mean(i, 0);
      const double tolerance = 200 * it.n * roundoff<T>;
      EXPECT_NEAR(densities.at(m), log_density_by_lapack(k[m], away), tolerance);
      EXPECT_NEAR(
          determinants.at(m),
          -2 * log_density_by_lapack(k[m], std::vector<double>(it.n)) - it.n * std::log(2 * M_PI),
          tolerance);
      EXPECT_EQ(after[m](it.n - 1, 0), k[m](it.n - 1, 0));
    }
  });
}

// Rounding errors cancel at random in one member, so this takes the root mean square of many.
TEST_P(BesideLapack, LogDensitiesOfIllConditionedMatrices) {
  const auto check = [&]<class T>(T, int n, double condition) {
    constexpr int count = 40;
    std::vector<matrix> k;
    k.reserve(count);
    for (int m = 0; m < count; ++m) k.push_back(rounded<T>(conditioned(n, condition, true, m)));
    const matrix y = rounded<T>(random_matrix(n, 1, 2));
    state<T> found(ctx(), count);
    linalg::log_density(ctx(), stored<T>(ctx(), k).all(), stored<T>(ctx(), {y}).all(), found)
        .check();
    double ours = 0;
    double lapacks = 0;
    for (int m = 0; m < count; ++m) {
      const long double exact = precise_log_density(k[m], y.values);
      const auto squared_error = [exact](long double x) { return std::pow(x / exact - 1, 2); };
      ours += squared_error(found.at(m));
      lapacks += squared_error(log_density_from(lapack<T>::cholesky(k[m]), y.values));
    }
    SCOPED_TRACE(detail::text("n = ", n, ", ", 8 * sizeof(T), " bits"));
    trial<T>::expect_as_good(std::sqrt(ours / count), std::sqrt(lapacks / count));
  };
  for (const int n : {30, 100}) {
    check(0.0F, n, 1e4);
    check(0.0, n, 1e11);
  }
}

TEST_P(BesideLapack, PivotedFactors) {
  for_each_trial(ctx(), [&]<class T>(const trial<T>& it) {
    const std::vector<matrix> a = it.members(false);
    const index_t count = std::ssize(a);
    stored<T> given(ctx(), a, it.in);
    stored<T> apart(ctx(), count, it.n, it.n, it.out);
    const detail::buffer<int> rows(ctx(), count * it.n);
    for (stored<T>* out : {&apart, &given}) {
      linalg::lu(ctx(), given.all(), out->all(), rows.values()).check();
      const std::vector<matrix> factors = out->fetch();
      for (index_t m = 0; m < count; ++m) {
        const pivoted ours{factors[m], ctx().to_host(rows.values().part(m * it.n, it.n))};
        it.expect_as_good(ours.residual(a[m]), lapack<T>::lu(a[m]).residual(a[m]));
      }
    }
  });
}

TEST_P(BesideLapack, Inverse) {
  for_each_trial(ctx(), [&]<class T>(const trial<T>& it) {
    const std::vector<matrix> a = it.members(false);
    stored<T> given(ctx(), a, it.in);
    stored<T> apart(ctx(), std::ssize(a), it.n, it.n, it.out);
    for (stored<T>* out : {&apart, &given}) {
      linalg::inverse(ctx(), given.all(), out->all()).check();
      const std::vector<matrix> x = out->fetch();
      for (std::size_t m = 0; m < a.size(); ++m) {
        it.expect_as_good(residual(x[m], a[m], identity(it.n)),
                          residual(lapack<T>::inverse(a[m]), a[m], identity(it.n)));
      }
    }
  });
}

TEST_P(BesideLapack, Solves) {
  int turn = 0;
  for_each_trial(ctx(), [&]<class T>(const trial<T>& it) {
    const int columns = std::array{1, 3, 1, 19, 70}[turn++ % 5];
    for (const bool symmetric : {false, true}) {
      const std::vector<matrix> a = it.members(symmetric);
      const std::vector<matrix> b = it.sides(a.size(), columns);
      stored<T> given(ctx(), a, it.in);
      stored<T> sides(ctx(), b, it.out);
      stored<T> apart(ctx(), std::ssize(a), it.n, columns, it.in);
      linalg::solve(ctx(), given.all(), sides.all(), apart.all()).check();
      if (symmetric) {
        linalg::cholesky(ctx(), given.all(), given.all()).check();
        linalg::cholesky_solve(ctx(), given.all(), sides.all(), sides.all()).check();
      } else {
        const detail::buffer<int> rows(ctx(), std::ssize(a) * it.n);
        linalg::lu(ctx(), given.all(), given.all(), rows.values()).check();
        linalg::lu_solve(ctx(), given.all(), rows.values(), sides.all(), sides.all()).check();
      }
      const std::array found{apart.fetch(), sides.fetch()};
      for (std::size_t m = 0; m < a.size(); ++m) {
        for (const int way : {0, 1}) {
          const matrix theirs = lapack<T>::solve(a[m], b[m], symmetric && way == 1);
          it.expect_as_good(residual(a[m], found.at(way)[m], b[m]), residual(a[m], theirs, b[m]));
        }
      }
    }
  });
}

TEST_P(BesideLapack, OneMatrixServesAllMembers) {
  for (const int n : {5, 100, 300}) {
    const trial<double> it{n, {}, {}};
    const matrix k = conditioned(n, 100, true, 1);
    const matrix l = lapack<double>::cholesky(k);
    const std::vector<matrix> b = it.sides(3, 2);
    stored<double> sides(ctx(), b);
    stored<double> x(ctx(), 3, n, 2);
    const auto expect_solved = [&](const matrix& a, const linalg::report& outcome) {
      outcome.check();
      const std::vector<matrix> found = x.fetch();
      for (int m = 0; m < 3; ++m) EXPECT_LT(residual(a, found[m], b[m]), 4 * roundoff<double>);
    };
    stored<double> lower(ctx(), lower_only({l}));
    expect_solved(k, linalg::solve(ctx(), stored<double>(ctx(), {k}).all(), sides.all(), x.all()));
    expect_solved(l, linalg::triangular_solve(ctx(), lower.all(), linalg::triangle::lower,
                                              sides.all(), x.all()));
    expect_solved(transposed(l),
                  linalg::triangular_solve(ctx(), lower.all().transposed(), linalg::triangle::upper,
                                           sides.all(), x.all()));
  }
}

// det(2 P) is 2^n times the sign of the permutation P.
TEST_P(BesideLapack, DeterminantsOfShuffles) {
  for (const int n : {1, 2, 7, 40, 230}) {
    std::vector<matrix> a;
    std::vector<double> expected;
    for (int swaps = 0; swaps < 6; ++swaps) {
      std::vector<int> places(n);
      std::iota(places.begin(), places.end(), 0);
      expected.push_back(swaps == 5 ? -1 : 1);
      for (const double draw : random_values(n > 1 ? swaps : 0, swaps, n - 1)) {
        std::swap(places[0], places[1 + static_cast<int>(draw)]);
        expected.back() *= -1;
      }
      a.emplace_back(n, n);
      for (int j = 0; j < n; ++j) a.back()(places[j], j) = swaps == 5 && j == 0 ? -2 : 2;
    }
    stored<double> factors(ctx(), a);
    const detail::buffer<int> rows(ctx(), index_t{6} * n);
    state<double> logarithms(ctx(), 6);
    state<double> signs(ctx(), 6);
    linalg::lu(ctx(), factors.all(), factors.all(), rows.values()).check();
    linalg::lu_log_determinant(ctx(), factors.all(), rows.values(), logarithms, signs).check();
    EXPECT_EQ(signs.to_host(), expected);
    EXPECT_LT(largest_difference(logarithms.to_host(), std::vector(6, n * std::log(2.0))), 1e-12);
  }
}

}  // namespace
}  // namespace rhodes::test
