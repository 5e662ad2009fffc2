#include <rhodes/integrators/vectors/reduce.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

namespace rhodes::detail {
namespace {

template <class T>
struct magnitude {
  const T* values;

  RHODES_FN double operator()(index_t i) const {
    const double size = abs(values[i]);
    return size < infinity ? size : double{infinity};
  }
};

struct largest_of_two {
  RHODES_FN vec<double, 2> operator()(const vec<double, 2>& a, const vec<double, 2>& b) const {
    return {max(a[0], b[0]), max(a[1], b[1])};
  }
};

template <class T>
struct two_magnitudes {
  const T* values;
  const T* others;
  const T* minus;

  RHODES_FN vec<double, 2> operator()(index_t i) const {
    return {abs(values[i]), abs(minus != nullptr ? others[i] - minus[i] : others[i])};
  }
};

template <class T>
struct sampled_bends {
  static constexpr index_t run = 32;
  /// A prime number of runs, so that the sample favours no column of a grid.
  static constexpr index_t stride = 31 * run;

  const T* values;
  const T* others;

  RHODES_FN vec<double, 2> operator()(index_t sample) const {
    const index_t i = sample / run * stride + sample % run;
    return {abs(values[i] - 2 * values[i + 1] + values[i + 2]),
            abs(others[i] - 2 * others[i + 1] + others[i + 2])};
  }
};

template <class T>
struct is_unresolved {
  const T* x;
  const T* dxdt;
  double dt;

  RHODES_FN double operator()(index_t i) const {
    const auto increment = static_cast<T>(dt * dxdt[i]);
    const T moved = x[i] + increment;
    const double lost = abs(moved - x[i] - increment);
    return lost > 0.02 * abs(increment) ? 1 : 0;
  }
};

}  // namespace

template <real T>
double vector_norms<T>::max_norm(const context& ctx, view<const T> values) {
  return reduce<largest_of>(ctx, values.size(), magnitude<T>{values.data()});
}

template <real T>
index_t vector_norms<T>::count_unresolved(const context& ctx, view<const T> x, const T* dxdt,
                                          double dt) {
  return static_cast<index_t>(reduce<sum_of>(ctx, x.size(), is_unresolved<T>{x.data(), dxdt, dt}));
}

template <real T>
vec<double, 2> vector_norms<T>::max_norms(const context& ctx, view<const T> values, const T* others,
                                          const T* minus) {
  return reduce<largest_of_two, vec<double, 2>>(ctx, values.size(),
                                                two_magnitudes<T>{values.data(), others, minus});
}

template <real T>
vec<double, 2> vector_norms<T>::roughness(const context& ctx, view<const T> values,
                                          const T* others) {
  using term = sampled_bends<T>;
  const index_t runs = (values.size() - 2) / term::stride;
  return reduce<largest_of_two, vec<double, 2>>(ctx, max<index_t>(runs, 0) * term::run,
                                                term{values.data(), others});
}

template struct vector_norms<float>;
template struct vector_norms<double>;

}  // namespace rhodes::detail
