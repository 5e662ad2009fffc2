#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/core/math.hpp>
#include <rhodes/core/state.hpp>
#include <rhodes/methods/time.hpp>
#include <rhodes/rhs/layout.hpp>

#include <span>
#include <string>
#include <vector>

namespace rhodes {
namespace detail {

template <real T>
class model_kernels;

struct kernel_access {
  /// Null unless the model's family has offered any. They live as long as the model.
  template <class Model>
  static auto& of(Model& model) {
    return model.kernels_;
  }
};

template <class Container>
concept on_default_stream = view_adapter<std::remove_cvref_t<Container>>::uses_default_stream;

/// Runs `work`, ordered with the default stream if that is where the containers are used.
template <class... Containers, class Work>
void in_order_with(const context& ctx, const Work& work) {
  if ((on_default_stream<Containers> || ...) && ctx.on_gpu()) {
    gpu_of(ctx).ordered_with_default_stream(work);
  } else {
    work();
  }
}

/// Throws `input_error` for a state of another context, whose stream is not ordered with this
/// one's.
template <class Container>
void require_context(const context& ctx, const Container& values, const char* what) {
  if constexpr (requires { values.context(); }) {
    require(values.context() == ctx, what,
            " belongs to another context than the model: make both from the same one");
  }
}

template <class Container, class T>
inline constexpr bool holds =
    std::is_convertible_v<decltype(view_of(std::declval<Container&>())), view<T>>;

}  // namespace detail

/// The right-hand side f of dx/dt = f(t, x). A subclass gives `evaluate`. It cannot be copied:
/// hand it to Odeint as `std::ref(model)`.
template <real T>
class rhs {
 public:
  using value_type = T;

  /// Both throw `split_error` for a context of several ranks.
  rhs(const rhodes::context& ctx, index_t size);
  rhs(const rhodes::context& ctx, rhodes::layout shape);
  rhs(const rhs&) = delete;
  rhs& operator=(const rhs&) = delete;
  virtual ~rhs() = default;

  [[nodiscard]] const rhodes::context& context() const { return context_; }
  [[nodiscard]] const rhodes::layout& layout() const { return layout_; }
  [[nodiscard]] index_t size() const { return layout_.size(); }

  /// This rank's values of a state of the whole model. Throws `input_error` for a wrong size.
  [[nodiscard]] std::vector<T> part_of(std::span<const T> whole) const;
  /// The whole model's state on rank 0, and nothing on the others. Every rank calls it.
  [[nodiscard]] std::vector<T> gather(view<const T> x) const;
  /// The same to rank 0's `take(first, values)`, in pieces, so that a grid is never whole there.
  void gather(view<const T> x, const std::function<void(index_t, std::span<const T>)>& take) const;

  /// Writes f(t, x) to every element of `dxdt`. The views have `size()` elements in the context's
  /// memory and do not overlap. On a GPU, queue the work on the context's stream and do not wait.
  virtual void evaluate(view<const T> x, view<T> dxdt, stage_time t) = 0;

  /// Return true if `evaluate` may be recorded once and replayed as a CUDA graph. It must then do
  /// nothing but queue work on the context's stream, the same each time, and read `t()` only there.
  [[nodiscard]] virtual bool capturable() const { return false; }

  /// Return false if f does not depend on t. Otherwise the saves limit adaptive steps, so that a
  /// pulse which they would show is not passed over.
  [[nodiscard]] virtual bool reads_time() const { return true; }

  /// `evaluate` with its arguments checked, in the form that Odeint calls. It takes states, views
  /// and Thrust vectors. Throws `input_error` for a wrong size, wrong memory or an overlap, and for
  /// a model with noise or delays.
  template <class In, class Out>
  void operator()(const In& x, Out&& dxdt, double t) {
    static_assert(detail::holds<const In, const T> && detail::holds<Out, T>,
                  "x and dxdt must have the model's precision, and dxdt must be writable");
    check(view_of(x), view_of(dxdt));
    detail::require_context(context_, x, "x");
    detail::require_context(context_, dxdt, "dxdt");
    detail::in_order_with<In, Out>(context_, [&] { evaluate(view_of(x), view_of(dxdt), t); });
  }

  /// Throws `input_error`, naming `what`, unless `values` can be a state of this model.
  void check(view<const T> values, const char* what) const;

 private:
  friend detail::kernel_access;

  void check(view<const T> x, view<T> dxdt) const;

  rhodes::context context_;
  rhodes::layout layout_;
  detail::model_kernels<T>* kernels_ = nullptr;
};

/// Inherit this beside `rhs` to be told of every accepted step. `solve` then returns to the host
/// after each step, so it is slower. The model may change its parameters here.
template <real T>
class step_listener {
 public:
  virtual ~step_listener() = default;
  virtual void after_step(view<const T> x, double t) = 0;
  /// Asked once, as a solve starts.
  [[nodiscard]] virtual bool listens() const { return true; }
};

namespace detail {
/// Null unless the model wants to be told of steps.
template <real T>
step_listener<T>* listener_of(rhs<T>* model) {
  auto* listener = dynamic_cast<step_listener<T>*>(model);
  return listener != nullptr && listener->listens() ? listener : nullptr;
}
}  // namespace detail

}  // namespace rhodes
