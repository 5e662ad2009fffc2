// All that a family of models offers beside `evaluate`, as one interface. By default, nothing.
#pragma once

#include <rhodes/methods/member_run.hpp>
#include <rhodes/methods/method_spec.hpp>
#include <rhodes/methods/stage.hpp>
#include <rhodes/methods/taps.hpp>
#include <rhodes/rhs/actions.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/network/adjacency.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/step_trips.hpp>
#include <rhodes/rhs/time_use.hpp>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rhodes::detail {

struct kernel_traits {
  /// `run_stage` computes f, its noise and the stage's sums in one pass.
  bool fuses_stages = false;
  /// It does as a stage's `guard` says, and the model's fixed steps are judged as a grid's.
  bool obeys_guard = false;
  /// A stage runs code of a user's, which may have kept the context's stream. Graphs must then be
  /// recorded on that.
  bool may_keep_stream = true;
  /// What a stage costs beside a pass over the state, counted in the state's values.
  index_t stage_work = 0;
  noise_kind fused_noise = noise_kind::none;
  /// Of a member's `event_memory`. If there are any, its equations may change.
  index_t event_bytes = 0;
  /// The equations have events or a criterion, which only `run_members` sees.
  bool needs_member_loop = false;
  action_traits actions{};
  bool acts_in_steps = false;  ///< Whether `run_steps` takes those too.
  index_t links = 0;           ///< Of a network.
  bool reads_weights = false;
  /// `run_stage` adds the noise of the model's `with_noise`.
  bool sees_with_noise = false;
};

/// For members side by side.
struct member_plan {
  bool possible = false;
  std::string reason{};      ///< Where a member lives, or why it cannot.
  index_t max_members = 0;   ///< In one launch.
  index_t side_by_side = 1;  ///< How many the device steps at once.
  index_t attempt_work = 1;  ///< What an attempt takes, in about nanoseconds.
  index_t workspace = 0;     ///< Bytes for each member, beside those of `member_run`.
  /// Whether the history of delays is to hold the members innermost.
  bool interleaves_history = false;
  std::string_view formulation{};  ///< Of a network, if it may differ from the model's own.
};

/// For many fixed steps in one launch.
struct resident_plan {
  bool possible = false;
  std::string reason{};     ///< Where the state stays, or why it cannot.
  index_t longest_run = 0;  ///< Steps that one run may take.
  int steps_per_block = 0;  ///< In a temporal block; 0 if the state stays in registers.
  bool fills_taps = false;  ///< Whether `run_steps` does, for a solve.
  member_plan members{};
};

/// What the plan of a sweep depends on, beside the model and the options.
struct sweep_shape {
  index_t members = 0;  ///< Of the whole sweep; 0 for a solve.
  bool varies_weights = false;
  bool varies_delays = false;
  /// Whether that path was asked for or, once it is planned, chosen. Stages then serve only checks.
  bool is_resident = false;
  bool varies_knots = false;

  [[nodiscard]] bool varies_links() const { return varies_weights || varies_delays; }
};

/// The members that a model's stages are to serve.
struct batch_members {
  sweep_shape sweep;
  index_t first = 0;  ///< Its number in the sweep.
  index_t count = 0;
  /// If they vary: one for each listed edge, for the member of that number in the sweep.
  std::function<std::vector<double>(index_t)> weights{};
  std::function<std::vector<double>(index_t)> delays{};
};

template <real T>
struct renumbering {
  rhs<T>* model = nullptr;
  view<const int> order{};  ///< The user's number of each of its sites.
};

/// Each `run_` function needs its `plan_` to have found it possible.
template <real T>
class model_kernels {
 public:
  virtual ~model_kernels() = default;

  [[nodiscard]] virtual kernel_traits traits() const { return {}; }

  /// For the stage's members. Unless it `fuses_stages`, it only writes f to the stage's `dxdt`.
  virtual void run_stage(const stage<T>& /*work*/) {}
  /// Those of one step or more, for a model that `fuses_stages`. It may interleave them.
  virtual void run_stages(std::span<const stage<T>> all) {
    for (const stage<T>& work : all) run_stage(work);
  }
  /// Writes each df/dx there instead, column after column. False if it has no exact one.
  virtual bool differentiate(const stage<T>& /*work*/) { return false; }

  /// Only if it has `actions`.
  virtual void act(const action_work<T>& /*job*/) {}
  /// Of a network whose equations have asked for them.
  [[nodiscard]] virtual event_links<T> links_for_events() const { return {}; }

  /// For stages over many members, which need `open_batch` first.
  [[nodiscard]] virtual member_plan plan_batch(const sweep_shape& /*sweep*/) const {
    return {.reason = "the model evaluates one state at a time"};
  }
  virtual void open_batch(const batch_members& /*members*/) {}
  virtual void close_batch() noexcept {}

