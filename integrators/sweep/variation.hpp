// Gives members their parameters and starts.
#pragma once

#include <rhodes/integrators/drivers/member_batch.hpp>
#include <rhodes/integrators/drivers/noise_source.hpp>
#include <rhodes/integrators/sweep/members.hpp>
#include <rhodes/rhs/model_kernels.hpp>

namespace rhodes::detail {

/// The axis of this name, unless the model has a parameter or a field of that name; else null.
template <real T>
const sweep_axis* setting_axis(rhs<T>& model, const members& all, std::string_view name);

/// Of all members, for those of the `known` parameters that are series.
std::vector<double> swept_knots(const std::vector<parameter_info>& known, const members& all);

template <real T>
class variation {
 public:
  /// Throws `input_error` for a name that the model lacks, or a value that it cannot take. All
  /// references must outlive this.
  variation(rhs<T>& model, const members& all, view<const T> starts);

  [[nodiscard]] sweep_shape shape() const;
  [[nodiscard]] index_t bytes_per_member() const;

  /// Calls `check` with the model set to the least and then the greatest of each swept number; for
  /// a system with delays, to each combination of those.
  void try_extremes(const std::function<void()>& check);
  /// Throws `input_error` unless each member's series serve this span.
  void require_cover(time_span span) const;
  /// Of any member, with the parameters as they are now.
  [[nodiscard]] double longest_delay() const;

  void write_starts(index_t first, view<T> x) const;
  [[nodiscard]] member_noise noise(index_t first, index_t count) const;
  /// Readies the model for a batch of these members. Their equations are valid until the next call.
  member_equations open(index_t first, index_t count, bool is_resident);
  /// Makes the model itself one member.
  void open_alone(index_t member);
  /// The `member_scope` of the open batch.
  void as_member(index_t place, const std::function<void()>& work);
  void put_model_back();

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
    buffer<double> blocks{};  ///< In their place, for a series.

    [[nodiscard]] bool is_series() const {
      return to.parameter && to.parameter->kind == parameter_kind::series;
    }
  };

  void open_links(index_t first, index_t count, bool is_resident);
  void open_series(function& each, index_t first, index_t count);
  void set_model(index_t member) const;
  void take_numbers(const std::byte* equations) const;
  [[nodiscard]] target find(const std::string& name) const;
  [[nodiscard]] column make_column(const sweep_axis& given) const;
  [[nodiscard]] std::vector<T> tabulate(const function& each, index_t first, index_t count) const;

  rhs<T>& model_;
  parameter_store<T>* store_;
  view<const T> starts_;
  index_t count_;
  std::function<void()> restore_;
  const sweep_axis* noise_;
  const sweep_axis* seeds_;
  std::optional<site_function> weights_;
  std::optional<site_function> delays_;
  bool varies_knots_ = false;
  double longest_length_ = 0;  ///< Of those.
  std::vector<column> columns_;
  std::vector<function> functions_;
  buffer<std::byte> equations_;
  index_t first_ = 0;  ///< Of the open batch.
  /// What gives the model the parameters of those of its members that the host has acted on.
  std::map<index_t, std::function<void()>> selectors_;
};

}  // namespace rhodes::detail
