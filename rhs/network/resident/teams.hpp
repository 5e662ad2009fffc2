#pragma once

#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/network/resident/costs.hpp>

namespace rhodes::detail {

/// Launches `team_kernel` in one shape.
template <real T>
class teams {
 public:
  /// `heard_bytes` and `term_bytes` are those of one node and one term.
  teams(const context& ctx, const incoming_links& links, const team_shape& shape,
        link_weights weights, int heard_bytes, int term_bytes);

  /// How many members the GPU holds; 0 if the kernel does not fit.
  [[nodiscard]] index_t at_once(kernel_handle kernel) const;

  template <class Arguments>
  void run(kernel_handle kernel, const Arguments& given, index_t members) {
    // Blocks that wait for each other outside a cluster must all be resident.
    const index_t most = min(members, shape_.cooperative ? at_once(kernel) : max_launch_members);
    make_room(most);
    team_arguments<Arguments, T> arguments{given, tables_};
    for (index_t& first = arguments.team.first_member; first < members; first += most) {
      shape_.members = min(most, members - first);
      gpu_of(context_).launch(kernel, shape_, arguments);
    }
  }

 private:
  void make_room(index_t members);

  context context_;
  launch_shape shape_;
  index_t shown_values_;  ///< Of a member.
  team_tables<T> tables_{};
  buffer<team_block> blocks_;
  buffer<team_place> places_;
  buffer<unsigned char> bytes_;
  buffer<T> exchange_;
  buffer<sum_slot> block_sums_;
  buffer<unsigned> barriers_;
};

/// Launches `product_team_kernel` in one shape.
template <real T>
class product_teams {
 public:
  /// The matrix lies row after row, and must outlive this.
  product_teams(const context& ctx, const product_shape& shape, const panelled_matrix<T>& matrix,
                int variables);

  void run(kernel_handle kernel, resident_arguments<T> given, index_t members) const;

 private:
  context context_;
  product_shape shape_;
  panelled_matrix<T> matrix_;
  index_t size_;  ///< Of a state.
  index_t teams_;
  buffer<T> messages_;
  buffer<unsigned> barriers_;
};

inline launch_shape launch_of(const product_shape& shape) {
  return {.blocks = shape.blocks,
          .threads = shape.groups * shape.warps * warp_lanes,
          .shared_bytes = static_cast<std::size_t>(shape.shared_bytes),
          .cooperative = true,
          .least_architecture = hopper};
}

}  // namespace rhodes::detail
