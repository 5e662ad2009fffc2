#include <rhodes/integrators/steppers/special_stepping.hpp>

#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/methods/low_storage.hpp>

#include <utility>

namespace rhodes::detail {
namespace {

// f reads a value's neighbours, so the state moves between the two buffers that the loop has
// anyway. The change is the only register.
template <real T>
class low_storage_stepper final : public fixed_stepper<T> {
 public:
  explicit low_storage_stepper(counted_rhs<T> f)
      : f_(f), is_fused_(traits_of(*f.model).fuses_stages), change_(f.context(), f.size()) {}

  void advance(view<const T> from, view<T> to, const step_run& steps) override {
    T* here = const_cast<T*>(from.data());
    T* there = to.data();
    for (index_t done = 0; done < steps.count; ++done) {
      take(here, there, here, steps.grid, steps.first + done);
      std::swap(here, there);
    }
    copy(f_.context(), {here, to.size()}, to);
  }

  void side_step(view<const T> from, view<T> to, const time_grid& step) override {
    const buffer<T> fourth(f_.context(), f_.size());
    take(from.data(), to.data(), fourth.data(), step, 0);
  }

  [[nodiscard]] index_t longest_run() const override {
    return (affordable_steps(f_, scheme::stages) - 1) | 1;
  }
  [[nodiscard]] view<T> only_register() const override { return change_.values(); }

 private:
  using scheme = low_storage_method;
  static_assert(scheme::stages % 2 == 1);

  void take(const T* source, T* target, T* other, const time_grid& grid, index_t step) {
    const tableau& whole = *tableau_of(method::low_storage);
    for (int s = 0; s < scheme::stages; ++s) {
      stage<T> work = evaluation_stage<T>(source, nullptr, grid.at(step, whole.c[s]));
      work.extra = {.out = change_.data(), .dxdt_weight = static_cast<T>(grid.dt)};
      if (s > 0) work.extra.add(scheme::keep[s], change_.data());
      if (is_fused_) {
        work.next = {.out = target,
                     .base = source,
                     .dxdt_weight = static_cast<T>(scheme::advance[s] * grid.dt)};
        if (s > 0) work.next.add(scheme::advance[s] * scheme::keep[s], change_.data());
      }
      run_stage(f_, work, target);
      if (!is_fused_) {
        vector_ops<T>::add_scaled(f_.context(), {target, f_.size()}, source, scheme::advance[s],
                                  change_.data());
      }
      source = target;
      std::swap(target, other);
    }
  }

  counted_rhs<T> f_;
  bool is_fused_;
  buffer<T> change_;
};

}  // namespace

template <real T>
fixed_maker<T> low_storage_maker() {
  return [](counted_rhs<T> f) { return std::make_unique<low_storage_stepper<T>>(f); };
}

template fixed_maker<float> low_storage_maker();
template fixed_maker<double> low_storage_maker();

}  // namespace rhodes::detail
