#include <rhodes/rhs/gaussian/in_memory.hpp>

#include <rhodes/linalg/dense/engines.hpp>
#include <rhodes/linalg/dense/identity.hpp>
#include <rhodes/linalg/linalg.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

template <class T>
struct member_chunk {
  likelihood_job<T> job;
  index_t first;
  batch<T> theta;
  batch<T> sums;
  const T* likelihoods;
  const status* statuses;
};

template <class T>
struct take_exponentials : member_chunk<T> {
  RHODES_FN void operator()(index_t item) const {
    const index_t slot = item / this->theta.rows;
    const auto p = static_cast<int>(item % this->theta.rows);
    this->theta(slot, p) = exp(this->job.logarithm(this->job.member(this->first + slot), p));
  }
};

// A member that failed has a factor of NaN, and so sums of NaN.
template <class T>
struct hand_over : member_chunk<T> {
  RHODES_FN void operator()(index_t item) const {
    const index_t slot = item / this->theta.rows;
    const auto p = static_cast<int>(item % this->theta.rows);
    const index_t member = this->job.member(this->first + slot);
    if (p == 0) this->job.conclude(member, this->statuses[slot], this->likelihoods[slot]);
    if (this->job.flow == nullptr) return;
    double total = this->statuses[slot] == status::ok ? 0 : number_format<double>::nan;
    for (int i = 0; i < this->sums.rows; ++i) total += this->sums(slot, i, p);
    this->job.set_flow(member, p, static_cast<T>(total));
  }
};

// With z = L^-1 y and v = L^-1 k(data, x), the mean is v'z, and v'v is the variance explained.
template <class T>
struct posterior {
  prediction_job<T> job;
  index_t first;
  batch<const T> v;
  const T* z;
  batch<const T> prior;  ///< Without noise, and with.

  RHODES_FN void operator()(index_t item) const {
    const auto j = static_cast<int>(item);
    double mean = job.prior_mean;
    double explained = 0;
    for (int i = 0; i < v.rows; ++i) {
      mean += double{v(0, i, j)} * z[i];
      explained += double{v(0, i, j)} * v(0, i, j);
    }
    if (job.mean != nullptr) job.mean[first + j] = static_cast<T>(mean);
    // Rounding can take a variance just below zero.
    if (job.variance != nullptr)
      job.variance[first + j] = static_cast<T>(max(prior(0, j, 0) - explained, 0));
    if (job.observed_variance != nullptr)
      job.observed_variance[first + j] = static_cast<T>(max(prior(0, j, 1) - explained, 0));
  }
};

template <class T>
void evaluate(const context& ctx, const covariance_program<T>& program,
              const covariance_job<T>& job) {
  program.values.run(ctx, job.out.count * job.out.rows * job.out.columns, 1, job);
}

}  // namespace

template <real T>
chunked_likelihoods<T>::chunked_likelihoods(const context& ctx,
                                            const covariance_program<T>& program, int n,
                                            index_t members)
    : context_(ctx),
      program_(&program),
      size_(members_per_chunk(ctx, members,
                              sizeof(T) * n * (2.0 * n + std::ssize(program.hyperparameters) + 1),
                              tuning::chunk_bytes(ctx.on_gpu()))),
      theta_(ctx, size_ * std::ssize(program.hyperparameters)),
      factors_(ctx, size_ * n * n),
      inverses_(ctx, size_ * n * n),
      alpha_(ctx, size_ * n),
      sums_(ctx, theta_.size() * n),
      likelihoods_(ctx, size_),
      statuses_(ctx, size_),
      unread_(ctx, size_) {}

template <real T>
void chunked_likelihoods<T>::run(const likelihood_job<T>& job) const {
  for (index_t first = 0; first < job.count; first += size_)
    run_chunk(job, first, std::min(size_, job.count - first));
}

