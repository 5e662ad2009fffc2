#include <rhodes/integrators/drivers/batch_driver.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>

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

  RHODES_FN void operator()(index_t member, index_t place) const {
    const index_t i = member * run.size + place;
    if (run.states[member].driver.how == ending::reached) run.x[i] = result[i];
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
class lockstep final : public batch_driver<T> {
 public:
  explicit lockstep(const batch_problem<T>& problem)
      : model_(problem.model),
        forced_(problem.forced),
        f_{&model_, &evaluations_, forced_, &problem.members},
        stepper_(problem.plan.steps_by.fixed(f_)),
        // An Odeint stepper takes one at a time.
        steps_per_run_(problem.plan.steps_by.path == path::odeint
                           ? 1
                           : lockstep_run(model_.context(), sizeof(T), problem.plan.members)),
        log_(problem.log),
        inputs_(model_),
        result_(model_.context(), f_.size()) {
    inputs_.follow(f_.count(), problem.members.equations);
  }

  void run_members(const member_run<T>& given) override {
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
    // A history is of no use after a step of another size.
    if (driver.origin == driver.t) stepper_->forget_dxdt();
    if (forced_ != nullptr) forced_->count_from(driver.origin);
    const index_t steps_before = driver.steps;

    const std::optional<double> target = save_what_is_due(run);
    if (target && driver.t != run.interval.end) {
      ctx.for_each(run.count, noting_progress<T>{run, common_, false, false});
      run.fresh = false;
      advance(run, *target);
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

  bool evaluate_with_past(const member_run<T>& run, const T* x, bool at_rest, T* out) override {
    if (forced_ == nullptr || !forced_->has_past()) return false;
    stage<T> work = evaluation_stage<T>(x, nullptr, common_.driver.t);
    work.next.out = out;
    work.next.dxdt_weight = 1;
    work.forced = forced_->past_at(common_.driver.t, run.x, at_rest);
    run_stage<T>(f_, work, nullptr);
    return true;
  }

  void serialize(const archive& ar) override {
    inputs_.serialize(ar.lenient());
    stepper_->serialize(ar.lenient());
  }

 private:
  // From a checkpoint. False if no member still runs.
  bool take_up(const member_run<T>& run) {
    const std::vector<member_state> all = model_.context().to_host(view(run.states, run.count));
    const auto running = std::ranges::find_if(
        all, [](const member_state& each) { return each.driver.how == ending::reached; });
    if (running != all.end()) common_ = *running;
    const auto is_level = [this](const member_state& each) {
      return each.driver.how != ending::reached ||
             (each.driver.t == common_.driver.t && each.saves == common_.saves);
    };
    require(
        std::ranges::all_of(all, is_level),
        "the checkpoint's members are at different times: resume it on the device that made it");
    return running != all.end();
  }

  std::optional<step_run> steps_to(double target, const member_run<T>& run) {
    step_driver& driver = common_.driver;
    while (driver.t != run.interval.end && inputs_.crosses_switch(driver, run.interval, run.x)) {
    }
    return next_fixed_steps(driver, inputs_.limit(run.interval, driver.t), target,
                            inputs_.use().has_inputs());
  }

  // Gives the time to head for, unless the window is full.
  std::optional<double> save_what_is_due(const member_run<T>& run) {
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
      const view<T> saved(run.saved + slot * run.count * run.size, run.count * run.size,
                          space_of(ctx));
      if (has_come_to(driver, run.interval, t))
        copy(ctx, {run.x, saved.size()}, saved);
      else
        noise_and_delays<T>::aside(forced_, [&] {
          stepper_->side_step({run.x, saved.size(), space_of(ctx)}, saved, one_step(driver.t, t));
        });
    }
  }

  void advance(const member_run<T>& run, double target) {
    std::optional<step_run> steps = steps_to(target, run);
    if (!steps) return;
    steps->count = min(steps->count, steps_per_run_);
    if (forced_ != nullptr) steps->count = min(steps->count, forced_->longest_run());
    const view<T> x(run.x, f_.size(), space_of(f_.context()));
    // Members that have ended keep their states, which such a stepper would overwrite.
    const buffer<T> start(f_.context(), stepper_->only_register().size());
    if (start.size() > 0) copy(f_.context(), x, start.values());
    if (is_whole(*steps, run.interval)) {
      stepper_->advance(start.size() > 0 ? start.values() : x, result_.values(), *steps);
    } else {
      stepper_->side_step(x, result_.values(), steps->grid);
      stepper_->forget_dxdt();
    }
    model_.context().for_each(run.count * run.size, finding_failures<T>{run, result_.data()});
    for_each_in_rows(model_.context(), run.count, run.size,
                     keeping_results<T>{run, result_.data()});
    if (forced_ != nullptr) log_events(run, *steps);
    pass_fixed_steps(common_.driver, run.interval, *steps);
  }

  // Members that have ended take steps too, which count for nothing.
  void log_events(const member_run<T>& run, const step_run& steps) {
    const auto before = std::ssize(log_);
    forced_->log(steps, log_);
    if (std::ssize(log_) == before) return;
    const std::vector<member_state> all = model_.context().to_host(view(run.states, run.count));
    const auto has_ended = [&](const event_record& each) {
      return all[each.member - run.equations.first_member].driver.how != ending::reached;
    };
    log_.erase(std::remove_if(log_.begin() + before, log_.end(), has_ended), log_.end());
  }

  rhs<T>& model_;
  noise_and_delays<T>* forced_;
  index_t evaluations_ = 0;
  counted_rhs<T> f_;
  std::unique_ptr<fixed_stepper<T>> stepper_;
  index_t steps_per_run_;
  std::vector<event_record>& log_;
  input_source<T> inputs_;
  member_state common_;
  bool has_begun_ = false;
  buffer<T> result_;
};

}  // namespace

template <real T>
std::unique_ptr<batch_driver<T>> lockstep_driver(const batch_problem<T>& problem) {
  return std::make_unique<lockstep<T>>(problem);
}

template std::unique_ptr<batch_driver<float>> lockstep_driver(const batch_problem<float>&);
template std::unique_ptr<batch_driver<double>> lockstep_driver(const batch_problem<double>&);

}  // namespace rhodes::detail
