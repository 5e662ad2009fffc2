#include <rhodes/rhs/network/cpu_ranges.hpp>

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

namespace rhodes::detail {

void run_by_work(const context& ctx, int count, item_work work, range_function function,
                 const void* body) {
  const index_t all = work.before(count);
  if (all < tuning::cpu_least_share) return function(body, 0, count);
  const auto ranges = static_cast<index_t>(std::bit_floor<std::size_t>(
      std::clamp<index_t>(all / tuning::cpu_least_share, 2, tuning::max_cpu_network_ranges)));
  const int unit = count >= ranges * 4 * tuning::cpu_lanes ? tuning::cpu_lanes : 1;
  const auto start_of = [&](index_t range) {
    if (range == ranges) return count;
    const auto items = std::views::iota(0, count);
    const auto is_before = [&](int item) { return work.before(item) < all / ranges * range; };
    const index_t exact = std::ranges::partition_point(items, is_before) - items.begin();
    return static_cast<int>(std::min<index_t>(count, (exact + unit / 2) / unit * unit));
  };
  share_ranges(ctx, ranges, divide_up(ranges, ctx.threads()), [&](index_t range, index_t end) {
    for (int first = start_of(range); range < end;) {
      const int last = start_of(++range);
      function(body, std::exchange(first, last), last);
    }
  });
}

}  // namespace rhodes::detail
