#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/integrators/checks/spectral_radius.hpp>
#include <rhodes/integrators/drivers/member_probe.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/chebyshev.hpp>

#include <algorithm>
#include <limits>
#include <map>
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
        probe_(f),
        steps_(f.count()),
        radii_(f.count()),
        ages_(f.count(), steps_per_estimate),
        were_accepted_(f.count(), 1),
        first_dxdt_(f.context(), f.size()),
        last_dxdt_(f.context(), f.size()),
        other_(f.context(), f.size()),
        error_(f.context(), f.size()) {}

  [[nodiscard]] bool adapts_on_host() const override { return true; }

  void prepare(view<const T> from, std::span<const index_t> ready,
               std::span<const member_state> all) override {
    members_.clear();
    for (const index_t m : ready) {
      steps_[m] = one_step(all[m].driver.t, all[m].driver.t);
      if (ages_[m] >= steps_per_estimate || (ages_[m] > 0 && were_accepted_[m] == 0))
        members_.push_back(m);
    }
    if (!members_.empty()) estimate(from.data());
  }

  [[nodiscard]] double longest_step(index_t member) const override {
    return chebyshev_reach(max_stages_) / radii_[member];
  }

  void note(index_t member, member_news what) override {
    were_accepted_[member] = what == member_news::rejected ? 0 : 1;
    if (what == member_news::accepted) ++ages_[member];
    if (what == member_news::changed) ages_[member] = steps_per_estimate;
  }

  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    members_.clear();
    for (index_t m = 0; m < f_.count(); ++m) {
      steps_[m] = steps.on_host[m].grid;
      if (steps.on_host[m].count > 0) members_.push_back(m);
    }
    if (fixed_) estimate(from.data());
    // Members move on apart, so their derivatives cannot change places.
    if (!std::exchange(knows_dxdt_, true) || f_.members != nullptr)
      f_.evaluate(from, first_dxdt_.values(), steps.at(0), steps.clocks);
    take(from.data(), to.data());
    run_stages(members_, [&](index_t m) {
      const time_grid& step = steps_[m];
      stage<T> end = evaluation_stage(to.data(), last_dxdt_.data(), step.end);
      end.next = {.out = error_.data(), .dxdt_weight = static_cast<T>(0.4 * step.dt)};
      end.next.add(0.8, from.data());
      end.next.add(-0.8, to.data());
      end.next.add(0.4 * step.dt, first_dxdt_.data());
      return std::pair(end, step.end);
    });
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

  void move_on() override { std::swap(first_dxdt_, last_dxdt_); }
  void forget_dxdt() override {
    knows_dxdt_ = false;
    std::ranges::fill(ages_, steps_per_estimate);
  }
  void serialize(const archive& ar) override {
    if (f_.members == nullptr) serialize_dxdt(ar, knows_dxdt_, first_dxdt_.values());
    const auto of_each = [&](const char* name, auto& values) {
      ar.list(name, values);
      ar.require_count(name, std::ssize(values), f_.count());
    };
    of_each("spectral_radius", radii_);
    of_each("age_of_radius", ages_);
    of_each("was_accepted", were_accepted_);
  }
  [[nodiscard]] std::optional<const T*> end_dxdt() const override { return last_dxdt_.data(); }

 private:
  static constexpr int steps_per_estimate = 25;
  static constexpr int max_stages_ever = 10'000;

  void estimate(const T* x) {
    constexpr double safety = 1.2;
    const std::vector<double> found = spectral_radii<T>(
        f_, x, members_, steps_, {other_.data(), error_.data(), first_dxdt_.data()});
    for (const index_t m : members_) {
      radii_[m] = safety * found[m];
      ages_[m] = 0;
    }
    knows_dxdt_ = true;
  }

  // Rounding errors grow with the square of the stages.
  static int stages_within(const tolerance& allowed) {
    const double room = max(allowed.relative, allowed.absolute) / std::numeric_limits<T>::epsilon();
    return static_cast<int>(std::clamp(sqrt(room / 10), 10.0, 1000.0));
  }

  // A solve throws where no number of stages will do. A member's result is NaN, and it fails alone.
  int stages_for(index_t member) {
    time_grid& step = steps_[member];
    const double reach = abs(step.dt) * radii_[member];
    if (reach <= chebyshev_reach(max_stages_ever)) return chebyshev_count(reach);
    if (f_.members == nullptr) {
      throw solve_error(ending::unstable, step.origin,
                        text("a step of ", abs(step.dt), " at t = ", step.origin,
                             " would need more than ", max_stages_ever, " stages of rkc"));
    }
    step.dt = std::numeric_limits<double>::quiet_NaN();
    return 2;
  }

  // Each stage overwrites the one before the last. All members end together, in `to`.
  void take(const T* from, T* to) {
    const index_t size = f_.model->size();
    const auto input_with = [&](int left) { return left % 2 == 0 ? to : other_.data(); };
    std::map<int, std::vector<chebyshev_stage>> methods;
    std::vector<std::span<const chebyshev_stage>> stages(f_.count());
    std::vector<combination<T>> openings;
    for (const index_t m : members_) {
      const int count = stages_for(m);
      if (!methods.contains(count)) methods[count] = chebyshev_stages(count);
      stages[m] = methods[count];
      combination<T> opening{.out = input_with(count - 1), .base = from};
      opening.add(steps_[m].dt * stages[m][0].first_dxdt, first_dxdt_.data());
      openings.push_back(opening.shifted(m * size));
    }
    vector_ops<T>::combine_each(f_.context(), size, openings);
    for (int left = methods.rbegin()->first - 1; left > 0; --left) {
      std::vector<index_t> begun = members_;
      std::erase_if(begun, [&](index_t m) { return std::ssize(stages[m]) <= left; });
      T* const last = input_with(left);
      T* const target = input_with(left - 1);
      run_stages(begun, [&](index_t m) {
        const time_grid& step = steps_[m];
        const index_t j = std::ssize(stages[m]) - left;
        const chebyshev_stage& now = stages[m][j];
        // As they are rounded, the states' weights must add up to 1, or a constant would drift.
        const double of_last{static_cast<T>(now.last)};
        const double of_earlier{static_cast<T>(now.earlier)};
        stage<T> work = evaluation_stage<T>(last, nullptr, step.at(0, now.time));
        work.next = {.out = target, .dxdt_weight = static_cast<T>(step.dt * now.dxdt)};
        work.next.add(step.dt * now.first_dxdt, first_dxdt_.data());
        work.next.add(1 - of_last - of_earlier, from);
        work.next.add(of_earlier, j == 1 ? from : target);
        work.next.add(of_last, last);
        return std::pair(work, step.at(0, now.time));
      });
    }
  }

  // `stage_of(member)` gives a stage and its time. A fused stage has the same weights for all its
  // members, so several take their sums in a second pass.
  void run_stages(std::span<const index_t> members, const auto& stage_of) {
    const stage<T> first = stage_of(members.front()).first;
    if (f_.count() == 1) return run_stage(f_, first, error_.data());
    T* const dxdt = first.dxdt != nullptr ? first.dxdt : error_.data();
    std::vector<combination<T>> sums;
    probe_.aim(members, [&](index_t m) {
      auto [work, t] = stage_of(m);
      work.next.add(work.next.dxdt_weight, dxdt);
      sums.push_back(work.next.shifted(m * f_.model->size()));
      return one_step(t, t);
    });
    probe_.evaluate(first.input, dxdt);
    vector_ops<T>::combine_each(f_.context(), f_.model->size(), sums);
  }

  counted_rhs<T> f_;
  bool fixed_;
  int max_stages_;
  member_probe<T> probe_;
  std::vector<index_t> members_;  ///< Those in hand.
  std::vector<time_grid> steps_;
  std::vector<double> radii_;
  std::vector<double> ages_;  ///< Of those estimates, in accepted steps.
  std::vector<double> were_accepted_;
  buffer<T> first_dxdt_;
  buffer<T> last_dxdt_;
  buffer<T> other_;
  buffer<T> error_;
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
