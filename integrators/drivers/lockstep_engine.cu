#include <rhodes/integrators/drivers/member_engines.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <algorithm>
#include <bit>

namespace rhodes::detail {
namespace {

template <class T>
struct finding_failures {
  member_run<T> run;
  const T* result;

  RHODES_FN void operator()(index_t i) const {
    if (!is_finite(result[i])) run.states[i / run.size].driver.how = ending::not_finite;
  }
};

template <class T>
struct keeping_results {
  member_run<T> run;
  const T* result;

  RHODES_FN void operator()(index_t i) const {
    if (run.states[i / run.size].driver.how == ending::reached) run.x[i] = result[i];
  }
};

// Brings the members that still run up to where all are.
template <class T>
struct noting_progress {
  member_run<T> run;
  member_state common;
  bool leaves;
  bool waits;
  bool is_doubtful = false;

  RHODES_FN void operator()(index_t member) const {
    if (!run.fresh && run.states[member].driver.how != ending::reached) return;
    if (is_doubtful) run.counts->doubtful = 1;
    if (leaves)
      run.leave(member, common, waits);
    else
      run.states[member] = common;
  }
};

template <real T>
class lockstep final : public steps_members<T> {
 public:
  lockstep(rhs<T>& model, noise_and_delays<T>* forced)
      : model_(model), forced_(forced), inputs_(model) {}

  [[nodiscard]] member_plan plan_members(const method_spec& method) const override {
    member_plan plan = dynamic_cast<const steps_members<T>&>(model_).plan_members(method);
    const index_t waves = budget() / (steps_per_run(plan) * plan.attempt_work);
    plan.max_members = min(plan.max_members, max(waves, 1) * plan.side_by_side);
    plan.workspace =
        model_.size() * index_t{sizeof(T)} + (forced_ != nullptr ? forced_->bytes_per_member() : 0);
    return plan;
  }

  void run_members(const method_spec& method, const member_run<T>& given) override {
    const context& ctx = model_.context();
    member_run<T> run = given;
    step_driver& driver = common_.driver;
    if (run.fresh) common_ = {};
    if (!run.fresh && !has_begun_ && !take_up(run)) return;
    has_begun_ = true;
    if (run.restarts) {
      driver.restart(run.interval.start);
      inputs_.clock() = {};
    }
    inputs_.follow(run.count, run.equations);
    if (forced_ != nullptr) forced_->count_from(driver.origin);
    const index_t steps_before = driver.steps;
    if (result_.size() < run.count * run.size) result_ = buffer<T>(ctx, run.count * run.size);

    const std::optional<double> target = save_what_is_due(*method.runge_kutta, run);
    if (target && driver.t != run.interval.end) {
      ctx.for_each(run.count, noting_progress<T>{run, common_, false, false});
      run.fresh = false;
      advance(*method.runge_kutta, run, *target, steps_per_run(plan_members(method)));
    }
    // The stability is checked at the end, and on the way whenever the steps have doubled.
    const auto doublings = [](index_t steps) {
      return std::bit_width(static_cast<std::uint64_t>(steps / 1024));
    };
    const bool is_doubtful =
        driver.t == run.interval.end
            ? run.interval.start != run.interval.end && !run.interval.has_more() && target
            : doublings(driver.steps) > doublings(steps_before);
    ctx.for_each(run.count, noting_progress<T>{run, common_, true, !target, is_doubtful});
  }

  // f is what an Euler step adds, if that is so long that none of it rounds away.
  bool evaluate_with_past(const member_run<T>& run, const T* x, bool at_rest, T* out) override {
    if (forced_ == nullptr || !forced_->has_past()) return false;
    const double t = common_.driver.t;
    const double dt = 0x1p24 * run.interval.fixed;
    stepper().run_lockstep(*tableau_of(method::euler), {{t, dt, t + dt}},
                           forced_->past_at(t, run.x, at_rest), run.equations, run.count, x, out);
    combination<T> dxdt{.out = out};
    dxdt.add(1 / dt, out);
    dxdt.add(-1 / dt, x);
    vector_ops<T>::combine(model_.context(), run.count * run.size, dxdt);
    return true;
  }

