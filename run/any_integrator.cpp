#include <rhodes/run/any_integrator.hpp>

#include <rhodes/core/state.hpp>
#include <rhodes/integrators/integrator.hpp>

namespace rhodes::run {
namespace {

template <real T>
class typed_integrator final : public any_integrator {
 public:
  typed_integrator(any_model& any, rhs<T>& model, double time, const solve_options& options)
      : any_(any), x_(model.context(), model.size()), steps_(model, x_, time, options) {}

  void advance_to(double t) override {
    any_.with_changes(changes_, false, [&] { steps_.advance_to(t); });
  }
  void read(void* state) const override { copy(x_.data(), state); }
  void write(const void* state) override { copy(state, x_.data()); }
  [[nodiscard]] const std::vector<changed_parameter>& changes() const override { return changes_; }
  [[nodiscard]] const solve_statistics& statistics() const override { return steps_.statistics(); }

 private:
  void copy(const void* from, void* to) const {
    detail::copy_bytes(x_.context(), from, to, x_.size() * sizeof(T));
    x_.context().synchronize();
  }

  any_model& any_;
  state<T> x_;
  integrator<T> steps_;
  std::vector<changed_parameter> changes_;
};

}  // namespace

std::unique_ptr<any_integrator> any_integrator::make(any_model& model, const void* start,
                                                     double time, const solve_options& options) {
  auto made = model.visit([&]<real T>(rhs<T>& typed) -> std::unique_ptr<any_integrator> {
    return std::make_unique<typed_integrator<T>>(model, typed, time, options);
  });
  made->write(start);
  return made;
}

}  // namespace rhodes::run
