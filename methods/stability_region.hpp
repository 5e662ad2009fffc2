// What a fixed step does to y' = lambda y, with z = lambda dt.
#pragma once

#include <rhodes/methods/recipe.hpp>

#include <complex>

namespace rhodes::detail {

/// The factor by which a step makes y grow faster than it should. A y that should decay is only
/// expected not to grow.
double excess_growth(const recipe& used, std::complex<double> z);

/// How far from zero, towards `z`, there is no excess growth.
double stable_reach(const recipe& used, std::complex<double> z);

}  // namespace rhodes::detail
