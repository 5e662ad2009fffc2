// <rhodes/thrust.hpp>: lets Rhodes take a `thrust::device_vector` wherever it takes a state.
#pragma once

#include <rhodes/core/state.hpp>

#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>

namespace rhodes {

template <real T, class Allocator>
struct view_adapter<thrust::device_vector<T, Allocator>> {
  /// Thrust works on the default stream, so Rhodes orders its own work with that stream.
  static constexpr bool uses_default_stream = true;

  static view<T> of(thrust::device_vector<T, Allocator>& values) { return whole<T>(values); }
  static view<const T> of(const thrust::device_vector<T, Allocator>& values) {
    return whole<const T>(values);
  }

 private:
  template <class Element, class Vector>
  static view<Element> whole(Vector& values) {
    return {thrust::raw_pointer_cast(values.data()), static_cast<index_t>(values.size()),
            memory_space::device};
  }
};

/// The start of a GPU state or view, for Thrust's algorithms. Throws `input_error` for host memory.
template <class Container>
auto thrust_begin(Container&& values) {
  const auto all = view_of(values);
  detail::require(all.space() != memory_space::host,
                  "Thrust's device algorithms cannot take a state of a CPU context");
  return thrust::device_pointer_cast(all.data());
}

/// Its end.
template <class Container>
auto thrust_end(Container&& values) {
  return thrust_begin(values) + values.size();
}

}  // namespace rhodes
