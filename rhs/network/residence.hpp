#pragma once

#include <rhodes/rhs/members.hpp>
#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/program.hpp>

namespace rhodes::detail {

/// Launches `resident_kernel`, in one block or across the card, or knows why it cannot.
template <real T>
class residence {
 public:
  /// Allocates nothing.
  residence(const network_problem& problem, const coupling_kernels<T>& kernels);

  [[nodiscard]] resident_scope scope() const {
    if (kernel_ == nullptr) return resident_scope::none;
    return shape_.cooperative ? resident_scope::grid : resident_scope::block;
  }
  void rule_out(std::string reason);
  void take_workspace(const incoming_links& links);

  [[nodiscard]] resident_plan plan(const tableau& method) const;
  [[nodiscard]] member_plan plan_members(const recipe& method) const;
  /// `network` comes with the equations and the links.
  void run(const resident_network<T>& network, const tableau& method, const step_run& steps,
           index_t members, const T* from, T* to);
  void run(const resident_network<T>& network, const tableau& method, const member_run<T>& members);

 private:
  resident_network<T> placed(resident_network<T> network, index_t members);
  [[nodiscard]] launch_shape shape_for(index_t members) const;
  void spread();

  context context_;
  int max_degree_;
  int shown_width_;
  index_t nodes_;
  std::string why_not_;
  kernel_handle kernel_ = nullptr;
  kernel_handle member_kernel_ = nullptr;
  launch_shape shape_;
  index_t members_at_once_ = 0;
  buffer<double> block_sums_;
  buffer<T> exchange_;
  incoming_links unspread_;  // Empty once spread over the banks, or if that would not pay.
  bool is_spread_ = false;
  buffer<int> homes_;
  buffer<int> places_;
};

}  // namespace rhodes::detail
