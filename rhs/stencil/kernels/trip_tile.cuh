// A block of `trip_kernel` holds a tile: a box of cells, or a section that streams along the
// slowest axis. Each thread holds a patch of it in registers, and shows the patch's rim to its
// neighbours in shared memory. Each evaluation spoils a rim of the tile, so tiles overlap. Threads
// and cells both wrap around, so no index needs a check, and a tile as long as a periodic axis has
// no halo.
#pragma once

#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/trips/arguments.hpp>

namespace rhodes::detail {

/// The constants of one kernel. `Form::value` is a `trip_form`.
template <class Scheme, class Form>
struct trip_plan {
  using scheme = Scheme;
  using value_type = typename Scheme::value_type;
  using equations_type = typename Scheme::equations_type;
  static constexpr trip_form form = Form::value;
  static constexpr stage_group group = form.group;

  static constexpr int last_apply = applies<equations_type>::last;
  static constexpr int fields = count_fields<equations_type>;
  static constexpr int all_fields = applies<equations_type>::fields(last_apply);
  static constexpr int numbers = applies<equations_type>::inputs(last_apply) - all_fields;
  static constexpr int radius = Scheme::radius;
  static constexpr int threads = form.threads;
  static constexpr int blocks = form.blocks;
  static constexpr int cells = form.cells();
  static constexpr int shown_values = form.shown_values(all_fields);
  static constexpr bool streams = form.streamed_steps > 0;
  /// The axes before this are spread over threads. If it streams, this is the axis.
  static constexpr int section_axes = Scheme::dimensions - (streams ? 1 : 0);
  static constexpr int lag = streams ? radius : 0;
  static constexpr wall_kind walls = form.walls;
  static constexpr unsigned wall_axes = form.wall_axes;
  static constexpr bool has_mask = form.has_mask;
  static constexpr bool is_split = form.is_split;
  static constexpr int slowest_axis = Scheme::dimensions - 1;

  __device__ __forceinline__ static int patch(int axis) {
    constexpr int x = form.patch[0];
    constexpr int y = form.patch[1];
    constexpr int z = form.patch[2];
    return axis == 0 ? x : axis == 1 ? y : z;
  }
  __device__ __forceinline__ static triple in_patch(int cell) {
    return {cell % patch(0), cell / patch(0) % patch(1), cell / (patch(0) * patch(1))};
  }
  __device__ __forceinline__ static int number_in_patch(const triple& at) {
    return at[0] + patch(0) * (at[1] + patch(1) * at[2]);
  }
  /// Whether another thread may read it.
  __device__ __forceinline__ static bool is_on_rim(int cell) {
    const triple at = in_patch(cell);
    const auto is_outer = [&](int axis) {
      return axis < section_axes && (at[axis] < radius || at[axis] >= patch(axis) - radius);
    };
    return is_outer(0) || is_outer(1) || is_outer(2);
  }

  template <class Body>
  __device__ __forceinline__ static void for_each_cell(const Body& body) {
    RHODES_UNROLL
    for (int cell = 0; cell < cells; ++cell) body(cell);
  }
  template <int Fields = fields, class Body>
  __device__ __forceinline__ static void for_each_value(const Body& body) {
    RHODES_UNROLL
    for (int i = 0; i < Fields * cells; ++i) body(i % cells, i / cells);
  }
};

/// A byte for each cell of a patch.
template <int Cells>
struct cell_marks {
  /// The bits before these say which faces, by `side_number`, are an obstacle's.
  static constexpr int solid = 6;
  static constexpr int listed = 7;

  __device__ __forceinline__ bool has(int cell, int mark) const {
    return (words[cell / 4] & 1U << (cell % 4 * 8 + mark)) != 0;
  }
  __device__ __forceinline__ void add(int cell, unsigned marks) {
    words[cell / 4] |= marks << cell % 4 * 8;
  }

  unsigned words[(Cells + 3) / 4];
};

/// What a thread knows of its patch within a step. What is not read again takes no register.
template <class Plan>
struct patch_values {
  using T = typename Plan::value_type;

  T start[Plan::fields][Plan::cells];
  T input[Plan::all_fields][Plan::cells];
  T derivatives[Plan::group.end][Plan::fields][Plan::cells];
  T sums[Plan::group.end_row() - Plan::group.first][Plan::fields][Plan::cells];
  T materials[Plan::form.materials + 1][Plan::cells];
  cell_marks<Plan::cells> marks;
};

/// A thread's place in its tile, and the tile's in the grid.
template <class Plan>
class tile_place {
 public:
  using T = typename Plan::value_type;

