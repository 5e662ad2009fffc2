// The loops that call an event's function.
#pragma once

#include <rhodes/core/device/atomic.hpp>
#include <rhodes/integrators/events/moment.hpp>
#include <rhodes/methods/crossing.hpp>

namespace rhodes::detail {

/// What a look at the end of a step found. Any thread may set a member.
struct watch_flags {
  int raised = 0;  ///< There may be a crossing; for a criterion, something still moves.
  int not_a_number = 0;
  int is_criterion = 0;

  [[nodiscard]] RHODES_INLINE bool needs_host() const {
    return not_a_number != 0 || raised != is_criterion;
  }
};

enum class watch_task {
  rearm,   ///< At the step's start.
  look,    ///< At its end. The samples are its two ends.
  locate,  ///< On its samples.
  cut,     ///< At `cut`, where the step ends instead.
  foresee  ///< At the step's end, with the state as it is at its start.
};

struct watch_hit : event_record {
  approach came;
  /// `due::no` is no event, but the time at which a scan stopped.
  due status = due::yes;
  int filler = 0;  ///< In place of padding, which kernels do not write.
};

inline constexpr int max_hits_per_item = crossings::most + 1;

template <class T>
struct watch_job {
  watch_task task = watch_task::look;
  const T* x = nullptr;
  const T* dxdt = nullptr;
  step_samples<T> samples{};
  /// In a graph's loop these give the step, and whether the last look is to stand.
  const step_run* clock = nullptr;
  const int* moved_on = nullptr;
  double cut = 0;
  step_limits interval{};

  const void* equations = nullptr;  ///< Of a sweep's member; null for the model's own.
  watch_flags* flags = nullptr;
  watch* before = nullptr;
  watch* after = nullptr;
  bool* suspects = nullptr;
  crossings* found = nullptr;
  watch_hit* hits = nullptr;
  index_t* hit_count = nullptr;
};

/// Beside `g(x, i)`, the function may have `may_hide(from, to, i)` for two moments, which is
/// `may_hide_crossing`.
template <class T, class Function>
struct watching {
  Function g;
  trigger how;
  watch_job<T> job;

  RHODES_FN void operator()(index_t i) const {
    static_assert(!stl::is_same_v<decltype(g(moment<T>(0, job.x), i)), bool>,
                  "an event's function returns a number that changes sign, and not a bool");
    const time_grid step = job.clock != nullptr ? job.clock->grid : job.samples.step;
    if (job.task == watch_task::look) return look(step, i);
    if (job.task == watch_task::locate) return locate(step, i);
    if (job.task == watch_task::rearm) {
      const due status = job.before[i].template rearm<T>(
          how, step, job.interval,
          [this, i](double t, double ahead) { return along(i, t, ahead); });
      if (status != due::no) report({{0, 0, i, step.origin}, {}, status});
    } else if (job.task == watch_task::cut) {
      job.before[i] = watched(step, i).cut_at(job.cut, along(i, job.cut, 0), job.found[i]);
    } else if (job.before[i].is_left_for(along(i, step.end, 0)) ||
               may_hide({step.origin, job.x}, {step.end, job.x}, i)) {
      job.flags->raised = 1;
    }
  }

  RHODES_FN void look(const time_grid& step, index_t i) const {
    const double now = along(i, step.end, 0);
    const double rate =
        rate_of<T>(now, step.dt, false, [&](double ahead) { return along(i, step.end, ahead); });
    if (job.moved_on != nullptr && *job.moved_on != 0) job.before[i] = job.after[i];
    job.after[i] = job.before[i].after(step, now, rate);
    if (is_nan(now)) job.flags->not_a_number = 1;
    const watched_step whole = watched(step, i);
    job.suspects[i] = whole.has_length() &&
                      (whole.is_suspect(g(job.samples.at(step, step.at(0, chord_fraction)), i)) ||
                       may_hide({step.origin, job.samples.states[0]}, {step.end, job.x}, i));
    if (job.suspects[i]) job.flags->raised = 1;
  }

  RHODES_FN void locate(const time_grid& step, index_t i) const {
    watched_step whole = watched(step, i);
    crossings found;
    if (job.suspects[i])
      found = whole.scan<T>(on_samples{*this, i}, crossings::most, job.interval.last);
    job.after[i] = whole.after;
    job.found[i] = found;
    for (int k = 0; k < found.count(); ++k)
      report({{0, 0, i, found.times[k]}, whole.approach_to(found.times[k], found)});
    if (!is_nan(found.clear_until)) report({{0, 0, i, found.clear_until}, {}, due::no});
  }

  struct on_samples {
    RHODES_FN double operator()(double t, double jitter) const {
      return own.g(own.job.samples.at(own.job.samples.step, t, jitter), i);
    }
    [[nodiscard]] RHODES_FN bool may_hide(double from, double to) const {
      const step_samples<T>& samples = own.job.samples;
      return own.may_hide(samples.at(samples.step, from), samples.at(samples.step, to), i);
    }

    const watching& own;
    index_t i;
  };

  [[nodiscard]] RHODES_FN watched_step watched(const time_grid& step, index_t i) const {
    return {job.before[i], job.after[i], step, how};
  }
  [[nodiscard]] RHODES_FN double along(index_t i, double t, double ahead) const {
    return g(moment<T>(t + ahead, job.x, ahead != 0 ? job.dxdt : nullptr, ahead), i);
  }
  [[nodiscard]] RHODES_FN bool may_hide(const moment<T>& from, const moment<T>& to,
                                        index_t i) const {
    if constexpr (requires { g.may_hide(from, to, i); })
      return g.may_hide(from, to, i);
    else
      return false;
  }
  RHODES_FN void report(const watch_hit& hit) const { job.hits[fetch_add(job.hit_count, 1)] = hit; }
};

template <class T, class Criterion>
struct judging {
  Criterion is_steady;
  watch_job<T> job;

  RHODES_FN void operator()(index_t i) const {
    const double t = job.clock != nullptr ? job.clock->grid.end : job.samples.step.end;
    if (!is_steady(moment<T>(t, job.x), moment<T>(t, job.dxdt), i)) job.flags->raised = 1;
  }
};

}  // namespace rhodes::detail
