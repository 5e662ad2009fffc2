// Tells Odeint how to treat a `thrust::device_vector`. This replaces Odeint's external/thrust
// headers, and cannot be combined with them.
#pragma once

#include <rhodes/core/thrust.hpp>
#include <rhodes/integrators/odeint/traits.hpp>

namespace boost::numeric::odeint {

template <class T, class Allocator>
struct algebra_dispatcher<thrust::device_vector<T, Allocator>> {
  using algebra_type = rhodes::algebra;
};

template <class T, class Allocator>
struct operations_dispatcher<thrust::device_vector<T, Allocator>> {
  using operations_type = rhodes::operations;
};

template <class T, class Allocator>
struct is_resizeable<thrust::device_vector<T, Allocator>> : rhodes::detail::odeint_true {};

template <class T, class Allocator>
struct copy_impl<thrust::device_vector<T, Allocator>, thrust::device_vector<T, Allocator>> {
  static void copy(const thrust::device_vector<T, Allocator>& from,
                   thrust::device_vector<T, Allocator>& to) {
    to = from;
  }
};

}  // namespace boost::numeric::odeint
