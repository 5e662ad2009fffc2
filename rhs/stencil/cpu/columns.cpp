#include <rhodes/rhs/stencil/cpu/columns.hpp>

#include <rhodes/core/device/vectorise.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

namespace rhodes::detail {
namespace {

// For a few kilobytes that are not aligned alike, `memmove` is slower.
template <real T>
void copy_in_lines(const T* from, index_t count, T* to) {
  constexpr index_t line = 64 / sizeof(T);
  if (count < line) return static_cast<void>(std::copy_n(from, count, to));
  const auto copy_line = [=](index_t at) { std::memcpy(to + at, from + at, line * sizeof(T)); };
  for (index_t at = 0; at < count; at += line) copy_line(std::min(at, count - line));
}

/// It goes along z, then y, then x, as `bounded_source` does. Along each it shifts all cells as if
/// there were no side, and then mends those that have crossed one.
template <real T>
class column_filler {
 public:
  column_filler(const apply_arguments<T>& arguments, int radius, const cell_kind* mask,
                const field_read& read)
      : grid_(arguments.grid),
        rules_(arguments.rules + rule_number(read.field, 0, 0, radius)),
        values_(read.field < arguments.state_fields
                    ? arguments.work.input + read.field * grid_.size
                    : arguments.auxiliary + (read.field - arguments.state_fields) * grid_.size),
        mask_(axes_of(read.offset) != 0 ? mask : nullptr),
        radius_(radius),
        offset_(read.offset),
        cells_(cells_in(grid_)) {}

  /// Null if a boundary is in the way. `last` is the place of the tile's last cell.
  [[nodiscard]] const T* in_field(const cell_tile<T>& tile, const triple& last) const {
    bool is_whole_line = false;
    for (int axis = 2; axis >= 0; --axis) {
      const int low = is_whole_line ? 0 : tile.start[axis];
      const int high = is_whole_line ? grid_.cells[axis] - 1 : last[axis];
      if (low + offset_[axis] < 0 || high + offset_[axis] >= grid_.cells[axis]) return nullptr;
      is_whole_line = is_whole_line || low != high;
    }
    const index_t first = tile.first + grid_.index(offset_);
    return mask_ == nullptr && first + tile.count + spare_lanes <= cells_ ? values_ + first
                                                                          : nullptr;
  }

  /// With the offset along the axes up to `Axis`.
  template <int Axis>
  void fill(index_t first, index_t count, T* out) const {
    if constexpr (Axis < 0)
      copy_in_lines(values_ + first, count, out);
    else if (offset_[Axis] == 0)
      fill<Axis - 1>(first, count, out);
    else
      fill_along<Axis>(first, count, out);
  }

 private:
  template <int Axis>
  __attribute__((noinline)) void fill_along(index_t first, index_t count, T* out) const {
    vectorised([=, this] {
      const index_t jump = offset_[Axis] * grid_.stride[Axis];
      const index_t from = max(first, -jump);
      const index_t end = min(first + count, cells_ - jump);
      if (from < end) shift<Axis>(from, jump, end - from, out + (from - first));
      for (int depth = 0; depth < std::abs(offset_[Axis]); ++depth)
        mend<Axis>(depth, first, count, out);
    });
  }

  [[nodiscard]] bool moves_along(int axes) const {
    return (axes_of(offset_) & ((1U << axes) - 1)) != 0;
  }

  [[nodiscard]] const ghost_rule<T>& rule(int wall, int layer) const {
    return rules_[wall * radius_ + layer];
  }

  template <int Axis>
  void shift(index_t first, index_t jump, index_t count, T* out) const {
    if (mask_ == nullptr) return fill<Axis - 1>(first + jump, count, out);
    const ghost_rule<T>& wall = rule(obstacle_number(Axis), 0);
    const auto ghost = [constant = wall.of_value * wall.value, of_mirror = wall.weights[0],
                        own = values_ + first](index_t i) { return constant + of_mirror * own[i]; };
    replace_solid(mask_ + first + jump, count, values_ + first + jump, ghost, out);
  }

  /// The cells that lie `depth` in from the side that the offset points to.
  template <int Axis>
  void mend(int depth, index_t first, index_t count, T* out) const {
    const int direction = offset_[Axis] > 0 ? 1 : -1;
    const index_t stride = grid_.stride[Axis];
    const index_t period = stride * grid_.cells[Axis];
    const ghost_rule<T>& wall =
        rule(side_number(Axis, direction), direction * offset_[Axis] - depth - 1);
    const bool wraps = wall.kind == ghost_kind::wrap;
    const index_t around = offset_[Axis] * stride - direction * period;
    const index_t inward = -direction * stride;
    const index_t inside = (wall.first - depth) * inward;
    index_t start = first - first % period + (direction > 0 ? period - stride : 0) + depth * inward;
    if (start + stride <= first) start += period;
    const index_t end = first + count;

    // The ends of rows are many, and one cell each.
    if (Axis == 0 && wraps && mask_ == nullptr) {
      for (; start < end; start += period) out[start - first] = values_[start + around];
    } else if (Axis == 0 && wall.terms == 1) {
      const T constant = wall.of_value * wall.value;
      const T of_mirror = wall.weights[0];
      for (; start < end; start += period)
        out[start - first] = constant + of_mirror * values_[start + inside];
    }
    for (; start < end; start += period) {
      const index_t from = max(start, first);
      const index_t length = min(start + stride, end) - from;
      if (wraps)
        shift<Axis>(from, around, length, out + (from - first));
      else
        combine<Axis>(wall, from + inside, inward, length, out + (from - first));
    }
  }

  template <int Axis>
  void combine(const ghost_rule<T>& wall, index_t first, index_t inward, index_t count,
               T* __restrict__ out) const {
    const T constant = wall.of_value * wall.value;
    if (wall.terms == 0) std::fill_n(out, count, constant);
    for (int term = 0; term < wall.terms; ++term, first += inward) {
      T shifted[max_tile_cells];
      if (moves_along(Axis)) fill<Axis - 1>(first, count, shifted);
      const T* const inside = moves_along(Axis) ? shifted : values_ + first;
      const T weight = wall.weights[term];
      for (index_t i = 0; i < count; ++i)
        out[i] = (term == 0 ? constant : out[i]) + weight * inside[i];
    }
  }

  const frame<T>& grid_;
  const ghost_rule<T>* rules_;
  const T* values_;
  const cell_kind* mask_;
  int radius_;
  triple offset_;
  index_t cells_;
};

}  // namespace

template <real T>
void lay_out_columns(const apply_arguments<T>& arguments, int radius, const cell_tile<T>& tile,
                     const cell_kind* mask, std::span<const field_read> reads, const T** columns,
                     T* room) {
  const triple last = arguments.grid.place_of(tile.first + tile.count - 1);
  for (const field_read& read : reads) {
    const column_filler<T> filler(arguments, radius, mask, read);
    columns[read.column] = filler.in_field(tile, last);
    if (columns[read.column] != nullptr) continue;
    vectorised([&] {
      filler.template fill<2>(tile.first, tile.count, room);
      std::fill_n(room + tile.count, spare_lanes, T{room[0]});
    });
    columns[read.column] = room;
    room += tile.pitch;
  }
}

template void lay_out_columns(const apply_arguments<float>&, int, const cell_tile<float>&,
                              const cell_kind*, std::span<const field_read>, const float**, float*);
template void lay_out_columns(const apply_arguments<double>&, int, const cell_tile<double>&,
                              const cell_kind*, std::span<const field_read>, const double**,
                              double*);

}  // namespace rhodes::detail
