// The built-in covariances' kernels.
#include <rhodes/models/built_in_code.hpp>
#include <rhodes/models/covariance_plan.hpp>
#include <rhodes/rhs/gaussian/compile.hpp>

namespace rhodes::models {
namespace {

template <real T>
detail::covariance_program<T> compile_for(const context& ctx, const covariance& function,
                                          const gaussian_data& data) {
  const detail::covariance_plan plan(function, data, std::is_same_v<T, float>);
  auto program = detail::compile_covariance<detail::composite_covariance, T>(
      plan.function, std::ssize(data.y), plan.hyperparameters,
      &detail::built_in_code(ctx, "composite_covariance"));
  program.is_stationary = true;
  return program;
}

}  // namespace

template <real T>
gp<T>::gp(const context& ctx, const gaussian_data& data, const covariance& function,
          index_t members)
    : gaussian_process<T>(ctx, data, compile_for<T>(ctx, function, data), members) {}

template class gp<float>;
template class gp<double>;

}  // namespace rhodes::models
