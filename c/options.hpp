// Lists of "NAME=VALUE". Both functions throw `input_error`.
#pragma once

#include <rhodes/equations/any_model.hpp>

namespace rhodes::c {

struct edge_arrays {
  index_t nodes;
  std::vector<int> sources;
  std::vector<int> targets;
  std::vector<double> weights;
};

detail::model_setting setting_of(const char* const* options, std::optional<edge_arrays> edges);

/// `seed` is the default.
solve_options solve_options_of(const char* const* options, std::uint64_t seed);

}  // namespace rhodes::c
