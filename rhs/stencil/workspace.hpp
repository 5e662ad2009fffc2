#pragma once

#include <rhodes/rhs/layout.hpp>
#include <rhodes/rhs/stencil/apply.hpp>
#include <rhodes/rhs/stencil/reducer.hpp>

namespace rhodes::detail {

/// For each member: the fields that passes fill, the terms of a reduction, and the results of
/// reductions.
template <real T>
class pass_workspace {
 public:
  pass_workspace() = default;
  /// For `members` from the `first` on, each of `cells` cells. With `whole`, the arguments of an
  /// apply over all the grid on a GPU, a reduction's terms never reach memory.
  pass_workspace(const context& ctx, const stencil_program<T>& program, index_t cells,
                 const std::optional<apply_arguments<T>>& whole, index_t members, index_t first);

  /// Of one member.
  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] index_t place_of(const member_equations& equations) const {
    return equations.first_member - first_member_;
  }
  [[nodiscard]] T* memory_of(index_t place) const { return memory_.data() + place * size_; }
  [[nodiscard]] T* numbers_of(index_t place) const { return memory_of(place) + numbers_; }
  [[nodiscard]] view<T> output(std::size_t pass, index_t place = 0) const {
    return memory_.values().part(place * size_ + outputs_[pass].first, outputs_[pass].count);
  }

  /// `apply(arguments)` runs the pass, whose results are at their `work.dxdt`.
  void reduce(const context& ctx, const compiled_apply<T>& pass, apply_arguments<T> arguments,
              index_t place, index_t open_cells,
              const std::function<void(const apply_arguments<T>&)>& apply) const;

 private:
  buffer<T> memory_;
  index_t cells_ = 0;
  bool reduces_in_blocks_ = false;
  index_t size_ = 0;
  index_t terms_ = 0;
  index_t numbers_ = 0;
  std::vector<field_range> outputs_;
  field_reducer<T> reducer_;
  index_t first_member_ = 0;
};

}  // namespace rhodes::detail
