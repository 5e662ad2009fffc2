#include <rhodes/integrators/drivers/member_engines.hpp>

#include <rhodes/integrators/drivers/scale_probes.hpp>
#include <rhodes/integrators/steppers/rosenbrock_stages.hpp>
#include <rhodes/rhs/time_use.hpp>

namespace rhodes::detail {
namespace {

// A thread for each member, whose loops over a state cost little beside its factorisation.
template <class T>
struct member_work {
  member_run<T> run;
  time_grid* steps;  ///< Of no length, for a member that does not step.

  input_query* queries;  ///< Null without inputs.
  const input_window* windows;
  index_t lanes;

  RHODES_INLINE double mean_square_of(const T* values, const T* before, const T* after,
                                      index_t member) const {
    const field_map& fields = run.allowed.fields;
    const bool is_scaled = run.reviews != nullptr && run.states[member].has_scales != 0;
    vec<double, 2> sums{};
    for (index_t k = 0, i = member * run.size; k < run.size; ++k, ++i) {
      const double atol =
          is_scaled
              ? run.reviews[member].atol_of(run.scales[member * fields.count + fields.field_of(k)])
              : run.allowed.absolute_at(k);
      const double ratio = run.interval.fixed != 0
                               ? 0.0 * after[i]
                               : values[i] * run.allowed.weight(k, atol, before[i], after[i]);
      sums += {ratio * ratio, (ratio * ratio) * (ratio * ratio)};
    }
    return mean_square(sums[0], sums[1], 0, run.inverse_size);
  }

  [[nodiscard]] RHODES_INLINE step_limits limits(index_t member, double now) const {
    return queries != nullptr ? run.input_clocks[member].limit(run.interval, now) : run.interval;
  }

  RHODES_INLINE void copy_state(const T* from, T* to) const {
    for (index_t k = 0; k < run.size; ++k) to[k] = from[k];
  }
};

// It also crosses a switch, so that f is then evaluated beyond it.
template <class T>
struct resuming : member_work<T> {
  RHODES_FN void operator()(index_t member) const {
    const member_run<T>& run = this->run;
    member_state mine = run.resume(member);
    if (this->queries != nullptr) {
      input_clock clock = run.fresh ? input_clock() : run.input_clocks[member];
      if (run.restarts) clock.forget();
      if (mine.driver.goes_on(run.interval) && clock.cross_switch(mine.driver, run.interval, 0))
        mine.knows_dxdt = 0;
      run.input_clocks[member] = clock;
    }
    run.states[member] = mine;
    this->steps[member] = one_step(mine.driver.t, mine.driver.t);
  }
};

// `knows_dxdt` says only whether the last thing that a member did was a step.
template <class T>
struct preparing : member_work<T> {
  const field_sample* samples;

  RHODES_FN void operator()(index_t member) const {
    const member_run<T>& run = this->run;
    member_state mine = run.states[member];
    step_driver& driver = mine.driver;
    if (this->queries != nullptr) this->queries[member] = {};
    if (driver.how != ending::reached || run.interval.start == run.interval.end) return;
    if (driver.size == 0) {
      driver.size = probe_step(sqrt(this->mean_square_of(run.x, run.x, run.x, member)),
                               sqrt(this->mean_square_of(run.derivatives, run.x, run.x, member)));
    }
    if (run.reviews != nullptr) review(member, mine);
    mine.knows_dxdt = 1;
    if (this->queries != nullptr && run.input_clocks[member].is_spent(driver, run.interval))
      this->queries[member] = run.input_clocks[member].query(driver, run.interval);
    run.states[member] = mine;
    if (is_failure(driver.how)) run.leave(member, mine, false);
  }

