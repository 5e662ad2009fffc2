#include <rhodes/integrators/drivers/input_source.hpp>

#include <rhodes/integrators/checkpoint/fields.hpp>
#include <rhodes/integrators/vectors/segments.hpp>

namespace rhodes::detail {
namespace {

constexpr index_t max_lanes = index_t{1} << 17;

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
  input_window all;
  if (!use_.has_inputs()) return all;
  for (const input_window& each : look_each(std::vector(job_.count, query), x)) all += each;
  return all;
}

template <real T>
std::vector<input_window> input_source<T>::look_each(const std::vector<input_query>& queries,
                                                     const T* x) {
  const context& ctx = model_.context();
  job_.lanes = min(use_.input_sites, divide_up(max_lanes, job_.count));
  const index_t items = job_.count * job_.lanes;
  if (windows_.size() < items + job_.count) windows_ = {ctx, items + job_.count};
  const buffer<input_query> placed(ctx, job_.count > 1 ? job_.count : 0);
  copy_bytes(ctx, queries.data(), placed.data(), placed.size() * sizeof(input_query));
  job_.x = x;
  job_.query = queries.front();
  job_.queries = placed.size() > 0 ? placed.data() : nullptr;
  job_.windows = windows_.data();
  kernels_of(model_).look_ahead(job_);
  sum_segments(ctx, whole_members(job_.count, job_.lanes), piece_sum<input_window>{job_.windows},
               job_.windows + items);
  return ctx.to_host(windows_.values().part(items, job_.count));
}

template <real T>
void input_source<T>::serialize(const archive& ar) {
  if (use_.has_inputs()) ar.record("inputs", clock_, input_clock_fields);
}

template class input_source<float>;
template class input_source<double>;

}  // namespace rhodes::detail
