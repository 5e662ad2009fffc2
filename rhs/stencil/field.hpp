// What a stencil's equations are given: the fields around a cell, and the cell itself. Take each as
// `auto`, because its type differs between kernels.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/rhs/site_values.hpp>
#include <rhodes/rhs/stencil/frame.hpp>

namespace rhodes {
namespace detail {

template <class T>
RHODES_INLINE T not_a_number() {
  return static_cast<T>(no_number);
}

template <class Equations>
struct declared {
  static constexpr int order = [] {
    if constexpr (requires { Equations::order; }) return Equations::order;
    return 2;
  }();
  static constexpr int radius = [] {
    if constexpr (requires { Equations::radius; }) return Equations::radius;
    return order / 2;
  }();
  static constexpr bool corners = [] {
    if constexpr (requires { Equations::corners; }) return Equations::corners;
    return false;
  }();
  static_assert(order >= 2 && order <= 8 && order % 2 == 0, "a stencil's order is 2, 4, 6 or 8");
  static_assert(radius >= 1 && radius <= 32, "a stencil's radius is from 1 to 32");
};

/// How a site reads a `per_cell` parameter: as a number, as an array if it is one, or as a number
/// plus an array that may be the frame's `zeros`. The last has no branch, and so vectorises.
/// `beside` is `either`, from the place of the site's own value.
enum class reading { numbers, either, beside, sums };

/// All that is fixed when a model is compiled.
template <class Equations, class T, int Dimensions>
struct scheme : declared<Equations> {
  static_assert(Dimensions >= 1 && Dimensions <= 3, "a grid has 1, 2 or 3 dimensions");
  using equations_type = Equations;
  using value_type = T;
  using frame_type = frame<T>;
  static constexpr int dimensions = Dimensions;

  /// Whether the stencil holds this offset. For a constant one it costs nothing. As a loop it
  /// would be slow to compile.
  RHODES_INLINE static bool admits(const frame_type& /*grid*/, const triple& offset) {
    const auto within = [&](int axis) {
      const int reach = axis < Dimensions ? scheme::radius : 0;
      return offset[axis] >= -reach && offset[axis] <= reach;
    };
    const auto moves = [&](int axis) { return offset[axis] != 0 ? 1 : 0; };
    return within(0) && within(1) && within(2) &&
           (scheme::corners || moves(0) + moves(1) + moves(2) <= 1);
  }
};

/// What a field's values depend on. Zero is for one that is the same everywhere.
enum field_nature { of_material = 1, of_state = 2 };

/// Whether a field may have a boundary in reach, and where its values then are.
enum class boundary_sight { unknown, none, in_registers, in_memory };

/// The boundaries at which equations do more than read ghosts. Each takes in the one before it.
struct watched_boundaries {
  static constexpr int pinned = 1;
  static constexpr int with_slope = 3;  ///< Those whose ghost may differ from its mirror image.
  static constexpr int all = 7;
};

/// Tells a frame that takes such notes.
template <class Frame>
RHODES_INLINE void note_watched([[maybe_unused]] const Frame& grid, [[maybe_unused]] int which) {
  if constexpr (requires { grid.watched; }) grid.watched |= which;
}

/// Whether a boundary follows the cell `steps` away. `layer` picks the rule for one of its ghosts.
struct boundary_query {
  int axis;
  int direction;
  int steps;
  int layer;
};

template <class T>
struct boundary_ahead {
  bool is_there = false;
  bool on_obstacle = false;
  T pinned = 0;
  const ghost_rule<T>* extrapolation = nullptr;  ///< Null if its ghosts are mirror images.

  friend RHODES_INLINE boundary_ahead operator|(const boundary_ahead& a, const boundary_ahead& b) {
    return !a.is_there || b.pinned > a.pinned ? b : a;
  }
};

template <int Nature, class Read>
struct read_of_nature : Read {
  static constexpr int nature = Nature;
};

}  // namespace detail

/// A field around one cell. A read outside the declared stencil gives NaN.
template <class Scheme, class Read>
class field {
 public:
  using scheme = Scheme;
  using value_type = typename Scheme::value_type;
  using frame_type = typename Scheme::frame_type;
  static constexpr int dimensions = Scheme::dimensions;

  RHODES_INLINE field(const frame_type& frame, const Read& read) : frame_(&frame), read_(read) {}

  /// The value so many cells away; `u()` is the cell's own.
  RHODES_INLINE value_type operator()(int dx = 0, int dy = 0, int dz = 0) const {
    return at({dx, dy, dz});
  }
  /// The value `cells` away along an axis, where 0 is x.
  [[nodiscard]] RHODES_INLINE value_type along(int axis, int cells) const {
    return at(detail::moved({}, axis, cells));
  }
  /// The same field around another cell, to apply an operator there.
  [[nodiscard]] RHODES_INLINE auto shifted(int axis, int cells) const {
    const auto read = [self = *this, axis, cells](const detail::triple& offset) {
      return self.at(detail::moved(offset, axis, cells));
    };
    constexpr int kept = (nature & detail::of_state) != 0 ? detail::of_state : nature;
    return with(detail::read_of_nature<kept, decltype(read)>{read});
  }

