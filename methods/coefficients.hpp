// Making tableaux.
#pragma once

#include <rhodes/methods/method.hpp>

namespace rhodes::detail {

/// Of the methods that Odeint lacks.
tableau bogacki_shampine();
tableau tsitouras();
tableau dop853();
tableau shu_osher();
tableau carpenter_kennedy();
/// The method of order 2 whose second stage is at `fraction` of the step.
tableau two_stages(double fraction);

/// Throws `input_error`, naming the fault, for a tableau that is not what it claims to be.
tableau checked_tableau(const butcher_tableau& given);

/// The highest order, up to 8, whose conditions these weights of the stages meet for the solution
/// `theta` of the way through a step.
int order_of(const tableau& method, const double (&weights)[max_stages], double theta = 1);

/// The same method with f at the step's end as its last stage. Up to order 4, the cubic through the
/// ends is then its dense output.
tableau with_fsal(tableau method);

}  // namespace rhodes::detail
