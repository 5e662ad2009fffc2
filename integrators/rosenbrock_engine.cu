#include <rhodes/integrators/member_engines.hpp>

#include <rhodes/integrators/rosenbrock_stages.hpp>

namespace rhodes::detail {
namespace {

// A thread for each member, whose loops over a state cost little beside its factorisation.
template <class T>
struct member_work {
  member_run<T> run;
  time_grid* steps;  ///< Of no length, for a member that does not step.

  RHODES_INLINE double mean_square_of(const T* values, const T* before, const T* after,
                                      index_t member) const {
    double sum = 0;
    for (index_t k = 0, i = member * run.size; k < run.size; ++k, ++i) {
      const double ratio = run.leg.fixed != 0
                               ? 0.0 * after[i]
                               : values[i] * run.allowed.weight(k, before[i], after[i]);
      sum += ratio * ratio;
    }
    return sum * run.inverse_size;
  }

  RHODES_INLINE void copy_state(const T* from, T* to) const {
    for (index_t k = 0; k < run.size; ++k) to[k] = from[k];
  }
};

template <class T>
struct resuming : member_work<T> {
  RHODES_FN void operator()(index_t member) const {
    this->run.states[member] = this->run.resume(member);
    const double t = this->run.states[member].driver.t;
    this->steps[member] = one_step(t, t);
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
    if (waits || !driver.goes_on(run.leg)) return run.leave(member, mine, waits);
    if (driver.size == 0) {
      driver.size = probe_step(sqrt(this->mean_square_of(run.x, run.x, run.x, member)),
                               sqrt(this->mean_square_of(run.slopes, run.x, run.x, member)));
    }
    this->steps[member] = driver.propose(run.leg);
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
    const bool accepted = step_driver::accepts(square, run.leg);
    if (accepted && !run.save_until(step.end, member, mine, write))
      return run.leave(member, mine, true);
    mine.driver.conclude(mine.driver.judge(step, square, run.leg), run.leg);
    if (accepted) this->copy_state(result + first, run.x + first);
    if (accepted && is_steady(first)) mine.driver.how = ending::steady;
    for (index_t i = first; !accepted && mine.driver.is_at_edge() && i < first + run.size; ++i) {
      if (mine.driver.rounds_away(run.x[i], run.slopes[i], run.leg))
        mine.driver.how = ending::not_finite;
    }
    run.leave(member, mine, false);
  }

  RHODES_INLINE bool is_steady(index_t first) const {
    for (index_t k = 0; k < this->run.size; ++k) {
      if (!(abs(vectors.end_slope[first + k]) <= this->run.steady_slope)) return false;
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
      : model_(model), functions_(dynamic_cast<evaluates_members<T>&>(model)) {}

  [[nodiscard]] member_plan plan_members(const recipe& /*method*/) const override {
    const index_t size = model_.size();
    constexpr index_t most_entries = index_t{1} << 28;
    return {.possible = true,
            .reason = "the members' Jacobians are factored as one batch",
            .most_members = max(most_entries / max(size * size, 64), 1),
            .workspace = rosenbrock_stages<T>::bytes_per_member(size) + size * index_t{sizeof(T)} +
                         index_t{sizeof(time_grid) + sizeof(double)}};
  }

  // One attempt.
  void run_members(const recipe& /*method*/, const member_run<T>& run) override {
    const context& ctx = model_.context();
    if (steps_.size() < run.count) {
      stages_ = std::make_unique<rosenbrock_stages<T>>(ctx, run.count, run.size);
      steps_ = {ctx, run.count};
      times_ = {ctx, run.count};
      result_ = {ctx, run.count * run.size};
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
    const member_work<T> work{run, steps_.data()};
    ctx.for_each(run.count, resuming<T>{work});
    f.evaluate(run.x, 0, run.slopes);
    ctx.for_each(run.count, proposing<T>{work});
    if (run.leg.start == run.leg.end) return;
    stages_->attempt(f, run.count, steps_.data(), run.x, run.slopes, result_.data());
    ctx.for_each(run.count, concluding<T>{work, {}, stages_->vectors(), result_.data()});
  }

 private:
  rhs<T>& model_;
  evaluates_members<T>& functions_;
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
