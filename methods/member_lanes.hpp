// `member_loop` on the CPU, for several members at once. Each has a lane of the vectors in which a
// Runge-Kutta attempt is made. What lies between attempts is done for one member at a time, and a
// member that leaves gives its lane to the next. No lane's bits depend on another's.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/methods/member_loop.hpp>

#include <memory>
#include <optional>

namespace rhodes::detail {

/// `Problem` is a whole member.
template <class Problem>
class member_lanes {
 public:
  using value = typename Problem::value;
  using T = typename Problem::scalar;

  /// Takes the members in [first, last). `open(member)` gives a problem, and `close(problem,
  /// member)` takes it back.
  template <class Open, class Close>
  static void run(const tableau& method, const member_run<T>& run, index_t first, index_t last,
                  const Open& open, const Close& close) {
    member_lanes all(method, run, open(first));
    for (index_t next = first;;) {
      bool is_busy = false;
      for (int l = 0; l < lanes; ++l) {
        lane& own = all.lanes_[l];
        while (own.loop ? !all.has_step(l, *own.loop) : next < last) {
          if (own.loop) close(all.problems_[l], own.member);
          own.loop.reset();
          if (next < last) all.enter(l, open(next), next), ++next;
        }
        is_busy = is_busy || own.loop;
      }
      if (!is_busy) return;
      vectorised<false>([&all] { all.attempt_and_coast(); });
      for (int l = 0; l < lanes; ++l) all.conclude(l);
    }
  }

 private:
  static constexpr int lanes = tuning::cpu_lanes;
  static constexpr int n = width<value>;
  using scalar_stepper = runge_kutta_stepper<Problem, 0, true>;
  struct alignas(64) values {
    T of[n][lanes];
  };

  /// One lane's attempt, as `member_loop` wants it.
  class lane_stepper {
   public:
    using coefficients = tableau;

    lane_stepper(member_lanes& all, int l)
        : result(from_lane(all.input_, l)),
          end_dxdt(from_lane(all.k_[all.method_.stages - 1], l)),
          all_(all),
          lane_(l),
          stepper_(all.problems_[l], all.method_, all.held_) {}

    RHODES_FN value at(const value& x, const time_grid& step, double t) {
      if (!is_adopted_) {
        for (int s = 0; s < all_.method_.stages; ++s) all_.held_[s] = from_lane(all_.k_[s], lane_);
        stepper_.adopt();
      }
      is_adopted_ = true;
      return stepper_.at(x, step, t);
    }

    value result;
    value end_dxdt;

   private:
    member_lanes& all_;
    int lane_;
    scalar_stepper stepper_;
    bool is_adopted_ = false;
  };

  using loop_type = member_loop<Problem, lane_stepper>;
  using pause = typename loop_type::pause;

  struct lane {
    index_t member = 0;
    member_state state;
    std::optional<loop_type> loop;
    pause why = pause::none;
    int left = 0;  ///< Attempts, in this launch.
    bool has_step = false;
    step_limits interval;
    time_grid step{};
    clearance clear;
    int last_to_coast = 0;
  };

  member_lanes(const tableau& method, const member_run<T>& run, const Problem& any)
      : member_lanes(method, run, any, std::make_integer_sequence<int, lanes>()) {}
  template <int... Lane>
  member_lanes(const tableau& method, const member_run<T>& run, const Problem& any,
               std::integer_sequence<int, Lane...> /*all*/)
      : method_(method), run_(run), problems_{(static_cast<void>(Lane), any)...} {}

  RHODES_FN static value from_lane(const values& all, int l) {
    value own;
    RHODES_UNROLL_FIELDS
    for (int k = 0; k < n; ++k) part(own, k) = all.of[k][l];
    return own;
  }
  static void to_lane(values& all, int l, value own) {
    RHODES_UNROLL_FIELDS
    for (int k = 0; k < n; ++k) all.of[k][l] = part(own, k);
  }

  void enter(int l, const Problem& problem, index_t member) {
    lane& own = lanes_[l];
    own.state = run_.resume(member);
    if (own.state.driver.how != ending::reached) return;
    std::construct_at(&problems_[l], problem);
    own.member = member;
    own.left = run_.attempts_per_launch;
    own.loop.emplace(loop_type(problems_[l], run_, member, own.state));
    own.why = own.loop->save_current(own.state.driver.t);
  }

