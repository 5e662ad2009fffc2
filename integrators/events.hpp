// Events for any model; docs/events.md describes them. Their functions run where the state is: for
// the GPU they must be RHODES_FN and compiled by nvcc.
#pragma once

#include <rhodes/integrators/events/watcher.hpp>
#include <rhodes/rhs/parts.hpp>

#include <algorithm>

namespace rhodes {

/// An event that is taking place. It is valid until the action returns. Across ranks, all run the
/// action, and its numbers are those of the whole model.
template <real T>
class occurrence {
 public:
  occurrence(const rhodes::context& ctx, const layout& shape, event_record what, view<T> values)
      : context_(&ctx), layout_(&shape), what_(what), values_(values) {}

  [[nodiscard]] double time() const { return what_.time; }
  /// Which of the watched things it is.
  [[nodiscard]] index_t index() const { return what_.index; }
  /// Its number in a sweep; else 0.
  [[nodiscard]] index_t member() const { return what_.member; }

  [[nodiscard]] const rhodes::context& context() const { return *context_; }
  /// The state or this rank's part, in the context's memory, for work queued on its stream.
  [[nodiscard]] view<T> values() const { return values_; }
  /// One value of it. Both wait, and throw `input_error` if `i` is out of range.
  [[nodiscard]] T get(index_t i) const {
    check(i);
    return detail::fetch<T>(*context_, *layout_, values_, {i, 1}).front();
  }
  void set(index_t i, T value) const {
    check(i);
    if (const auto place = layout_->part ? layout_->part->values.place_of(i) : i)
      detail::copy_bytes(*context_, &value, values_.data() + *place, sizeof(T));
    context_->synchronize();
  }

 private:
  void check(index_t i) const {
    detail::check_index(i, layout_->part ? layout_->part->values.whole() : values_.size());
  }

  const rhodes::context* context_;
  const layout* layout_;
  event_record what_;
  view<T> values_;
};

/// The action that ends the solve.
inline constexpr auto stop = [](const auto& /*occurrence*/) { return reaction::stop; };

namespace detail {

template <class Function>
struct without_index {
  Function g;

  template <class T>
  RHODES_FN auto operator()(const moment<T>& x, index_t /*only*/) const {
    return g(x);
  }
};

template <real T>
std::shared_ptr<watcher<T>> watcher_of(index_t count) {
  require(count >= 0, "an event cannot watch ", count, " things");
  auto made = std::make_shared<watcher<T>>();
  made->count = count;
  return made;
}

inline namespace RHODES_COMPILER {

template <real T, class Function>
event watch_crossings(index_t count, const Function& g, trigger wanted, action<T> act,
                      event_reads reads) {
  require(wanted.kind != trigger::form::schedule, "a schedule has no function: use at_times");
  const auto made = watcher_of<T>(count);
  made->act = std::move(act);
  made->reads = reads;
  made->run = [=](const context& ctx, const watch_job<T>& job) {
    ctx.for_each(count, watching<T, Function>{g, wanted, job});
  };
  return {made};
}

}  // namespace RHODES_COMPILER
}  // namespace detail

/// At each of these times. It acts at the start of a solve and not at its end, so solves that
/// follow one another meet each time once. Throws `input_error` unless `every` is positive.
template <real T = double>
event at_times(const schedule& times, std::type_identity_t<action<T>> act = {}) {
  detail::require(detail::is_finite(times.first + times.every) && times.every > 0,
                  "a schedule needs a finite first time and a positive interval, not ", times.first,
                  " and ", times.every);
  const auto made = detail::watcher_of<T>(1);
  made->act = std::move(act);
  made->next_time = [times](double t, double direction) { return times.after(t, direction); };
  return {made};
}

/// The same for a list, in any order. Throws `input_error` for a time that is listed twice.
template <real T = double>
event at_each_time(std::vector<double> times, std::type_identity_t<action<T>> act = {}) {
  detail::require(std::ranges::all_of(times, detail::is_finite), "a listed time is not finite");
  std::ranges::sort(times);
  detail::require(std::ranges::adjacent_find(times) == times.end(), "a time is listed twice");
  const auto made = detail::watcher_of<T>(1);
  made->act = std::move(act);
  made->next_time = [times = std::move(times)](double t, double direction) {
    return detail::next_listed(times.data(), std::ssize(times), t, direction);
  };
  return {made};
}

inline namespace RHODES_COMPILER {

/// Each sign change of `g(x, i)`, for each i in [0, count), where x is a `moment<T>`. `wanted` is a
/// `crossing`, or `becomes_positive`. With no action it is only logged.
template <real T = double, class Function>
event on_each_crossing(index_t count, const Function& g, trigger wanted = crossing::any,
                       std::type_identity_t<action<T>> act = {}) {
  return detail::watch_crossings<T>(count, g, wanted, std::move(act),
                                    detail::event_reads::each_item);
}

/// The same for one function `g(x)`.
template <real T = double, class Function>
event on_crossing(const Function& g, trigger wanted = crossing::any,
                  std::type_identity_t<action<T>> act = {}) {
  return detail::watch_crossings<T>(1, detail::without_index<Function>{g}, wanted, std::move(act),
                                    detail::event_reads::whole_state);
}

/// Ends the solve after a step at whose end `is_steady(x, dxdt, i)` holds for every i in
/// [0, count). Both x and its derivative are a `moment<T>`.
template <real T = double, class Criterion>
event stop_when_steady(index_t count, const Criterion& is_steady) {
  const auto made = detail::watcher_of<T>(count);
  made->is_criterion = true;
  made->run = [=](const context& ctx, const detail::watch_job<T>& job) {
    ctx.for_each(count, detail::judging<T, Criterion>{is_steady, job});
  };
  return {made};
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes
