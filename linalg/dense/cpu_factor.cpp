#include <rhodes/linalg/dense/eigen.hpp>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <cmath>

namespace rhodes::detail {
namespace {

template <class T>
status factor_in_place(dense_matrix<T>& work) {
  if (!work.allFinite()) return status::not_finite;
  const auto n = static_cast<int>(work.rows());
  const dense_matrix<T> diagonal = work.diagonal();
  if (Eigen::LLT<Eigen::Ref<dense_matrix<T>>>(work).info() != Eigen::Success)
    return status::indefinite;
  for (int j = 0; j < n; ++j) {
    if (!is_usable(work(j, j) * work(j, j), diagonal(j))) return status::indefinite;
  }
  return status::ok;
}

template <class T>
void factor_member(const cholesky_job<T>& job, index_t member, dense_matrix<T>& work) {
  const int n = job.k.rows;
  work = mapped(job.k, member).template triangularView<Eigen::Lower>();
  work.diagonal().array() += job.jitter;
  const status verdict = factor_in_place(work);
  Eigen::Matrix<T, Eigen::Dynamic, 1> z(job.y.data == nullptr ? 0 : n);
  for (int i = 0; i < z.size(); ++i) z(i) = job.residual(member, i);
  if (z.size() > 0) work.template triangularView<Eigen::Lower>().solveInPlace(z);
  job.conclude(member, verdict, z.squaredNorm(), 2 * work.diagonal().array().log().sum());
  if (job.l.data == nullptr || !job.is_final(verdict)) return;
  if (verdict != status::ok) work.setConstant(number_format<T>::nan);
  mapped(job.l, member) = work;
}

template <class T>
status eliminate_member(const lu_job<T>& job, index_t member, dense_matrix<T>& work) {
  const int n = job.a.rows;
  work = mapped(job.a, member);
  const bool finite = work.allFinite();
  const Eigen::PartialPivLU<Eigen::Ref<dense_matrix<T>>> factors(work);
  const auto& places = factors.permutationP().indices();
  for (int i = 0; job.rows != nullptr && i < n; ++i) job.rows[member * n + places[i]] = i;
  if (!finite) return status::not_finite;
  const batch<T> both = gapless(view<T>(work.data(), work.size()), 1, n, n);
  for (int j = 0; j < n; ++j) {
    if (job.rows == nullptr ? !is_usable(abs(work(j, j)), T(0)) : !is_usable(both, 0, j))
      return status::singular;
  }
  if (job.rows == nullptr) {
    // X L = U^-1 as in LAPACK, so that X A is the product that is nearest the identity.
    dense_matrix<T> inverse = dense_matrix<T>::Identity(n, n);
    work.template triangularView<Eigen::Upper>().template solveInPlace<Eigen::OnTheRight>(inverse);
    work.template triangularView<Eigen::UnitLower>().template solveInPlace<Eigen::OnTheRight>(
        inverse);
    for (int i = 0; i < n; ++i) work.col(i) = inverse.col(places[i]);
    if (work.allFinite() &&
        is_lost_in_rounding(work.cwiseProduct(mapped(job.a, member).transpose()).cwiseAbs().sum()))
      return status::singular;
  }
  return work.allFinite() ? status::ok : status::not_finite;
}

}  // namespace

template <real T>
void on_cpu<T>::run(const context& ctx, const cholesky_job<T>& job) {
  for_each_share(ctx, job.count, std::pow(job.k.rows, 3) / 3, [&job](index_t first, index_t last) {
    dense_matrix<T> work;
    for (index_t member = first; member < last; ++member) {
      if (job.wants(member)) factor_member(job, member, work);
    }
  });
}

template <real T>
void on_cpu<T>::run(const context& ctx, const lu_job<T>& job) {
  for_each_share(ctx, job.out.count, std::pow(job.a.rows, 3), [&job](index_t first, index_t last) {
    dense_matrix<T> work;
    for (index_t member = first; member < last; ++member) {
      job.statuses[member] = eliminate_member(job, member, work);
      if (job.statuses[member] != status::ok) work.setConstant(number_format<T>::nan);
      mapped(job.out, member) = work;
    }
  });
}

template void on_cpu<float>::run(const context&, const cholesky_job<float>&);
template void on_cpu<double>::run(const context&, const cholesky_job<double>&);
template void on_cpu<float>::run(const context&, const lu_job<float>&);
template void on_cpu<double>::run(const context&, const lu_job<double>&);

}  // namespace rhodes::detail