  // Internal, for the operators, as are `scheme` and `frame_type`.
  static constexpr int nature = [] {
    if constexpr (requires { Read::nature; }) return Read::nature;
    return int{detail::of_state};
  }();
  static constexpr detail::boundary_sight sight = [] {
    if constexpr (requires { Read::sight; }) return Read::sight;
    return detail::boundary_sight::unknown;
  }();

  static constexpr bool is_stored = requires { Read::is_stored; };

  [[nodiscard]] RHODES_INLINE detail::boundary_ahead<value_type> boundary_after(
      const detail::boundary_query& asked) const {
    if constexpr (sight > detail::boundary_sight::none)
      return read_.boundary_after(asked);
    else
      return {};
  }
  /// See `detail::combined`.
  template <class Leaf>
  [[nodiscard]] RHODES_INLINE value_type sample(const Leaf& leaf) const {
    if constexpr (requires { read_.sample; })
      return read_.sample(leaf);
    else
      return leaf(*this);
  }
  [[nodiscard]] RHODES_INLINE auto with_material_at(const detail::triple& offset) const {
    return with(read_.with_material_at(offset));
  }
  [[nodiscard]] RHODES_INLINE value_type unchecked(const detail::triple& offset) const {
    return read_(offset);
  }
  [[nodiscard]] RHODES_INLINE value_type at(const detail::triple& offset) const {
    return Scheme::admits(*frame_, offset) ? read_(offset) : detail::not_a_number<value_type>();
  }
  template <class Other>
  [[nodiscard]] RHODES_INLINE field<Scheme, Other> with(const Other& read) const {
    return {*frame_, read};
  }
  [[nodiscard]] RHODES_INLINE const frame_type& frame() const { return *frame_; }

 private:
  const frame_type* frame_;
  Read read_;
};

/// The last argument of `cell` and `fill`.
template <class Scheme, detail::reading Reading = detail::reading::either>
class cell_site {
 public:
  using scheme = Scheme;
  using value_type = typename Scheme::value_type;
  using frame_type = typename Scheme::frame_type;
  static constexpr int dimensions = Scheme::dimensions;

  /// To read `beside` or `sums`, it needs the cell's `padded_index`.
  RHODES_INLINE cell_site(const frame_type& frame, const detail::triple& at, double time,
                          index_t padded = 0)
      : frame_(&frame), at_(at), time_(time), padded_(padded) {}

  [[nodiscard]] RHODES_INLINE double time() const {
    if constexpr (requires { Scheme::mark_time(); }) Scheme::mark_time();
    return time_;
  }
  /// The cell's number along an axis, where 0 is x.
  [[nodiscard]] RHODES_INLINE int index(int axis) const {
    return axis == dimensions - 1 ? at_[axis] + frame_->origin[axis] : at_[axis];
  }
  /// Its place in the whole grid, with x fastest.
  [[nodiscard]] RHODES_INLINE index_t number() const {
    // A tile's halo lies outside the grid.
    const auto along = [this](int axis) {
      return axis < dimensions ? index_t{detail::modulo(index(axis), cells(axis))} : 0;
    };
    return along(0) + cells(0) * (along(1) + cells(1) * along(2));
  }
  [[nodiscard]] RHODES_INLINE int cells(int axis) const { return frame_->whole.cells[axis]; }
  [[nodiscard]] RHODES_INLINE double spacing(int axis) const { return frame_->spacing[axis]; }
  [[nodiscard]] RHODES_INLINE double position(int axis) const {
    return frame_->position(axis, index(axis));
  }
  [[nodiscard]] RHODES_INLINE double x() const { return position(0); }
  [[nodiscard]] RHODES_INLINE double y() const { return position(1); }
  [[nodiscard]] RHODES_INLINE double z() const { return position(2); }

  RHODES_INLINE value_type operator[](const per_cell& parameter) const {
    return around(parameter)();
  }

  /// A parameter as a field. Past a boundary it is extrapolated.
  [[nodiscard]] RHODES_INLINE auto around(const per_cell& parameter) const {
    const auto read = [&parameter, grid = frame_, at = at_,
                       padded = padded_](const detail::triple& offset) {
      using access = detail::site_values_access;
      if constexpr (requires { grid->material_axes; })
        grid->material_axes |= detail::axes_of(offset);
      const index_t i = Reading >= detail::reading::beside
                            ? padded + (grid->padded_index(offset) - grid->padded_first)
                            : grid->padded_index(at + offset);
      return Reading == detail::reading::sums      ? access::read_sum(parameter, i, grid->zeros)
             : Reading != detail::reading::numbers ? access::read<value_type>(parameter, i)
                                                   : access::number<value_type>(parameter);
    };
    return as_field < Reading == detail::reading::numbers ? 0 : detail::of_material > (read);
  }

