#include <rhodes/integrators/steppers/fast_stepping.hpp>

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/steppers/guard_memory.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/coefficients.hpp>
#include <rhodes/rhs/objective.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

namespace rhodes::detail {
namespace {

template <real T>
step_forces<T> noise_and_past_of(counted_rhs<T> f, const step_run& steps, const T* from) {
  if (f.forced == nullptr) return {};
  if (f.members == nullptr) f.forced->check_reach(*f.model);
  return f.forced->on(steps, from);
}

// A guard would halt all members for one.
template <real T>
bool is_guarded(counted_rhs<T> f) {
  return f.members == nullptr && traits_of(*f.model).obeys_guard;
}

template <real T>
class fused_fixed final : public fixed_stepper<T>, guarded_stepper<T> {
 public:
  fused_fixed(counted_rhs<T> f, const tableau& method)
      : f_(f), stages_(f, method, false, is_guarded(f)) {
    if (is_guarded(f)) {
      guard_.emplace(f.context());
    } else if (!stages_.works_in_place()) {
      spare_ = buffer<T>(f.context(), f.size());
    }
    take_bounds();
  }

  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    // A method that cannot work in place alternates between two buffers, and ends in `to`.
    T* target = to.data();
    T* other = stages_.works_in_place() ? target : spare_.data();
    if (steps.count % 2 == 0) std::swap(target, other);
    take(from.data(), target, other, steps, nullptr);
  }

  [[nodiscard]] index_t longest_run() const override {
    // An exception from a user's call must not find the start of the run overwritten.
    if (guard_ && !f_.model->capturable()) return 1;
    return affordable_steps(f_, stages_.stages());
  }

  void forget_dxdt() override {
    if (traits_of(*f_.model).may_keep_stream) graphs_.clear();
    take_bounds();
  }

  guarded_stepper<T>* guarded() override {
    return guard_ ? static_cast<guarded_stepper<T>*>(this) : nullptr;
  }

 private:
  guarded_progress advance_within(view<T> current, view<T> next, const step_run& steps,
                                  double bound, tapped_saves<T>* taps) override {
    guard_memory& guard = *guard_;  // NOLINT(bugprone-unchecked-optional-access)
    const auto queue = [this](T* from, T* to, const step_run& piece, guard_state* armed) {
      take(from, to, from, piece, armed);
    };
    const guarded_progress done =
        guard.take(current.data(), next.data(), steps, bound, 1, taps, queue);
    *f_.evaluations -= (steps.count - done.steps) * stages_.stages();
    return done;
  }
  [[nodiscard]] std::array<view<T>, 2> idle_buffers() const override {
    return spare_.size() > 0 ? std::array<view<T>, 2>{spare_.values()} : stages_.idle_buffers();
  }

  // A flow stops at its bounds, but noise would carry it past them.
  void take_bounds() {
    const auto* bounded = dynamic_cast<const objective<T>*>(f_.model);
    if (bounded == nullptr || f_.forced == nullptr) return;
    graphs_.clear();
    bounds_ = {f_.context(), bounded->limits()};
  }

  template <class Time>
  void queue_step(const T* source, T* target, double dt, const Time& time_at, step_guard guard,
                  bool is_followed = false) {
    // A guard must halt a step before the next overwrites its start.
    stages_.step(
        source, target, dt, time_at, guard, forced_,
        is_followed && guard.state == nullptr && bounds_.size() == 0 && !forced_.actions.are_due);
    if (forced_.actions.are_due) {
      action_work<T> job{action_task::end_step, {}, forced_.actions};
      job.work.time = time_at(1);
      job.work.next.out = target;
      job.work.guard = guard;
      job.work.forced = forced_;
      job.work.members = f_.axis();
      kernels_of(*f_.model).act(job);
    }
    if (bounds_.size() > 0)
      vector_ops<T>::reflect(f_.context(), {target, f_.size()}, bounds_.values());
  }

  // The first step ends in `target`, the second in `other`, and so on.
  void take(const T* source, T* target, T* other, const step_run& steps, guard_state* guard) {
    forced_ = noise_and_past_of(f_, steps, source);
    for (index_t done = 0; done < steps.count; ++done) {
      const index_t step = steps.first + done;
      const auto time_at = [&](double fraction) { return steps.grid.at(step, fraction); };
      queue_step(source, target, steps.grid.dt, time_at, {guard, nullptr, step},
                 done + 1 < steps.count);
      source = target;
      std::swap(target, other);
      if (done == 0) done += replay(other, target, {steps.grid, step + 1, steps.count - 1}, guard);
    }
  }

