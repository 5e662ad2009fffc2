#include <rhodes/rhs/stencil/cpu/tiled_apply.hpp>

#include <algorithm>
#include <memory>

namespace rhodes::detail {
namespace {

constexpr unsigned at_obstacles = 1U << static_cast<int>(side::obstacle);

template <real T>
unsigned sides_with(const domain<T>& cells, const auto& holds) {
  unsigned found = 0;
  for (int number = 0; number < std::ssize(cells.rules); ++number) {
    const ghost_rule<T>& rule = cells.rules[number];
    const int wall = number / cells.radius % boundaries_per_field;
    if (rule.kind != ghost_kind::wrap && holds(rule)) found |= std::min(1U << wall, at_obstacles);
  }
  return found;
}

/// Those whose ghosts `lay_out_columns` does not make.
template <real T>
unsigned sides_without_columns(const domain<T>& cells) {
  const bool has_mask = cells.open_cells < cells.grid.size;
  const bool is_near = cells.radius == 1 && !cells.corners && cells.shares.empty();
  return (is_near ? 0 : at_obstacles) | sides_with(cells, [has_mask](const ghost_rule<T>& rule) {
           return rule.kind != ghost_kind::constant || (has_mask && rule.terms > 1);
         });
}

template <real T>
index_range cells_between(const frame<T>& grid, apply_cuts cuts) {
  const index_t plane = grid.stride[cuts.axis];
  return {cuts.low * plane, cells_in(grid) - (cuts.low + cuts.high) * plane};
}

/// Room that begins at a cache line.
template <class X>
X* aligned_room(std::vector<X>& memory, index_t count) {
  constexpr std::size_t line = 64;
  memory.resize(std::max(memory.size(), count + line));
  void* first = memory.data();
  std::size_t bytes = memory.size() * sizeof(X);
  return static_cast<X*>(std::align(line, 1, first, bytes));
}

}  // namespace

/// One thread's, for one apply.
template <real T>
class tiled_apply<T>::worker {
 public:
  using equations = void (*)(const apply_arguments<T>&, cell_tile<T>&, tile_task);

  worker(tiled_apply& apply, const apply_arguments<T>& arguments)
      : apply_(apply),
        code_(apply.code_),
        arguments_(arguments),
        grid_(arguments.grid),
        room_(own_room()) {
    room_.columns.resize(std::max(room_.columns.size(), apply.reads_.size()), room_.ones.data());
    tile_.columns = room_.columns.data();
    tile_.stand_in = room_.ones.data();
    tile_.pitch = apply.tile_cells_ + spare_lanes;
    tile_.results = aligned_room(room_.results, 2 * apply.results_ * tile_.pitch);
  }

  worker(const worker&) = delete;
  worker& operator=(const worker&) = delete;
  ~worker() {
    for (const field_read& read : apply_.reads()) room_.columns[read.column] = tile_.stand_in;
  }

  void run(index_t first, int count) {
    tile_.first = first;
    tile_.start = grid_.place_of(first);
    tile_.count = count;
    const cell_kind* const kinds = arguments_.mask != nullptr ? arguments_.mask + first : nullptr;
    cell_kind least = cell_kind::open;
    cell_kind most = cell_kind::open;
    if (kinds != nullptr) find_range(kinds, least, most);
    if (least != cell_kind::solid) {
      run_columns(most != cell_kind::open && (apply_.go_singly_[0] & at_obstacles) == 0);
      run_singly(apply_.go_singly_[tile_.watched], kinds);
    }
    if (most == cell_kind::solid) fill_solid(kinds);
    if (arguments_.work.forced.is_noisy()) add_noise();
    for (index_t k = 0; k < apply_.results_; ++k)
      finish_on_cpu(arguments_.work, first + k * grid_.size, count,
                    tile_.results + k * tile_.pitch);
  }

 private:
  struct thread_room {
    std::vector<const T*> columns;  ///< Between workers, all are `ones`.
    std::vector<T> laid_out;
    std::vector<T> results;  ///< And then the noise's amplitudes.
    std::vector<T> ones = std::vector<T>(max_tile_cells + spare_lanes, 1);
    std::vector<int> listed;
  };

  static thread_room& own_room() {
    thread_local thread_room room;
    return room;
  }

  void find_range(const cell_kind* kinds, cell_kind& least, cell_kind& most) const {
    vectorised([&, count = tile_.count] {
      auto low = static_cast<std::uint8_t>(cell_kind::solid);
      std::uint8_t high = 0;
      for (int i = 0; i < count; ++i) {
        low = std::min(low, static_cast<std::uint8_t>(kinds[i]));
        high = std::max(high, static_cast<std::uint8_t>(kinds[i]));
      }
      least = cell_kind{low};
      most = cell_kind{high};
    });
  }

  void run_columns(bool mirrors_obstacles) {
    for (;; apply_.learn(tile_.missed)) {
      const std::span<const field_read> reads = apply_.reads();
      lay_out_columns(arguments_, apply_.offsets_.radius, tile_,
                      mirrors_obstacles ? arguments_.mask : nullptr, reads, room_.columns.data(),
                      aligned_room(room_.laid_out, std::ssize(reads) * tile_.pitch));
      tile_.missed = -1;
      tile_.watched = 0;
      code_(arguments_, tile_, tile_task::from_columns);
      if (tile_.missed < 0) return;
    }
  }

