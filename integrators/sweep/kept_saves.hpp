#pragma once

#include <rhodes/integrators/sweep/options.hpp>
#include <rhodes/integrators/sweep/result.hpp>

namespace rhodes::detail {

/// Brings a sweep's saves to its result or the caller's memory, and to its callback.
template <real T>
class kept_saves {
 public:
  /// For `count` of a sweep's `total` members. Throws `memory_error` if the results of all would
  /// not fit. All references must outlive this.
  kept_saves(const context& ctx, sweep_result<T>& result, index_t count, index_t total,
             index_t size, const save_schedule& saves, bool has_times,
             const sweep_options<T>& kept);

  void take(const saved_window<T>& window, std::span<const double> times, index_t first_member,
            bool hands_on);
  /// These members have no more saves, so the rest of theirs are NaN.
  void close(index_range members);
  void serialize(const archive& ar);

 private:
  void place(const saved_window<T>& window, T* to) const;
  void hand_on(saved_window<T> window, std::span<const double> times, index_t first_member) const;

  context context_;
  sweep_result<T>& result_;
  index_t count_;
  index_t size_;
  index_t row_;  ///< The values of all of a member's saves.
  const sweep_options<T>& kept_;
  bool fills_result_;
  view<T> all_;              ///< Empty unless they are kept.
  index_t placed_ = 0;       ///< The saves of the members in hand that have been written.
  bool is_reached_ = false;  ///< By the context's loops.
};

}  // namespace rhodes::detail