template <real T>
void chunked_likelihoods<T>::run_chunk(const likelihood_job<T>& job, index_t first,
                                       index_t count) const {
  const int n = job.n;
  const member_chunk<T> part{job,
                             first,
                             gapless(theta_.values(), count, job.hyperparameters, 1),
                             gapless(sums_.values(), count, n, job.hyperparameters),
                             likelihoods_.data(),
                             statuses_.data()};
  const batch<T> l = gapless(factors_.values(), count, n, n);
  const batch<const T> y{job.y, count, n, 1, 0, 1, n};
  context_.for_each(count * job.hyperparameters, take_exponentials<T>{part});
  evaluate<T>(context_, *program_,
              {job.covariance, part.theta, job.points, job.points, entries::lower, l});
  run_job(context_, cholesky_job<T>{.count = count,
                                    .k = l,
                                    .y = y,
                                    .l = l,
                                    .log_density = likelihoods_.data(),
                                    .statuses = statuses_.data()});
  if (job.flow != nullptr) {
    const batch<T> alpha = gapless(alpha_.values(), count, n, 1);
    const batch<T> inverse = gapless(inverses_.values(), count, n, n);
    run_job(
        context_,
        substitution_job<T>{
            .lower = l, .upper = l.transposed(), .b = y, .x = alpha, .statuses = unread_.data()});
    invert(l, inverse);
    const auto passes = static_cast<int>(divide_up(job.hyperparameters, program_->directions));
    program_->derivatives.run(
        context_, count * passes * n, n,
        {job.covariance, part.theta, job.points, inverse, alpha, part.sums, passes});
  }
  context_.for_each(count * job.hyperparameters, hand_over<T>{part});
}

// Only the lower triangle. The last rows and columns of K^-1 depend on those of L alone.
template <real T>
void chunked_likelihoods<T>::invert(const batch<const T>& l, const batch<T>& inverse) const {
  const int n = l.rows;
  const auto width = static_cast<int>(divide_up(n, tuning::inverse_panels * 16) * 16);
  for (int left = 0; left < n; left += width) {
    const batch<const T> corner = l.block(left, left, n - left, n - left);
    const batch<T> panel = inverse.block(left, left, n - left, std::min(width, n - left));
    set_identity(context_, panel);
    run_job(context_, substitution_job<T>{.lower = corner,
                                          .upper = corner.transposed(),
                                          .b = panel,
                                          .x = panel,
                                          .statuses = unread_.data()});
  }
}

template <real T>
void predict(const context& ctx, const covariance_program<T>& program,
             const likelihood_job<T>& model, const prediction_job<T>& job) {
  const int n = model.n;
  const int dimensions = model.points.dimensions;
  const batch<const T> theta = gapless(job.theta, 1, model.hyperparameters, 1);
  const buffer<T> factor(ctx, index_t{n} * n);
  const buffer<T> z(ctx, n);
  const batch<T> l = gapless(factor.values(), 1, n, n);
  evaluate<T>(ctx, program,
              {model.covariance, theta, model.points, model.points, entries::lower, l});
  for (const linalg::failed_member failed : linalg::cholesky(ctx, l, l).failures()) {
    throw linalg::member_error(
        failed, text("cannot predict, since the covariance is ", name_of(failed.cause),
                     " at these hyperparameters: add noise, or use double"));
  }
  const auto whiten = [&](batch<const T> from, batch<T> to) {
    linalg::triangular_solve(ctx, l, linalg::triangle::lower, from, to).check();
  };
  whiten({model.y, 1, n, 1, n, 1, n}, gapless(z.values(), 1, n, 1));

  const index_t points = job.inputs.size() / dimensions;
  const index_t size =
      members_per_chunk(ctx, points, sizeof(T) * (n + 2.0), tuning::chunk_bytes(false));
  const buffer<T> across(ctx, size * n);
  const buffer<T> priors(ctx, size * 2);
  for (index_t first = 0; first < points; first += size) {
    const auto count = static_cast<int>(std::min(size, points - first));
    const point_set<T> fresh{job.inputs.data() + first * dimensions, dimensions, n};
    const point_set<T> again{fresh.inputs, dimensions, n + count};
    const batch<T> v = gapless(across.values(), 1, n, count);
    const batch<T> prior = gapless(priors.values(), 1, count, 2);
    evaluate<T>(ctx, program, {model.covariance, theta, model.points, fresh, entries::all, v});
    for (const int noisy : {0, 1}) {
      evaluate<T>(ctx, program,
                  {model.covariance, theta, fresh, noisy == 1 ? fresh : again, entries::paired,
                   prior.block(0, noisy, count, 1)});
    }
    whiten(v, v);
    ctx.for_each(count, posterior<T>{job, first, v, z.data(), prior});
  }
  ctx.synchronize();
}

template class chunked_likelihoods<float>;
template class chunked_likelihoods<double>;
template void predict(const context&, const covariance_program<float>&,
                      const likelihood_job<float>&, const prediction_job<float>&);
template void predict(const context&, const covariance_program<double>&,
                      const likelihood_job<double>&, const prediction_job<double>&);

}  // namespace rhodes::detail
