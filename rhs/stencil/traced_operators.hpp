// The operators that are single terms of the expression graph, for the fields of a traced stencil.
// All others are traced through, down to shifted loads. These stand with the operators because
// `rhodes::laplacian(u)` in a template sees only what was declared before it.
#pragma once

#include <rhodes/rhs/stencil/field.hpp>

namespace rhodes {
namespace detail {
struct traced_read;
template <class Scheme>
using traced_field = field<Scheme, traced_read>;
}  // namespace detail

template <class Scheme>
auto partial(const detail::traced_field<Scheme>& u, int axis) {
  return Scheme::value_type::call(axis == 0 ? "dx" : axis == 1 ? "dy" : "dz", {u()});
}

template <class Scheme>
auto second_partial(const detail::traced_field<Scheme>& u, int axis) {
  return Scheme::value_type::call(axis == 0 ? "dxx" : axis == 1 ? "dyy" : "dzz", {u()});
}

template <class Scheme>
auto laplacian(const detail::traced_field<Scheme>& u) {
  return Scheme::value_type::call("laplacian", {u()});
}

template <class Scheme>
auto biharmonic(const detail::traced_field<Scheme>& u) {
  return Scheme::value_type::call("biharmonic", {u()});
}

template <class Scheme>
auto diffusion(const detail::traced_field<Scheme>& k, const detail::traced_field<Scheme>& u) {
  return Scheme::value_type::call("diffusion", {k(), u()});
}

template <class Combine, class Scheme, class... Fields>
auto pointwise(const Combine& combine, const detail::traced_field<Scheme>& u,
               const Fields&... others) {
  return u.with(u.frame().combined(combine, u(), others()...));
}

}  // namespace rhodes
