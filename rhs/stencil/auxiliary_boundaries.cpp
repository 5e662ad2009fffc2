#include <rhodes/rhs/stencil/auxiliary_boundaries.hpp>

#include <rhodes/rhs/stencil/grid.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr int trials = 6;

boundary_symmetry symmetry_of(const condition& given) {
  if (given.kind != condition::form::linear) return {};
  if (given.of_slope == 0)
    return {boundary_symmetry::form::odd, given.value.value_or(no_number) / given.of_field};
  return {given.of_field == 0 && given.value == 0 ? boundary_symmetry::form::even
                                                  : boundary_symmetry::form::none};
}

/// What trials show of one result of a pass, at a boundary.
class pass_at_boundary {
 public:
  pass_at_boundary(std::function<double(const boundary_trial&)> value, int axis,
                   const std::vector<condition>& earlier)
      : value_(std::move(value)), axis_(axis), symmetries_(earlier.size()) {
    std::ranges::transform(earlier, symmetries_.begin(), symmetry_of);
  }

  /// Whether it has a second derivative across the boundary, so that the equations need one more
  /// condition there.
  [[nodiscard]] bool is_free() const {
    return !in_all([this](int seed) {
      return value_({seed, axis_}) == value_({.seed = seed, .axis = axis_, .bend = 0.25});
    });
  }
  [[nodiscard]] bool is_flat() const {
    return in_all([this](int seed) { return agree(at(seed, -1), at(seed, 1)); });
  }
  [[nodiscard]] std::optional<double> fixed_value() const {
    for (const double value : {0.0, at(0, 0)}) {
      if (in_all([&](int seed) { return agree(at(seed, 0), value, at(seed, 1)); })) return value;
    }
    return {};
  }

 private:
  static bool agree(double a, double b, double scale = 0) {
    return std::abs(a - b) <= 1e-5 * (std::abs(a) + std::abs(scale));
  }
  static bool in_all(const std::function<bool(int)>& holds) {
    bool all = true;
    for (int seed = 0; seed < trials; ++seed) all = all && holds(seed);
    return all;
  }
  [[nodiscard]] double at(int seed, int centre) const {
    return value_({seed, axis_, centre, symmetries_.data()});
  }

  std::function<double(const boundary_trial&)> value_;
  int axis_;
  std::vector<boundary_symmetry> symmetries_;
};

/// Empty for a field of the state, and for one that a called pass fills.
template <real T>
std::function<double(const boundary_trial&)> trial_of(const stencil_program<T>& program,
                                                      int field) {
  int result = field - static_cast<int>(program.derivative.results.size());
  for (const compiled_apply<T>& pass : program.passes) {
    if (is_reduction(pass.kind) || result < 0) continue;
    if (result < std::ssize(pass.results) && pass.on_trial)
      return
          [&pass, result](const boundary_trial& values) { return pass.on_trial(values, result); };
    result -= static_cast<int>(pass.results.size());
  }
  return {};
}

}  // namespace

template <real T>
void settle_auxiliary_boundary(const stencil_program<T>& program, int axis,
                               const std::string& subject, std::vector<condition>& conditions) {
  const int field = static_cast<int>(conditions.size()) - 1;
  condition& shared = conditions.back();
  const auto value = trial_of(program, field);
  if (!value || (program.reach.field_axes[field] >> axis & 1) == 0) return;
  const bool is_derived = is_internal(program.all_fields()[field]);
  const auto refuse = [&] {
    throw input_error(
        is_derived ? "an operator is applied to another, and the walls across " +
                         std::string(axis_name(axis)) +
                         " do not settle the inner one's boundary: make it an entry under "
                         "[auxiliary], with a boundary of its own"
                   : subject +
                         " is that of all fields, which does not suit this auxiliary one: give it "
                         "its own");
  };
  if (is_derived && shared.kind == condition::form::custom) refuse();
  if (shared.kind != condition::form::linear || (!shared.value && program.values_know_field))
    return;
  const pass_at_boundary pass(value, axis, conditions);
  const bool is_free = pass.is_free();
  if (is_free && shared.value == 0) return;
  const bool is_flat = !is_free && pass.is_flat();
  if (is_flat && symmetry_of(shared).kind == boundary_symmetry::form::even) return;
  const std::optional<double> fixed = is_free ? std::nullopt : pass.fixed_value();
  if (!fixed && !is_flat) refuse();
  shared = fixed ? dirichlet(fixed) : neumann();
}

template void settle_auxiliary_boundary(const stencil_program<float>&, int, const std::string&,
                                        std::vector<condition>&);
template void settle_auxiliary_boundary(const stencil_program<double>&, int, const std::string&,
                                        std::vector<condition>&);

}  // namespace rhodes::detail
