// Numbers that a sweep keeps of each member in place of its saves. Their functions run where the
// state is: for the GPU they must be RHODES_FN and compiled by nvcc.
#pragma once

#include <rhodes/integrators/drivers/member_batch.hpp>

namespace rhodes {

/// Of one quantity over one member's saves. With no samples, as after a failure, the rest are NaN.
struct member_summary {
  double mean = __builtin_nan("");
  double min = __builtin_nan("");
  double max = __builtin_nan("");
  double last = __builtin_nan("");
  index_t samples = 0;
};

/// A quantity to summarise. `summary_of`, `running` and <rhodes/models/summaries.hpp> make them.
template <real T>
struct summary {
  std::string name;
  /// Brings each member's summary up to date with the slots from `first_slot` on.
  std::function<void(const context&, const detail::saved_window<T>&, int first_slot,
                     member_summary*)>
      update;
};

namespace detail {

inline constexpr auto summary_fields = [](member_summary& each, const auto& visit) {
  visit("mean", each.mean);
  visit("minimum", each.min);
  visit("maximum", each.max);
  visit("last", each.last);
  visit("samples", each.samples);
};

/// A NaN stays. While a sweep runs, `mean` holds the sum.
RHODES_INLINE void add_sample(member_summary& so_far, double value) {
  const bool restarts = so_far.samples++ == 0 || is_nan(value);
  so_far.mean = restarts ? value : so_far.mean + value;
  so_far.min = restarts || value < so_far.min ? value : so_far.min;
  so_far.max = restarts || value > so_far.max ? value : so_far.max;
  so_far.last = value;
}

template <class T, class Function>
struct measuring {
  Function quantity;
  saved_window<T> window;
  int first_slot;
  double* values;

  RHODES_FN void operator()(index_t i) const {
    const index_t slot = first_slot + i / window.count;
    const index_t member = i % window.count;
    if (slot < window.made_by(member))
      values[i] = quantity(window.state(slot, member), window.time(slot, member));
  }
};

/// `sample(last, slot, member)` gives each next value.
template <class T, class Sample>
struct summing_up {
  Sample sample;
  saved_window<T> window;
  int first_slot;
  member_summary* summaries;

  RHODES_FN void operator()(index_t member) const {
    member_summary mine = summaries[member];
    const index_t made = window.made_by(member);
    for (index_t slot = first_slot; slot < made; ++slot)
      add_sample(mine, sample(mine, window, slot, member));
    summaries[member] = mine;
  }
};

struct measured_sample {
  const double* values;
  int first_slot;

  template <class T>
  RHODES_FN double operator()(const member_summary& /*so_far*/, const saved_window<T>& window,
                              index_t slot, index_t member) const {
    return values[(slot - first_slot) * window.count + member];
  }
};

template <class Function>
struct folded_sample {
  Function next;
  double initial;

  template <class T>
  RHODES_FN double operator()(const member_summary& so_far, const saved_window<T>& window,
                              index_t slot, index_t member) const {
    return next(so_far.samples > 0 ? so_far.last : initial, window.state(slot, member),
                window.time(slot, member));
  }
};

/// Adds values that `measuring` has laid out.
template <class T, class Compiler = this_compiler>
void add_measured(const context& ctx, const saved_window<T>& window, int first_slot,
                  const double* values, member_summary* summaries) {
  ctx.for_each(window.count,
               summing_up<T, measured_sample>{{values, first_slot}, window, first_slot, summaries});
}

}  // namespace detail

inline namespace RHODES_COMPILER {

/// Of `quantity(x, t)`, where x is a member's state as a `view<const T>`. One thread computes it.
template <real T = double, class Function>
summary<T> summary_of(const std::string& name, const Function& quantity) {
  return {name, [=](const context& ctx, const detail::saved_window<T>& window, int first_slot,
                    member_summary* summaries) {
            const detail::buffer<double> values(ctx, (window.slots - first_slot) * window.count);
            ctx.for_each(values.size(), detail::measuring<T, Function>{quantity, window, first_slot,
                                                                       values.data()});
            detail::add_measured(ctx, window, first_slot, values.data(), summaries);
          }};
}

/// Of a running value, which starts as `initial` and becomes `next(value, x, t)` at each save.
template <real T = double, class Function>
summary<T> running(const std::string& name, double initial, const Function& next) {
  return {name, [=](const context& ctx, const detail::saved_window<T>& window, int first_slot,
                    member_summary* summaries) {
            ctx.for_each(window.count, detail::summing_up<T, detail::folded_sample<Function>>{
                                           {next, initial}, window, first_slot, summaries});
          }};
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes
