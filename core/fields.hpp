// A site's values, which are a bare scalar or a `vec`, and their two layouts in memory.
#pragma once

#include <rhodes/core/vec.hpp>

namespace rhodes::detail {

template <class S, int N>
using scalar_or_vec = stl::conditional_t<N == 1, S, vec<S, N>>;

template <class X>
inline constexpr int width = 1;
template <class S, int N>
inline constexpr int width<vec<S, N>> = N;

template <class S>
RHODES_INLINE S& part(S& scalar, int /*k*/) {
  return scalar;
}
template <class S, int N>
RHODES_INLINE S& part(vec<S, N>& values, int k) {
  return values[k];
}

/// Reads site i of values that are laid out field after field, `stride` apart.
template <class X, class S, class Index>
RHODES_INLINE X load_fields(const S* values, Index stride, int i) {
  X loaded;
  RHODES_UNROLL_FIELDS
  for (int k = 0; k < width<X>; ++k) part(loaded, k) = values[k * stride + i];
  return loaded;
}

template <class X, class S, class Index>
RHODES_INLINE void store_fields(S* values, Index stride, int i, X stored) {
  RHODES_UNROLL_FIELDS
  for (int k = 0; k < width<X>; ++k) values[k * stride + i] = part(stored, k);
}

/// Which field each value of a state is in: those of the sites, and then those of the links.
struct field_map {
  index_t sites = 1;
  int site_fields = 0;
  index_t links = 1;
  int count = 0;

  [[nodiscard]] RHODES_INLINE int field_of(index_t value) const {
    const index_t past_sites = value - sites * site_fields;
    // In double, since a division of 64-bit integers is slow.
    const double place = static_cast<double>(past_sites < 0 ? value : past_sites) + 0.5;
    return static_cast<int>(place / static_cast<double>(past_sites < 0 ? sites : links)) +
           (past_sites < 0 ? 0 : site_fields);
  }
  [[nodiscard]] RHODES_INLINE index_t first(int field) const {
    return field <= site_fields ? field * sites
                                : site_fields * sites + (field - site_fields) * links;
  }
  [[nodiscard]] RHODES_INLINE index_t size(int field) const {
    return field < site_fields ? sites : links;
  }
};

/// A site's values side by side, aligned for the widest loads that need no padding.
template <class X>
struct alignas(sizeof(X) % 16 == 0  ? 16
               : sizeof(X) % 8 == 0 ? 8
                                    : alignof(X)) packed {
  X value;
};

template <class X, class S>
RHODES_INLINE X load_packed(const S* values, int i) {
#ifdef __CUDA_ARCH__
  const packed<X> loaded = reinterpret_cast<const packed<X>*>(values)[i];
  return loaded.value;
#else
  return load_fields<X>(values + index_t{i} * width<X>, 1, 0);
#endif
}

template <class X, class S>
RHODES_INLINE void store_packed(S* values, int i, X stored) {
#ifdef __CUDA_ARCH__
  reinterpret_cast<packed<X>*>(values)[i] = packed<X>{stored};
#else
  store_fields(values + index_t{i} * width<X>, 1, 0, stored);
#endif
}

}  // namespace rhodes::detail
