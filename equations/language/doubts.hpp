// Trials of expressions that parse, but that are unlikely to give what was meant.
#pragma once

#include <rhodes/equations/language/model.hpp>

namespace rhodes::detail::symbolic {

/// Whether it has a sine, a cosine or a floor of the time alone, which no step size follows.
bool repeats_in_time(const terms& all, id root);

/// Whether swapping its two ends changes nothing at a few trial values.
bool is_symmetric(const terms& all, id root);

/// Notes on a stencil that has these boundaries in all.
std::vector<std::string> doubts_about_walls(const written_model& model,
                                            const std::vector<boundary>& walls);

}  // namespace rhodes::detail::symbolic
