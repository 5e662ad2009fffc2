#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/steppers/steppers.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <utility>

namespace rhodes::detail {
namespace {

template <real T>
class controlled_pair final : public adaptive_stepper<T> {
 public:
  controlled_pair(counted_rhs<T> f, const tolerance& allowed,
                  std::unique_ptr<embedded_stepper<T>> pair, fixed_maker<T> make_plain,
                  bool blind_to_time)
      : f_(f),
        allowed_(allowed),
        pair_(std::move(pair)),
        blind_to_time_(blind_to_time),
        make_plain_(std::move(make_plain)) {}

  step_result attempt(view<const T> from, view<T> to, step_driver& driver,
                      const step_limits& interval) override {
    const time_grid step = driver.propose(interval);
    const error_estimate<T> estimate = pair_->attempt(from, to, step);
    double square = square_of(interval.fixed != 0 ? error_estimate<T>() : estimate, from, to);
    // Any one component may be in the blind spot, whatever the estimate says of the others.
    if (blind_to_time_ && pi_controller::accepts(square)) {
      const double second = square_by_halving(from, to, step);
      if (!(second <= square)) square = second;
    }
    return driver.judge(step, square, interval);
  }

  void state_at(view<const T> from, view<const T> to, const time_grid& step, double t,
                view<T> out) override {
    if (pair_->interpolate(from, to, step, t, out)) return;
    plain().side_step(from, out, one_step(step.origin, t));
  }

  void move_on() override { pair_->move_on(); }
  void forget_dxdt() override { pair_->forget_dxdt(); }
  void serialize(const archive& ar) override { pair_->serialize(ar); }
  [[nodiscard]] std::optional<const T*> end_dxdt() const override { return pair_->end_dxdt(); }
  stage_sequence<T>* stages() override { return blind_to_time_ ? nullptr : pair_->stages(); }
  double longest_step(view<const T> from, double t) override {
    return pair_->longest_step(from, t);
  }

 private:
  [[nodiscard]] double square_of(error_estimate<T> estimate, view<const T> from,
                                 view<const T> to) const {
    return vector_norms<T>::error_square(
        f_.context(), f_.size(),
        {estimate.error, estimate.rough, from.data(), to.data(), allowed_});
  }

  // The step's difference from two steps of half the size.
  double square_by_halving(view<const T> from, view<const T> to, const time_grid& step) {
    if (halves_.size() == 0) halves_ = buffer<T>(f_.context(), 2 * f_.size());
    const view<T> first = halves_.values().part(0, f_.size());
    const view<T> second = halves_.values().part(f_.size(), f_.size());
    const double middle = step.at(0, 0.5);
    plain().side_step(from, first, one_step(step.origin, middle));
    plain().side_step(first, second, one_step(middle, step.end));
    vector_ops<T>::add_scaled(f_.context(), second, second.data(), -1, to.data());
    return square_of({second.data()}, from, to);
  }

  fixed_stepper<T>& plain() {
    if (!plain_) plain_ = make_plain_(f_);
    return *plain_;
  }

  counted_rhs<T> f_;
  tolerance allowed_;
  std::unique_ptr<embedded_stepper<T>> pair_;
  bool blind_to_time_;
  fixed_maker<T> make_plain_;
  std::unique_ptr<fixed_stepper<T>> plain_;
  buffer<T> halves_;
};

template <real T>
class without_estimate final : public embedded_stepper<T> {
 public:
  without_estimate(std::unique_ptr<fixed_stepper<T>> plain, double size)
      : plain_(std::move(plain)), size_(size) {}

  // A method with a history can use it only for steps that are all alike.
  error_estimate<T> attempt(view<const T> from, view<T> to, const time_grid& step) override {
    if (abs(abs(step.dt) - size_) <= 2 * time_slack(step.origin, step.end))
      plain_->advance(from, to, {step});
    else
      plain_->side_step(from, to, step);
    return {};
  }

  bool interpolate(view<const T> from, view<const T> /*to*/, const time_grid& step, double t,
                   view<T> out) override {
    plain_->side_step(from, out, one_step(step.origin, t));
    return true;
  }

  void forget_dxdt() override { plain_->forget_dxdt(); }
  void serialize(const archive& ar) override { plain_->serialize(ar); }

 private:
  std::unique_ptr<fixed_stepper<T>> plain_;
  double size_;
};

}  // namespace

template <real T>
std::unique_ptr<adaptive_stepper<T>> control_pair(counted_rhs<T> f, const tolerance& allowed,
                                                  std::unique_ptr<embedded_stepper<T>> pair,
                                                  fixed_maker<T> plain, bool blind_to_time) {
  return std::make_unique<controlled_pair<T>>(f, allowed, std::move(pair), std::move(plain),
                                              blind_to_time);
}

template <real T>
std::unique_ptr<adaptive_stepper<T>> one_by_one(counted_rhs<T> f, const fixed_maker<T>& plain,
                                                double size) {
  return control_pair<T>(f, {}, std::make_unique<without_estimate<T>>(plain(f), size));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RHODES_INSTANTIATE(T)                                                                      \
  template std::unique_ptr<adaptive_stepper<T>> control_pair(counted_rhs<T>, const tolerance&,     \
                                                             std::unique_ptr<embedded_stepper<T>>, \
                                                             fixed_maker<T>, bool);                \
  template std::unique_ptr<adaptive_stepper<T>> one_by_one(counted_rhs<T>, const fixed_maker<T>&,  \
                                                           double)
// NOLINTEND(bugprone-macro-parentheses)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::detail
