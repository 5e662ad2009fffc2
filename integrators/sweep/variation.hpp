// Gives members their parameters and starts.
#pragma once

#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/sweep/members.hpp>

namespace rhodes::detail {

/// The axis named "noise", unless the model has a parameter or a field of that name; else null.
template <real T>
const sweep_axis* noise_axis(rhs<T>& model, const members& all);

template <real T>
class variation {
 public:
  /// Throws `input_error` for a name that the model lacks, or a value that it cannot take. All
  /// references must outlive this.
  variation(rhs<T>& model, const members& all, view<const T> starts);

  /// Whether a batch can hold the members' equations side by side.
  [[nodiscard]] bool suits_batch() const;
  [[nodiscard]] index_t bytes_per_member() const;

  /// Calls `check` with the model set to the least and then the greatest of each swept number.
  void try_extremes(const std::function<void()>& check) const;
  void write_starts(index_t first, view<T> x) const;
  /// Each member's noise; empty unless that is swept.
  [[nodiscard]] std::vector<double> noises(index_t first, index_t count) const;
  /// For a batch. They are valid until the next call.
  member_equations write_equations(index_t first, index_t count);
  /// Makes the model itself one member.
  void set_model(index_t member) const;

 private:
  /// A parameter, or else a field.
  struct target {
    std::optional<parameter_info> parameter{};
    field_range field{};
  };
  struct column {
    const sweep_axis* given;
    target to;
    buffer<double> listed{};
    axis_values on_device{};
    std::array<double, 2> extremes{};
  };
  struct function {
    const site_function* given;
    target to;
    buffer<T> arrays{};
  };

  [[nodiscard]] target find(const std::string& name) const;
  [[nodiscard]] column make_column(const sweep_axis& given) const;
  [[nodiscard]] std::vector<T> tabulate(const function& each, index_t first, index_t count) const;

  rhs<T>& model_;
  parameter_store<T>* store_;
  view<const T> starts_;
  const sweep_axis* noise_;
  std::vector<column> columns_;
  std::vector<function> functions_;
  buffer<std::byte> equations_;
};

}  // namespace rhodes::detail
