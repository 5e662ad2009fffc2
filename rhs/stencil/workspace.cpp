#include <rhodes/rhs/stencil/workspace.hpp>

#include <algorithm>
#include <utility>

namespace rhodes::detail {

template <real T>
pass_workspace<T>::pass_workspace(const context& ctx, const stencil_program<T>& program,
                                  index_t cells, const std::optional<apply_arguments<T>>& whole,
                                  index_t members, index_t first)
    : cells_(cells), reduces_in_blocks_(whole.has_value()), first_member_(first) {
  index_t totals = 0;
  for (const compiled_apply<T>& pass : program.passes) {
    if (!is_reduction(pass.kind))
      terms_ += std::ssize(pass.results) * cells;
    else if (whole)
      totals = std::max(totals, std::ssize(pass.results) * blocks_of_apply<T>(pass, *whole));
    else
      numbers_ = std::max(numbers_, std::ssize(pass.results) * cells);
  }
  size_ = numbers_ += terms_;
  index_t filled = 0;
  for (const compiled_apply<T>& pass : program.passes) {
    const bool reduces = is_reduction(pass.kind);
    index_t& used = reduces ? size_ : filled;
    outputs_.push_back({used, std::ssize(pass.results) * (reduces ? 1 : cells)});
    used += outputs_.back().count;
  }
  memory_ = {ctx, members * size_};
  if (size_ > numbers_) reducer_ = {ctx, whole ? 0 : cells, totals, members};
}

template <real T>
void pass_workspace<T>::reduce(const context& ctx, const compiled_apply<T>& pass,
                               apply_arguments<T> arguments, index_t place, index_t open_cells,
                               const std::function<void(const apply_arguments<T>&)>& apply) const {
  T* const terms = memory_of(place) + terms_;
  T* const results = std::exchange(arguments.work.dxdt, terms);
  arguments.in_solid = static_cast<T>(neutral_for(pass.kind));
  if (reduces_in_blocks_) {
    arguments.block_totals = reducer_.room_of(place).data();
    arguments.totals_stride = reducer_.room_of(place).size();
  }
  apply(arguments);
  const index_t count = reduces_in_blocks_ ? blocks_of_apply<T>(pass, arguments) : cells_;
  for (index_t k = 0; k < std::ssize(pass.results); ++k) {
    const reduction<T> job{pass.kind, open_cells, results + k, place, arguments.work.members.count,
                           size_};
    if (reduces_in_blocks_)
      reducer_.run(ctx, job, index_range{k * count, count});
    else
      reducer_.run(ctx, job, view<const T>(terms + k * count, count));
  }
}

template class pass_workspace<float>;
template class pass_workspace<double>;

}  // namespace rhodes::detail
