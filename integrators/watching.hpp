// The loops that call an event's function.
#pragma once

#include <rhodes/core/atomic.hpp>
#include <rhodes/integrators/moment.hpp>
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
  look,    ///< At its end.
  locate,  ///< On its samples.
  cut      ///< At `cut`, where the step ends instead.
};

struct watch_hit : event_record {
  approach came;
};

template <class T>
struct watch_job {
  watch_task task = watch_task::look;
  const T* x = nullptr;
  const T* slope = nullptr;
  step_samples<T> samples{};
  /// In a graph's loop these give the step, and whether the last look is to stand.
  const step_run* clock = nullptr;
  const int* moved_on = nullptr;
  double cut = 0;

  watch_flags* flags = nullptr;
  watch* before = nullptr;
  watch* after = nullptr;
  double* found = nullptr;
  watch_hit* hits = nullptr;
  index_t* hit_count = nullptr;
};

template <class T, class Function>
struct watching {
  Function g;
  crossing wanted;
  watch_job<T> job;

  RHODES_FN void operator()(index_t i) const {
    const time_grid step = job.clock != nullptr ? job.clock->grid : job.samples.step;
    if (job.task == watch_task::rearm || job.task == watch_task::look) return look(step, i);
    const watched_step whole{job.before[i], job.after[i], step, wanted};
    if (job.task == watch_task::cut) {
      job.before[i] = whole.cut_at(job.cut, g(moment<T>(job.cut, job.x), i), job.found[i]);
      return;
    }
    double times[2] = {no_number};
    const auto between = [this, i](double t) {
      return static_cast<double>(g(job.samples.at(t), i));
    };
    const int count = whole.locate(between, times);
    job.found[i] = times[0];
    for (int k = 0; k < count; ++k)
      job.hits[fetch_add(job.hit_count, 1)] = {{0, 0, i, times[k]}, whole.approach_to(times[k])};
  }

  RHODES_FN void look(const time_grid& step, index_t i) const {
    const bool rearms = job.task == watch_task::rearm;
    const double t = rearms ? job.before[i].time_or(step.origin) : step.end;
    static_assert(!stl::is_same_v<decltype(g(moment<T>(t, job.x), i)), bool>,
                  "an event's function returns a number that changes sign, and not a bool");
    const double now = g(moment<T>(t, job.x), i);
    const double rate = rate_of<T>(now, step.dt, rearms, [this, t, i](double ahead) {
      return static_cast<double>(g(moment<T>(t + ahead, job.x, job.slope, ahead), i));
    });
    if (rearms) {
      job.before[i] = job.before[i].rearmed(t, now, rate, wanted);
      return;
    }
    if (job.moved_on != nullptr && *job.moved_on != 0) job.before[i] = job.after[i];
    job.after[i] = job.before[i].after(step, now, rate);
    if (is_nan(now)) job.flags->not_a_number = 1;
    if (watched_step{job.before[i], job.after[i], step, wanted}.is_suspect()) job.flags->raised = 1;
  }
};

template <class T, class Criterion>
struct judging {
  Criterion is_steady;
  watch_job<T> job;

  RHODES_FN void operator()(index_t i) const {
    const double t = job.clock != nullptr ? job.clock->grid.end : job.samples.step.end;
    if (!is_steady(moment<T>(t, job.x), moment<T>(t, job.slope), i)) job.flags->raised = 1;
  }
};

}  // namespace rhodes::detail
