#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/steppers/rosenbrock_stages.hpp>

namespace rhodes::detail {
namespace {

template <real T>
class rosenbrock_pair final : public embedded_stepper<T> {
 public:
  explicit rosenbrock_pair(counted_rhs<T> f)
      : f_(f),
        stages_(f.context(), 1, f.size()),
        dxdt_(f.context(), f.size()),
        step_(f.context(), 1) {}

  error_estimate<T> attempt(view<const T> from, view<T> to, const time_grid& step) override {
    if (f_.size() == 0) return {};
    const context& ctx = f_.context();
    copy_bytes(ctx, &step, step_.data(), sizeof(step));
    const auto evaluate = [&](const T* x, double fraction, T* out) {
      f_.evaluate({x, f_.size(), space_of(ctx)}, {out, f_.size(), space_of(ctx)},
                  rosenbrock_time<T>(step, fraction));
    };
    const auto differentiate = [this](const T* x, T* out) {
      auto* exact = dynamic_cast<evaluates_members<T>*>(f_.model);
      return exact != nullptr && exact->differentiate_members(
                                     {1, own_equations(*f_.model), x, &step_.data()->origin, out});
    };
    evaluate(from.data(), 0, dxdt_.data());
    stages_.attempt({evaluate, differentiate}, 1, step_.data(), from.data(), dxdt_.data(),
                    to.data());
    return {stages_.vectors().error};
  }

  bool interpolate(view<const T> from, view<const T> /*to*/, const time_grid& step, double t,
                   view<T> out) override {
    stages_.interpolate(from.data(), (t - step.origin) / step.dt, out.data());
    return true;
  }

  [[nodiscard]] std::optional<const T*> end_dxdt() const override {
    return stages_.vectors().end_dxdt;
  }

 private:
  counted_rhs<T> f_;
  rosenbrock_stages<T> stages_;
  buffer<T> dxdt_;
  buffer<time_grid> step_;
};

}  // namespace

template <real T>
adaptive_maker<T> rosenbrock_maker() {
  return [](counted_rhs<T> f, const tolerance& allowed) {
    return control_pair<T>(f, allowed, std::make_unique<rosenbrock_pair<T>>(f));
  };
}

template adaptive_maker<float> rosenbrock_maker();
template adaptive_maker<double> rosenbrock_maker();

}  // namespace rhodes::detail
