// Sums over each field of each member of a batch, in an order that the sizes alone fix.
#pragma once

#include <rhodes/core/device/reduce.hpp>
#include <rhodes/core/fields.hpp>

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

/// Each member's state as one segment.
inline segments whole_members(index_t members, index_t size) {
  return {members, {.sites = size, .site_fields = 1, .count = 1}};
}

/// A thread, or a warp, takes a piece of a segment.
template <class Sum, class Term>
struct summing_segments {
  segments all;
  Term term;
  int lanes;
  index_t pieces;
  index_t piece_length;
  Sum* sums;

  RHODES_FN void operator()(index_t thread) const {
    const index_t piece = thread / lanes;
    const index_t segment = piece / pieces;
    const index_t first = all.first(segment) + piece % pieces * piece_length;
    const index_t end = min(first + piece_length, all.first(segment) + all.length(segment));
    Sum sum{};
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
    for (index_t i = first + thread % lanes; i < end; i += lanes) sum += term(segment, i);
#ifdef __CUDA_ARCH__
    if (lanes > 1) sum = sum_over_lanes(sum);
#endif
    if (thread % lanes == 0) sums[piece] = sum;
  }
};

template <class Sum>
struct piece_sum {
  const Sum* sums;

  RHODES_FN Sum operator()(index_t /*segment*/, index_t i) const { return sums[i]; }
};

/// Writes to `sums`, in the context's memory, each segment's total by `+=` of `term(segment, i)`
/// over its values i. A lone member may be split across ranks, and it then waits.
template <class Sum, class Term, class Compiler = this_compiler>
void sum_segments(const context& ctx, const segments& all, const Term& term, Sum* sums) {
  constexpr index_t least_piece = 1024;
  constexpr index_t max_pieces = 8192;
  const index_t longest = max(all.length(0), all.length(all.fields.count - 1));
  const index_t length = max(least_piece, divide_up(longest, max_pieces));
  const index_t pieces = divide_up(longest, length);
  const int lanes = ctx.on_gpu() && longest >= warp_lanes ? warp_lanes : 1;
  if (!ctx.on_gpu() && longest > tuning::cpu_tile) {
    const index_t grain =
        all.count() < ctx.threads() ? all.count() : divide_up(tuning::cpu_grain, longest);
    share_ranges(ctx, all.count(), grain, [&](index_t first, index_t last) {
      for (index_t k = first; k < last; ++k) {
        sums[k] = reduce_on_cpu<merged, Sum>(
            ctx, all.length(k), [&, from = all.first(k)](index_t i) { return term(k, from + i); });
      }
    });
  } else if (pieces <= 1) {
    ctx.for_each(all.count() * lanes,
                 summing_segments<Sum, Term>{all, term, lanes, 1, length, sums});
  } else {
    auto* parts = static_cast<Sum*>(scratch(ctx, all.count() * pieces * sizeof(Sum)));
    ctx.for_each(all.count() * pieces * lanes,
                 summing_segments<Sum, Term>{all, term, lanes, pieces, length, parts});
    ctx.for_each(all.count() * lanes,
                 summing_segments<Sum, piece_sum<Sum>>{
                     whole_members(all.count(), pieces), {parts}, lanes, 1, pieces, sums});
  }
  if (ctx.ranks().size() == 1) return;
  std::vector<Sum> found = ctx.to_host(view(sums, all.count()));
  for (Sum& each : found) each = ctx.ranks().combine(each, merged());
  copy_bytes(ctx, found.data(), sums, found.size() * sizeof(Sum));
  ctx.synchronize();
}

}  // namespace rhodes::detail
