// Odeint's algebra and operations for Rhodes's vectors. An operation only holds its coefficients;
// the algebra checks the operands and queues one of the library's kernels.
#pragma once

#include <rhodes/core/state.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/rhs/rhs.hpp>

#include <array>
#include <optional>
#include <tuple>
#include <utility>

namespace rhodes {
namespace detail {

template <int N>
struct weighted_sum {
  template <class... Factors>
    requires(sizeof...(Factors) == N && (std::is_arithmetic_v<Factors> && ...))
  explicit weighted_sum(Factors... factors) : weights{static_cast<double>(factors)...} {}

  template <class T>
  [[nodiscard]] combination<T> onto(view<T> out, const std::array<const T*, N>& in) const {
    combination<T> sum{.out = out.data()};
    for (int j = 0; j < N; ++j) sum.add(weights[j], in[j]);
    return sum;
  }

  template <class T, class... In>
  void operator()(const context& ctx, view<T> out, In... in) const {
    vector_ops<T>::combine(ctx, out.size(), onto<T>(out, {in.data()...}));
  }

  std::array<double, N> weights;
};

}  // namespace detail

/// Odeint's Operations concept.
struct operations {
#define RHODES_SCALE_SUM(n)                       \
  template <class...>                             \
  struct scale_sum##n : detail::weighted_sum<n> { \
    using detail::weighted_sum<n>::weighted_sum;  \
  };
  RHODES_SCALE_SUM(1)
  RHODES_SCALE_SUM(2)
  RHODES_SCALE_SUM(3)
  RHODES_SCALE_SUM(4)
  RHODES_SCALE_SUM(5)
  RHODES_SCALE_SUM(6)
  RHODES_SCALE_SUM(7)
  RHODES_SCALE_SUM(8)
  RHODES_SCALE_SUM(9)
  RHODES_SCALE_SUM(10)
  RHODES_SCALE_SUM(11)
  RHODES_SCALE_SUM(12)
  RHODES_SCALE_SUM(13)
  RHODES_SCALE_SUM(14)
#undef RHODES_SCALE_SUM

  template <class...>
  struct scale : detail::weighted_sum<1> {
    using weighted_sum::weighted_sum;
    template <class T>
    void operator()(const context& ctx, view<T> x) const {
      weighted_sum::operator()(ctx, x, x);
    }
  };

  template <class...>
  struct scale_sum_swap2 : detail::weighted_sum<2> {
    using weighted_sum::weighted_sum;
    template <class T, class In>
    void operator()(const context& ctx, view<T> newer, view<T> older, In dxdt) const {
      detail::vector_ops<T>::combine_and_keep(ctx, onto<T>(newer, {older.data(), dxdt.data()}),
                                              older);
    }
  };

  template <class...>
  struct rel_error {
    rel_error(double absolute, double relative, double of_state, double of_dxdt)
        : scale{absolute, relative, of_state, of_dxdt} {}
    template <class T, class State, class Slope>
    void operator()(const context& ctx, view<T> error, State x, Slope dxdt) const {
      detail::vector_ops<T>::scale_error(ctx, error, x.data(), dxdt.data(), scale);
    }
    detail::odeint_error_scale scale;
  };
};

/// Odeint's Algebra concept. Nothing waits but `norm_inf`. A `state` is worked on in its own
/// context; a Thrust vector on the default stream, unless the algebra is given a context.
class algebra {
 public:
  algebra() = default;
  explicit algebra(const context& ctx) : context_(ctx) {}

#define RHODES_FOR_EACH(n)                                                     \
  template <class... Arguments>                                                \
  void for_each##n(Arguments&&... arguments) const {                           \
    apply(std::forward_as_tuple(arguments...), std::make_index_sequence<n>()); \
  }
  RHODES_FOR_EACH(1)
  RHODES_FOR_EACH(2)
  RHODES_FOR_EACH(3)
  RHODES_FOR_EACH(4)
  RHODES_FOR_EACH(5)
  RHODES_FOR_EACH(6)
  RHODES_FOR_EACH(7)
  RHODES_FOR_EACH(8)
  RHODES_FOR_EACH(9)
  RHODES_FOR_EACH(10)
  RHODES_FOR_EACH(11)
  RHODES_FOR_EACH(12)
  RHODES_FOR_EACH(13)
  RHODES_FOR_EACH(14)
  RHODES_FOR_EACH(15)
#undef RHODES_FOR_EACH

  /// The largest magnitude. NaN counts as infinity, so that Odeint's controllers reject it.
  template <class Vector>
  auto norm_inf(const Vector& values) const {
    using T = typename Vector::value_type;
    const context& ctx = context_of(values);
    double norm = 0;
    detail::in_order_with<Vector>(
        ctx, [&] { norm = detail::vector_norms<T>::max_norm(ctx, view_of(values)); });
    return static_cast<T>(norm);
  }

 private:
  template <class Vector>
  const context& context_of(const Vector& values) const {
    if constexpr (requires { values.context(); }) {
      return values.context();
    } else {
      if (!context_)
        context_.emplace(context_options{.stream = std::optional<CUstream_st*>(nullptr)});
      detail::require(context_->on_gpu(), "an algebra for Thrust vectors needs a GPU context");
      return *context_;
    }
  }

  // The vectors come first, then the operation.
  template <class Arguments, std::size_t... I>
  void apply(const Arguments& arguments, std::index_sequence<I...> /*vectors*/) const {
    const auto& first = std::get<0>(arguments);
    const context& ctx = context_of(first);
    const auto check = [&](const auto& other) {
      detail::require(other.size() == first.size(), "Odeint combined vectors of ", first.size(),
                      " and ", other.size(), " values: use a new stepper for a new size");
      detail::require(
          context_of(other) == ctx,
          "Odeint combined vectors of two contexts: use a new stepper for each context");
    };
    (check(std::get<I>(arguments)), ...);
    const auto& operation = std::get<sizeof...(I)>(arguments);
    detail::in_order_with<decltype(first)>(
        ctx, [&] { operation(ctx, view_of(std::get<I>(arguments))...); });
  }

  mutable std::optional<context> context_;
};

}  // namespace rhodes