  RHODES_INLINE void review(index_t member, member_state& mine) const {
    const member_run<T>& run = this->run;
    const int fields = run.allowed.fields.count;
    const field_sample* now = samples + member * fields;
    field_scale* scales = run.scales + member * fields;
    scale_review& own = run.reviews[member];
    if (mine.has_scales == 0) {
      field_sample largest;
      for (int k = 0; k < fields; ++k) largest += now[k];
      for (int k = 0; k < fields; ++k)
        scales[k] = field_scale::at_start<T>(now[k].size, largest.size,
                                             run.allowed.kind_at(run.allowed.fields.first(k)));
      own = {};
      mine.has_scales = 1;
    }
    if (mine.knows_dxdt <= 0) own.hasten();
    if (!own.is_due(mine.driver, run.interval)) return;
    const bool rounds = own.probes_rounding(mine.driver);
    own.run(mine.driver, run.interval, mine.knows_dxdt < 0, [&](const auto& visit) {
      for (int k = 0; k < fields; ++k)
        visit(scales[k], {now[k].size, now[k].speed, rounds ? now[k].rounding : 0, now[k].source});
    });
  }
};

template <class T>
struct proposing : member_work<T> {
  RHODES_FN void operator()(index_t member) const {
    const member_run<T>& run = this->run;
    member_state mine = run.states[member];
    step_driver& driver = mine.driver;
    if (driver.how != ending::reached) return;
    const bool waits = !run.save_until(driver.t, member, mine, [&](double /*t*/, T* place) {
      this->copy_state(run.x + member * run.size, place);
    });
    if (waits || !driver.goes_on(run.interval)) return run.leave(member, mine, waits);
    if (this->queries != nullptr && run.input_clocks[member].is_spent(driver, run.interval)) {
      input_window found;
      for (index_t lane = 0; lane < this->lanes; ++lane)
        found += this->windows[member * this->lanes + lane];
      run.input_clocks[member].open(found, driver, run.interval);
      if (run.input_clocks[member].is_spent(driver, run.interval))
        return run.leave(member, mine, false);
    }
    if (run.follows_saves) driver.stay_before(run.horizon(mine));
    this->steps[member] = driver.propose(this->limits(member, driver.t));
    run.states[member] = mine;
  }
};

template <class T>
struct concluding : member_work<T> {
  rosenbrock_tableau method;
  rosenbrock_vectors<T> vectors;
  const T* result;

  RHODES_FN void operator()(index_t member) const {
    const member_run<T>& run = this->run;
    const time_grid step = this->steps[member];
    if (step.dt == 0) return;
    const index_t first = member * run.size;
    member_state mine = run.states[member];
    const double square = this->mean_square_of(vectors.error, run.x, result, member);
    const auto write = [&](double t, T* place) {
      if (t == step.end) return this->copy_state(result + first, place);
      for (index_t k = 0; k < run.size; ++k)
        place[k] =
            run.x[first + k] + vectors.change(method, (t - step.origin) / step.dt, first + k);
    };
    const bool accepted = step_driver::accepts(square, run.interval);
    if (accepted && !run.save_until(step.end, member, mine, write))
      return run.leave(member, mine, true);
    const step_limits interval = this->limits(member, mine.driver.t);
    mine.driver.conclude(mine.driver.judge(step, square, interval), interval);
    if (accepted) this->copy_state(result + first, run.x + first);
    if (accepted && is_steady(first)) mine.driver.how = ending::steady;
    for (index_t i = first; !accepted && mine.driver.is_at_edge() && i < first + run.size; ++i) {
      if (mine.driver.rounds_away(run.x[i], run.derivatives[i], run.interval))
        mine.driver.how = ending::not_finite;
    }
    // One more launch reviews a lost field at the end.
    const bool is_unreviewed = run.reviews != nullptr && run.reviews[member].has_lost != 0 &&
                               mine.driver.t == run.interval.last;
    if (is_unreviewed) fetch_add(&run.counts->busy, 1);
    run.leave(member, mine, false);
  }

  RHODES_INLINE bool is_steady(index_t first) const {
    for (index_t k = 0; k < this->run.size; ++k) {
      if (!(abs(vectors.end_dxdt[first + k]) <= this->run.steady_rate)) return false;
    }
    return true;
  }
};

template <class T>
struct timing {
  const time_grid* steps;
  double fraction;
  double* times;

  RHODES_FN void operator()(index_t member) const {
    times[member] = rosenbrock_time<T>(steps[member], fraction);
  }
};

template <real T>
class batched_rosenbrock final : public steps_members<T> {
 public:
  explicit batched_rosenbrock(rhs<T>& model)
      : model_(model),
        functions_(dynamic_cast<evaluates_members<T>&>(model)),
        lanes_(min<index_t>(time_use_of(model).input_sites, warp_lanes)) {}