  // An even number. A batch's stages are longer, so a shorter graph hides its own launch as well,
  // and leaves the GPU idle for less time while it is recorded.
  [[nodiscard]] index_t steps_per_graph() const {
    static_assert(tuning::steps_per_graph % 2 == 0);
    if (f_.count() == 1) return tuning::steps_per_graph;
    return 2 * divide_up(tuning::steps_per_graph, 2 * index_t{stages_.stages()});
  }

  [[nodiscard]] bool graphs_pay(index_t steps) const {
    const context& ctx = f_.context();
    return ctx.on_gpu() && gpu_of(ctx).can_record() && f_.model->capturable() &&
           f_.size() <= tuning::max_values_for_graph &&
           steps_seen_ + steps >=
               (f_.count() > 1 ? 3 * steps_per_graph() : tuning::min_steps_for_graph);
  }

  // Takes as many of `steps` as fill whole graphs, from `home` and back into it, and says how many.
  // A graph holds dt in its weights, and the grid's origin in its noise and its past.
  index_t replay(T* home, T* away, const step_run& steps, guard_state* guard) {
    if (f_.forced != nullptr && steps.count > 0 &&
        std::exchange(origin_, steps.grid.origin) != steps.grid.origin) {
      graphs_.clear();
      steps_seen_ = 0;
    }
    const index_t replays = graphs_pay(steps.count) ? steps.count / steps_per_graph() : 0;
    steps_seen_ += steps.count;
    if (replays == 0) return 0;
    if (clock_.size() == 0) clock_ = buffer<step_run>(f_.context(), 1);
    std::function<void()>& graph = graphs_[{home, away, steps.grid.dt}];
    if (!graph) graph = record(home, away, steps.grid.dt, guard);
    set_clock(f_.context(), clock_.data(), steps);
    for (index_t i = 0; i < replays; ++i) graph();
    *f_.evaluations += replays * steps_per_graph() * stages_.stages();
    return replays * steps_per_graph();
  }

  std::function<void()> record(T* source, T* target, double dt, guard_state* guard) {
    const index_t evaluations = *f_.evaluations;
    const auto queue_steps = [&] {
      for (index_t ahead = 0; ahead < steps_per_graph(); ++ahead) {
        queue_step(source, target, dt,
                   [&](double fraction) { return stage_time({clock_.data()}, ahead, fraction); },
                   {guard, clock_.data(), ahead});
        std::swap(source, target);
      }
      advance_clock(f_.context(), clock_.data(), steps_per_graph());
    };
    auto graph = gpu_of(f_.context()).record(queue_steps, !traits_of(*f_.model).may_keep_stream);
    *f_.evaluations = evaluations;
    return graph;
  }

  counted_rhs<T> f_;
  stage_sequence<T> stages_;
  std::optional<guard_memory> guard_;
  buffer<T> spare_;
  step_forces<T> forced_;
  buffer<vec<T, 2>> bounds_;
  double origin_ = 0;
  index_t steps_seen_ = 0;
  buffer<step_run> clock_;
  std::map<std::tuple<T*, T*, double>, std::function<void()>> graphs_;
};

template <real T>
class fused_pair final : public adaptive_stepper<T> {
 public:
  fused_pair(counted_rhs<T> f, const tableau& method)
      : method_(method), stages_(f, method_, true) {}
  fused_pair(counted_rhs<T> f, const tableau& method, const step_trips<T>& trips,
             const tolerance& allowed)
      : method_(method), stages_(f, method_, trips, &allowed) {}

  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    stages_.attempt(from.data(), to.data(), steps);
    return stages_.estimate();
  }

  std::optional<combination<T>> dense_output(view<const T> from, view<const T> /*to*/,
                                             const time_grid& step, double t) override {
    return stages_.dense_output(from.data(), step, t);
  }

  void move_on() override { stages_.move_on(); }
  void forget_dxdt() override { stages_.forget_dxdt(); }
  void serialize(const archive& ar) override { stages_.serialize(ar); }
  [[nodiscard]] std::optional<const T*> end_dxdt() const override {
    if (!method_.first_same_as_last) return {};
    return stages_.end_dxdt();
  }
  stage_sequence<T>* stages() override { return &stages_; }

 private:
  tableau method_;
  stage_sequence<T> stages_;
};