  // Internal, as are `scheme` and `frame_type`.
  /// A coordinate as a field.
  [[nodiscard]] RHODES_INLINE auto around(int axis) const {
    return as_field<detail::of_material>(
        [grid = frame_, axis, cell = index(axis)](const detail::triple& offset) {
          return static_cast<value_type>(
              grid->position(axis, grid->wrapped_in_whole(axis, cell + offset[axis])));
        });
  }
  [[nodiscard]] RHODES_INLINE const frame_type& frame() const { return *frame_; }

 private:
  template <int Nature, class Read>
  [[nodiscard]] RHODES_INLINE auto as_field(const Read& read) const {
    return field<Scheme, detail::read_of_nature<Nature, Read>>(*frame_, {read});
  }

  const frame_type* frame_;
  detail::triple at_;
  double time_;
  index_t padded_;
};

namespace detail {
/// Which ghost cell is wanted.
struct ghost_place {
  int field;
  int axis;
  int direction;
  int layer;
  bool on_obstacle;
  triple beside;  ///< The last cell before the boundary.
};

/// Moves a place on a boundary across `Axis` by the rest of a corner's offset.
template <int Axis, class T>
RHODES_INLINE void slide_along_boundary(const frame<T>& grid, ghost_place& place,
                                        const triple& offset) {
  RHODES_UNROLL
  for (int axis = 0; axis < Axis; ++axis) {
    const int i = place.beside[axis] + offset[axis];
    place.beside[axis] = grid.wraps[axis] ? grid.wrapped(axis, i) : i;
  }
}
}  // namespace detail

/// The argument of `boundary_value`: a point on a boundary.
template <class Scheme>
class boundary_site {
 public:
  using value_type = typename Scheme::value_type;

  RHODES_INLINE boundary_site(const typename Scheme::frame_type& frame,
                              const detail::ghost_place& place, double time)
      : place_(place), cell_(frame, place.beside, time) {}

  /// Whose condition it is. The state's fields count from 0, and then those of the passes.
  [[nodiscard]] RHODES_INLINE int field() const { return place_.field; }
  [[nodiscard]] RHODES_INLINE rhodes::side side() const {
    return place_.on_obstacle ? side::obstacle
                              : static_cast<rhodes::side>(detail::side_number(axis(), outward()));
  }
  /// The axis that crosses the boundary, and the sign of the way out along it.
  [[nodiscard]] RHODES_INLINE int axis() const { return place_.axis; }
  [[nodiscard]] RHODES_INLINE int outward() const { return place_.direction; }
  /// 0 for the ghost cell at the boundary, 1 for the next, and so on.
  [[nodiscard]] RHODES_INLINE int layer() const { return place_.layer; }

  [[nodiscard]] RHODES_INLINE double time() const { return cell_.time(); }
  [[nodiscard]] RHODES_INLINE double spacing(int along) const { return cell_.spacing(along); }
  [[nodiscard]] RHODES_INLINE double position(int along) const {
    const double margin = place_.on_obstacle ? 0.5 : cell_.frame().margin;
    const int cell = cell_.frame().wrapped_in_whole(along, cell_.index(along));
    return cell_.frame().position(along, cell + (along == axis() ? outward() * margin : 0));
  }
  [[nodiscard]] RHODES_INLINE double x() const { return position(0); }
  [[nodiscard]] RHODES_INLINE double y() const { return position(1); }
  [[nodiscard]] RHODES_INLINE double z() const { return position(2); }
  /// A parameter in the last cell before the boundary.
  RHODES_INLINE value_type operator[](const per_cell& parameter) const {
    // Past a corner there is no such cell, so take the nearest.
    detail::triple at = place_.beside;
    for (int along = 0; along < 3; ++along)
      at[along] = max(0, min(at[along], cell_.frame().cells[along] - 1));
    return cell_site<Scheme>(cell_.frame(), at, time())[parameter];
  }

 private:
  detail::ghost_place place_;
  cell_site<Scheme> cell_;
};

/// The argument of `ghost`.
template <class Scheme, class Inside>
class ghost_site : public boundary_site<Scheme> {
 public:
  RHODES_INLINE ghost_site(const boundary_site<Scheme>& wall, const Inside& inside)
      : boundary_site<Scheme>(wall), inside_(inside) {}

  /// Any field that has been filled, `depth` cells in from the last one before the boundary. It
  /// stops at an opposite boundary.
  [[nodiscard]] RHODES_INLINE auto inside(int field, int depth = 0) const {
    return inside_(field, depth);
  }

 private:
  Inside inside_;
};

}  // namespace rhodes