  __device__ __forceinline__ explicit tile_place(const trip_arguments<T>& arguments)
      : arguments_(arguments) {
    unsigned block = block_in_batch(arguments);
    unsigned thread = threadIdx.x;
    take_axis<0>(block, thread, 1);
    member = block;
    Plan::for_each_cell([&](int cell) {
      in_batch_[cell] =
          block * static_cast<unsigned>(arguments.work.members.size) + own_index(at(cell, 0));
    });
  }

  __device__ __forceinline__ static unsigned block_in_batch(const trip_arguments<T>& arguments) {
    return blockIdx.x + (Plan::numbers > 0 ? arguments.first_block : 0);
  }

  /// Where one of the thread's cells is in the grid. `plane` counts only if the tile streams.
  __device__ __forceinline__ triple at(int cell, int plane) const {
    const auto along = [&](int axis) {
      if (axis >= Plan::section_axes) return axis < Plan::scheme::dimensions ? plane : 0;
      const int within = Plan::in_patch(cell)[axis];
      const int count = arguments_.grid.cells[axis];
      return first_[axis] + within - (within > 0 && first_[axis] + within >= count ? count : 0);
    };
    return {along(0), along(1), along(2)};
  }
  __device__ __forceinline__ int index(const triple& at) const {
    return index_by(arguments_.grid.stride, at);
  }
  /// Among the rank's own cells. A ghost lies before or after them.
  __device__ __forceinline__ int own_index(const triple& at) const {
    return index(moved(at, Plan::slowest_axis, Plan::is_split ? -arguments_.own.first : 0));
  }
  /// What the equations are told of a place: a ghost is where its owner has it.
  __device__ __forceinline__ static triple as_site(const frame<T>& grid, triple at) {
    constexpr int axis = Plan::slowest_axis;
    if constexpr (Plan::is_split)
      at[axis] = grid.wrapped_in_whole(axis, at[axis] + grid.origin[axis]) - grid.origin[axis];
    return at;
  }
  /// Of a value in the state of all ranks.
  __device__ __forceinline__ index_t whole_index(const triple& at, int field) const {
    constexpr int axis = Plan::slowest_axis;
    const frame<T>& grid = arguments_.grid;
    if constexpr (!Plan::is_split) return field * grid.size + index(at);
    const index_t planes = index_t{field} * grid.whole.cells[axis] + grid.origin[axis] +
                           as_site(grid, at)[axis] - at[axis];
    return planes * grid.stride[axis] + index(at);
  }
  __device__ __forceinline__ int padded_index(int cell, int plane) const {
    const frame<T>& grid = arguments_.grid;
    return static_cast<int>(grid.padded_first) + index_by(grid.padded_stride, at(cell, plane));
  }
  /// Of a value in the batch's states.
  __device__ __forceinline__ unsigned batch_index(int cell, int plane, int field) const {
    const frame<T>& grid = arguments_.grid;
    return in_batch_[cell] + (field * static_cast<unsigned>(grid.size) +
                              index(moved({}, Plan::section_axes, Plan::streams ? plane : 0)));
  }
  __device__ __forceinline__ bool owns(int cell) const { return (owned_ >> cell & 1) != 0; }
  /// In a row of the taps; -1 if it has none, or is another tile's.
  __device__ __forceinline__ int tapped_place(int cell) const {
    return owns(cell) ? arguments_.work.taps.place_of(index(at(cell, 0))) : -1;
  }

  /// The thread that has the cell at `to`, which counts from this patch's first, and then from that
  /// thread's.
  template <int Axis = 0>
  __device__ __forceinline__ int thread_at(triple& to) const {
    if constexpr (Axis == Plan::section_axes) {
      return threadIdx.x;
    } else {
      const int size = Plan::patch(Axis);
      const int by = (to[Axis] + Plan::radius * size) / size - Plan::radius;
      to[Axis] -= by * size;
      return beside<Axis>(by) + thread_at<Axis + 1>(to);
    }
  }

  /// What the mask says of the patch.
  __device__ __forceinline__ cell_marks<Plan::cells> marks(int plane) const {
    using marks_type = cell_marks<Plan::cells>;
    const frame<T>& grid = arguments_.grid;
    cell_kind kinds[Plan::cells] = {};
    if constexpr (Plan::has_mask)
      Plan::for_each_cell([&](int cell) { kinds[cell] = arguments_.mask[index(at(cell, plane))]; });
    marks_type found{};
    Plan::for_each_cell([&](int cell) {
      const bool is_near = kinds[cell] == cell_kind::near_solid;
      if (kinds[cell] == cell_kind::solid)
        found.add(cell, 1U << marks_type::solid);
      else if constexpr (Plan::walls == wall_kind::any)
        found.add(cell,
                  !is_spare() && (is_near || !clears_sides(grid, at(cell, plane), Plan::radius))
                      ? 1U << marks_type::listed
                      : 0);
      else if (is_near)
        found.add(cell, faces_on_obstacles(at(cell, plane)));
    });
    return found;
  }