template <real T>
class resident_fixed final : public fixed_stepper<T> {
 public:
  resident_fixed(counted_rhs<T> f, const tableau& method, const resident_plan& plan)
      : f_(f), method_(&method), longest_run_(plan.longest_run), fills_taps_(plan.fills_taps) {}

  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    take(from.data(), to.data(), steps, {});
  }
  bool advance_tapped(view<const T> from, view<T> to, const step_run& steps,
                      tapped_saves<T>& taps) override {
    if (fills_taps_) take(from.data(), to.data(), steps, taps.for_kernel());
    return fills_taps_;
  }

  [[nodiscard]] index_t longest_run() const override { return longest_run_; }

 private:
  void take(const T* from, T* to, const step_run& steps, const step_taps<T>& taps) {
    kernels_of(*f_.model).run_steps(*method_, steps, noise_and_past_of(f_, steps, from), f_.axis(),
                                    from, to, taps);
    *f_.evaluations += steps.count * method_->solution_stages();
  }

  counted_rhs<T> f_;
  const tableau* method_;
  index_t longest_run_;
  bool fills_taps_;
};

template <real T>
class blocked_fixed final : public fixed_stepper<T>, guarded_stepper<T> {
 public:
  blocked_fixed(counted_rhs<T> f, const tableau& method, resident_plan plan)
      : f_(f), method_(&method), plan_(std::move(plan)), guard_(f.context()) {}

  // A single temporal block does not write to its start.
  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    advance_within({const_cast<T*>(from.data()), from.size()}, to, steps,
                   std::numeric_limits<T>::max(), nullptr);
  }
  [[nodiscard]] index_t longest_run() const override { return plan_.longest_run; }
  guarded_stepper<T>* guarded() override { return this; }

 private:
  guarded_progress advance_within(view<T> current, view<T> next, const step_run& steps,
                                  double bound, tapped_saves<T>* taps) override {
    const auto queue = [this](T* from, T* to, const step_run& piece, guard_state* armed) {
      kernels_of(*f_.model).run_temporal_blocks(
          *method_, piece, noise_and_past_of<T>(f_, piece, from).noise, from, to, armed);
    };
    const guarded_progress done =
        guard_.take(current.data(), next.data(), steps, bound, plan_.steps_per_block, taps, queue);
    *f_.evaluations += done.steps * method_->solution_stages();
    return done;
  }

  counted_rhs<T> f_;
  const tableau* method_;
  resident_plan plan_;
  guard_memory guard_;
};

template <real T>
class fixed_trips final : public fixed_stepper<T>, guarded_stepper<T> {
 public:
  fixed_trips(counted_rhs<T> f, const tableau& method, const step_trips<T>& trips)
      : f_(f), trips_(trips), stages_(f, method, trips, nullptr), guard_(f.context()) {}

  // The first turn only reads the start, and the last must end in `to`.
  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    const index_t first = std::min<index_t>(steps.count, trips_.steps_per_turn);
    if (first < steps.count && spare_.size() == 0) spare_ = buffer<T>(f_.context(), f_.size());
    T* target = to.data();
    T* other = spare_.data();
    if (divide_up(steps.count, trips_.steps_per_turn) % 2 == 0) std::swap(target, other);
    trip_work<T> work =
        work_for(from.data(), target, steps, guard_.arm(std::numeric_limits<T>::max()));
    work.steps.count = first;
    stages_.take_trips(work);
    work.from = target;
    work.to = other;
    work.steps = {steps.grid, steps.first + first, steps.count - first};
    stages_.take_trips(work);
    *f_.evaluations += steps.count * stages_.stages();
  }
  [[nodiscard]] index_t longest_run() const override { return trips_.longest_run; }
  guarded_stepper<T>* guarded() override {
    return is_guarded(f_) ? static_cast<guarded_stepper<T>*>(this) : nullptr;
  }
  [[nodiscard]] std::array<view<T>, 2> idle_buffers() const override {
    return stages_.idle_buffers();
  }

 private:
  guarded_progress advance_within(view<T> current, view<T> next, const step_run& steps,
                                  double bound, tapped_saves<T>* taps) override {
    step_taps<T> in_kernel;
    if (taps != nullptr && trips_.fills_taps())
      in_kernel = std::exchange(taps, nullptr)->for_kernel();
    const auto queue = [&](T* from, T* to, const step_run& piece, guard_state* armed) {
      trip_work<T> work = work_for(from, to, piece, armed);
      work.obeys_guard = true;
      work.taps = in_kernel;
      stages_.take_trips(work);
    };
    const guarded_progress done =
        guard_.take(current.data(), next.data(), steps, bound, trips_.steps_per_turn, taps, queue);
    *f_.evaluations += done.steps * stages_.stages();
    return done;
  }

  trip_work<T> work_for(const T* from, T* to, const step_run& steps, guard_state* armed) {
    return {.from = const_cast<T*>(from),
            .to = to,
            .members = f_.axis(),
            .steps = steps,
            .noise = noise_and_past_of<T>(f_, steps, from).noise,
            .guard = armed};
  }

  counted_rhs<T> f_;
  const step_trips<T>& trips_;
  stage_sequence<T> stages_;
  guard_memory guard_;
  buffer<T> spare_;
};

}  // namespace

