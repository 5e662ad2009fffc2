#include <rhodes/integrators/reduce.hpp>
#include <rhodes/integrators/vector_ops.hpp>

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

template <class T>
struct is_unresolved {
  const T* x;
  const T* slope;
  double dt;
  double least_loss;

  RHODES_FN double operator()(index_t i) const {
    const auto increment = static_cast<T>(dt * slope[i]);
    const T moved = x[i] + increment;
    const double lost = abs(moved - x[i] - increment);
    return lost > 0.02 * abs(increment) && lost > least_loss * abs(x[i]) ? 1 : 0;
  }
};

}  // namespace

template <real T>
double vector_norms<T>::max_norm(const context& ctx, view<const T> values) {
  return reduce<largest_of>(ctx, values.size(), magnitude<T>{values.data()});
}

template <real T>
double vector_norms<T>::error_square(const context& ctx, index_t size,
                                     const weighed_error<T>& terms) {
  const auto own = reduce_here<sum_of, vec<double, 2>>(ctx, size, terms);
  const auto sums = ctx.ranks().sum(vec<double, 3>{own[0], own[1], static_cast<double>(size)});
  return mean_square(sums[0], sums[1], 1 / max(sums[2], 1.0));
}

template <real T>
index_t vector_norms<T>::count_unresolved(const context& ctx, view<const T> x, const T* slope,
                                          double dt, index_t steps, double drift) {
  const is_unresolved<T> term{x.data(), slope, dt, drift / static_cast<double>(steps)};
  return static_cast<index_t>(reduce<sum_of>(ctx, x.size(), term));
}

template struct vector_norms<float>;
template struct vector_norms<double>;

}  // namespace rhodes::detail
