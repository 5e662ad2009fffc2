// A network's delays as its kernels want them.
#pragma once

#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/network/links.hpp>
#include <rhodes/rhs/parameters.hpp>

namespace rhodes::detail {

/// The equations, and behind them the signal speed if there are delays. Throws `input_error` for
/// delays that do not suit the graph.
equations_image with_signal_speed(equations_image image, const graph& topology,
                                  const network_options& options);

/// From one for each listed edge, or one for all. The links must be numbered.
std::vector<double> lengths_at_slots(const incoming_links& links, std::span<const double> of_edges);

/// Owns what `link_delays` points to.
class stored_delays {
 public:
  stored_delays() = default;
  /// `equations` come from `with_signal_speed`.
  stored_delays(const context& ctx, const std::vector<double>& of_slots,
                const equations_image& equations);

  [[nodiscard]] link_delays on_device() const { return {lengths_.data(), speed_offset_}; }
  /// For equations on the host. Throws `input_error` if their signal speed is not positive.
  [[nodiscard]] double longest(const void* equations) const;

 private:
  buffer<double> lengths_;
  double longest_length_ = 0;
  int speed_offset_ = 0;
};

}  // namespace rhodes::detail
