// Vector calculus for traced stencils. An operand is a value in the cell, such as `u()` or
// `u() * u() + laplacian(u)`, and operators may nest. A vector is a `traced` too.
#pragma once

#include <rhodes/expressions/trace.hpp>

namespace rhodes {

inline traced grad(const traced& u) { return traced::call("grad", {u}); }
/// In conservative form.
inline traced div(const traced& flow) { return traced::call("div", {flow}); }
inline traced dot(const traced& a, const traced& b) { return traced::call("dot", {a, b}); }
inline traced vector_of(const traced& x, const traced& y = 0, const traced& z = 0) {
  return traced::call("vector", {x, y, z});
}
inline traced laplacian(const traced& u) { return traced::call("laplacian", {u}); }
inline traced partial(const traced& u, int axis) {
  return traced::call(axis == 0 ? "dx" : axis == 1 ? "dy" : "dz", {u});
}

}  // namespace rhodes
