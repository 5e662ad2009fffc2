#include <rhodes/integrators/drivers/dense_output.hpp>

#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {

template <real T>
void dense_output<T>::state_at(index_t member, const time_grid& step, double t, view<T> out) {
  if (const auto whole = method_.dense_output(run_.current(), run_.next(), step, t)) {
    combination<T> sum = whole->shifted(member * out.size());
    sum.out = out.data();
    return vector_ops<T>::combine(run_.f.context(), out.size(), sum);
  }
  if (method_.interpolate(run_.current(), run_.next(), step, t, out)) return;
  const trajectory<T>& own = run_.member(member);
  if (!plain_) plain_ = make_plain_(own.f);
  plain_->side_step(own.current(), out, one_step(step.origin, t));
}

template <real T>
double dense_output<T>::next_save(const member_state& mine, const step_limits& interval,
                                  index_t ahead) const {
  const index_t save = (run_.is_batch() ? mine.saves : run_.saves.made()) + ahead;
  return save < run_.saves.count() ? run_.saves.time_of(save) : interval.direction * infinity;
}

template <real T>
bool dense_output<T>::has_room(const member_state& mine, const step_limits& interval,
                               double until) const {
  return !run_.is_batch() ||
         !interval.reaches(until,
                           next_save(mine, interval, window.first + window.count - mine.saves));
}

template <real T>
void dense_output<T>::save_lone(double t, const time_grid& step, double within) {
  if (step.dt == 0 || within == step.end)
    return run_.save(t, step.dt == 0 ? run_.current() : run_.next());
  if (between_.size() == 0) between_ = buffer<T>(run_.f.context(), run_.f.size());
  state_at(0, step, within, between_.values());
  if (!vector_norms<T>::all_finite(run_.f.context(), between_.values())) {
    run_.fail(ending::not_finite,
              text("the save for t = ", t, " is not finite in the step that starts"),
              "Try tighter tolerances or a max_step");
  }
  run_.save(t, between_.values());
}

template <real T>
bool dense_output<T>::save_until(index_t member, member_state& mine, const step_limits& interval,
                                 double until, const time_grid& step, double cut) {
  constexpr std::size_t max_queued = 1 << 16;
  const index_t size = run_.f.model->size();
  for (double t = 0; interval.reaches(until, t = next_save(mine, interval));) {
    const double within = interval.reaches(t, cut) ? cut : t;
    if (!run_.is_batch()) {
      save_lone(t, step, within);
      continue;
    }
    const index_t slot = mine.saves - window.first;
    if (slot == window.count) return false;
    ++mine.saves;
    T* const out = window.saved + slot * run_.f.size() + member * size;
    const auto sum =
        step.dt == 0 || within == step.end
            ? combination<T>{.base = (step.dt == 0 ? run_.current() : run_.next()).data()}
            : method_.dense_output(run_.current(), run_.next(), step, within);
    if (!sum) {
      state_at(member, step, within, {out, size, space_of(run_.f.context())});
      continue;
    }
    queued_.emplace_back(sum->shifted(member * size)).out = out;
    if (queued_.size() == max_queued) flush();
  }
  return true;
}

template <real T>
void dense_output<T>::flush() {
  if (queued_.empty()) return;
  vector_ops<T>::combine_each(run_.f.context(), run_.f.model->size(), queued_);
  queued_.clear();
}

template class dense_output<float>;
template class dense_output<double>;

}  // namespace rhodes::detail
