// Matrices on the host, LAPACK's results for them, and their copies in a context.
#pragma once

#include "support/checks.hpp"
#include "support/devices.hpp"

#include <rhodes/linalg.hpp>

#include <limits>
#include <vector>

namespace rhodes::test {

/// Column after column, and always in double.
struct matrix {
  matrix(int height, int width, std::vector<double> entries = {})
      : rows(height), columns(width), values(std::move(entries)) {
    values.resize(std::size_t{1} * rows * columns);
  }
  double& operator()(int i, int j) { return values[std::size_t{1} * j * rows + i]; }
  double operator()(int i, int j) const { return values[std::size_t{1} * j * rows + i]; }

  int rows;
  int columns;
  std::vector<double> values;
};

/// Uniform in [-1, 1).
matrix random_matrix(int rows, int columns, std::uint64_t seed);
/// With singular values from 1 down to 1 / condition; and, if `symmetric`, positive definite.
matrix conditioned(int n, double condition, bool symmetric, std::uint64_t seed);
matrix identity(int n);
matrix transposed(const matrix& a);
/// |A B - C| / (|A| |B|) in the Frobenius norm, summed in long double.
double residual(const matrix& a, const matrix& b, const matrix& c);

template <class T>
matrix rounded(matrix a) {
  for (double& entry : a.values) entry = static_cast<T>(entry);
  return a;
}

struct pivoted {
  matrix factors;
  std::vector<int> rows;

  /// That of L U against P A.
  [[nodiscard]] double residual(const matrix& a) const;
};

/// In the precision T. They throw if LAPACK reports a failure.
template <class T>
struct lapack {
  static matrix cholesky(const matrix& k);
  static pivoted lu(const matrix& a);
  static matrix inverse(const matrix& a);
  static matrix solve(const matrix& a, const matrix& b, bool by_cholesky = false);
};

double log_density_by_lapack(const matrix& k, const std::vector<double>& y);

struct arrangement {
  linalg::order order = linalg::order::column_major;
  int gap = 0;  ///< After each line, and again after each member.
};

/// A batch in a context. Its gaps hold NaN, which must be neither used nor overwritten.
template <class T>
class stored {
 public:
  stored(const context& ctx, const std::vector<matrix>& members, arrangement way = {});
  stored(const context& ctx, index_t count, int rows, int columns, arrangement way = {})
      : stored(ctx, std::vector(count, matrix(rows, columns)), way) {}

  [[nodiscard]] linalg::batch<T> all() { return linalg::matrices(values_, shape_); }
  /// It adds a test failure if a gap was written.
  [[nodiscard]] std::vector<matrix> fetch();

 private:
  linalg::shape shape_;
  state<T> values_;
};

template <class T>
inline constexpr double roundoff = std::numeric_limits<T>::epsilon() / 2;

/// On the GPU, both sides of every change of kernel.
std::vector<int> sizes_for(const context& ctx);

}  // namespace rhodes::test
