// What a family of models may offer beside `evaluate`. `solve` finds these by dynamic_cast.
#pragma once

#include <rhodes/core/view.hpp>
#include <rhodes/methods/stage.hpp>

#include <string>

namespace rhodes {
template <real T>
class rhs;
}

namespace rhodes::detail {

/// Computes f, its noise and a stage's sums in one pass.
template <real T>
class fuses_stages {
 public:
  virtual ~fuses_stages() = default;
  virtual void run_stage(const stage<T>& work) = 0;
  /// What a stage costs beside a pass over the state, counted in the state's values.
  [[nodiscard]] virtual index_t stage_work() const = 0;
  /// Whether `run_stage` does as a stage's `guard` says.
  [[nodiscard]] virtual bool obeys_guard() const { return false; }
  /// Whether a stage runs code of a user's, which may have kept the context's stream.
  [[nodiscard]] virtual bool may_keep_stream() const { return false; }
};

/// Such a model's graphs must be recorded on the context's own stream.
template <real T>
bool may_keep_stream(const rhs<T>* model) {
  const auto* fused = dynamic_cast<const fuses_stages<T>*>(model);
  return fused == nullptr || fused->may_keep_stream();
}

/// Such a model's fixed steps are checked for stability.
template <real T>
bool obeys_guard(const rhs<T>* model) {
  const auto* fused = dynamic_cast<const fuses_stages<T>*>(model);
  return fused != nullptr && fused->obeys_guard();
}

struct resident_plan {
  bool possible = false;
  std::string reason;       ///< Where the state stays, or why it cannot.
  index_t longest_run = 0;  ///< Steps that one run may take.
  int steps_per_block = 1;  ///< For `marches`.
};

/// Takes many fixed steps in one launch, with the state in registers.
template <real T>
class stays_resident {
 public:
  virtual ~stays_resident() = default;
  [[nodiscard]] virtual resident_plan plan_resident(const tableau& method, bool is_noisy) const = 0;
  /// Leaves `from` as it is.
  virtual void run_steps(const tableau& method, const step_run& steps,
                         const noise_and_past<T>& forced, view<const T> from, view<T> to) = 0;
};

/// Takes several stages or steps in each trip through memory.
template <real T>
class marches {
 public:
  virtual ~marches() = default;
  [[nodiscard]] virtual resident_plan plan_blocking(const tableau& method, bool is_noisy) const = 0;
  /// The first trip goes from `from` to `to`, the next back, and so on; only the last may be
  /// short. A trip that leaves the guard's bound halts it at the trip's first step.
  virtual void run_temporal_blocks(const tableau& method, const step_run& steps,
                                   const step_noise<T>& noise, T* from, T* to,
                                   guard_state* guard) = 0;
};

template <real T>
struct renumbering {
  rhs<T>* model = nullptr;
  view<const int> order{};  ///< The user's number of each of its sites.
};

/// Has a copy of itself whose sites are in an order that suits the cache.
template <real T>
class renumbers_sites {
 public:
  virtual ~renumbers_sites() = default;
  /// No model, unless the copy pays in a solve of this many evaluations.
  virtual renumbering<T> renumbered(index_t evaluations) = 0;
};

}  // namespace rhodes::detail