  void serialize(const archive& ar) override { inputs_.serialize(ar.lenient()); }

 private:
  [[nodiscard]] index_t budget() const {
    return nanoseconds_per_launch / slowness(model_.context(), sizeof(T));
  }

  // It does not depend on the members, so neither does the state that a failed one keeps.
  [[nodiscard]] index_t steps_per_run(const member_plan& plan) const {
    return std::clamp<index_t>(budget() / plan.attempt_work, 1, 256);
  }

  // From a checkpoint. False if no member still runs.
  bool take_up(const member_run<T>& run) {
    const std::vector<member_state> all = model_.context().to_host(view(run.states, run.count));
    const auto running = std::ranges::find_if(
        all, [](const member_state& each) { return each.driver.how == ending::reached; });
    if (running != all.end()) common_ = *running;
    return running != all.end();
  }

  void take(const tableau& method, const member_run<T>& run, const step_run& steps, T* to) {
    stepper().run_lockstep(method, steps,
                           forced_ != nullptr ? forced_->on(steps, run.x) : noise_and_past<T>(),
                           run.equations, run.count, run.x, to);
  }
  [[nodiscard]] steps_in_lockstep<T>& stepper() const {
    return dynamic_cast<steps_in_lockstep<T>&>(model_);
  }

  std::optional<step_run> steps_to(double target, const member_run<T>& run) {
    step_driver& driver = common_.driver;
    while (driver.t != run.interval.end && inputs_.crosses_switch(driver, run.interval, run.x)) {
    }
    return next_fixed_steps(driver, inputs_.limit(run.interval, driver.t), target,
                            inputs_.use().has_inputs());
  }

  // Gives the time to head for, unless the window is full.
  std::optional<double> save_what_is_due(const tableau& method, const member_run<T>& run) {
    const context& ctx = model_.context();
    const std::vector<double> times = ctx.to_host(view(run.save_times, run.window + 1));
    const step_driver& driver = common_.driver;
    for (;; ++common_.saves) {
      const index_t slot = common_.saves - run.first_save;
      const double t = times[slot];
      if (!run.interval.reaches(driver.t, t)) {
        if (run.interval.reaches(t, run.interval.end)) return run.interval.end;
        if (steps_to(t, run)) return t;
      }
      if (slot == run.window) return {};
      const view<T> saved(run.saved + slot * run.count * run.size, run.count * run.size);
      if (has_come_to(driver, run.interval, t))
        copy(ctx, {run.x, saved.size()}, saved);
      else
        take(method, run, {one_step(driver.t, t)}, saved.data());
    }
  }

  void advance(const tableau& method, const member_run<T>& run, double target, index_t max_steps) {
    std::optional<step_run> steps = steps_to(target, run);
    if (!steps) return;
    steps->count = min(steps->count, max_steps);
    take(method, run, *steps, result_.data());
    model_.context().for_each(run.count * run.size, finding_failures<T>{run, result_.data()});
    model_.context().for_each(run.count * run.size, keeping_results<T>{run, result_.data()});
    pass_fixed_steps(common_.driver, run.interval, *steps);
  }

  rhs<T>& model_;
  noise_and_delays<T>* forced_;
  input_source<T> inputs_;
  member_state common_;
  bool has_begun_ = false;
  buffer<T> result_;
};

}  // namespace

template <real T>
std::unique_ptr<steps_members<T>> lockstep_engine(rhs<T>& model, noise_and_delays<T>* forced) {
  return std::make_unique<lockstep<T>>(model, forced);
}

template std::unique_ptr<steps_members<float>> lockstep_engine(rhs<float>&,
                                                               noise_and_delays<float>*);
template std::unique_ptr<steps_members<double>> lockstep_engine(rhs<double>&,
                                                                noise_and_delays<double>*);

}  // namespace rhodes::detail
