// How the CPU's threads share a network's nodes. Where a range ends decides which values round as a
// vector's do, so the ranges follow from the graph alone.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/rhs/network/adjacency.hpp>

namespace rhodes::detail {

/// What items cost, counted in edges.
struct item_work {
  index_t each = 1;
  const int* offsets = nullptr;  ///< Of their links, which come on top.

  template <class T>
  static item_work of_rows(const adjacency<T>& rows, index_t of_node) {
    return {of_node + (rows.offsets != nullptr ? 0 : rows.max_degree), rows.offsets};
  }

  [[nodiscard]] index_t before(int item) const {
    return each * item + (offsets != nullptr ? offsets[item] : 0);
  }
};

void run_by_work(const context& ctx, int count, item_work work, range_function function,
                 const void* body);

/// Calls `body(first, last)` for ranges of [0, count) that take about the same work, and whose
/// number is a power of two.
template <class Body>
void share_by_work(const context& ctx, int count, item_work work, const Body& body) {
  const auto call = [](const void* erased, index_t first, index_t last) {
    (*static_cast<const Body*>(erased))(static_cast<int>(first), static_cast<int>(last));
  };
  run_by_work(ctx, count, work, call, &body);
}

}  // namespace rhodes::detail
