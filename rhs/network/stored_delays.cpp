#include <rhodes/rhs/network/stored_delays.hpp>

#include <rhodes/rhs/network/delays.hpp>

#include <algorithm>

namespace rhodes::detail {

equations_image with_signal_speed(equations_image image, const graph& topology,
                                  const network_options& options) {
  if (options.delays.empty()) {
    require(options.signal_speed == 1, "there is a signal speed, but there are no delays");
    return image;
  }
  check_delays(topology, options.delays);
  image.append("signal_speed", options.signal_speed);
  return image;
}

std::vector<double> lengths_at_slots(const incoming_links& links,
                                     std::span<const double> of_edges) {
  std::vector<double> of_slots(links.edges.size(), of_edges[0]);
  for (std::size_t slot = 0; slot < of_slots.size() && of_edges.size() > 1; ++slot)
    of_slots[slot] = of_edges[links.edges[slot]];
  return of_slots;
}

stored_delays::stored_delays(const context& ctx, const std::vector<double>& of_slots,
                             const equations_image& equations)
    : lengths_(ctx, of_slots),
      longest_length_(of_slots.empty() ? 0 : std::ranges::max(of_slots)),
      speed_offset_(static_cast<int>(equations.members.back().offset)) {}

double stored_delays::longest(const void* equations) const {
  const double speed = on_device().speed(equations);
  require(speed > 0, "the signal speed must be positive, not ", speed);
  return longest_length_ / speed;
}

}  // namespace rhodes::detail
