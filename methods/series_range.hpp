// Bounds on a series, for which each knot is a switch.
#pragma once

#include <rhodes/methods/inputs.hpp>
#include <rhodes/methods/series.hpp>

namespace rhodes::detail::bounds {

/// Whether fixed steps end at every knot anyway.
RHODES_INLINE bool has_knots_on_grid(const series_block& block, const input_query& query) {
  if (query.fixed == 0 || block.even_spacing == 0) return false;
  const auto is_on_grid = [&](double distance, double slack) {
    return ::fabs(distance - query.fixed * ::rint(distance / query.fixed)) <= slack * query.fixed;
  };
  return block.even_spacing > query.fixed / 2 &&
         is_on_grid(block.even_spacing, 1e-7 / block.count) &&
         is_on_grid(block.first - query.origin, 1e-7);
}

/// Within one piece. A cubic lies in the hull of its Bezier points.
template <interpolation How>
RHODES_INLINE range over_piece(const series& given, const range& x, index_t column) {
  const auto at = [&](double place) {
    return on_series<How>(given.block, given.beyond, place, column);
  };
  const vec<double, 2> low = at(x.low);
  const vec<double, 2> high = at(x.high);
  const range ends(low[0], high[0], at(x.first)[0], x.cover);
  if constexpr (How != interpolation::cubic) return widened(ends);
  const double third = (x.high - x.low) / 3;
  const range inner(low[0] + third * low[1], high[0] - third * high[1], 0);
  return widened({::fmin(ends.low, inner.low), ::fmax(ends.high, inner.high), ends.first, x.cover});
}

/// With a `query`, x is the time itself.
template <interpolation How>
RHODES_INLINE range lookup(const series& given, const range& x, const input_query* query,
                           index_t column = 0) {
  if (given.block == nullptr) return given.constant;
  const series_block& block = *given.block;
  const bool rises = x.high - x.first > x.first - x.low;
  const double knot = given.after(x.low, 1);
  // A value outside holds only past the slack.
  const bool is_cut = given.beyond.kind == extrapolation::form::constant;
  const double start = block.first - block.slack();
  const double end = block.last + block.slack();
  const bool meets_start = is_cut && x.low <= start && x.high >= start;
  const bool meets_end = is_cut && x.low <= end && x.high >= end;
  if (knot > x.high && !meets_start && !meets_end) return over_piece<How>(given, x, column);

  const double other = meets_start || meets_end ? given.beyond.value : block.least;
  range found(::fmin(block.least, other), ::fmax(block.greatest, other),
              on_series<How>(&block, given.beyond, x.first, column)[0], x.cover);
  if (How != interpolation::hold && query != nullptr && has_knots_on_grid(block, *query)) {
    if (meets_start || meets_end)
      found.cover = switching(x, meets_start && (rises || !meets_end) ? start : end);
    return found;
  }
  const double next = given.after(x.first, rises ? 1 : -1);
  found.cover = switching(x, next >= x.low && next <= x.high ? next : x.first);
  return found;
}

}  // namespace rhodes::detail::bounds
