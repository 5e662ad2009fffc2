#pragma once

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/network/delays.hpp>
#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/network/graph.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>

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
class network : public rhs<T>, public with_parameters<T> {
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
  [[nodiscard]] bool reads_time() const final { return detail::time_use_of(*this).any(); }

 protected:
  network(const context& ctx, const graph& topology, const detail::network_program<T>& program,
          const network_options& options);

 private:
  class machinery;

  /// `part` is null for a context of one rank.
  network(const context& ctx, const graph& topology, const detail::network_program<T>& program,
          const network_options& options, const std::unique_ptr<detail::graph_part>& part);

  [[nodiscard]] detail::parameter_store<T>& store() const final;

  std::unique_ptr<machinery> parts_;
};

extern template class network<float>;
extern template class network<double>;

}  // namespace rhodes
