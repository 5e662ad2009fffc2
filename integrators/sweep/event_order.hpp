#pragma once

#include <rhodes/integrators/sweep/result.hpp>

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace rhodes::detail {

/// By member, and then as they took place.
inline void order_events(std::vector<event_record>& events, index_range members, double direction) {
  if (events.empty()) return;
  // A counting sort by member leaves only short runs to compare.
  std::vector<index_t> places(members.count);
  for (const event_record& each : events) ++places.at(each.member - members.first);
  std::exclusive_scan(places.begin(), places.end(), places.begin(), index_t{0});
  std::vector<event_record> ordered(events.size());
  for (const event_record& each : events) ordered[places[each.member - members.first]++] = each;
  const auto key = [direction](const event_record& each) {
    return std::tuple(direction * each.time, each.event, each.index);
  };
  index_t start = 0;
  for (const index_t end : places)
    std::ranges::sort(ordered.begin() + std::exchange(start, end), ordered.begin() + end, {}, key);
  events = std::move(ordered);
}

}  // namespace rhodes::detail