  /// Of a sweep, or of a solve as one of a single member.
  [[nodiscard]] virtual resident_plan plan_resident(const tableau& /*method*/, bool /*is_noisy*/,
                                                    const sweep_shape& /*sweep*/) const {
    return {.reason = "the model has no resident kernel"};
  }
  /// The same fixed steps for all members. It leaves `from` as it is.
  virtual void run_steps(const tableau& /*method*/, const step_run& /*steps*/,
                         const step_forces<T>& /*forced*/, const member_axis& /*members*/,
                         const T* /*from*/, T* /*to*/, const step_taps<T>& /*taps*/) {}
  /// The first block goes from `from` to `to`, the next back, and so on; only the last may be
  /// short. One that leaves the guard's bound halts it at the block's first step.
  virtual void run_temporal_blocks(const tableau& /*method*/, const step_run& /*steps*/,
                                   const step_noise<T>& /*noise*/, T* /*from*/, T* /*to*/,
                                   guard_state* /*guard*/) {}

  /// For any explicit tableau, and for a batch without `open_batch` too.
  [[nodiscard]] virtual planned_trips<T> plan_trips(const tableau& /*method*/,
                                                    const trip_request& /*request*/) const {
    return {};
  }

  /// For `member_loop`, the driver inside a kernel.
  [[nodiscard]] virtual member_plan plan_members(const method_spec& /*method*/,
                                                 const sweep_shape& /*sweep*/) const {
    return {};
  }
  virtual void run_members(const method_spec& /*method*/, const member_run<T>& /*run*/) {}

  /// For a message, such as "node 3".
  [[nodiscard]] virtual std::string name_of_site(index_t site) const { return text("site ", site); }

  /// For equations that can ask which member they are, when the model itself is evaluated.
  virtual void number_member(index_t /*member*/) {}

  /// A copy whose sites are in an order that suits the cache, if that pays in so many evaluations.
  virtual renumbering<T> renumbered(index_t /*evaluations*/) { return {}; }

  /// With the parameters as they are now; empty if it has no delays.
  [[nodiscard]] virtual std::optional<double> longest_delay() const { return {}; }
  /// The fields whose past it reads, in their order. Empty if it cannot tell.
  [[nodiscard]] virtual std::optional<std::vector<int>> delayed_fields() const { return {}; }

  /// Empty if it knows no more than `reads_time` says.
  [[nodiscard]] virtual std::optional<time_use> use_of_time() const { return {}; }
  /// The `knots_to_stop_at` of the models that it is made of.
  [[nodiscard]] virtual std::vector<double> knots_of_parts() const { return {}; }
  /// Only if it `has_inputs`. A job without equations is for the model's own.
  virtual void look_ahead(input_job<T> /*job*/) {}
};

template <real T>
model_kernels<T>& kernels_of(const rhs<T>& model) {
  static model_kernels<T> none;
  model_kernels<T>* offered = kernel_access::of(model);
  return offered != nullptr ? *offered : none;
}

template <real T>
kernel_traits traits_of(const rhs<T>& model) {
  return kernels_of(model).traits();
}

template <real T>
time_use time_use_of(const rhs<T>& model) {
  const std::optional<time_use> known = kernels_of(model).use_of_time();
  return known ? *known : time_use{.is_unseen = model.reads_time()};
}

/// Nothing bounds the series of equations in C++, so their knots are stops.
template <real T>
std::vector<double> knots_to_stop_at(const rhs<T>& model) {
  const parameter_store<T>* named = store_of(model);
  return named != nullptr && named->text_hash() == 0 ? named->knots()
                                                     : kernels_of(model).knots_of_parts();
}

/// Brings these members' states within the model's bounds, if it has any.
template <real T>
void enforce_bounds(const rhs<T>& model, const T* x, const member_axis& members = {}) {
  if (!traits_of(model).actions.has_bounds) return;
  action_work<T> job{action_task::bound, {}};
  job.work.next.out = const_cast<T*>(x);
  job.work.members = members;
  kernels_of(model).act(job);
}

/// Calls `body(member)` on the CPU for each that is not idle. Threads share small members, and work
/// together on large ones. The work is counted in values.
template <class Body>
void share_members(const context& ctx, const member_axis& members, index_t work_of_each,
                   const Body& body) {
  const index_t grain = members.count < ctx.threads() && work_of_each > tuning::cpu_grain
                            ? members.count
                            : even_grain(ctx, members.count, members.count * work_of_each);
  share_ranges(ctx, members.count, grain, [&](index_t first, index_t last) {
    for (index_t member = first; member < last; ++member) {
      if (!members.is_idle(member)) body(member);
    }
  });
}

/// Calls `body(stage)`: on the GPU once for all its members, and on the CPU for each.
template <real T, class Body>
void for_members(const context& ctx, const stage<T>& work, index_t work_of_each, const Body& body) {
  if (ctx.on_gpu() || work.members.equations.first == nullptr) return body(work);
  share_members(ctx, work.members, work_of_each,
                [&](index_t member) { body(work.of_member(member)); });
}

}  // namespace rhodes::detail
