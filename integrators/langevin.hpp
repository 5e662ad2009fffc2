#pragma once

#include <rhodes/integrators/options.hpp>

#include <cmath>

namespace rhodes {

/// Options under which a flow x' = grad log p(x), such as a `score_flow` or a Gaussian process,
/// draws samples from p^(1 / temperature). Their moments are off by a term in dt^2.
inline solve_options langevin(double dt, std::uint64_t seed = 0, double temperature = 1) {
  detail::require(temperature >= 0, "the temperature cannot be ", temperature);
  return {.method = method::sra1, .dt = dt, .noise = std::sqrt(2 * temperature), .seed = seed};
}

}  // namespace rhodes
