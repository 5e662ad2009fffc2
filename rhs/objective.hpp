#pragma once

#include <rhodes/core/vec.hpp>
#include <rhodes/core/view.hpp>

#include <vector>

namespace rhodes::detail {

/// A model whose sites are independent members, and whose f is the gradient of a height. At a
/// bound, a derivative that points outwards is zero.
template <real T>
class objective {
 public:
  virtual ~objective() = default;
  /// The least and greatest value of each field.
  [[nodiscard]] virtual std::vector<vec<T, 2>> limits() const = 0;
  /// Sets the listed members' heights and their part of f. One that cannot be evaluated gets NaN.
  virtual void value_and_gradient(view<const T> x, view<const index_t> listed, view<T> heights,
                                  view<T> derivatives) = 0;
};

}  // namespace rhodes::detail
