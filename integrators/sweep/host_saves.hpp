#pragma once

#include <rhodes/integrators/sweep/options.hpp>
#include <rhodes/integrators/sweep/result.hpp>

namespace rhodes::detail {

/// Brings a sweep's saves to the host: into its result, or to its callback.
template <real T>
class host_saves {
 public:
  /// For `count` of a sweep's `total` members. Throws `memory_error` if the results of all would
  /// not fit. All references must outlive this.
  host_saves(sweep_result<T>& result, index_t count, index_t total, index_t size,
             const save_schedule& saves, bool has_times, const sweep_options<T>& kept);

  void take(const context& ctx, saved_window<T> window, std::span<const double> times,
            index_t first_member, bool hands_on);
  void serialize(const archive& ar);

 private:
  sweep_result<T>& result_;
  index_t count_;
  index_t size_;
  const sweep_options<T>& kept_;
  bool fills_result_;
};

}  // namespace rhodes::detail
