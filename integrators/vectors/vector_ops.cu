#include <rhodes/integrators/vectors/vector_ops.hpp>

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/core/device/tiles.hpp>
#include <rhodes/core/random.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

template <class T>
struct combining {
  combination<T> sum;
  T* displaced = nullptr;

  template <int Width>
  RHODES_INLINE void run(index_t first, int count) const {
    if (displaced == nullptr) return sum.template apply<Width>(first, count, nullptr);
    T old[Width];
    for (int i = 0; i < count; ++i) old[i] = sum.out[first + i];
    sum.template apply<Width>(first, count, nullptr);
    for (int i = 0; i < count; ++i) displaced[first + i] = old[i];
  }
};

template <class T>
struct finishing {
  stage<T> work;
  const T* dxdt;

  template <int Width>
  RHODES_INLINE void run(index_t first, int count) const {
    // On the GPU, f is then on its way while the sums wait for their operands.
    const T early = dxdt[first];
    work.template finish<Width>(first, count, Width == 1 ? &early : dxdt + first);
  }
};

template <class T>
struct finishing_members {
  stage<T> work;
  const T* dxdt;

  template <int Width>
  RHODES_INLINE void run(index_t member, index_t first, int count) const {
    if (work.members.is_idle(member)) return;
    work.template finish<Width>(first, count, dxdt + member * work.members.size + first, member);
  }
};

template <class T>
struct combining_rows {
  const combination<T>* sums;

  template <int Width>
  RHODES_INLINE void run(index_t row, index_t first, int count) const {
    sums[row].template apply<Width>(first, count, nullptr);
  }
};

template <class T>
struct finishing_with_noise {
  stage<T> work;
  const T* dxdt;
  const T* amplitude;

  template <int Width>
  RHODES_INLINE void run(index_t first, int count) const {
    T f[Width];
    for (int i = 0; i < count; ++i) f[i] = dxdt[first + i];
    work.template add_noise_to_tile<Width>(first, count,
                                           amplitude != nullptr ? amplitude + first : nullptr, f);
    work.template finish<Width>(first, count, f);
  }
};

template <class T>
struct reflecting {
  T* x;
  const vec<T, 2>* limits;
  index_t sites;

  RHODES_FN void operator()(index_t i) const {
    const auto [low, high] = limits[i / sites].items;
    const T nearest = min(max(x[i], low), high);
    x[i] = min(max(2 * nearest - x[i], low), high);
  }
};

template <class T>
struct scaling_error {
  T* error;
  const T* x;
  const T* dxdt;
  odeint_error_scale scale;

  RHODES_FN void operator()(index_t i) const {
    const double size = scale.of_state * abs(x[i]) + scale.of_dxdt * abs(dxdt[i]);
    const double allowed = scale.absolute + scale.relative * size;
    error[i] = error[i] == 0 ? 0 : static_cast<T>(abs(error[i]) / allowed);
  }
};

template <class T>
struct reordering {
  view<const int> order;
  const T* from;
  T* to;
  bool back;

  RHODES_FN void operator()(index_t i) const {
    if (back)
      to[order[i]] = from[i];
    else
      to[i] = from[order[i]];
  }
};

template <class T>
struct jittering {
  const T* from;
  double amplitude;
  T* to;

  RHODES_FN void operator()(index_t i) const {
    to[i] = static_cast<T>(from[i] + amplitude * (2 * random_sequence{}.uniform(i) - 1));
  }
};

template <class T>
struct sketching {
  view<const T> values;
  view<double> sums;

  // By the top bit of a cheap hash of i.
  [[nodiscard]] RHODES_INLINE T with_sign(index_t i) const {
    const auto mixed = static_cast<std::uint64_t>(i) * 0x9e37'79b9'7f4a'7c15;
    return ((mixed ^ (mixed >> 32)) * 0xbf58'476d'1ce4'e5b9) >> 63 != 0 ? values[i] : -values[i];
  }

  RHODES_FN void operator()(index_t k) const {
    double sum = 0;
    for (index_t i = k; i < values.size(); i += sums.size()) sum += with_sign(i);
    sums[k] = sum;
  }

  /// The same for the sums in [first, last), in the order that suits the CPU.
  void operator()(index_t first, index_t last) const {
    double* __restrict__ const out = sums.data();
    std::fill(out + first, out + last, 0);
    for (index_t row = 0; row < values.size(); row += sums.size()) {
      const index_t end = min(last, values.size() - row);
      for (index_t k = first; k < end; ++k) out[k] += with_sign(row + k);
    }
  }
};

struct moving_clock {
  step_run* clock;
  step_run value;
  bool relative;

