#pragma once

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/system/site.hpp>

#include <memory>

namespace rhodes {
namespace detail {
template <class T>
struct system_program;
}

/// A small system, whatever its equations: see `system_rhs`.
template <real T>
class ode_system : public rhs<T>, public with_parameters<T>, public with_noise<T> {
 public:
  ~ode_system() override;

  /// Final, because the kernels that take steps would not see an override.
  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  [[nodiscard]] bool capturable() const final { return true; }
  [[nodiscard]] bool reads_time() const final { return detail::time_use_of(*this).any(); }
  /// Throws `input_error` if the equations have no `noise`.
  void noise(view<const T> x, view<T> amplitude, stage_time t) final;
  [[nodiscard]] noise_kind kind_of_noise() const final;

 protected:
  ode_system(const context& ctx, const detail::system_program<T>& program);

 private:
  class machinery;

  [[nodiscard]] detail::parameter_store<T>& store() const final;

  std::unique_ptr<machinery> parts_;
};

extern template class ode_system<float>;
extern template class ode_system<double>;

}  // namespace rhodes
