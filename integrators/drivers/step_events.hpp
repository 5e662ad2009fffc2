#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/checkpoint/archive.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// The host's side of `step_actions`, for a solve or a batch.
class step_events {
 public:
  step_events(const context& ctx, const layout& shape, const kernel_traits& traits,
              const solve_options& options, double longest_delay);

  [[nodiscard]] index_t bytes_per_member() const;
  /// The next steps are the first of so many members.
  void open(index_t members, index_t first_member);
  /// The most steps between two calls of `log`.
  [[nodiscard]] index_t longest_run() const;
  /// Whether a step leaves something behind for later ones.
  [[nodiscard]] bool has_memory() const { return actions_.ring > 0; }

  step_actions on(const step_part& part, const step_run& steps, bool is_aside);
  /// Adds the events of steps that have been taken, in order. It waits.
  void log(const step_run& steps, std::vector<event_record>& to) const;
  void serialize(const archive& ar);

 private:
  /// Calls `visit(words, count, steps_before)` for the one or two runs of rows that these fill.
  void for_rows(const step_run& steps, const auto& visit) const;

  context context_;
  bool logs_;
  step_actions actions_;
  buffer<unsigned> fired_;
  buffer<unsigned> arrivals_;
  double start_ = no_number;
};

}  // namespace rhodes::detail
