#include <rhodes/integrators/drivers/input_source.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/vectors/reduce.hpp>

namespace rhodes::detail {
namespace {

constexpr index_t max_lanes = index_t{1} << 17;

struct window_at {
  const input_window* windows;

  RHODES_FN input_window operator()(index_t i) const { return windows[i]; }
};

}  // namespace

template <real T>
input_source<T>::input_source(rhs<T>& model)
    : model_(model), use_(time_use_of(model)), job_{.count = 1, .size = model.size()} {}

template <real T>
bool input_source<T>::crosses_switch(step_driver& driver, const step_limits& interval, const T* x) {
  while (use_.has_inputs() && clock_.is_spent(driver, interval)) {
    if (clock_.cross_switch(driver, interval, use_.input_sites)) return true;
    clock_.open(look(clock_.query(driver, interval), x), driver, interval);
  }
  return false;
}

template <real T>
input_window input_source<T>::look(const input_query& query, const T* x) {
  if (!use_.has_inputs()) return {};
  const context& ctx = model_.context();
  job_.lanes = min(use_.input_sites, divide_up(max_lanes, job_.count));
  const index_t items = job_.count * job_.lanes;
  if (windows_.size() < items) windows_ = {ctx, items};
  job_.x = x;
  job_.query = query;
  job_.windows = windows_.data();
  dynamic_cast<bounds_inputs<T>&>(model_).look_ahead(job_);
  return reduce<merged, input_window>(ctx, items, window_at{windows_.data()});
}

template <real T>
void input_source<T>::serialize(const archive& ar) {
  if (use_.has_inputs()) ar.record("inputs", clock_, input_clock_fields);
}

template class input_source<float>;
template class input_source<double>;

}  // namespace rhodes::detail