  void run_singly(unsigned sides, const cell_kind* kinds) {
    if (kinds == nullptr) sides &= ~at_obstacles;
    if (sides == 0) return;
    const auto reach = [&](int axis, int direction) {
      return (sides >> side_number(axis, direction) & 1) != 0 ? apply_.offsets_.radius : 0;
    };
    const auto clears = [&](int axis, int i) {
      return i >= reach(axis, -1) && i < grid_.cells[axis] - reach(axis, 1);
    };
    room_.listed.clear();
    for_each_row(grid_, tile_.start, tile_.count, [&](int first, int end, const triple& at) {
      const bool is_clear = clears(1, at[1]) && clears(2, at[2]);
      const int from = is_clear ? std::clamp(first + reach(0, -1) - at[0], first, end) : end;
      const int to = std::clamp(first + grid_.cells[0] - reach(0, 1) - at[0], from, end);
      const auto list = [&](int i) {
        if (kinds == nullptr || kinds[i] != cell_kind::solid) room_.listed.push_back(i);
      };
      for (int i = first; i < from; ++i) list(i);
      for (int i = from; (sides & at_obstacles) != 0 && i < to; ++i) {
        if (kinds[i] == cell_kind::near_solid) list(i);
      }
      for (int i = to; i < end; ++i) list(i);
    });
    tile_.listed = room_.listed.data();
    tile_.listed_count = static_cast<int>(room_.listed.size());
    if (tile_.listed_count > 0) code_(arguments_, tile_, tile_task::singly);
  }

  void fill_solid(const cell_kind* kinds) const {
    vectorised([this, kinds, count = tile_.count, in_solid = arguments_.in_solid] {
      for (index_t k = 0; k < apply_.results_; ++k) {
        T* const results = tile_.results + k * tile_.pitch;
        replace_solid(kinds, count, results, [in_solid](index_t) { return in_solid; }, results);
      }
    });
  }

  void add_noise() const {
    cell_tile<T> amplitudes = tile_;
    amplitudes.results += apply_.results_ * tile_.pitch;
    code_(arguments_, amplitudes, tile_task::amplitudes);
    vectorised([&] {
      for (index_t k = 0; k < apply_.results_; ++k) {
        for (int i = 0; i < tile_.count; i += tuning::cpu_tile) {
          const index_t at = k * tile_.pitch + i;
          arguments_.work.template add_noise_to_tile<tuning::cpu_tile>(
              tile_.first + k * grid_.size + i, std::min(tile_.count - i, tuning::cpu_tile),
              amplitudes.results + at, tile_.results + at);
        }
      }
    });
  }

  tiled_apply& apply_;
  equations code_;
  const apply_arguments<T>& arguments_;
  const frame<T>& grid_;
  thread_room& room_;
  cell_tile<T> tile_;
};

template <real T>
tiled_apply<T>::tiled_apply(const compiled_apply<T>& apply, const domain<T>& cells)
    : equations_(apply.cpu),
      offsets_{cells.dimensions, cells.radius, cells.corners},
      results_(static_cast<int>(apply.results.size())),
      tile_cells_(tuning::cells_in_tile(cells.fields(), sizeof(T))),
      reads_(static_cast<std::size_t>(cells.fields()) * offsets_.count()) {
  const unsigned always = sides_without_columns(cells);
  const unsigned pinned = sides_with(cells, [](const auto& rule) { return rule.pinned > 0; });
  go_singly_[0] = always;
  go_singly_[watched_boundaries::pinned] = always | pinned;
  go_singly_[watched_boundaries::with_slope] =
      always | sides_with(cells, [](const auto& rule) {
        return rule.terms != 1 || rule.weights[0] != 1 || rule.value != 0;
      });
  go_singly_[watched_boundaries::all] = always | sides_with(cells, [](auto&) { return true; });
}

template <real T>
void tiled_apply<T>::learn(int column) {
  const std::scoped_lock alone(learning_);
  if (std::ranges::count(reads(), column, &field_read::column) > 0) return;
  reads_[read_count_] = {column, column / offsets_.count(),
                         offsets_.offset(column % offsets_.count())};
  ++read_count_;
}

template <real T>
void tiled_apply<T>::run(const context& ctx, const apply_arguments<T>& arguments, apply_cuts cuts) {
  if (arguments.work.guard.halted()) return;
  compile();
  const index_t cells = cells_between(arguments.grid, cuts).count;
  const index_t tiles = divide_up(cells, tile_cells_);
  share_ranges(ctx, tiles, even_grain(ctx, tiles, cells * arguments.filled_fields),
               [&](index_t first, index_t end) { run_tiles(arguments, first, end, cuts); });
}

template <real T>
void tiled_apply<T>::run_tiles(const apply_arguments<T>& arguments, index_t first, index_t end,
                               apply_cuts cuts) {
  const index_range cells = cells_between(arguments.grid, cuts);
  worker own(*this, arguments);
  for (index_t done = first * tile_cells_; done < end * tile_cells_; done += tile_cells_)
    own.run(cells.first + done, static_cast<int>(min<index_t>(tile_cells_, cells.count - done)));
}

template class tiled_apply<float>;
template class tiled_apply<double>;

}  // namespace rhodes::detail
