#pragma once

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/members.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/system/site.hpp>
#include <rhodes/rhs/time_use.hpp>

#include <memory>

namespace rhodes {
namespace detail {
template <class T>
struct system_program;
}

/// A small system, whatever its equations: see `system_rhs`.
template <real T>
class ode_system : public rhs<T>,
                   public with_parameters<T>,
                   public with_noise<T>,
                   public detail::stays_resident<T>,
                   public detail::steps_in_lockstep<T>,
                   public detail::steps_members<T>,
                   public detail::evaluates_members<T>,
                   public detail::bounds_inputs<T> {
 public:
  ~ode_system() override;

  /// Final, because the kernels that take steps would not see an override.
  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  [[nodiscard]] bool capturable() const final { return true; }
  [[nodiscard]] bool reads_time() const final { return use_of_time().any(); }
  /// Throws `input_error` if the equations have no `noise`.
  void noise(view<const T> x, view<T> amplitude, stage_time t) final;
  [[nodiscard]] noise_kind kind_of_noise() const final;

 protected:
  ode_system(const context& ctx, const detail::system_program<T>& program);

 private:
  struct machinery;

  [[nodiscard]] detail::parameter_store<T>& store() const final;
  [[nodiscard]] detail::resident_plan plan_resident(const detail::tableau& method,
                                                    bool is_noisy) const final;
  void run_steps(const detail::tableau& method, const detail::step_run& steps,
                 const detail::noise_and_past<T>& forced, view<const T> from, view<T> to) final;
  void run_lockstep(const detail::tableau& method, const detail::step_run& steps,
                    const detail::noise_and_past<T>& forced, detail::member_equations equations,
                    index_t count, const T* from, T* to) final;
  [[nodiscard]] detail::member_plan plan_members(const detail::method_spec& method) const final;
  void run_members(const detail::method_spec& method, const detail::member_run<T>& run) final;
  [[nodiscard]] index_t event_bytes() const final;
  [[nodiscard]] bool needs_member_path() const final;
  void evaluate_members(const detail::member_points<T>& at) final;
  bool differentiate_members(const detail::member_points<T>& at) final;
  void number_member(index_t member) final;
  [[nodiscard]] index_t member_number() const final;
  [[nodiscard]] detail::time_use use_of_time() const final;
  void look_ahead(detail::input_job<T> job) final;

  std::unique_ptr<machinery> parts_;
};

extern template class ode_system<float>;
extern template class ode_system<double>;

}  // namespace rhodes
