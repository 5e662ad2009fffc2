// A system's kernels for delays and for actions. A thread owns a member.
#pragma once

#include <rhodes/rhs/system/jobs.hpp>

namespace rhodes::detail {

/// Equations from text. `for_delayed(visit)` gives each ring and its variable.
template <class Equations>
concept has_delays = requires { Equations::is_delayed; };

template <class T>
class delayed_system_site : public system_site {
 public:
  RHODES_INLINE delayed_system_site(double time, index_t member, const history_rings<T>& rings,
                                    const history_cursor<T>& cursor, int stage)
      : system_site(time, member), rings_(rings), cursor_(cursor), stage_(stage) {}

  /// NaN for a delay that the rings do not hold.
  [[nodiscard]] RHODES_INLINE T past(int ring, double delay, T now) const {
    const lag<T> late = lag_of<T>(delay * rings_.steps_per_length(1));
    if (!(delay >= 0) || late.whole > rings_.slots - history_rings<T>::spare_slots)
      return static_cast<T>(no_number);
    return cursor_.read(ring, late, stage_, [now] { return now; });
  }

 private:
  const history_rings<T>& rings_;
  const history_cursor<T>& cursor_;
  int stage_;
};

template <class Equations, class T, class Value>
RHODES_INLINE void amend_history(const history_cursor<T>& cursor, Value x) {
  Equations::for_delayed([&](int ring, int variable) { cursor.amend(ring, part(x, variable)); });
}

/// A member's fixed steps, with whichever of noise, delays and actions it has.
template <class Equations, class T>
struct forced_job {
  using arguments = forced_system_arguments<T>;
  using value = system_value<Equations, T>;
  static constexpr int blocks = 1;

  RHODES_INLINE static void run(const arguments& given, index_t member) {
    const auto problem = problem_of<Equations, T>(given.equations, member);
    auto x = load_fields<value>(given.from + member * width<value>, 1, 0);
    held_noise<value, T, 1> noise(given.noise, member, 0, 1);
    const subdiagonal_run<T>& run = given.subdiagonal;
    const auto take_step = [&](int number, const auto& f, const auto& note) {
      const index_t step = run.steps.first + number;
      if (given.noise.draws > 0) noise.draw(step);
      x = run.step(number, x, [&](const value& input, double t, int stage) {
        value dxdt = f(input, t, stage);
        note(dxdt, stage);
        if (given.noise.draws == 0) return dxdt;
        dxdt += shared_noise_at(problem.equations, input, system_site(t, problem.member),
                                given.noise, step, stage, member, {0, 1, width<value>});
        return noise.added_to(dxdt, problem.amplitude(input, t), stage);
      });
      const system_site end(run.steps.grid.at(step, 1), problem.member);
      given.actions.log(step, member, 0,
                        end_step_at(problem.equations, x, end, given.actions.tests_events));
    };
    if constexpr (has_delays<Equations>) {
      history_cursor<T> cursor(given.past, member, run.steps.first);
      const auto f = [&](const value& input, double t, int stage) {
        return problem.equations.derivative(
            input, delayed_system_site<T>(t, problem.member, given.past, cursor, stage));
      };
      const auto record = [&](value& dxdt, int stage) {
        Equations::for_delayed(
            [&](int ring, int variable) { cursor.record(ring, stage, part(dxdt, variable), 0); });
      };
      for (int number = 0; number < run.count(); ++number, cursor.move_on()) {
        take_step(number, f, record);
        amend_history<Equations>(cursor, x);
      }
    } else {
      const auto f = [&](const value& input, double t, int) { return problem.f(input, t); };
      for (int number = 0; number < run.count(); ++number) take_step(number, f, [](value&, int) {});
    }
    store_fields(given.to + member * width<value>, 1, 0, x);
  }
};

/// A member's stage, with delays.
template <class Equations, class T>
struct delayed_stage_job {
  using arguments = system_work<T>;
  using value = system_value<Equations, T>;
  static constexpr int blocks = 1;

  RHODES_INLINE static void run(const arguments& given, index_t member) {
    const stage<T>& work = given.job.work;
    if (work.members.is_idle(member)) return;
    const auto problem = problem_of<Equations, T>(given.equations, member);
    const auto x = load_fields<value>(work.input_of(member), 1, 0);
    const double t = work.time.of(member);
    const history_cursor<T> cursor(work.forced.past, member, work.guard.step());
    value dxdt = problem.equations.derivative(
        x, delayed_system_site<T>(t, problem.member, work.forced.past, cursor, work.number));
    if (work.forced.is_noisy()) work.add_noise(0, 1, problem.amplitude(x, t), dxdt, member);
    for (int k = 0; k < width<value>; ++k) work.template finish<1>(k, 1, &part(dxdt, k), member);
    Equations::for_delayed([&](int ring, int variable) {
      cursor.record(ring, work.number, part(dxdt, variable), given.job.state_of(member)[variable]);
    });
  }
};

template <class Equations, class T>
struct acting_job {
  using arguments = system_work<T>;
  using value = system_value<Equations, T>;
  static constexpr int blocks = 1;

  RHODES_INLINE static void run(const arguments& given, index_t member) {
    const stage<T>& work = given.job.work;
    act_at<value>(given.job, given.equations.template of<Equations>(member),
                  system_site(work.time.of(member), given.equations.first_member + member), member,
                  {0, 1, width<value>}, [&]([[maybe_unused]] const value& x) {
                    if constexpr (has_delays<Equations>) {
                      amend_history<Equations>(
                          history_cursor<T>(work.forced.past, member, work.guard.step()), x);
                    }
                  });
  }
};

}  // namespace rhodes::detail
