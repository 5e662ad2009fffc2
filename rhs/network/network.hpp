#pragma once

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/members.hpp>
#include <rhodes/rhs/network/delays.hpp>
#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/time_use.hpp>

#include <memory>
#include <span>
#include <string_view>

namespace rhodes {
namespace detail {
template <class T>
struct network_program;
struct graph_part;
}  // namespace detail

/// A model on a graph, whatever its equations: see `network_rhs`. It keeps its own copies of the
/// graph and of all parameter arrays.
template <real T>
class network : public rhs<T>,
                public with_parameters<T>,
                public detail::fuses_stages<T>,
                public detail::stays_resident<T>,
                public detail::steps_members<T>,
                public detail::steps_in_lockstep<T>,
                public detail::evaluates_members<T>,
                public detail::renumbers_sites<T>,
                public detail::bounds_inputs<T>,
                public detail::fuses_noise,
                public detail::reads_past {
 public:
  ~network() override;

  /// Of this rank, if the network is split.
  [[nodiscard]] index_t nodes() const { return this->layout().sites; }
  /// How the coupling is summed, and why.
  [[nodiscard]] const formulation_report& formulation() const;

  /// Final, because the fused kernels would not see an override. Throws `input_error` if there are
  /// delays, since only a solve has a past.
  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  [[nodiscard]] bool capturable() const final { return !this->layout().is_split(); }
  [[nodiscard]] bool reads_time() const final { return use_of_time().any(); }

 protected:
  network(const context& ctx, const graph& topology, const detail::network_program<T>& program,
          const network_options& options);

 private:
  class machinery;

  /// `part` is null for a context of one rank.
  network(const context& ctx, const graph& topology, const detail::network_program<T>& program,
          const network_options& options, const std::unique_ptr<detail::graph_part>& part);

  [[nodiscard]] detail::parameter_store<T>& store() const final;
  void run_stage(const detail::stage<T>& work) final;
  [[nodiscard]] index_t stage_work() const final;
  [[nodiscard]] detail::resident_plan plan_resident(const detail::tableau& method,
                                                    bool is_noisy) const final;
  void run_steps(const detail::tableau& method, const detail::step_run& steps,
                 const detail::noise_and_past<T>& forced, view<const T> from, view<T> to) final;
  [[nodiscard]] detail::member_plan plan_members(const detail::method_spec& method) const final;
  void run_members(const detail::method_spec& method, const detail::member_run<T>& run) final;
  void run_lockstep(const detail::tableau& method, const detail::step_run& steps,
                    const detail::noise_and_past<T>& forced, detail::member_equations equations,
                    index_t count, const T* from, T* to) final;
  [[nodiscard]] bool can_evaluate_members() const final;
  void evaluate_members(const detail::member_points<T>& at) final;
  detail::renumbering<T> renumbered(index_t evaluations) final;
  [[nodiscard]] noise_kind fused_noise() const final;
  [[nodiscard]] std::optional<double> longest_delay() const final;
  [[nodiscard]] detail::time_use use_of_time() const final;
  void look_ahead(detail::input_job<T> job) final;

  std::unique_ptr<machinery> parts_;
};

extern template class network<float>;
extern template class network<double>;

}  // namespace rhodes
