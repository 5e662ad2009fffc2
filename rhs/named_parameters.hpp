// Parameters for a subclass of `rhs`, which `set`, `get`, checkpoints and sweeps then reach.
#pragma once

#include <rhodes/core/device_value.hpp>
#include <rhodes/rhs/parameters.hpp>

#include <variant>

namespace rhodes {

/// A parameter's name, and its first value: one number, or an array with a value for each site.
struct named_value {
  std::string name;
  std::variant<double, std::vector<double>> value;
};

/// A parameter with a value for each site, which `array[i]` reads inside a `for_each` or a kernel.
template <real T>
class parameter_array {
 public:
  explicit parameter_array(device_value<detail::site_values> values) : values_(values) {}

  RHODES_FN T operator[](index_t site) const {
    return detail::site_values_access::read<T>(values_(), site);
  }

 private:
  device_value<detail::site_values> values_;
};

/// Inherit this beside `rhs`. The values are in the context's memory, so a recorded graph sees each
/// change.
template <real T>
class named_parameters : public with_parameters<T> {
 public:
  /// Throws `input_error` for a name given twice, a value that is not finite, or an array that does
  /// not have `sites` values.
  named_parameters(const context& ctx, index_t sites, const std::vector<named_value>& all);

  // For `evaluate`. They throw `input_error` for an unknown name, or one of the other kind.
  [[nodiscard]] device_value<T> number(std::string_view name) const;
  [[nodiscard]] parameter_array<T> array(std::string_view name) const;

 private:
  [[nodiscard]] detail::parameter_store<T>& store() const final { return *store_; }
  template <class Value>
  [[nodiscard]] device_value<Value> find(std::string_view name) const;

  std::unique_ptr<detail::parameter_store<T>> store_;
};

extern template class named_parameters<float>;
extern template class named_parameters<double>;

}  // namespace rhodes
