#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes {
namespace detail {

template <class Range>
using element_of = stl::remove_cvref_t<decltype(*stl::declval<Range&>().data())>;

template <class Range>
concept host_array = requires(Range& values) {
  values.begin();
  values.size();
} && stl::is_pointer_v<decltype(stl::declval<Range&>().data())> && real<element_of<Range>>;

/// A parameter that is one number or an array. It refers to the user's array until a model is built
/// from it, and in the model's own copy of the equations to the model's array.
class site_values {
 public:
  /// The same value everywhere.
  RHODES_FN site_values(double value = 0) : uniform_(value) {}

  /// A host array of float or double, which must live until the model has been built.
  template <host_array Range>
  site_values(Range& values)
      : uniform_(__builtin_bit_cast(double, unbound)),
        source_(values.data()),
        source_size_(static_cast<index_t>(values.size())),
        source_is_float_(sizeof(element_of<Range>) == sizeof(float)) {}

  /// A temporary array would be gone too soon: give it a name.
  template <host_array Range>
  site_values(const Range&& temporary) = delete;

 private:
  friend struct site_values_access;
  /// A NaN that marks an array which no model has taken over.
  static constexpr stl::uint64_t unbound = 0x7ff9'5268'6f64'6573;

  double uniform_;
  const void* bound_ = nullptr;
  const void* source_ = nullptr;
  index_t source_size_ = 0;
  bool source_is_float_ = false;
};

struct site_values_access {
  static constexpr stl::uint64_t unbound = site_values::unbound;

  template <class T>
  RHODES_INLINE static T number(const site_values& values) {
    return static_cast<T>(values.uniform_);
  }

  template <class T>
  RHODES_INLINE static T read(const site_values& values, index_t i) {
    const T* array = static_cast<const T*>(values.bound_);
    return array != nullptr ? array[i] : number<T>(values);
  }

  /// The same with no branch. The number of a bound array is zero.
  template <class T>
  RHODES_INLINE static T read_sum(const site_values& values, index_t i, const T* zeros) {
    const auto array = __builtin_bit_cast(stl::uint64_t, values.bound_);
    const auto chosen = array + __builtin_bit_cast(stl::uint64_t, zeros) * (array == 0 ? 1 : 0);
    return __builtin_bit_cast(const T*, chosen)[i] + number<T>(values);
  }

  /// For places that do not follow each other, which the CPU's vectors cannot load under a branch.
  template <class T>
  RHODES_INLINE static T read_scattered(const site_values& values, int i) {
#ifdef __CUDA_ARCH__
    return read<T>(values, i);
#else
    static constexpr T zero = 0;
    return read_sum(values, i & -static_cast<int>(values.bound_ != nullptr), &zero);
#endif
  }

  RHODES_FN static site_values bound_to(const void* array) {
    site_values values;
    values.bound_ = array;
    return values;
  }

  /// Calls `number(value)` or `array(pointer, size)` with what the user gave.
  template <class Number, class Array>
  static void visit(const site_values& values, const Number& number, const Array& array) {
    if (__builtin_bit_cast(stl::uint64_t, values.uniform_) != unbound) {
      number(values.uniform_);
    } else if (values.source_is_float_) {
      array(static_cast<const float*>(values.source_), values.source_size_);
    } else {
      array(static_cast<const double*>(values.source_), values.source_size_);
    }
  }
};

}  // namespace detail

/// A parameter with a value for each node, or one for all. Read it as `node[parameter]`.
struct per_node : detail::site_values {
  using site_values::site_values;
};

/// A parameter with a value for each edge, in the order that the graph lists them, or one for all.
/// Read it as `edge[parameter]`.
struct per_edge : detail::site_values {
  using site_values::site_values;
};

/// A parameter with a value for each cell of a grid, x fastest, or one for all. Read it as
/// `site[parameter]`, or with its neighbours as `site.around(parameter)`.
struct per_cell : detail::site_values {
  using site_values::site_values;
};

}  // namespace rhodes
