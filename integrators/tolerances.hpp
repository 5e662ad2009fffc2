#pragma once

#include <rhodes/core/buffer.hpp>
#include <rhodes/integrators/options.hpp>
#include <rhodes/methods/step_control.hpp>
#include <rhodes/rhs/rhs.hpp>

namespace rhodes::detail {

/// Whether the options give a tolerance for each value, and so depend on the order of the sites.
bool has_tolerance_per_value(const layout& shape, const solve_options& options);

/// Throws `input_error` for tolerances that do not fit the layout, or a precision of `epsilon`.
void check_tolerances(const layout& shape, const solve_options& options, double epsilon);

/// The checked options' tolerances, with their arrays in the context's memory.
class tolerances {
 public:
  tolerances() = default;
  tolerances(const context& ctx, const layout& shape, const solve_options& options);

  [[nodiscard]] const tolerance& allowed() const { return allowed_; }

 private:
  buffer<double> relatives_;
  buffer<double> absolutes_;
  buffer<bool> angles_;
  tolerance allowed_;
};

}  // namespace rhodes::detail
