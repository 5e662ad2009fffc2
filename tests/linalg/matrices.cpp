#include "matrices.hpp"

#include <lapacke.h>

#include <algorithm>
#include <numeric>

namespace rhodes::test {
namespace {

template <class T, class Single, class Double, class... Arguments>
void call(Single in_float, Double in_double, Arguments... arguments) {
  const auto routine = std::get<sizeof(T) / 8>(std::pair(in_float, in_double));
  if (routine(LAPACK_COL_MAJOR, arguments...) != 0) throw std::runtime_error("LAPACK failed");
}

template <class T>
std::vector<T> entries_of(const matrix& a) {
  return {a.values.begin(), a.values.end()};
}

template <class T>
matrix shaped_like(const matrix& a, const std::vector<T>& entries) {
  return {a.rows, a.columns, {entries.begin(), entries.end()}};
}

double norm(const matrix& a) {
  return std::sqrt(std::inner_product(a.values.begin(), a.values.end(), a.values.begin(), 0.0));
}

// A <- (A H)' for a random reflection H, which keeps the singular values.
matrix reflected(const matrix& a, std::uint64_t seed) {
  const matrix v = random_matrix(a.rows, 1, seed);
  const double scale = 2 / (norm(v) * norm(v));
  matrix turned = transposed(a);
  for (int j = 0; j < a.rows; ++j) {
    const double along =
        scale * std::inner_product(v.values.begin(), v.values.end(), &turned(0, j), 0.0);
    for (int i = 0; i < a.rows; ++i) turned(i, j) -= along * v(i, 0);
  }
  return turned;
}

}  // namespace

matrix random_matrix(int rows, int columns, std::uint64_t seed) {
  matrix a(rows, columns, random_values(index_t{rows} * columns, seed, 2));
  for (double& entry : a.values) entry -= 1;
  return a;
}

matrix conditioned(int n, double condition, bool symmetric, std::uint64_t seed) {
  matrix a(n, n);
  for (int i = 0; i < n; ++i) {
    const int place = symmetric ? i : (i + n / 2) % n;
    a(place, i) = std::pow(condition, -std::fmod(i * 0.618034, 1.0));
  }
  for (std::uint64_t turn = 0; turn < 6; ++turn)
    a = reflected(a, 16 * seed + (symmetric ? turn / 2 : turn));
  return a;
}

matrix identity(int n) {
  matrix a(n, n);
  for (int i = 0; i < n; ++i) a(i, i) = 1;
  return a;
}

matrix transposed(const matrix& a) {
  matrix turned(a.columns, a.rows);
  for (int j = 0; j < a.columns; ++j) {
    for (int i = 0; i < a.rows; ++i) turned(j, i) = a(i, j);
  }
  return turned;
}

double residual(const matrix& a, const matrix& b, const matrix& c) {
  const matrix by_rows = transposed(a);
  matrix left = c;
#pragma omp parallel for if (c.values.size() > 4096)
  for (int j = 0; j < c.columns; ++j) {
    for (int i = 0; i < c.rows; ++i) {
      long double sum = -c(i, j);
      for (int k = 0; k < b.rows; ++k) sum += static_cast<long double>(by_rows(k, i)) * b(k, j);
      left(i, j) = static_cast<double>(sum);
    }
  }
  return norm(left) / (norm(a) * norm(b));
}

double pivoted::residual(const matrix& a) const {
  matrix l = identity(a.rows);
  matrix u(a.rows, a.rows);
  matrix permuted = a;
  for (int j = 0; j < a.rows; ++j) {
    for (int i = 0; i < a.rows; ++i) {
      (i > j ? l : u)(i, j) = factors(i, j);
      permuted(i, j) = a.values.at(std::size_t{1} * j * a.rows + rows[i]);
    }
  }
  return test::residual(l, u, permuted) * norm(l) * norm(u) / norm(a);
}

template <class T>
matrix lapack<T>::cholesky(const matrix& k) {
  std::vector<T> work = entries_of<T>(k);
  call<T>(LAPACKE_spotrf, LAPACKE_dpotrf, 'L', k.rows, work.data(), k.rows);
  matrix l = shaped_like(k, work);
  for (int j = 0; j < k.rows; ++j) std::fill_n(&l(0, j), j, 0);
  return l;
}

template <class T>
pivoted lapack<T>::lu(const matrix& a) {
  std::vector<T> work = entries_of<T>(a);
  std::vector<int> swaps(a.rows);
  call<T>(LAPACKE_sgetrf, LAPACKE_dgetrf, a.rows, a.rows, work.data(), a.rows, swaps.data());
  std::vector<int> rows(a.rows);
  std::iota(rows.begin(), rows.end(), 0);
  for (int i = 0; i < a.rows; ++i) std::swap(rows[i], rows[swaps[i] - 1]);
  return {shaped_like(a, work), rows};
}

template <class T>
matrix lapack<T>::inverse(const matrix& a) {
  std::vector<T> work = entries_of<T>(a);
  std::vector<int> swaps(a.rows);
  call<T>(LAPACKE_sgetrf, LAPACKE_dgetrf, a.rows, a.rows, work.data(), a.rows, swaps.data());
  call<T>(LAPACKE_sgetri, LAPACKE_dgetri, a.rows, work.data(), a.rows, swaps.data());
  return shaped_like(a, work);
}

template <class T>
matrix lapack<T>::solve(const matrix& a, const matrix& b, bool by_cholesky) {
  const int n = a.rows;
  std::vector<T> work = entries_of<T>(a);
  std::vector<T> x = entries_of<T>(b);
  std::vector<int> swaps(n);
  if (by_cholesky)
    call<T>(LAPACKE_sposv, LAPACKE_dposv, 'L', n, b.columns, work.data(), n, x.data(), n);
  else
    call<T>(LAPACKE_sgesv, LAPACKE_dgesv, n, b.columns, work.data(), n, swaps.data(), x.data(), n);
  return shaped_like(b, x);
}

double log_density_by_lapack(const matrix& k, const std::vector<double>& y) {
  const matrix l = lapack<double>::cholesky(k);
  const matrix alpha = lapack<double>::solve(k, {k.rows, 1, y});
  double sum = 0;
  for (int i = 0; i < k.rows; ++i)
    sum -= y[i] * alpha(i, 0) / 2 + std::log(l(i, i) * std::sqrt(2 * M_PI));
  return sum;
}

template <class T>
stored<T>::stored(const context& ctx, const std::vector<matrix>& members, arrangement way) {
  const int rows = members[0].rows;
  const int columns = members[0].columns;
  const bool by_columns = way.order == linalg::order::column_major;
  const index_t leading = (by_columns ? rows : columns) + way.gap;
  const index_t stride = leading * (by_columns ? columns : rows) + way.gap;
  shape_ = {std::ssize(members), rows, columns, way.order, leading, stride};
  std::vector<T> all(members.size() * stride, std::numeric_limits<T>::quiet_NaN());
  for (index_t m = 0; m < shape_.count; ++m) {
    for (int e = 0; e < rows * columns; ++e) {
      const int i = e % rows;
      const int j = e / rows;
      all[m * stride + (by_columns ? j * leading + i : i * leading + j)] =
          static_cast<T>(members[m](i, j));
    }
  }
  values_ = state<T>(ctx, all);
}

template <class T>
std::vector<matrix> stored<T>::fetch() {
  std::vector<T> copy = values_.to_host();
  const linalg::batch<T> on_host = linalg::matrices(view<T>(copy.data(), std::ssize(copy)), shape_);
  std::vector<matrix> members(shape_.count, matrix(on_host.rows, on_host.columns));
  for (index_t m = 0; m < shape_.count; ++m) {
    for (int e = 0; e < on_host.rows * on_host.columns; ++e) {
      members[m].values[e] = std::exchange(on_host(m, e % on_host.rows, e / on_host.rows), NAN);
    }
  }
  EXPECT_TRUE(std::all_of(copy.begin(), copy.end(), [](T gap) { return std::isnan(gap); }));
  return members;
}

std::vector<int> sizes_for(const context& ctx) {
  if (!ctx.on_gpu()) return {1, 2, 3, 12, 33, 100};
  return {1,   2,   3,   4,   5,   8,   9,   10,  12,  16,  17,  19,  20,  23,
          24,  25,  32,  33,  35,  36,  39,  40,  48,  49,  55,  56,  64,  65,
          71,  72,  80,  81,  87,  88,  100, 103, 104, 105, 112, 113, 128, 129,
          135, 136, 143, 144, 160, 161, 207, 208, 209, 271, 272, 289, 513};
}

template struct lapack<float>;
template struct lapack<double>;
template class stored<float>;
template class stored<double>;

}  // namespace rhodes::test