  [[nodiscard]] member_plan plan_members(const method_spec& /*method*/) const override {
    const index_t size = model_.size();
    constexpr index_t max_entries = index_t{1} << 28;
    return {.possible = true,
            .reason = "the members' Jacobians are factored as one batch",
            .max_members = max(max_entries / max(size * size, 64), 1),
            .workspace = rosenbrock_stages<T>::bytes_per_member(size) +
                         size * index_t{3 * sizeof(T) + sizeof(field_sample)} +
                         index_t{sizeof(time_grid) + sizeof(double) + sizeof(input_query)} +
                         lanes_ * index_t{sizeof(input_window)}};
  }

  // One attempt.
  void run_members(const method_spec& /*method*/, const member_run<T>& run) override {
    const context& ctx = model_.context();
    if (steps_.size() < run.count) {
      stages_ = std::make_unique<rosenbrock_stages<T>>(ctx, run.count, run.size);
      steps_ = {ctx, run.count};
      times_ = {ctx, run.count};
      result_ = {ctx, run.count * run.size};
      queries_ = {ctx, lanes_ > 0 ? run.count : 0};
      windows_ = {ctx, run.count * lanes_};
      probes_ = {ctx, run.reviews != nullptr ? 2 * result_.size() : 0};
      samples_ = {ctx, run.reviews != nullptr ? run.count * run.allowed.fields.count : 0};
    }
    const auto points = [&](const T* x, double fraction, T* out) {
      ctx.for_each(run.count, timing<T>{steps_.data(), fraction, times_.data()});
      return member_points<T>{run.count, run.equations, x, times_.data(), out};
    };
    const batch_functions<T> f{
        [&](const T* x, double fraction, T* out) {
          functions_.evaluate_members(points(x, fraction, out));
        },
        [&](const T* x, T* out) { return functions_.differentiate_members(points(x, 0, out)); }};
    const member_work<T> work{run, steps_.data(), queries_.data(), windows_.data(), lanes_};
    ctx.for_each(run.count, resuming<T>{work});
    f.evaluate(run.x, 0, run.derivatives);
    if (run.reviews != nullptr) sample_fields(f, run);
    ctx.for_each(run.count, preparing<T>{work, samples_.data()});
    if (lanes_ > 0) {
      dynamic_cast<bounds_inputs<T>&>(model_).look_ahead({run.count,
                                                          run.equations,
                                                          run.x,
                                                          run.size,
                                                          {},
                                                          queries_.data(),
                                                          lanes_,
                                                          windows_.data()});
    }
    ctx.for_each(run.count, proposing<T>{work});
    if (run.interval.start == run.interval.end) return;
    stages_->attempt(f, run.count, steps_.data(), run.x, run.derivatives, result_.data());
    ctx.for_each(run.count, concluding<T>{work, {}, stages_->vectors(), result_.data()});
  }

 private:
  void sample_fields(const batch_functions<T>& f, const member_run<T>& run) {
    const context& ctx = model_.context();
    const segments all{run.count, run.allowed.fields};
    T* const found[] = {probes_.data(), probes_.data() + all.values()};
    for (int kind = 0; kind < 2; ++kind) {
      ctx.for_each(all.values(), moving_for_probe<T>{all, kind == 0, run.reviews, run.scales,
                                                     run.interval.direction, run.x, run.derivatives,
                                                     result_.data()});
      f.evaluate(result_.data(), 0, found[kind]);
    }
    sum_segments(ctx, all, sampling_fields<T>{run.x, run.derivatives, found[0], found[1]},
                 samples_.data());
  }

  rhs<T>& model_;
  evaluates_members<T>& functions_;
  index_t lanes_;  ///< Of each member's look ahead; 0 without inputs.
  buffer<input_query> queries_;
  buffer<input_window> windows_;
  buffer<T> probes_;
  buffer<field_sample> samples_;
  std::unique_ptr<rosenbrock_stages<T>> stages_;
  buffer<time_grid> steps_;
  buffer<double> times_;
  buffer<T> result_;
};

}  // namespace

template <real T>
std::unique_ptr<steps_members<T>> rosenbrock_engine(rhs<T>& model) {
  return std::make_unique<batched_rosenbrock<T>>(model);
}

template std::unique_ptr<steps_members<float>> rosenbrock_engine(rhs<float>&);
template std::unique_ptr<steps_members<double>> rosenbrock_engine(rhs<double>&);

}  // namespace rhodes::detail
