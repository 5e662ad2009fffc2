#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/integrators/checks/power_iteration.hpp>
#include <rhodes/methods/chebyshev.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace rhodes::detail {
namespace {

template <real T>
class rkc_stepper final : public adaptive_stepper<T> {
 public:
  rkc_stepper(counted_rhs<T> f, const tolerance& allowed, bool fixed)
      : f_(f),
        fixed_(fixed),
        max_stages_(stages_within(allowed)),
        first_dxdt_(f.context(), f.size()),
        last_dxdt_(f.context(), f.size()),
        other_(f.context(), f.size()),
        error_(f.context(), f.size()) {}

  double longest_step(view<const T> from, double t) override {
    if (age_ >= steps_per_estimate || (age_ > 0 && !was_accepted_)) estimate(from, t, 0);
    return chebyshev_reach(max_stages_) / radius_;
  }

  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    const time_grid& step = steps.lone();
    if (fixed_) estimate(from, step.origin, step.dt);
    if (!std::exchange(knows_dxdt_, true)) f_.evaluate(from, first_dxdt_.values(), step.origin);
    const double reach = abs(step.dt) * radius_;
    if (!(reach <= chebyshev_reach(max_stages_ever))) {
      throw solve_error(ending::unstable, step.origin,
                        text("a step of ", abs(step.dt), " at t = ", step.origin,
                             " would need more than ", max_stages_ever, " stages of rkc"));
    }
    take(from.data(), to.data(), step, chebyshev_stages(chebyshev_count(reach)));
    stage<T> end = evaluation_stage(to.data(), last_dxdt_.data(), step.end);
    end.extra = {.out = error_.data(), .dxdt_weight = static_cast<T>(0.4 * step.dt)};
    end.extra.add(0.8, from.data());
    end.extra.add(-0.8, to.data());
    end.extra.add(0.4 * step.dt, first_dxdt_.data());
    run_stage<T>(f_, end, nullptr);
    was_accepted_ = false;
    return {error_.data()};
  }

  // The cubic through the ends and their derivatives.
  std::optional<combination<T>> dense_output(view<const T> from, view<const T> to,
                                             const time_grid& step, double t) override {
    const double theta = (t - step.origin) / step.dt;
    const double rise = theta * theta * (3 - 2 * theta);
    combination<T> sum{.base = from.data()};
    sum.add(rise, to.data());
    sum.add(-rise, from.data());
    sum.add(step.dt * theta * (1 - theta) * (1 - theta), first_dxdt_.data());
    sum.add(step.dt * theta * theta * (theta - 1), last_dxdt_.data());
    return sum;
  }

  void move_on() override {
    std::swap(first_dxdt_, last_dxdt_);
    was_accepted_ = true;
    ++age_;
  }
  void forget_dxdt() override {
    knows_dxdt_ = false;
    age_ = steps_per_estimate;
  }
  void serialize(const archive& ar) override {
    serialize_dxdt(ar, knows_dxdt_, first_dxdt_.values());
    ar("spectral_radius", radius_);
    ar("age_of_radius", age_);
    ar("was_accepted", was_accepted_);
  }
  [[nodiscard]] std::optional<const T*> end_dxdt() const override { return last_dxdt_.data(); }

 private:
  static constexpr int steps_per_estimate = 25;
  static constexpr int max_stages_ever = 10'000;

  void estimate(view<const T> x, double t, double dt) {
    constexpr double safety = 1.2;
    power_iteration<T> iteration(f_, x, t,
                                 {other_.values(), error_.values(), first_dxdt_.values()});
    radius_ = safety * iteration.spectral_radius(dt);
    knows_dxdt_ = true;
    age_ = 0;
  }

  // Rounding errors grow with the square of the stages.
  static int stages_within(const tolerance& allowed) {
    const double room = max(allowed.relative, allowed.absolute) / std::numeric_limits<T>::epsilon();
    return static_cast<int>(std::clamp(sqrt(room / 10), 10.0, 1000.0));
  }

  // Each stage overwrites the one before the last, and the final one lands in `to`.
  void take(const T* from, T* to, const time_grid& step,
            const std::vector<chebyshev_stage>& stages) {
    T* last = stages.size() % 2 == 1 ? to : other_.data();
    T* target = stages.size() % 2 == 1 ? other_.data() : to;
    vector_ops<T>::add_scaled(f_.context(), {last, f_.size()}, from, step.dt * stages[0].first_dxdt,
                              first_dxdt_.data());
    for (std::size_t j = 1; j < stages.size(); ++j) {
      const chebyshev_stage& now = stages[j];
      // As they are rounded, the states' weights must add up to 1, or a constant would drift.
      const double of_last{static_cast<T>(now.last)};
      const double of_earlier{static_cast<T>(now.earlier)};
      stage<T> work = evaluation_stage<T>(last, nullptr, step.at(0, now.time));
      work.next = {.out = target, .dxdt_weight = static_cast<T>(step.dt * now.dxdt)};
      work.next.add(step.dt * now.first_dxdt, first_dxdt_.data());
      work.next.add(1 - of_last - of_earlier, from);
      work.next.add(of_earlier, j == 1 ? from : target);
      work.next.add(of_last, last);
      run_stage(f_, work, error_.data());
      std::swap(last, target);
    }
  }

  counted_rhs<T> f_;
  bool fixed_;
  int max_stages_;
  buffer<T> first_dxdt_;
  buffer<T> last_dxdt_;
  buffer<T> other_;
  buffer<T> error_;
  double radius_ = 0;
  int age_ = steps_per_estimate;  ///< Of that estimate, in accepted steps.
  bool was_accepted_ = true;
  bool knows_dxdt_ = false;
};

}  // namespace

template <real T>
adaptive_maker<T> rkc_maker(bool fixed) {
  return [fixed](counted_rhs<T> f, const tolerance& allowed) {
    return std::make_unique<rkc_stepper<T>>(f, allowed, fixed);
  };
}

template adaptive_maker<float> rkc_maker(bool);
template adaptive_maker<double> rkc_maker(bool);

}  // namespace rhodes::detail
