#pragma once

#include <rhodes/core/context.hpp>

#include <memory>

namespace rhodes::detail {

/// `size` copies of `value` in a Thrust vector on the context's GPU. The result points at the
/// first value and owns the vector.
template <real T>
std::shared_ptr<T> thrust_storage(const context& ctx, index_t size, T value);

}  // namespace rhodes::detail