  RHODES_FN void operator()(index_t /*only*/) const {
    if (relative)
      clock->first += value.first;
    else
      *clock = value;
  }
};

}  // namespace

template <real T>
void vector_ops<T>::combine(const context& ctx, index_t size, const combination<T>& sum) {
  for_each_tile(ctx, size, combining<T>{sum});
}

template <real T>
void vector_ops<T>::combine_each(const context& ctx, index_t size,
                                 const std::vector<combination<T>>& sums) {
  if (sums.size() == 1) return combine(ctx, size, sums.front());
  const buffer<combination<T>> placed(ctx, sums);
  for_each_row_tile(ctx, placed.size(), size, combining_rows<T>{placed.data()});
}

template <real T>
void vector_ops<T>::finish_stage(const context& ctx, view<const T> dxdt, const stage<T>& work,
                                 const T* amplitude) {
  if (const index_t count = work.members.count; work.members.equations.first != nullptr)
    for_each_row_tile(ctx, count, dxdt.size() / count, finishing_members<T>{work, dxdt.data()});
  else if (work.forced.is_noisy())
    for_each_tile(ctx, dxdt.size(), finishing_with_noise<T>{work, dxdt.data(), amplitude});
  else
    for_each_tile(ctx, dxdt.size(), finishing<T>{work, dxdt.data()});
}

template <real T>
void vector_ops<T>::reflect(const context& ctx, view<T> x, view<const vec<T, 2>> limits) {
  ctx.for_each(x.size(), reflecting<T>{x.data(), limits.data(), x.size() / limits.size()});
}

template <real T>
void vector_ops<T>::combine_and_keep(const context& ctx, const combination<T>& sum,
                                     view<T> displaced) {
  for_each_tile(ctx, displaced.size(), combining<T>{sum, displaced.data()});
}

template <real T>
void vector_ops<T>::reorder(const context& ctx, view<const int> order, const T* from, view<T> to,
                            bool back) {
  for (index_t first = 0; first < to.size(); first += order.size()) {
    ctx.for_each(order.size(), reordering<T>{order, from + first, to.data() + first, back});
  }
}

template <real T>
void vector_ops<T>::jitter(const context& ctx, const T* from, double amplitude, view<T> to) {
  ctx.for_each(to.size(), jittering<T>{from, amplitude, to.data()});
}

template <real T>
std::vector<double> vector_ops<T>::sketch(const context& ctx, view<const T> values) {
  const buffer<double> sums(
      ctx, min(values.size(), std::clamp<index_t>(values.size() / 128, 1024, 32768)));
  const sketching<T> each{values, sums.values()};
  if (ctx.on_gpu())
    ctx.for_each(sums.size(), each);
  else
    for_each_range(ctx, sums.size(), even_grain(ctx, sums.size(), values.size()), each);
  return ctx.ranks().join(ctx.to_host(sums.values()));
}

template <real T>
void vector_ops<T>::scale_error(const context& ctx, view<T> error, const T* x, const T* dxdt,
                                odeint_error_scale scale) {
  ctx.for_each(error.size(), scaling_error<T>{error.data(), x, dxdt, scale});
}

void set_clock(const context& ctx, step_run* clock, const step_run& value) {
  ctx.for_each(1, moving_clock{clock, value, false});
}

void advance_clock(const context& ctx, step_run* clock, index_t steps) {
  ctx.for_each(1, moving_clock{clock, {.grid = {}, .first = steps}, true});
}

template struct vector_ops<float>;
template struct vector_ops<double>;

}  // namespace rhodes::detail
