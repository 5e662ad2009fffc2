// A quantity of a text is the derivative of a twin: a model with the same state and parameters,
// which the family's own kernels evaluate at each save.
#pragma once

#include <rhodes/equations/recorder.hpp>

namespace rhodes::detail {

/// One real part of a quantity.
struct quantity_place {
  std::string suffix;  ///< Empty unless it is complex.
  int twin = -1;       ///< Or -1 for the state itself.
  std::string field{};
  bool is_uniform = false;
  bool is_comparison = false;  ///< Its value is then positive where that holds.
};

struct twin_definition {
  model_definition definition;
  bool needs_edges;
};

struct twin_plan {
  std::vector<std::vector<quantity_place>> places;  ///< For each that was asked for.
  std::vector<twin_definition> twins;
};

struct wanted_quantity {
  std::string words;
  bool is_crossed = false;  ///< A comparison then stands for the difference of its sides.
};

/// `definition` may be null. Throws `input_error` for what cannot be saved.
std::shared_ptr<const twin_plan> plan_twins(const model_definition* definition, const layout& shape,
                                            const std::vector<wanted_quantity>& wanted,
                                            bool has_delays);

}  // namespace rhodes::detail
