// Members that fail, batches that are large, and calls that are refused.
#include "matrices.hpp"
#include "support/gpus.hpp"

#include <algorithm>

namespace rhodes::test {
namespace {

using linalg::failed_member;
using linalg::status;
using failures = std::vector<failed_member>;

RHODES_DEVICE_SUITE(Members);

bool is_all_nan(const matrix& a) {
  return std::all_of(a.values.begin(), a.values.end(), [](double x) { return std::isnan(x); });
}

// Members 0, 2, 4, 6 and 8 are good.
std::vector<matrix> with_bad_members(int n) {
  std::vector<matrix> all;
  all.reserve(9);
  for (int m = 0; m < 9; ++m) all.push_back(conditioned(n, 10, true, m));
  all[1] = matrix(n, n, std::vector(std::size_t{1} * n * n, 1.0));
  all[3] = matrix(n, n, std::vector<double>(std::size_t{1} * n * n, NAN));
  all[5](n - 1, n - 1) = -5;
  all[7](0, 0) = -1;
  all[7](n - 1, n / 2) = HUGE_VAL;
  return all;
}

template <class T>
void expect_undisturbed(const context& ctx, int n) {
  SCOPED_TRACE(detail::text("n = ", n, ", ", 8 * sizeof(T), " bits"));
  const std::vector<matrix> mixed = with_bad_members(n);
  std::vector<matrix> good = mixed;
  for (const int m : {1, 3, 5, 7}) good[m] = mixed[0];
  const failures definite{{1, status::indefinite},
                          {3, status::not_finite},
                          {5, status::indefinite},
                          {7, status::not_finite}};
  const failures regular{{1, status::singular}, {3, status::not_finite}, {7, status::not_finite}};
  stored<T> y(ctx, {random_matrix(n, 1, 3)});

  const auto check = [&](const failures& expected, int rows, int columns, const auto& operation) {
    stored<T> clean(ctx, 9, rows, columns);
    stored<T> out(ctx, 9, rows, columns);
    operation(stored<T>(ctx, good).all(), clean.all()).check();
    EXPECT_EQ(operation(stored<T>(ctx, mixed).all(), out.all()).failures(), expected);
    const std::vector<matrix> found = out.fetch();
    const std::vector<matrix> wanted = clean.fetch();
    for (const failed_member each : expected) EXPECT_TRUE(is_all_nan(found[each.member]));
    for (int m = 0; m < 9; m += 2) EXPECT_EQ(found[m].values, wanted[m].values);
  };
  const detail::buffer<int> rows(ctx, index_t{9} * n);
  check(definite, n, n, [&](auto k, auto out) { return linalg::cholesky(ctx, k, out); });
  check(definite, 1, 1, [&](auto k, auto out) {
    return linalg::log_density(ctx, k, y.all(), detail::extent_of(out));
  });
  check(regular, n, n, [&](auto a, auto out) { return linalg::inverse(ctx, a, out); });
  check(regular, n, n, [&](auto a, auto out) { return linalg::lu(ctx, a, out, rows.values()); });
  check(regular, n, 1, [&](auto a, auto out) { return linalg::solve(ctx, a, y.all(), out); });
}

void expect_undisturbed(const context& ctx, std::initializer_list<int> sizes) {
  for (const int n : sizes) {
    expect_undisturbed<float>(ctx, n);
    expect_undisturbed<double>(ctx, n);
  }
}

// These are apart so that a race checker can finish the first.
TEST_P(Members, ThatAreSmallFailAlone) { expect_undisturbed(ctx(), {2, 3, 4, 7, 16, 31, 40}); }
TEST_P(Members, ThatAreLargeFailAlone) { expect_undisturbed(ctx(), {100, 150, 280}); }

TEST_P(Members, AreNamedInTheError) {
  stored<double> k(ctx(), with_bad_members(3));
  EXPECT_TRUE(throws<linalg::member_error>(
      "4 of 9 members failed: member 1 is not positive definite, member 3 is not finite",
      [&] { linalg::cholesky(ctx(), k.all(), k.all()).check(); }));
}

TEST_P(Members, WithAnObservationThatIsNotFiniteFailAlone) {
  for (const int n : {3, 50, 280}) {
    std::vector<matrix> y(3, random_matrix(n, 1, 1));
    y[1](n / 2, 0) = NAN;
    stored<double> k(ctx(), {identity(n)});
    stored<double> sides(ctx(), y);
    state<double> out(ctx(), 3);
    const failures second{{1, status::not_finite}};
    EXPECT_EQ(linalg::log_density(ctx(), k.all(), sides.all(), out).failures(), second);
    EXPECT_NEAR(out.at(2), log_density_by_lapack(identity(n), y[2].values), 1e-11);
    EXPECT_EQ(linalg::cholesky_solve(ctx(), k.all(), sides.all(), sides.all()).failures(), second);
  }
}

// Whole numbers, with the last row the sum of two others. Rounding leaves the last pivot near zero.
TEST_P(Members, ThatAreSingularBehindRoundingAreFound) {
  for (const int n : {3, 16, 100, 220}) {
    std::vector<matrix> a;
    for (int m = 0; m < (n > 100 ? 10 : 200); ++m) {
      matrix& made = a.emplace_back(random_matrix(n, n, m));
      for (double& entry : made.values) entry = std::round(50 * entry);
      for (int j = 0; j < n; ++j) made(n - 1, j) = made(0, j) + made(1, j);
    }
    const auto check = [&]<class T>(T) {
      stored<T> given(ctx(), a);
      const detail::buffer<int> rows(ctx(), std::ssize(a) * n);
      const std::size_t by_lu =
          linalg::lu(ctx(), stored<T>(ctx(), a).all(), given.all(), rows.values())
              .failures()
              .size();
      EXPECT_GE(by_lu, a.size() * 98 / 100) << n;
      EXPECT_EQ(linalg::inverse(ctx(), stored<T>(ctx(), a).all(), given.all()).failures().size(),
                a.size())
          << n;
    };
    check(0.0F);
    check(0.0);
  }
}

TEST_P(Members, WithAnInfiniteFactorAreNotSolved) {
  for (const int n : {2, 600}) {
    matrix l = identity(n);
    l(0, 0) = HUGE_VAL;
    stored<double> x(ctx(), {random_matrix(n, 1, 1)});
    EXPECT_EQ(linalg::cholesky_solve(ctx(), stored<double>(ctx(), {l}).all(), x.all(), x.all())
                  .failures(),
              (failures{{0, status::not_finite}}));
  }
}

TEST_P(Members, WithInterchangesForAnOrderAreNotSolved) {
  for (const int n : {2, 50, 600}) {
    stored<double> x(ctx(), {random_matrix(n, 1, 1)});
    const detail::buffer<int> swaps(ctx(), std::vector(n, n - 1));
    EXPECT_EQ(linalg::lu_solve(ctx(), stored<double>(ctx(), {identity(n)}).all(), swaps.values(),
                               x.all(), x.all())
                  .failures()
                  .size(),
              1);
  }
}

TEST_P(Members, ThatAreBadlyScaledAreNotSingular) {
  for (const int n : {3, 60, 280}) {
    matrix k = random_matrix(n, n, 2);
    for (int i = 0; i < n; ++i) k(i, i) = n;
    for (int e = 0; e < n * n; ++e) k.values[e] *= std::pow(1e20, e % n % 3 + e / n % 3 - 2);
    stored<double> out(ctx(), 1, n, n);
    EXPECT_EQ(linalg::cholesky(ctx(), stored<double>(ctx(), {k}).all(), out.all()).failures(),
              failures());
    state<double> logarithm(ctx(), 1);
    EXPECT_EQ(
        linalg::log_determinant(ctx(), stored<double>(ctx(), {k}).all(), logarithm).failures(),
        failures());
    EXPECT_EQ(linalg::inverse(ctx(), stored<double>(ctx(), {k}).all(), out.all()).failures(),
              failures());
  }
}

TEST_P(Members, GetJitterOnlyIfTheyNeedIt) {
  for (const int n : {2, 20, 100, 280}) {
    std::vector<matrix> k(4, identity(n));
    k[1](n - 1, n - 1) = -0.005;
    k[2](0, 0) = -1e3;
    k[3](0, 0) = NAN;
    const std::vector<double> y(n, 0.5);
    const linalg::cholesky_options options{.jitter = 1e-4, .retries = 4};
    stored<double> given(ctx(), k);
    state<double> out(ctx(), 4);
    const linalg::report outcome = linalg::log_density(
        ctx(), given.all(), stored<double>(ctx(), {{n, 1, y}}).all(), out, options);
    EXPECT_EQ(outcome.failures(), (failures{{2, status::indefinite}, {3, status::not_finite}}));
    EXPECT_LT(largest_difference(outcome.jitter(), std::vector{0.0, 0.01, 0.1, 0.0}), 1e-15);
    for (int i = 0; i < n; ++i) k[1](i, i) += 0.01;
    for (const int m : {0, 1}) EXPECT_NEAR(out.at(m), log_density_by_lapack(k[m], y), 1e-10);

    EXPECT_EQ(linalg::cholesky(ctx(), given.all(), given.all(), options).failures(),
              outcome.failures());
    EXPECT_LT(largest_difference(given.fetch()[1].values, lapack<double>::cholesky(k[1]).values),
              1e-14);
  }
}

TEST_P(Members, ComeInAnyNumber) {
  constexpr index_t count = 524'281;
  std::vector<double> entries;
  std::vector<double> inverses;
  std::vector<double> determinants;
  for (const double a : random_values(count, 1)) {
    entries.insert(entries.end(), {1 + a, 1, 1, 2});
    const double determinant = 1 + 2 * a;
    for (const double cofactor : {2.0, -1.0, -1.0, 1 + a})
      inverses.push_back(cofactor / determinant);
    determinants.push_back(std::log(determinant));
  }
  state<double> values(ctx(), entries);
  state<double> out(ctx(), count);
  const auto all = linalg::matrices(values, {.count = count, .rows = 2});
  linalg::log_determinant(ctx(), all, out).check();
  linalg::inverse(ctx(), all, all).check();
  EXPECT_LT(largest_difference(out.to_host(), determinants), 1e-14);
  EXPECT_LT(largest_difference(values.to_host(), inverses), 1e-14);
  EXPECT_EQ(linalg::inverse(ctx(), all.members(0, 0), all.members(0, 0)).failures(), failures());
}

TEST_P(Members, OfManySolvesEachGetTheirOwnAnswer) {
  constexpr index_t count = 65'536;
  constexpr int n = 12;
  std::vector<double> a = random_values(count * n * n, 1);
  const std::vector<double> x = random_values(count * n, 2);
  std::vector<double> b(x.size());
  for (index_t row = 0; row < count * n; ++row) {
    a[row * n + (row + 5) % n] += n;
    for (int j = 0; j < n; ++j) b[row] += a[row * n + j] * x[row / n * n + j];
  }
  state<double> sides(ctx(), b);
  const auto vectors = linalg::vectors(sides, count, n);
  linalg::solve(ctx(), linalg::matrices(state<double>(ctx(), a), {.count = count, .rows = n}),
                vectors, vectors)
      .check();
  EXPECT_LT(largest_difference(sides.to_host(), x), 1e-13);
}

TEST_P(Members, NeedNoWorkspaceOfTheirMatricesSize) {
  constexpr index_t count = 64;
  const int n = has_ample_shared_memory(ctx()) ? 128 : 64;
  stored<double> k(ctx(), std::vector(count, identity(n)));
  stored<double> y(ctx(), 1, n, 1);
  state<double> out(ctx(), count);
  ctx().reset_peak_memory();
  linalg::log_density(ctx(), k.all(), y.all(), out, {.jitter = 1e-9}).check();
  linalg::cholesky(ctx(), k.all(), k.all()).check();
  linalg::inverse(ctx(), k.all(), k.all()).check();
  EXPECT_LE(ctx().memory().peak - ctx().memory().current, 16 * count);
}

TEST_P(Members, GoInChunksWhereMemoryIsShort) {
  constexpr int n = 280;
  constexpr index_t count = 9;
  const context tight({.device = GetParam(), .memory_limit = sizeof(double) * n * n * (count + 9)});
  const std::vector<matrix> k = with_bad_members(n);
  const matrix y = random_matrix(n, 1, 1);
  stored<double> given(tight, k);
  stored<double> sides(tight, std::vector(count, y));
  state<double> out(tight, count);
  EXPECT_EQ(linalg::log_density(tight, given.all(), sides.all(), out).failures().size(), 4);
  EXPECT_NEAR(out.at(8), log_density_by_lapack(k[8], y.values), 1e-9);
  EXPECT_EQ(linalg::solve(tight, given.all(), sides.all(), sides.all()).failures().size(), 3);
  EXPECT_LT(residual(k[8], sides.fetch()[8], y), 1e-15);
  EXPECT_EQ(linalg::inverse(tight, given.all(), given.all()).failures().back().member, 7);
  EXPECT_LT(residual(given.fetch()[8], k[8], identity(n)), 1e-15);
}

TEST_P(Members, ThatDoNotFitTogetherAreRefused) {
  state<double> values(ctx(), 36);
  state<double> out(ctx(), 4);
  const auto k = linalg::matrices(values, {.count = 4, .rows = 3});
  EXPECT_REFUSED("do not fit in 36", linalg::matrices(values, {.count = 5, .rows = 3}));
  EXPECT_REFUSED("leading dimension 2", linalg::matrices(values, {.rows = 3, .leading = 2}));
  EXPECT_REFUSED("stride 8", linalg::matrices(values, {.count = 2, .rows = 3, .stride = 8}));
  EXPECT_REFUSED("needs a row", linalg::matrices(values, {}));
  EXPECT_REFUSED("2^31", linalg::matrices(values, {.rows = 50'000}));
  EXPECT_REFUSED("y is 4 by 1, but must be 3 by 1",
                 linalg::log_density(ctx(), k, linalg::vectors(values, 1, 4), out));
  EXPECT_REFUSED("y has 2 members",
                 linalg::log_density(ctx(), k, linalg::vectors(values, 2, 3), out));
  EXPECT_REFUSED("overlaps", linalg::inverse(ctx(), k.members(0, 3), k.members(1, 3)));
  EXPECT_REFUSED("overlaps", linalg::inverse(ctx(), k, k.transposed()));
  EXPECT_REFUSED("overlaps", linalg::solve(ctx(), k, k, k));
  EXPECT_REFUSED("must be 3 by 3", linalg::inverse(ctx(), k.block(0, 0, 3, 2), k));
  EXPECT_REFUSED("jitter", linalg::cholesky(ctx(), k, k, {.jitter = -1}));
}

}  // namespace
}  // namespace rhodes::test
