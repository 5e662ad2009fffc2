// Saves that are set aside on the device during a run of fixed steps, so that the host need not
// wait for each.
#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/methods/taps.hpp>
#include <rhodes/methods/time.hpp>
#include <rhodes/rhs/layout.hpp>

#include <functional>
#include <span>

namespace rhodes::detail {

/// Takes many saves at once, in place of the observer. The steps may have gone on past them.
template <real T>
struct save_taker {
  /// A row has each field at these, which ascend. If there are none, it is a whole state.
  std::vector<index_t> sites;
  std::function<void(const T* rows, std::span<const double> times)> take;
};

template <real T>
class tapped_saves {
 public:
  /// For a solve with so many `saves`. `taker` must outlive this.
  tapped_saves(const context& ctx, const layout& shape, const save_taker<T>& taker, index_t saves);

  /// The most saves in a run.
  [[nodiscard]] index_t room() const { return room_; }
  /// The next run has saves at these times: one after `first` steps, and the rest `every` apart.
  void plan(index_t first, index_t every, std::vector<double> times);
  /// Calls `visit(piece, row)` for the steps up to each save. Any after the last have the row -1.
  void for_pieces(const step_run& steps, const auto& visit) const {
    for (index_t done = 0, row = 0; done < steps.count; ++row) {
      const index_t due = first_ + row * every_;
      const index_t end = min(due, steps.count);
      visit(step_run{steps.grid, steps.first + done, end - done}, end == due ? row : -1);
      done = end;
    }
  }
  /// Queues the copy of what is wanted of a state.
  void fill(index_t row, const T* x) const;
  /// For a kernel that fills all rows itself.
  [[nodiscard]] step_taps<T> for_kernel();
  /// The times of the saves in the first so many steps of the run.
  [[nodiscard]] std::span<const double> times_within(index_t steps) const;
  void hand_over(std::span<const double> times) const { taker_.take(rows_.data(), times); }

 private:
  context context_;
  const save_taker<T>& taker_;
  index_t model_sites_;
  index_t row_size_;
  index_t room_;
  buffer<index_t> sites_;
  buffer<int> places_;
  buffer<T> rows_;
  index_t first_ = 1;
  index_t every_ = 1;
  std::vector<double> times_;
};

}  // namespace rhodes::detail
