#pragma once

#include <rhodes/core/device/buffer.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/objective.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// The values that are taken to be of one size. The variables of a small model without sites may
/// all be in other units, whatever its layout says.
field_map fields_of(const layout& shape, bool has_sites);

/// Whether it is a network, a stencil, a sum, or a Gaussian process with its members.
template <real T>
bool has_sites(const rhs<T>& model) {
  return traits_of(model).fuses_stages || dynamic_cast<const objective<T>*>(&model) != nullptr;
}

/// Whether the options give a tolerance for each value, and so depend on the order of the sites.
bool has_tolerance_per_value(const layout& shape, const solve_options& options);

/// Throws `input_error` for tolerances that do not fit the layout, or a precision of `epsilon`.
void check_tolerances(const layout& shape, const solve_options& options, double epsilon);

/// The checked options' tolerances, with their arrays in the context's memory.
class tolerances {
 public:
  tolerances() = default;
  tolerances(const context& ctx, const layout& shape, const solve_options& options, bool has_sites);

  [[nodiscard]] const tolerance& allowed() const { return allowed_; }

 private:
  buffer<double> relatives_;
  buffer<double> absolutes_;
  buffer<value_kind> kinds_;
  tolerance allowed_;
};

}  // namespace rhodes::detail
