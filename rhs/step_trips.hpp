// The steps of an explicit tableau, as a family takes them in trips through memory.
#pragma once

#include <rhodes/methods/trip.hpp>

#include <string>
#include <vector>

namespace rhodes::detail {

struct trip_request {
  stage_group step;  ///< All that a step evaluates.
  bool is_attempt = false;
  bool is_noisy = false;
  /// No value has a tolerance of its own, and none is an angle or a population.
  bool has_one_tolerance = true;
  bool is_asked = false;  ///< The path was, so fused stages are no rival.
  index_t members = 1;    ///< Of the whole sweep.
};

template <real T>
class step_trips {
 public:
  virtual ~step_trips() = default;

  /// Queues an attempt, or fixed steps. The first turn goes from `from` to `to`, the next back, and
  /// so on; only the last may be short. One that leaves the guard's bound halts it at its first
  /// step.
  virtual void run(const trip_work<T>& work) const = 0;
  /// Whether `run` can fill the taps of a solve. Asking may compile a kernel.
  [[nodiscard]] virtual bool fills_taps() const = 0;

  std::vector<stage_group> groups;  ///< The trips of a step.
  int steps_per_turn = 1;
  index_t error_sums = 0;
  index_t longest_run = 1;  ///< In steps.
};

template <real T>
struct planned_trips {
  const step_trips<T>* trips =
      nullptr;  ///< The model keeps them. Null if they are not to be taken.
  std::string reason{};
};

}  // namespace rhodes::detail
