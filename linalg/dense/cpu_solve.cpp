#include <rhodes/linalg/dense/eigen.hpp>

namespace rhodes::detail {
namespace {

// Columns that a thread takes at a time, so that one large member also keeps all threads busy.
constexpr int panel = 64;

template <int Mode, class T>
void solve_in_place(const batch<const T>& a, index_t member, dense_matrix<T>& x) {
  if (a.is_column_major()) {
    by_columns(a, member).template triangularView<Mode>().solveInPlace(x);
  } else {
    by_columns(a.transposed(), member).transpose().template triangularView<Mode>().solveInPlace(x);
  }
}

// Calls `body(member, first, width)` for each panel of each member of `out`.
template <class T, class Body>
void for_each_panel(const context& ctx, const batch<T>& out, int inner, const Body& body) {
  const index_t panels = divide_up(out.columns, panel);
  const double operations = 2.0 * out.rows * inner * std::min(out.columns, panel);
  for_each_share(ctx, out.count * panels, operations, [&](index_t first, index_t last) {
    for (index_t item = first; item < last; ++item) {
      const auto left = static_cast<int>(item % panels * panel);
      body(item / panels, left, std::min(panel, out.columns - left));
    }
  });
}

}  // namespace

template <real T>
void on_cpu<T>::run(const context& ctx, const substitution_job<T>& job) {
  const int n = job.x.rows;
  for_each_panel(ctx, job.x, n, [&job, n](index_t member, int left, int width) {
    dense_matrix<T> x(n, width);
    for (int j = 0; j < width; ++j) {
      for (int i = 0; i < n; ++i) x(i, j) = job.source(member, i, left + j);
    }
    if (job.unit_lower) solve_in_place<Eigen::UnitLower>(job.lower, member, x);
    if (job.lower.data != nullptr && !job.unit_lower)
      solve_in_place<Eigen::Lower>(job.lower, member, x);
    if (job.upper.data != nullptr) solve_in_place<Eigen::Upper>(job.upper, member, x);
    mapped(job.x.block(0, left, n, width), member) = x;
  });
  for_each_share(ctx, job.x.count, 1.0 * n * job.x.columns, [&job](index_t first, index_t last) {
    for (index_t member = first; member < last; ++member) {
      bool finite = mapped(job.x, member).allFinite();
      index_t displaced = 0;
      for (int i = 0; i < job.x.rows; ++i) {
        finite &= job.has_finite_pivots(member, i);
        displaced += job.displacement(member, i);
      }
      job.conclude(member, finite && displaced == 0);
    }
  });
}

template <real T>
void on_cpu<T>::multiply(const context& ctx, batch<const T> a, batch<const T> b, batch<T> out) {
  for_each_panel(ctx, out, a.columns, [&](index_t member, int left, int width) {
    by_columns(out.block(0, left, out.rows, width), member).noalias() =
        by_columns(a, member) * by_columns(b.block(0, left, b.rows, width), member);
  });
}

template void on_cpu<float>::run(const context&, const substitution_job<float>&);
template void on_cpu<double>::run(const context&, const substitution_job<double>&);
template void on_cpu<float>::multiply(const context&, batch<const float>, batch<const float>,
                                      batch<float>);
template void on_cpu<double>::multiply(const context&, batch<const double>, batch<const double>,
                                       batch<double>);

}  // namespace rhodes::detail
