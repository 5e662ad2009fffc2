// The functions and the operators on a grid that an expression may call.
#pragma once

#include <rhodes/expressions/graph.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace rhodes::detail::symbolic {

/// One that core/math.hpp or logarithms.hpp has under the same name.
struct primitive {
  std::string_view name;
  int arguments;
  double (*value)(double, double);
};

std::span<const primitive> primitives();

/// A call of a primitive.
id call(terms& all, std::string_view name, std::vector<id> given);
[[nodiscard]] bool is_call(const term& made, std::string_view name);

id power(terms& all, id base, id exponent);
/// With the sign of the divisor.
id remainder(terms& all, id a, id b);

enum class difference_kind {
  laplacian,
  first,
  second,
  mixed,
  biharmonic,
  diffusion,
  upwind,
  shift,
  // A grid's lowering replaces these two.
  gradient,   ///< One component, which is zero along an axis that the grid lacks.
  divergence  ///< Of three components.
};

struct difference {
  std::string_view name;
  difference_kind kind;
  int least_arguments = 1;
  int max_arguments = 1;
  int axis = 0;
  int second_axis = 0;
  int order = 0;  ///< Of `upwind`; 0 for the model's.
};

std::span<const difference> differences();
/// The first operator of this kind and axis.
id apply(terms& all, difference_kind kind, std::vector<id> operands, int axis = 0);
/// The operands that an operator reads around the cell.
std::span<const id> differenced_operands(const term& made);

/// Throws `parse_error` unless a function has so many arguments.
void check_count(std::string_view name, const std::vector<id>& given, int least, int most);

/// Empty for an unknown name. Throws `parse_error` for arguments that do not suit it.
std::optional<id> call_any(terms& all, std::string_view name, std::vector<id> given);
std::vector<std::string> function_names();

}  // namespace rhodes::detail::symbolic
