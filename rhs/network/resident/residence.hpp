#pragma once

#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/program.hpp>

namespace rhodes::detail {

inline int whole_warps(index_t threads) {
  return static_cast<int>(divide_up(max<index_t>(threads, 1), warp_lanes)) * warp_lanes;
}

/// Why a network cannot use this kernel, whatever its size; empty if it may.
std::string bar_to_residence(const network_problem& problem, kernel_handle kernel);

/// Launches `resident_kernel`, in one block or across the GPU, or knows why it cannot.
template <real T>
class residence {
 public:
  /// Allocates nothing.
  residence(const network_problem& problem, const coupling_kernels<T>& kernels);

  [[nodiscard]] resident_scope scope() const {
    if (plain_.kernel == nullptr) return resident_scope::none;
    return shape_.cooperative ? resident_scope::grid : resident_scope::block;
  }
  /// Those that share the links of a node.
  [[nodiscard]] int lanes() const { return lanes_; }
  void rule_out(std::string reason);
  void take_workspace(const incoming_links& links);

  /// Why it cannot take a sweep of so many members; empty if it can.
  [[nodiscard]] std::string obstacle(index_t members) const;
  [[nodiscard]] resident_plan plan(const tableau& method, step_kind kind) const;
  /// The network comes with the equations and the links.
  void run(forced_arguments<T> arguments, index_t members);
  void run(const resident_network<T>& network, const tableau& method, const member_run<T>& members);

 private:
  struct variant {
    kernel_handle kernel = nullptr;
    mutable std::optional<index_t> at_once{};
  };

  /// The members that the GPU holds. Asking compiles a text model's kernel, so it is put off.
  [[nodiscard]] index_t at_once(const variant& which) const;
  resident_network<T> placed(resident_network<T> network, index_t members);
  [[nodiscard]] launch_shape shape_for(index_t members) const;
  void gather(const incoming_links& links);
  void spread();

  context context_;
  int max_degree_;
  int shown_width_;
  index_t nodes_;
  int lanes_ = 1;
  std::string why_not_;
  variant plain_;
  variant adaptive_;
  variant noisy_;
  launch_shape shape_;
  buffer<sum_slot> block_sums_;
  buffer<T> exchange_;
  int half_ring_ = 0;
  incoming_links unspread_;  // Empty once spread over the banks, or if that would not pay.
  bool is_spread_ = false;
  bool has_run_members_ = false;
  buffer<int> homes_;
  buffer<int> thread_nodes_;
  buffer<int> places_;
};

}  // namespace rhodes::detail