  int member;
  triple origin{};  ///< The tile's first cell, which may lie outside the grid.
  /// Those that it owns, if it streams.
  int first_plane = 0;
  int end_plane = 1;

 private:
  // It leaves the member's number in `block`. Neighbours along the axis are threads so far `apart`.
  template <int Axis>
  __device__ __forceinline__ void take_axis(unsigned& block, unsigned thread, int apart) {
    const tiled_axis& along = arguments_.axes[Axis];
    const int count = arguments_.grid.cells[Axis];
    const int tile = block % along.tiles;
    block /= along.tiles;
    constexpr bool is_cut = Plan::is_split && Axis == Plan::slowest_axis;
    const int shift = is_cut                               ? along.halo + arguments_.own.tiled_from
                      : (Plan::wall_axes >> Axis & 1) != 0 ? along.halo
                                                           : 0;
    origin[Axis] = tile * along.stride + shift - along.halo;
    int low = tile > 0 ? tile * along.stride + shift : 0;
    int high = tile + 1 < along.tiles ? (tile + 1) * along.stride + shift : count;
    if constexpr (is_cut) {
      low = max(low, arguments_.own.first);
      high = max(min(high, arguments_.own.end), low);
    }
    if constexpr (Axis == Plan::section_axes) {
      first_plane = low;
      end_plane = high;
    } else {
      const int own = Axis + 1 < Plan::section_axes ? thread % along.threads : thread;
      const int first = origin[Axis] + own * Plan::patch(Axis);
      first_[Axis] = modulo(first, count);
      Plan::for_each_cell([&](int cell) {
        const int at = first + Plan::in_patch(cell)[Axis];
        if (at < low || at >= high) owned_ &= ~(1U << cell);
      });
      int below = own;
      int above = own;
      RHODES_UNROLL
      for (int by = 1; by <= Plan::radius; ++by) {
        below = (below > 0 ? below : along.threads) - 1;
        above = above + 1 < along.threads ? above + 1 : 0;
        beside_[Axis][Plan::radius - by] = is_spare() ? 0 : (below - own) * apart;
        beside_[Axis][Plan::radius + by] = is_spare() ? 0 : (above - own) * apart;
      }
    }
    if constexpr (Axis + 1 < Plan::scheme::dimensions)
      take_axis<Axis + 1>(block, thread / along.threads, apart * along.threads);
  }

  // Threads that only fill the last warp lie past the tile's end, and have no neighbours.
  __device__ __forceinline__ bool is_spare() const {
    const tiled_axis* axes = arguments_.axes;
    return static_cast<int>(threadIdx.x) >= axes[0].threads * axes[1].threads * axes[2].threads;
  }

  // An index that becomes a constant only late would move this whole object to memory.
  template <int Axis, int By = -Plan::radius>
  __device__ __forceinline__ int beside(int by) const {
    if constexpr (By > Plan::radius)
      return 0;
    else
      return by == By && By != 0 ? beside_[Axis][Plan::radius + By] : beside<Axis, By + 1>(by);
  }

  __device__ __forceinline__ static int index_by(const index_t* stride, const triple& at) {
    return at[0] + at[1] * static_cast<int>(stride[1]) + at[2] * static_cast<int>(stride[2]);
  }

  __device__ __forceinline__ unsigned faces_on_obstacles(const triple& at) const {
    unsigned faces = 0;
    RHODES_UNROLL
    for (int face = 0; face < 2 * Plan::scheme::dimensions; ++face) {
      triple next = at;
      next[face / 2] = arguments_.grid.wrapped(face / 2, at[face / 2] + face % 2 * 2 - 1);
      faces |= arguments_.mask[index(next)] == cell_kind::solid ? 1U << face : 0;
    }
    return faces;
  }

  const trip_arguments<T>& arguments_;
  triple first_{};
  unsigned in_batch_[Plan::cells];
  unsigned owned_ = ~0U;
  int beside_[3][2 * Plan::radius + 1] = {};  // From this thread's number to a neighbour's.
};

}  // namespace rhodes::detail
