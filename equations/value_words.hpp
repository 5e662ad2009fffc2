// Values given as short texts, such as "normal:0,1".
#pragma once

#include <rhodes/core/random.hpp>
#include <rhodes/rhs/parts.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rhodes::detail {

/// Empty unless every item of the list is a finite number.
std::optional<std::vector<double>> numbers_in(std::string_view list, char separator);

[[nodiscard]] inline bool is_distribution(std::string_view specification) {
  return specification.starts_with("normal:") || specification.starts_with("uniform:");
}

/// The endless values of a text for which `is_distribution` holds, in the random stream of `name`.
class distribution {
 public:
  /// Throws `input_error` for numbers that do not describe one.
  distribution(const std::string& specification, std::string_view name, std::uint64_t seed);

  double operator()(index_t i) const {
    return offset_ + scale_ * (is_normal_ ? random_.normal(i) : random_.uniform(i));
  }

 private:
  bool is_normal_;
  random_sequence random_;
  double offset_;
  double scale_;
};

/// The name of the random stream that a field's start is drawn from.
inline std::string start_stream(std::string_view field, bool is_first) {
  return is_first ? "x0" : "x0 " + std::string(field);
}

/// A rank's items of a number or a distribution.
std::vector<double> generated_values(const std::string& specification, std::string_view name,
                                     const numbering& own, std::uint64_t seed);

}  // namespace rhodes::detail
