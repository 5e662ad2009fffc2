// A Gaussian process's work on matrices in memory, through linalg.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/rhs/gaussian/program.hpp>

namespace rhodes::detail {

/// Likelihoods that do not fit in registers, and all on the CPU, a chunk of members at a time.
template <real T>
class chunked_likelihoods {
 public:
  /// `program` must outlive this.
  chunked_likelihoods(const context& ctx, const covariance_program<T>& program, int n,
                      index_t members);
  void run(const likelihood_job<T>& job) const;

 private:
  void run_chunk(const likelihood_job<T>& job, index_t first, index_t count) const;
  void invert(const batch<const T>& l, const batch<T>& inverse) const;

  context context_;
  const covariance_program<T>* program_;
  index_t size_;
  buffer<T> theta_;
  buffer<T> factors_;
  buffer<T> inverses_;
  buffer<T> alpha_;
  buffer<T> sums_;
  buffer<T> likelihoods_;
  buffer<status> statuses_;
  buffer<status> unread_;
};

template <real T>
struct prediction_job {
  view<const T> theta;
  view<const T> inputs;
  T prior_mean;
  T* mean;  ///< This and the next two may be null.
  T* variance;
  T* observed_variance;
};

/// Takes the data from `model`. It waits, and throws `linalg::member_error` if K cannot be
/// factored.
template <real T>
void predict(const context& ctx, const covariance_program<T>& program,
             const likelihood_job<T>& model, const prediction_job<T>& job);

}  // namespace rhodes::detail
