// What `solve` is given and what it gives back.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/integrators/checkpoint.hpp>
#include <rhodes/integrators/past.hpp>
#include <rhodes/methods/events.hpp>
#include <rhodes/methods/method.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes {

/// From `start` to `end`, which may be earlier.
struct time_span {
  double start = 0;
  double end = 0;
};

/// How the steps are carried out, slowest first.
enum class path {
  automatic,  ///< The fastest that applies.
  odeint,     ///< Odeint's stepper calls `evaluate` and Rhodes's algebra.
  fused,      ///< Each stage's sums take one pass, which a family shares with f.
  resident,   ///< Many steps per launch, with the state in registers.
};

/// The name on the command line.
[[nodiscard]] std::string_view name_of(path which);
/// Such as "too many steps".
[[nodiscard]] std::string_view name_of(ending how);

namespace detail {
class any_watcher;
}

/// Something to watch for in a solve. <rhodes/integrators/events.hpp> makes them.
struct event {
  std::shared_ptr<const detail::any_watcher> watcher;
};

/// What `on_progress` is told.
struct progress {
  double time = 0;      ///< In a sweep, a time that the members in hand have passed.
  double fraction = 0;  ///< Of the whole call.
  index_t steps = 0;    ///< Accepted so far; 0 in a sweep.
};

/// How to solve; docs/solving.md has them as a table.
struct solve_options {
  rhodes::method method = method::dopri5;
  /// Takes the place of `method`.
  std::optional<butcher_tableau> tableau{};
  /// The size of a fixed step, or of an adaptive method's first step (else chosen automatically).
  std::optional<double> dt{};
  /// Adds `noise` dW to every value. If the model has noise of its own, this multiplies that, and 0
  /// turns it off.
  std::optional<double> noise{};
  /// The same for each field. If both are given, they multiply.
  std::vector<double> noise_by_field{};
  std::uint64_t seed = 0;  ///< Of the noise.
  rhodes::past past{};     ///< For a model with delays.
  /// Each step's error estimate is held below atol + rtol |x|. The default atol is 1e-9, and less
  /// in proportion for a field that has stayed small.
  double rtol = 1e-6;
  std::optional<double> atol{};
  /// In their place, one for each field or for each value of the state.
  std::vector<double> rtols{};
  std::vector<double> atols{};
  /// Fields whose |x| counts as at most pi there, beside those that the model calls angles.
  std::vector<std::string> angles{};
  /// Makes an adaptive method take fixed steps of `dt`.
  bool fixed_step = false;
  /// Bounds on adaptive steps. The last step may be shorter than `min_step`. If f reads the time in
  /// C++, the saves limit the steps unless there is a `max_step`.
  double min_step = 0;
  std::optional<double> max_step{};
  /// The most adaptive steps to attempt.
  index_t max_steps = 10'000'000;
  /// Saves at the start, at every multiple of this after it, and at the end.
  std::optional<double> save_every{};
  /// Saves at these times, given in the order in which they are reached.
  std::vector<double> save_at{};
  /// Times at which f jumps. No step crosses one, and f is evaluated just before and just after it.
  std::vector<double> stop_at{};
  std::vector<event> events{};
  /// Ends the solve after a step at whose end no value of f is larger than this.
  std::optional<double> steady{};
  /// Whether the result lists the events.
  bool log_events = true;
  /// Forcing a path that cannot apply throws `input_error`, with the reason.
  rhodes::path path = path::automatic;
  /// Receives warnings. Without it they go to standard error.
  std::function<void(const std::string&)> on_warning{};
  /// Called whenever the work returns to the host: at least about once a second. Returning false
  /// cancels the rest, on every rank.
  std::function<bool(const progress&)> on_progress{};
  /// Receives a checkpoint after the first steps, then every `checkpoint_every` seconds, and when
  /// the run is cancelled or done. It may add entries of its own. Only rank 0's is called.
  /// With an infinite `checkpoint_every` it receives only the last.
  std::function<void(checkpoint&)> on_checkpoint{};
  double checkpoint_every = 600;
  /// Goes on from here, in place of the state given, and sets the model's parameters as they were.
  /// The start of the interval and the options must be those of its run; the end may be another.
  std::optional<checkpoint> resume{};

  /// A solve has the noise and the number of this member of a sweep.
  index_t member = 0;
};

/// How a solve went.
struct solve_statistics {
  index_t steps = 0;  ///< Accepted ones.
  index_t rejections = 0;
  index_t evaluations = 0;
  rhodes::path path = path::automatic;
  std::string reason{};  ///< Why that path was taken.
  rhodes::ending ending = ending::reached;
  double time = 0;  ///< Of the state.
  std::vector<event_record> events{};
};

/// What `solve` and `observe` give. The final state is in the caller's own.
template <real T>
struct solve_result : solve_statistics {
  /// The saves, if some were asked for and no observer took them.
  std::vector<double> times;
  std::vector<std::vector<T>> states;
  /// In place of `states`, if observables were given: all their values at each save.
  std::vector<std::vector<double>> observed;
};

/// The state at a save time. It is valid until the observer returns.
template <real T>
class snapshot {
 public:
  snapshot(const rhodes::context& ctx, double time, view<const T> values)
      : context_(&ctx), time_(time), values_(values) {}

  [[nodiscard]] const rhodes::context& context() const { return *context_; }
  [[nodiscard]] double time() const { return time_; }
  /// In the context's memory, for work queued on its stream.
  [[nodiscard]] view<const T> values() const { return values_; }
  [[nodiscard]] std::vector<T> to_host() const { return context_->to_host(values_); }

 private:
  const rhodes::context* context_;
  double time_;
  view<const T> values_;
};

/// Called at each save time, or at the start and the end if there are none. It must not change the
/// model. What it throws ends the solve and reaches the caller.
template <real T>
using observer = std::function<void(const snapshot<T>&)>;

}  // namespace rhodes
