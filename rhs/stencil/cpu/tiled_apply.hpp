// The part of an apply on the CPU that the library holds: columns, boundaries, noise and sums.
#pragma once

#include <rhodes/rhs/stencil/apply.hpp>
#include <rhodes/rhs/stencil/cpu/columns.hpp>
#include <rhodes/rhs/stencil/domain.hpp>

#include <atomic>
#include <mutex>

namespace rhodes::detail {

/// Equations may branch, so no trial finds all that they read. A tile that reads a column which is
/// not there adds it to those of this apply, and runs again.
template <real T>
class tiled_apply {
 public:
  tiled_apply(const compiled_apply<T>& apply, const domain<T>& cells);

  /// Threads share a grid that is large enough.
  void run(const context& ctx, const apply_arguments<T>& arguments, apply_cuts cuts);

  /// On this thread, after `compile`.
  void run_tiles(const apply_arguments<T>& arguments, index_t first, index_t end,
                 apply_cuts cuts = {});
  void compile() {
    if (code_ == nullptr) code_ = equations_.get();
  }
  [[nodiscard]] int tile_cells() const { return tile_cells_; }

 private:
  class worker;

  [[nodiscard]] std::span<const field_read> reads() const {
    return {reads_.data(), read_count_.load(std::memory_order_acquire)};
  }
  void learn(int column);

  decltype(compiled_apply<T>::cpu) equations_;
  std::atomic<decltype(equations_.get())> code_ = nullptr;
  offset_numbers offsets_;
  int results_;
  int tile_cells_;
  /// A bit for each `side`: those whose cells go singly, by what the equations watch.
  unsigned go_singly_[watched_boundaries::all + 1] = {};

  std::mutex learning_;
  std::vector<field_read> reads_;  ///< It has room for all.
  std::atomic<std::size_t> read_count_ = 0;
};

}  // namespace rhodes::detail
