// Sums over each field of each member of a batch, in an order that the sizes alone fix.
#pragma once

#include <rhodes/integrators/vectors/reduce.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/warp.cuh>
#endif

namespace rhodes::detail {

/// States that lie member after member. A segment is one field of one member.
struct segments {
  index_t members = 1;
  field_map fields;

  [[nodiscard]] RHODES_INLINE index_t size() const { return fields.first(fields.count); }
  [[nodiscard]] RHODES_INLINE index_t values() const { return members * size(); }
  [[nodiscard]] RHODES_INLINE index_t count() const { return members * fields.count; }
  /// With each member as one.
  [[nodiscard]] segments by_member() const {
    return {members, {.sites = size(), .site_fields = 1, .count = 1}};
  }
  /// The one that holds value i of the batch.
  [[nodiscard]] RHODES_INLINE index_t of(index_t i) const {
    return i / size() * fields.count + fields.field_of(i % size());
  }
  [[nodiscard]] RHODES_INLINE index_t first(index_t segment) const {
    return segment / fields.count * size() + fields.first(static_cast<int>(segment % fields.count));
  }
  [[nodiscard]] RHODES_INLINE index_t length(index_t segment) const {
    return fields.size(static_cast<int>(segment % fields.count));
  }
};

/// A thread, or a warp, takes a segment.
template <class Sum, class Term>
struct summing_segments {
  segments all;
  Term term;
  int lanes;
  Sum* sums;

  RHODES_FN void operator()(index_t thread) const {
    const index_t segment = thread / lanes;
    const index_t first = all.first(segment);
    const index_t end = first + all.length(segment);
    Sum sum{};
    for (index_t i = first + thread % lanes; i < end; i += lanes) sum += term(segment, i);
#ifdef __CUDA_ARCH__
    if (lanes > 1) sum = sum_over_lanes(sum);
#endif
    if (thread % lanes == 0) sums[segment] = sum;
  }
};

template <class Term>
struct in_segment {
  Term term;
  index_t segment;
  index_t first;

  RHODES_FN auto operator()(index_t i) const { return term(segment, first + i); }
};

/// Writes to `sums`, in the context's memory, each segment's total by `+=` of `term(segment, i)`
/// over its values i. A lone member may be split across ranks.
template <class Sum, class Term, class Compiler = this_compiler>
void sum_segments(const context& ctx, const segments& all, const Term& term, Sum* sums) {
  constexpr index_t longest_for_warp = 4096;
  if (all.members > 1 || (ctx.ranks().size() == 1 && all.size() <= longest_for_warp)) {
    const int lanes = ctx.on_gpu() && all.fields.sites >= warp_lanes ? warp_lanes : 1;
    return ctx.for_each(all.count() * lanes, summing_segments<Sum, Term>{all, term, lanes, sums});
  }
  std::vector<Sum> found(all.count());
  for (index_t k = 0; k < all.count(); ++k)
    found[k] = reduce<merged, Sum>(ctx, all.length(k), in_segment<Term>{term, k, all.first(k)});
  copy_bytes(ctx, found.data(), sums, found.size() * sizeof(Sum));
  ctx.synchronize();
}

}  // namespace rhodes::detail
