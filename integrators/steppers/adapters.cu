// Steppers that are made of others.
#include <rhodes/integrators/steppers/steppers.hpp>

#include <rhodes/integrators/vectors/segments.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {
namespace {

RHODES_INLINE time_grid half_of(const time_grid& step, index_t half) {
  const double middle = step.at(0, 0.5);
  return half == 0 ? one_step(step.origin, middle) : one_step(middle, step.end);
}

struct halving_clocks {
  step_clocks whole;
  step_run* halves;

  RHODES_FN void operator()(index_t i) const {
    halves[i] = {half_of(whole[i / 2].grid, i % 2), 0, whole[i / 2].count};
  }
};

// Any one component may be in the blind spot, whatever the estimate says of the others.
template <real T>
class checked_pair final : public adaptive_stepper<T> {
 public:
  checked_pair(counted_rhs<T> f, const tolerance& allowed,
               std::unique_ptr<adaptive_stepper<T>> pair,
               std::unique_ptr<adaptive_stepper<T>> halver)
      : f_(f),
        allowed_(allowed),
        sum_(f.context(), 1),
        pair_(std::move(pair)),
        halver_(std::move(halver)),
        clocks_(f.context(), 2 * f.count()),
        halves_(zeroed_buffer<T>(f.context(), 2 * f.size())) {}

  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    const T* const error = pair_->attempt(from, to, steps).error;
    if (steps.known && is_rejected({{error}, from.data(), to.data(), allowed_, from.size()}))
      return {error};
    f_.context().for_each(clocks_.size(), halving_clocks{steps.clocks, clocks_.data()});
    view<T> end;
    for (index_t half = 0; half < 2; ++half, from = end) {
      member_steps part{{clocks_.data() + half, 2 * sizeof(step_run)}};
      if (steps.known) part.known = half_of(*steps.known, half);
      end = halves_.values().part(half * f_.size(), f_.size());
      halver_->forget_dxdt();
      halver_->attempt(from, end, part);
    }
    vector_ops<T>::add_scaled(f_.context(), end, end.data(), -1, to.data());
    return {error, end.data(), true};
  }

  std::optional<combination<T>> dense_output(view<const T> from, view<const T> to,
                                             const time_grid& step, double t) override {
    return pair_->dense_output(from, to, step, t);
  }
  void move_on() override { pair_->move_on(); }
  void forget_dxdt() override { pair_->forget_dxdt(); }
  void serialize(const archive& ar) override { pair_->serialize(ar); }
  [[nodiscard]] std::optional<const T*> end_dxdt() const override { return pair_->end_dxdt(); }
  // A solve stays out of a graph, which would halve rejected steps too.
  stage_sequence<T>* stages() override { return f_.members != nullptr ? pair_->stages() : nullptr; }

 private:
  bool is_rejected(const weighed_error<T>& terms) {
    sum_segments(f_.context(), whole_members(1, terms.size), terms, sum_.data());
    const error_powers sum = f_.context().to_host(sum_.values()).front();
    return !pi_controller::accepts(terms.square(sum, f_.model->layout().whole().size()));
  }

  counted_rhs<T> f_;
  const tolerance& allowed_;
  buffer<error_powers> sum_;
  std::unique_ptr<adaptive_stepper<T>> pair_;
  std::unique_ptr<adaptive_stepper<T>> halver_;
  buffer<step_run> clocks_;
  buffer<T> halves_;
};

template <real T>
class without_estimate final : public adaptive_stepper<T> {
 public:
  without_estimate(std::unique_ptr<fixed_stepper<T>> plain, double size)
      : plain_(std::move(plain)), size_(size) {}

  // A method with a history can use it only for steps that are all alike.
  error_estimate<T> attempt(view<const T> from, view<T> to, const member_steps& steps) override {
    const time_grid& step = steps.lone();
    if (abs(abs(step.dt) - size_) <= 2 * time_slack(step.origin, step.end))
      plain_->advance(from, to, {step});
    else
      plain_->side_step(from, to, step);
    return {};
  }

  void forget_dxdt() override { plain_->forget_dxdt(); }
  void serialize(const archive& ar) override { plain_->serialize(ar); }

 private:
  std::unique_ptr<fixed_stepper<T>> plain_;
  double size_;
};

}  // namespace

template <real T>
adaptive_maker<T> checked_by_halving(adaptive_maker<T> pair) {
  return [pair = std::move(pair)](counted_rhs<T> f, const tolerance& allowed) {
    return std::make_unique<checked_pair<T>>(f, allowed, pair(f, allowed), pair(f, allowed));
  };
}

template <real T>
std::unique_ptr<adaptive_stepper<T>> one_by_one(counted_rhs<T> f, const fixed_maker<T>& plain,
                                                double size) {
  return std::make_unique<without_estimate<T>>(plain(f), size);
}

template adaptive_maker<float> checked_by_halving(adaptive_maker<float>);
template adaptive_maker<double> checked_by_halving(adaptive_maker<double>);
template std::unique_ptr<adaptive_stepper<float>> one_by_one(counted_rhs<float>,
                                                             const fixed_maker<float>&, double);
template std::unique_ptr<adaptive_stepper<double>> one_by_one(counted_rhs<double>,
                                                              const fixed_maker<double>&, double);

}  // namespace rhodes::detail
