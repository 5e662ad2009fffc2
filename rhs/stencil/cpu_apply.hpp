// One apply on the CPU. A thread takes a brick of the grid, whose planes stay in its cache, and
// computes each row a tile at a time in one loop that vectorises. Cells at boundaries follow
// singly.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/stencil/sources.hpp>

namespace rhodes::detail {

struct brick {
  triple first;
  triple end;
};

/// Applies a stage's sums to at most `tuning::cpu_tile` derivatives.
template <real T>
__attribute__((noinline)) void finish_tile(const stage<T>& work, index_t first, int count,
                                           const T* derivatives) {
  vectorised([&] {
    typename stage<T>::template operands<tuning::cpu_tile> loaded;
    work.load(first, count, loaded);
    finish_guarded<tuning::cpu_tile>(work, first, count, derivatives, loaded);
  });
}

#ifndef RHODES_JIT_VECTOR_WIDTH
// The library compiles it once, for all models.
extern template void finish_tile(const stage<float>&, index_t, int, const float*);
extern template void finish_tile(const stage<double>&, index_t, int, const double*);
#endif

/// For cells of one row that have no side in reach along x, and no boundary at all. The rows around
/// it are found before the loop, which would not vectorise otherwise.
template <class Scheme>
struct row_source {
  using T = typename Scheme::value_type;
  static constexpr int radius = Scheme::radius;

  row_source(const apply_inputs<Scheme>& all, const triple& start)
      : inputs(all), cell(all.arguments.grid.index(start)) {
    const frame<T>& grid = all.arguments.grid;
    for (int axis = 1; axis < Scheme::dimensions; ++axis) {
      for (int k = -radius; k <= radius; ++k)
        jumps[axis - 1][radius + k] =
            (grid.wrapped(axis, start[axis] + k) - start[axis]) * grid.stride[axis];
    }
  }

  [[nodiscard]] RHODES_INLINE T read(int field, const triple& offset) const {
    const auto jump = [&](int axis) {
      return offset[axis] == 0 ? 0 : jumps[axis - 1][radius + offset[axis]];
    };
    return inputs.values(field)[cell + offset[0] + jump(1) + jump(2)];
  }
  [[nodiscard]] RHODES_INLINE T number(int slot) const { return inputs.number(slot); }

  const apply_inputs<Scheme>& inputs;
  index_t cell;
  index_t jumps[2][2 * radius + 1] = {};
};

template <class Scheme, int Apply>
class cpu_apply {
 public:
  using T = typename Scheme::value_type;

  static void run(const apply_arguments<T>& arguments, const brick& cells) {
    if (arguments.work.guard.halted()) return;
    vectorised([&] {
      // Copies, so that the compiler knows that no store changes them.
      const apply_arguments<T> own = arguments;
      const auto equations = arguments.equations.template of<equations_type>(0);
      const apply_inputs<Scheme> inputs{own, equations, own.work.time()};
      for (int z = cells.first[2]; z < cells.end[2]; ++z) {
        for (int y = cells.first[1]; y < cells.end[1]; ++y) {
          for (int x = cells.first[0]; x < cells.end[0]; x += tile) {
            run_tile(inputs, {x, y, z}, min(tile, cells.end[0] - x));
          }
        }
      }
    });
  }

 private:
  using equations_type = typename Scheme::equations_type;
  static constexpr int tile = tuning::cpu_tile;
  static constexpr int fields = width<apply_value<Scheme, Apply>>;

  template <reading Reading>
  static void run_open(const apply_inputs<Scheme>& inputs, const triple& start, int first, int end,
                       T* results) {
    row_source<Scheme> source(inputs, start);
    source.cell += first;
#if !defined(__CUDA_ARCH__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (int i = first; i < end; ++i, ++source.cell) {
      const cell_site<Scheme, Reading> site(inputs.arguments.grid, moved(start, 0, i), inputs.time);
      store_fields(results, tile, i, call_apply<Scheme, Apply>(inputs.equations, source, site));
    }
  }

  static void add_noise(const apply_inputs<Scheme>& inputs, const triple& start, int count,
                        T* derivatives) {
    const frame<T>& grid = inputs.arguments.grid;
    T amplitudes[fields * tile];
    for (int i = 0; i < count; ++i)
      store_fields(amplitudes, tile, i, amplitude_in_cell(inputs, moved(start, 0, i)));
    for (int k = 0; k < fields; ++k) {
      inputs.arguments.work.template add_noise_to_tile<tile>(
          grid.index(start) + k * grid.size, count, amplitudes + k * tile, derivatives + k * tile);
    }
  }

  static void run_tile(const apply_inputs<Scheme>& inputs, const triple& start, int count) {
    const apply_arguments<T>& arguments = inputs.arguments;
    const index_t cell = arguments.grid.index(start);
    const cell_kind* kinds = arguments.mask != nullptr ? arguments.mask + cell : nullptr;
    const bool clear = clears_sides(arguments.grid, start, Scheme::radius, 1);
    const int first = clear ? min(count, max(0, Scheme::radius - start[0])) : count;
    const int end = max(first, min(count, arguments.grid.cells[0] - Scheme::radius - start[0]));

    T results[fields * tile];
    if (arguments.grid.zeros != nullptr)
      run_open<reading::sums>(inputs, start, first, end, results);
    else
      run_open<reading::numbers>(inputs, start, first, end, results);
    const auto at_boundary = [&](int i) {
      const cell_kind kind = kinds != nullptr ? kinds[i] : cell_kind::open;
      store_fields(results, tile, i,
                   apply_at_boundary<Scheme, Apply>(inputs, moved(start, 0, i), kind));
    };
    for (int i = 0; i < first; ++i) at_boundary(i);
    for (int i = first; kinds != nullptr && i < end; ++i) {
      if (kinds[i] != cell_kind::open) at_boundary(i);
    }
    for (int i = end; i < count; ++i) at_boundary(i);
    if constexpr (Apply == applies<equations_type>::last) {
      if (arguments.work.forced.is_noisy()) add_noise(inputs, start, count, results);
    }
    for (int k = 0; k < fields; ++k) {
      finish_tile(arguments.work, cell + k * arguments.grid.size, count, results + k * tile);
    }
  }
};

}  // namespace rhodes::detail