  /// Takes a member as far as its next attempt. False if it has left instead.
  bool has_step(int l, loop_type& loop) {
    lane& own = lanes_[l];
    if (own.has_step) return true;
    for (; own.left > 0 && own.why == pause::none && own.state.driver.goes_on(run_.interval);
         --own.left) {
      const int knew_dxdt = own.state.knows_dxdt;
      if (knew_dxdt <= 0) {
        own.why = loop.start();
      } else if (loop.has_window(own.why)) {
        own.interval = loop.limits();
        own.step = loop.propose(own.interval);
        const bool may_coast = Problem::may_coast && own.interval.fixed == 0;
        own.last_to_coast = may_coast ? loop.last_to_coast(own.interval, own.left) : own.left;
        if (may_coast) own.clear = loop.clearance_in(own.interval);
        offer(l, loop);
        if (coasts_fixed()) clear_fixed(l, loop);
        return own.has_step = true;
      }
      loop.review(own.why, knew_dxdt);
    }
    loop.leave(own.why);
    is_busy_[l] = 0;
    return false;
  }

  // A lane without a member repeats an earlier attempt, so that f never sees a made-up state.
  void offer(int l, const loop_type& loop) {
    const lane& own = lanes_[l];
    const bool is_first = !std::exchange(has_offered_, true);
    for (int to = is_first ? 0 : l; to < (is_first ? lanes : l + 1); ++to) {
      to_lane(x_, to, loop.x_);
      to_lane(k_[0], to, loop.dxdt_);
      origins_[to] = own.step.origin;
      sizes_[to] = own.step.dt;
      ends_[to] = own.step.end;
    }
  }

  /// dt times the sum of `count` derivatives, each by its weight, on top of `base` if there is one.
  void combine(const double* weights, int count, const values* base, values& out) const {
    T dt[lanes];
    for (int l = 0; l < lanes; ++l) dt[l] = static_cast<T>(sizes_[l]);
    for (int k = 0; k < n; ++k) {
      T sum[lanes] = {};
      for (int j = 0; j < count; ++j) {
        const auto weight = static_cast<T>(weights[j]);
#pragma GCC unroll 1
        for (int l = 0; l < lanes; ++l) sum[l] += weight * k_[j].of[k][l];
      }
#pragma GCC unroll 1
      for (int l = 0; l < lanes; ++l)
        out.of[k][l] = (base != nullptr ? base->of[k][l] : 0) + dt[l] * sum[l];
    }
  }

  void attempt() {
    for (int s = 1; s < method_.stages; ++s) {
      combine(method_.a[s], s, &x_, input_);
      const double fraction = method_.c[s];
      double times[lanes];
      for (int l = 0; l < lanes; ++l)
        times[l] = time_grid{origins_[l], sizes_[l], ends_[l]}.at(0, fraction);
      values& found = k_[s];
#if !defined(__CUDA_ARCH__) && !defined(__clang__)
#pragma GCC ivdep
#endif
#pragma GCC unroll 1
      for (int l = 0; l < lanes; ++l)
        to_lane(found, l, problems_[l].f(from_lane(input_, l), times[l]));
    }
    if (run_.interval.fixed != 0) return;
    combine(method_.e, method_.stages, nullptr, error_);
    if (method_.has_rough) combine(method_.rough, method_.stages, nullptr, rough_);
  }

  void attempt_and_coast() {
    do attempt();
    while (coast_fixed());
  }

  [[nodiscard]] bool coasts_fixed() const {
    return Problem::may_coast && !Problem::has_inputs && run_.interval.fixed != 0 &&
           run_.steady_rate < 0;
  }

  /// Notes how far a lane's fixed steps meet no save, no limit and no end.
  void clear_fixed(int l, const loop_type& loop) {
    const lane& own = lanes_[l];
    const step_driver& driver = own.state.driver;
    const step_limits& interval = run_.interval;
    grid_origins_[l] = driver.origin;
    numbers_[l] = static_cast<double>(driver.steps - driver.origin_step + 1);
    last_numbers_[l] = numbers_[l] + own.left - loop.last_to_coast(interval, own.left);
    horizons_[l] =
        ::fmin(interval.direction * loop.next_save_,
               interval.direction * interval.end - 2 * (interval.fixed + interval.slack));
    is_busy_[l] = 1;
  }

