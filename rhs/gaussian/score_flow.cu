#include <rhodes/rhs/gaussian/score_flow.hpp>

#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/identity.hpp>
#include <rhodes/linalg/dense/operands.hpp>
#include <rhodes/linalg/linalg.hpp>
#include <rhodes/rhs/gaussian/score_loops.hpp>
#include <rhodes/rhs/gaussian/upload.hpp>

#include <algorithm>

namespace rhodes {
namespace {

using detail::gapless;
using detail::require;
using linalg::batch;

index_t size_of(index_t dimensions, index_t members) {
  constexpr index_t most = (index_t{1} << 31) - 1;
  require(dimensions > 0 && dimensions <= most,
          "a Gaussian needs a mean of 1 to 2^31 - 1 values, not ", dimensions);
  require(members > 0 && members <= most, "there must be 1 to 2^31 - 1 members, not ", members);
  return dimensions * members;
}

// Row after row, or just the variances.
void append_covariance(std::vector<double>& all, const std::vector<double>& given, std::size_t n,
                       bool diagonal) {
  if (given.size() > n) return static_cast<void>(all.insert(all.end(), given.begin(), given.end()));
  const std::size_t first = all.size();
  all.resize(first + (diagonal ? n : n * n));
  for (std::size_t i = 0; i < n; ++i)
    all[first + i * (diagonal ? 1 : n + 1)] = given[i % given.size()];
}

template <class T>
std::vector<double> host_copy(const context& ctx, const batch<const T>& columns) {
  const std::vector<T> extent = ctx.to_host(detail::extent_of(columns));
  batch<const T> on_host = columns;
  on_host.data = extent.data();
  std::vector<double> values;
  for (index_t part = 0; part < columns.count; ++part) {
    for (int i = 0; i < columns.rows; ++i) values.push_back(on_host(part, i));
  }
  return values;
}

// These two give -K^-1 and log det K for each part.
template <class T>
std::vector<double> invert_variances(const context& ctx, const batch<const T>& variances,
                                     detail::buffer<T>& pulls) {
  std::vector<double> values = host_copy(ctx, variances);
  std::vector<double> logarithms(variances.count);
  for (index_t e = 0; e < std::ssize(values); ++e) {
    require(detail::is_usable(static_cast<T>(values[e]), T(0)), "variance ", e % variances.rows,
            " of part ", e / variances.rows, " must be positive and finite, not ", values[e]);
    logarithms[e / variances.rows] += log(values[e]);
    values[e] = -1 / values[e];
  }
  pulls = detail::upload<T>(ctx, values, "the precisions");
  return logarithms;
}

template <class T>
std::vector<double> invert_matrices(const context& ctx, const batch<const T>& k,
                                    detail::buffer<T>& pulls) {
  pulls = detail::buffer<T>(ctx, k.count * k.rows * k.rows);
  const detail::buffer<T> factors(ctx, pulls.size());
  const detail::buffer<T> logarithms(ctx, k.count);
  const batch<T> l = gapless(factors.values(), k.count, k.rows, k.rows);
  const batch<T> out = gapless(pulls.values(), k.count, k.rows, k.rows);
  const linalg::report outcome(ctx, k.count, {});
  detail::run_job(ctx, detail::cholesky_job<T>{.count = k.count,
                                               .k = k,
                                               .l = l,
                                               .log_determinant = logarithms.data(),
                                               .statuses = outcome.statuses().data()});
  for (const auto [part, cause] : outcome.failures())
    throw input_error(detail::text("the covariance of part ", part, " is ", name_of(cause)));
  detail::set_identity<T>(ctx, out, -1);
  linalg::cholesky_solve(ctx, l, out, out).check();
  const std::vector<T> found = ctx.to_host(logarithms.values());
  return {found.begin(), found.end()};
}

template <class T, int Most = 2>
void run_in_threads(const context& ctx, index_t members, const detail::mixture<T>& all) {
  if constexpr (Most < detail::tuning::max_dimensions_in_a_thread) {
    if (all.n() > Most) return run_in_threads<T, 2 * Most>(ctx, members, all);
  }
  ctx.for_each(members, detail::score_in_a_thread<T, Most>{all});
}

}  // namespace

template <real T>
score_flow<T>::score_flow(const context& ctx, const std::vector<gaussian>& parts, index_t members)
    : rhs<T>(ctx, size_of(parts.empty() ? 0 : std::ssize(parts[0].mean), members)) {
  const std::size_t n = parts[0].mean.size();
  const bool diagonal = std::all_of(parts.begin(), parts.end(), [n](const gaussian& part) {
    return part.covariance.size() <= n;
  });
  std::vector<double> means;
  std::vector<double> covariances;
  std::vector<double> weights;
  for (const auto& [mean, covariance, weight] : parts) {
    require(mean.size() == n, "the mean of part ", weights.size(), " has ", mean.size(),
            " values, but the first has ", n);
    require(covariance.size() == 1 || covariance.size() == n || covariance.size() == n * n,
            "the covariance of part ", weights.size(), " has ", covariance.size(),
            " values, but needs 1, ", n, " or ", n * n);
    means.insert(means.end(), mean.begin(), mean.end());
    append_covariance(covariances, covariance, n, diagonal);
    weights.push_back(weight);
  }
  const index_t count = std::ssize(parts);
  const auto rows = static_cast<index_t>(n);
  prepare(linalg::matrices(detail::upload<T>(ctx, covariances, "the covariances").values(),
                           {.count = count, .rows = rows, .columns = diagonal ? 1 : rows}),
          linalg::vectors(detail::upload<T>(ctx, means, "the means").values(), count, rows),
          weights);
}

template <real T>
score_flow<T>::score_flow(const context& ctx, batch<const T> covariances, batch<const T> means,
                          index_t members, const std::vector<double>& weights)
    : rhs<T>(ctx, size_of(means.rows, members)) {
  prepare(covariances, means, weights);
}

template <real T>
void score_flow<T>::prepare(batch<const T> covariances, batch<const T> means,
                            std::vector<double> weights) {
  const context& ctx = this->context();
  const int n = dimensions_ = means.rows;
  parts_ = std::max(means.count, covariances.count);
  diagonal_ = covariances.columns == 1;
  require(parts_ > 0, "a mixture needs a part");
  detail::operands given(ctx, parts_);
  means = given.read(means, "the mean", n, 1);
  covariances = given.read(covariances, "the covariance", n, diagonal_ ? 1 : n);
  if (weights.empty()) weights.assign(parts_, 1);
  require(std::ssize(weights) == parts_, "there are ", weights.size(), " weights for ", parts_,
          " parts");

  means_ = detail::upload<T>(ctx, host_copy(ctx, means), "the means");
  std::vector<double> heights =
      (diagonal_ ? invert_variances<T> : invert_matrices<T>)(ctx, covariances, pulls_);
  for (index_t part = 0; part < parts_; ++part) {
    require(weights[part] > 0 && detail::is_number(weights[part]), "the weight of part ", part,
            " must be positive and finite, not ", weights[part]);
    heights[part] = log(weights[part]) - heights[part] / 2;
  }
  heights_ = detail::upload<T>(ctx, heights, "the densities");
  if (n <= detail::tuning::max_dimensions_in_a_thread) return;

  chunk_ = detail::members_per_chunk(ctx, this->size() / n, 2.0 * sizeof(T) * parts_ * n,
                                     detail::tuning::chunk_bytes(false));
  offsets_ = detail::buffer<T>(ctx, diagonal_ ? 0 : parts_ * n * chunk_);
  scores_ = detail::buffer<T>(ctx, parts_ == 1 ? 0 : parts_ * n * chunk_);
  shares_ = detail::buffer<T>(ctx, parts_ == 1 ? 0 : parts_ * chunk_);
}

template <real T>
void score_flow<T>::evaluate(view<const T> x, view<T> dxdt, stage_time /*t*/) {
  const context& ctx = this->context();
  const int n = dimensions_;
  const index_t members = this->size() / n;
  detail::mixture<T> all{gapless(means_.values(), parts_, n, 1),
                         gapless(pulls_.values(), parts_, n, diagonal_ ? 1 : n), heights_.data(),
                         x.data(), dxdt.data()};
  if (chunk_ == 0) return run_in_threads(ctx, members, all);
  for (index_t first = 0; first < members;
       first += chunk_, all.x += chunk_ * n, all.dxdt += chunk_ * n) {
    const auto count = static_cast<int>(std::min(chunk_, members - first));
    const detail::mixture_chunk<T> part{
        all, gapless(offsets_.values(), parts_, n, count),
        gapless(parts_ == 1 ? dxdt.part(first * n, index_t{count} * n) : scores_.values(), parts_,
                n, count),
        gapless(shares_.values(), parts_, count, 1)};
    ctx.for_each(parts_ * count * n, detail::find_offsets<T>{part});
    if (!diagonal_) detail::multiply<T>(ctx, all.pulls, part.offsets, part.scores);
    if (parts_ == 1) continue;
    ctx.for_each(parts_ * count, detail::find_log_densities<T>{part});
    ctx.for_each(count, detail::find_shares<T>{part});
    ctx.for_each(index_t{count} * n, detail::average_scores<T>{part});
  }
}

template class score_flow<float>;
template class score_flow<double>;

}  // namespace rhodes