trip_request trips_of(const tableau& given, step_kind kind) {
  const tableau method = kind == step_kind::watched ? with_fsal(given) : given;
  const bool is_attempt = kind != step_kind::fixed;
  const int stages = is_attempt ? method.stages : method.solution_stages();
  const bool is_fsal = is_attempt && method.first_same_as_last;
  stage_group step{stages, is_fsal ? 1 : 0, stages, is_fsal};
  std::copy_n(method.c, stages, step.fractions);
  for (int s = 0; s < stages; ++s) std::copy_n(method.a[s], s, step.rows[s]);
  if (!is_fsal) std::copy_n(method.b, stages, step.rows[step.result_row()]);
  if (kind == step_kind::adaptive) {
    std::copy_n(method.e, stages, step.rows[step.error_row()]);
    std::copy_n(method.rough, stages, step.rows[step.rough_row()]);
  }
  return {step, is_attempt};
}

template <real T>
stepping<T> trip_stepping(const tableau& method, step_kind kind, const planned_trips<T>& plan) {
  stepping<T> steps_by = fused_stepping<T>(method);
  steps_by.path = path::resident;
  steps_by.reason = plan.reason;
  steps_by.takes_trips = true;
  const step_trips<T>& trips = *plan.trips;
  if (kind == step_kind::fixed) {
    steps_by.fixed = [&method, &trips](counted_rhs<T> f) {
      return std::make_unique<fixed_trips<T>>(f, method, trips);
    };
    return steps_by;
  }
  const bool is_watched = kind == step_kind::watched;
  (is_watched ? steps_by.watched : steps_by.adaptive) =
      [&method, &trips, is_watched](counted_rhs<T> f, const tolerance& allowed) {
        return std::make_unique<fused_pair<T>>(f, is_watched ? with_fsal(method) : method, trips,
                                               allowed);
      };
  return steps_by;
}

template <real T>
stepping<T> fused_stepping(const tableau& method) {
  stepping<T> steps_by{.path = path::fused, .steps_members = true};
  steps_by.fixed = [&method](counted_rhs<T> f) {
    return std::make_unique<fused_fixed<T>>(f, method);
  };
  steps_by.watched = [&method](counted_rhs<T> f, const tolerance& /*allowed*/) {
    return std::make_unique<fused_pair<T>>(f, with_fsal(method));
  };
  if (method.error_order == 0) return steps_by;
  steps_by.adaptive = [&method](counted_rhs<T> f, const tolerance& /*allowed*/) {
    return std::make_unique<fused_pair<T>>(f, method);
  };
  if (method.is_blind_to_time()) steps_by.adaptive = checked_by_halving<T>(steps_by.adaptive);
  return steps_by;
}

template <real T>
stepping<T> resident_stepping(const tableau& method, const resident_plan& plan) {
  stepping<T> steps_by{.path = path::resident, .reason = plan.reason};
  steps_by.fixed = [&method, plan](counted_rhs<T> f) -> std::unique_ptr<fixed_stepper<T>> {
    if (plan.steps_per_block > 0) return std::make_unique<blocked_fixed<T>>(f, method, plan);
    return std::make_unique<resident_fixed<T>>(f, method, plan);
  };
  return steps_by;
}

template stepping<float> fused_stepping(const tableau&);
template stepping<double> fused_stepping(const tableau&);
template stepping<float> trip_stepping(const tableau&, step_kind, const planned_trips<float>&);
template stepping<double> trip_stepping(const tableau&, step_kind, const planned_trips<double>&);
template stepping<float> resident_stepping(const tableau&, const resident_plan&);
template stepping<double> resident_stepping(const tableau&, const resident_plan&);

}  // namespace rhodes::detail