  /// Moves on each lane whose fixed step is clear, finite and above doubt, as `member_loop` would.
  /// Its driver learns of it in `catch_up`. True if no lane is left to conclude.
  bool coast_fixed() {
    if (!coasts_fixed()) return false;
    const values& end_dxdt = k_[method_.stages - 1];
    const step_limits interval = run_.interval;
    double defects[3 * lanes];
#pragma GCC unroll 1
    for (int l = 0; l < lanes; ++l) {
      store_fields(defects, lanes, l,
                   loop_type::defects(sizes_[l], from_lane(x_, l), from_lane(k_[0], l),
                                      from_lane(input_, l), from_lane(end_dxdt, l)));
    }
    int staying = 0;
#pragma GCC unroll 1
    for (int l = 0; l < lanes; ++l) {
      const auto sums = load_fields<vec<double, 3>>(defects, lanes, l);
      const int if_finite = sums[0] < infinity ? is_busy_[l] : 0;
      const int if_calm = loop_type::is_doubtful(sums) ? 0 : if_finite;
      const int if_clear = interval.direction * ends_[l] < horizons_[l] ? if_calm : 0;
      has_moved_[l] = numbers_[l] < last_numbers_[l] ? if_clear : 0;
      staying += is_busy_[l] - has_moved_[l];
    }
#pragma GCC unroll 1
    for (int l = 0; l < lanes; ++l) {
      numbers_[l] += has_moved_[l];
      const time_grid grid{grid_origins_[l], interval.direction * interval.fixed, interval.end};
      const time_grid next = one_step(ends_[l], grid.at(0, numbers_[l]));
      origins_[l] = has_moved_[l] != 0 ? next.origin : origins_[l];
      sizes_[l] = has_moved_[l] != 0 ? next.dt : sizes_[l];
      ends_[l] = has_moved_[l] != 0 ? next.end : ends_[l];
    }
    take_where_moved(input_, x_);
    take_where_moved(end_dxdt, k_[0]);
    return staying == 0;
  }

  void take_where_moved(const values& from, values& __restrict__ to) const {
    for (int k = 0; k < n; ++k) {
#pragma GCC unroll 1
      for (int l = 0; l < lanes; ++l) {
        const T later = from.of[k][l];
        const T earlier = to.of[k][l];
        to.of[k][l] = has_moved_[l] != 0 ? later : earlier;
      }
    }
  }

  void catch_up(int l, loop_type& loop) {
    lane& own = lanes_[l];
    step_driver& driver = own.state.driver;
    const index_t steps = static_cast<index_t>(numbers_[l]) - 1 + driver.origin_step;
    own.last_to_coast = own.left -= static_cast<int>(steps - driver.steps);
    driver.steps = steps;
    driver.t = origins_[l];
    own.step = {origins_[l], sizes_[l], ends_[l]};
    loop.x_ = from_lane(x_, l);
    loop.dxdt_ = from_lane(k_[0], l);
  }

  void conclude(int l) {
    lane& own = lanes_[l];
    if (!own.loop || has_moved_[l] != 0) return;
    loop_type& loop = *own.loop;
    if (coasts_fixed()) catch_up(l, loop);
    lane_stepper stepper(*this, l);
    const auto squares = [&](const values& error) {
      return loop.allowed_.sums(from_lane(error, l), loop.x_, stepper.result);
    };
    const double square =
        own.interval.fixed != 0
            ? zero_if_finite(problems_[l], stepper.result)
            : loop.allowed_.square(squares(error_), method_.has_rough ? squares(rough_)[0] : 0);
    if (own.left-- > own.last_to_coast &&
        own.state.driver.coast(own.step, square, own.clear, own.interval)) {
      if (pi_controller::accepts(square)) {
        loop.x_ = stepper.result;
        loop.dxdt_ = stepper.end_dxdt;
      }
      return offer(l, loop);
    }
    own.has_step = false;
    own.why = loop.conclude(stepper, own.step, own.interval, square);
    loop.review(own.why, 1);
  }

  const tableau& method_;
  const member_run<T>& run_;
  Problem problems_[lanes];
  lane lanes_[lanes];
  bool has_offered_ = false;
  double origins_[lanes] = {};
  double sizes_[lanes] = {};
  double ends_[lanes] = {};
  // For fixed steps. A step's number counts on its grid from 1.
  int is_busy_[lanes] = {};
  int has_moved_[lanes] = {};
  double grid_origins_[lanes] = {};
  double numbers_[lanes] = {};
  double last_numbers_[lanes] = {};
  double horizons_[lanes] = {};
  values x_{};
  values input_{};  ///< In the end, the result.
  values error_{};
  values rough_{};
  values k_[max_stages] = {};
  typename scalar_stepper::storage held_{};
};

}  // namespace rhodes::detail
