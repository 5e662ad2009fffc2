#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/linalg/batch.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes {

/// A Gaussian in n dimensions, or one part of a mixture.
struct gaussian {
  std::vector<double> mean;
  /// n * n values, row after row, of which the lower triangle is read; or n variances; or one.
  std::vector<double> covariance;
  double weight = 1;
};

/// x' = grad log p(x), where p is a Gaussian, for which that is -K^-1 (x - mean), or a mixture of
/// them. The state holds one point after another. Each K is factored once, here, and the model
/// keeps all that it needs.
///
/// The constructors throw `input_error` for sizes that disagree, a weight that is not positive, or
/// a covariance that is not positive definite, and name the part at fault.
template <real T>
class score_flow : public rhs<T> {
 public:
  score_flow(const context& ctx, const gaussian& density, index_t members = 1)
      : score_flow(ctx, std::vector{density}, members) {}
  score_flow(const context& ctx, const std::vector<gaussian>& parts, index_t members = 1);
  /// From the context's memory: an n by n matrix, or n variances, and a mean for each part. Without
  /// `weights`, all parts weigh the same.
  score_flow(const context& ctx, linalg::batch<const T> covariances, linalg::batch<const T> means,
             index_t members = 1, const std::vector<double>& weights = {});

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  [[nodiscard]] bool capturable() const final { return true; }
  [[nodiscard]] bool reads_time() const final { return false; }

 private:
  void prepare(linalg::batch<const T> covariances, linalg::batch<const T> means,
               std::vector<double> weights);

  int dimensions_ = 0;
  index_t parts_ = 0;
  bool diagonal_ = false;
  index_t chunk_ = 0;  ///< Members that go through the workspace at a time; 0 if there is none.
  detail::buffer<T> means_;
  detail::buffer<T> pulls_;    ///< Each -K^-1, or its diagonal.
  detail::buffer<T> heights_;  ///< log(weight / sqrt(det K))
  detail::buffer<T> offsets_;
  detail::buffer<T> scores_;
  detail::buffer<T> shares_;
};

extern template class score_flow<float>;
extern template class score_flow<double>;

}  // namespace rhodes
