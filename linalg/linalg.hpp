// Linear algebra on batches of matrices; docs/linear-algebra.md describes it.
//
// Every function queues its work on the context's stream and returns. An input that has one member
// is shared by all. An output may be the very same batch as the input that it replaces, but must
// not otherwise overlap anything. A member whose factorisation fails gets NaN for its results. They
// throw `input_error` for shapes that do not fit together and for memory that is not the context's.
#pragma once

#include <rhodes/linalg/dense/shape.hpp>
#include <rhodes/linalg/report.hpp>

namespace rhodes::linalg {

/// A batch that is only read. It takes no part in deducing T.
template <class T>
using input = std::type_identity_t<batch<const T>>;

/// Of the functions that factor a positive definite K.
struct cholesky_options {
  /// If positive, a member that is not positive definite is tried again with this on its diagonal,
  /// then with ten times as much, and so on, `retries` times at most.
  double jitter = 0;
  int retries = 6;
  /// Memory for the report, with a value for each member. By default the report has its own.
  view<status> statuses{};
  view<double> added{};
};

/// Which half of a matrix is read, with its diagonal.
enum class triangle { lower, upper };

/// K = L L', from the lower triangle of K. L gets zeros above its diagonal.
template <real T>
report cholesky(const context& ctx, input<T> k, batch<T> l, const cholesky_options& options = {});

/// log det K, from the lower triangle of a positive definite K.
template <class S, real T = std::remove_const_t<S>>
report log_determinant(const context& ctx, batch<S> k, std::type_identity_t<view<T>> out,
                       const cholesky_options& options = {});

/// The logarithm of the Gaussian density at y, from the lower triangle of the covariance K.
template <class S, real T = std::remove_const_t<S>>
report log_density(const context& ctx, batch<S> k, input<T> y, input<T> mean,
                   std::type_identity_t<view<T>> out, const cholesky_options& options = {});

/// The same with a mean of zero.
template <class S, real T = std::remove_const_t<S>>
report log_density(const context& ctx, batch<S> k, input<T> y, std::type_identity_t<view<T>> out,
                   const cholesky_options& options = {}) {
  return log_density(ctx, k, y, batch<const T>{}, out, options);
}

/// P A = L U by partial pivoting. `factors` gets U and, below the diagonal, L. `rows` gets n
/// numbers for each member: row i of P A is row `rows[i]` of A, from 0.
template <real T>
report lu(const context& ctx, input<T> a, batch<T> factors, view<int> rows,
          view<status> statuses = {});

/// log |det A| and the sign of det A, from what `lu` gave.
template <class S, real T = std::remove_const_t<S>>
report lu_log_determinant(const context& ctx, batch<S> factors, view<const int> rows,
                          std::type_identity_t<view<T>> out, std::type_identity_t<view<T>> signs,
                          view<status> statuses = {});

/// By partial pivoting.
template <real T>
report inverse(const context& ctx, input<T> a, batch<T> out, view<status> statuses = {});

/// A X = B, by partial pivoting. Each column of B is a right-hand side.
template <real T>
report solve(const context& ctx, input<T> a, input<T> b, batch<T> x, view<status> statuses = {});

/// The same from what `cholesky` gave.
template <real T>
report cholesky_solve(const context& ctx, input<T> l, input<T> b, batch<T> x,
                      view<status> statuses = {});

/// The same from what `lu` gave.
template <real T>
report lu_solve(const context& ctx, input<T> factors, view<const int> rows, input<T> b, batch<T> x,
                view<status> statuses = {});

/// The same for one triangle of A.
template <real T>
report triangular_solve(const context& ctx, input<T> a, triangle which, input<T> b, batch<T> x,
                        view<status> statuses = {});

}  // namespace rhodes::linalg
