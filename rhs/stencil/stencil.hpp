#pragma once

#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/rhs.hpp>
#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace rhodes {
namespace detail {
template <class T>
struct stencil_program;
}

/// What `call_pass` works on. All views are in the context's memory.
template <real T>
struct pass_call {
  std::string_view name;  ///< Of the pass's first field.
  double time;
  /// The pass's fields, one after another. Write every value.
  view<T> output;
  /// A field of the state, or a result of an earlier pass. Throws `input_error` for any other name.
  std::function<view<const T>(std::string_view)> input;
};

/// A model on a grid, whatever its equations: see `stencil_rhs`. It keeps its own copies of the
/// mask and of all parameter arrays.
template <real T>
class stencil : public rhs<T>, public with_parameters<T> {
 public:
  ~stencil() override;

  /// The whole one, also if it is split.
  [[nodiscard]] const rhodes::grid& grid() const { return grid_; }
  /// As it was given: empty, or 0 for each cell that is out of the domain.
  [[nodiscard]] const std::vector<std::uint8_t>& mask() const { return mask_; }

  /// The results of the passes, in order.
  [[nodiscard]] std::vector<std::string> auxiliary_names() const;
  /// A field of `x`, or what a pass gives for `x` at time `t`: a field, or one number. The view is
  /// valid until the model is next used, and an observer may call this. Throws `input_error` for an
  /// unknown name.
  [[nodiscard]] view<const T> field(std::string_view name, view<const T> x, double t);

  /// Final, because the fused kernels would not see an override.
  void evaluate(view<const T> x, view<T> dxdt, stage_time t) final;
  /// True unless there is a called pass, or the grid is split.
  [[nodiscard]] bool capturable() const final;
  [[nodiscard]] bool reads_time() const final { return detail::time_use_of(*this).any(); }

 protected:
  stencil(const context& ctx, const rhodes::grid& cells, const detail::stencil_program<T>& program,
          const stencil_options& options);

  /// Override this for passes of the kind `called`. On a GPU, queue the work on the context's
  /// stream and do not wait.
  virtual void call_pass(const pass_call<T>& pass);

 private:
  class machinery;

  [[nodiscard]] detail::parameter_store<T>& store() const final;

  rhodes::grid grid_;
  std::vector<std::uint8_t> mask_;
  std::unique_ptr<machinery> parts_;
};

extern template class stencil<float>;
extern template class stencil<double>;

}  // namespace rhodes
