#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <limits>

namespace rhodes::detail {
namespace {

template <class T>
view<T> half_of(view<T> values, bool momenta) {
  return values.part(momenta ? values.size() / 2 : 0, values.size() / 2);
}

template <real T>
class symplectic_stepper final : public fixed_stepper<T> {
 public:
  symplectic_stepper(counted_rhs<T> f, const splitting& method)
      : f_(f), method_(method), dxdt_(f.context(), f.size()) {}

  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    copy(f_.context(), from, to);
    for (index_t done = 0; done < steps.count; ++done) {
      for (int s = 0; s < method_.stages; ++s) {
        // A step begins with the forces that ended the one before.
        if (s > 0 || done == 0)
          f_.evaluate(to, dxdt_.values(), steps.grid.at(steps.first + done, method_.times[s]));
        const index_t half = f_.model->size() / 2;
        const index_t first = splitting::moves_momenta(s) ? half : 0;
        vector_ops<T>::finish_stage(
            f_.context(), dxdt_.values().part(first, f_.count() * half),
            {.next = {.out = to.data() + first,
                      .base = to.data() + first,
                      .dxdt_weight = static_cast<T>(steps.grid.dt * method_.weights[s])},
             .members = f_.axis()});
      }
    }
  }

  [[nodiscard]] index_t longest_run() const override {
    return affordable_steps(f_, method_.stages);
  }

 private:
  counted_rhs<T> f_;
  splitting method_;
  buffer<T> dxdt_;
};

}  // namespace

template <real T>
fixed_maker<T> symplectic_maker(const splitting& method) {
  return [method](counted_rhs<T> f) { return std::make_unique<symplectic_stepper<T>>(f, method); };
}

template <real T>
void require_separable(rhs<T>& model, view<const T> x, double t, const std::string& name) {
  const context& ctx = model.context();
  require(x.size() % 2 == 0, name, " needs positions and as many momenta, but the state has ",
          x.size(), " values");
  const double size = vector_norms<T>::max_norm(ctx, x);
  const double nudge = 1e-2 * (size > 0 ? size : 1);
  const buffer<T> near(ctx, x.size());
  const buffer<T> before(ctx, x.size());
  const buffer<T> after(ctx, x.size());
  vector_ops<T>::jitter(ctx, x.data(), nudge, near.values());
  for (const bool momenta : {false, true}) {
    const view<T> moved = half_of(near.values(), momenta);
    const view<T> change = half_of(after.values(), momenta);
    const view<T> old = half_of(before.values(), momenta);
    model.evaluate(near.values(), before.values(), t);
    vector_ops<T>::jitter(ctx, moved.data(), nudge, moved);
    model.evaluate(near.values(), after.values(), t);
    vector_ops<T>::add_scaled(ctx, change, change.data(), -1, old.data());
    const double found = vector_norms<T>::max_norm(ctx, change);
    const double rounding =
        16 * std::numeric_limits<T>::epsilon() * vector_norms<T>::max_norm(ctx, old);
    const char* half = momenta ? "second" : "first";
    require(found <= rounding || !is_finite(found), name,
            " needs positions and then momenta, each driven by the other alone, but the derivative "
            "of the state's ",
            half, " half depends on that half, as with friction. Use another method");
  }
}

template fixed_maker<float> symplectic_maker(const splitting&);
template fixed_maker<double> symplectic_maker(const splitting&);
template void require_separable(rhs<float>&, view<const float>, double, const std::string&);
template void require_separable(rhs<double>&, view<const double>, double, const std::string&);

}  // namespace rhodes::detail
