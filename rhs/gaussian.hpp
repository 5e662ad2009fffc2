// The Gaussian family: likelihoods as right-hand sides.
#pragma once

#include <rhodes/rhs/gaussian/compile.hpp>
#include <rhodes/rhs/gaussian/process.hpp>
#include <rhodes/rhs/gaussian/score_flow.hpp>

namespace rhodes {
inline namespace RHODES_COMPILER {

/// A Gaussian process with your own covariance function, which docs/gaussian.md describes. It runs
/// on the GPU if its file is compiled by nvcc.
template <class Covariance, real T = double>
class gaussian_process_rhs : public gaussian_process<T> {
  static_assert(detail::names_hyperparameters<Covariance>,
                "a covariance function needs `static constexpr const char* hyperparameters[]`");

 public:
  /// Throws `input_error` for data that is empty, ragged or not finite.
  gaussian_process_rhs(const context& ctx, const gaussian_data& data, index_t members = 1,
                       const Covariance& function = {})
      : gaussian_process<T>(ctx, data,
                            detail::compile_covariance<Covariance, T>(function, std::ssize(data.y)),
                            members) {}
};

}  // namespace RHODES_COMPILER
}  // namespace rhodes
