#pragma once

namespace rhodes::detail {

struct value_and_slope {
  double value = 1;
  double slope = 0;
};

/// At `s`, the product over the points 0 to `points` - 1 but `own` of (s - point) / (own - point).
/// That is Lagrange's basis polynomial; with `own` past the points, it is zero at them all.
inline value_and_slope lagrange(int points, int own, double s) {
  value_and_slope product;
  for (int point = 0; point < points; ++point) {
    if (point == own) continue;
    product = {product.value * (s - point) / (own - point),
               (product.slope * (s - point) + product.value) / (own - point)};
  }
  return product;
}

}  // namespace rhodes::detail
