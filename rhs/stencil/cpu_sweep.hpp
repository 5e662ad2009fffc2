// One sweep on the CPU. A thread takes a brick of the grid, whose planes stay in its cache, and
// computes each row a tile at a time in one loop that vectorises. Cells at walls follow singly.
#pragma once

#include <rhodes/core/tuning.hpp>
#include <rhodes/core/vectorise.hpp>
#include <rhodes/rhs/stencil/sources.hpp>

namespace rhodes::detail {

struct brick {
  triple first;
  triple end;
};

/// Applies a stage's sums to at most `tuning::cpu_tile` slopes. It is compiled once, for all
/// models.
template <real T>
void finish_tile(const stage<T>& work, index_t first, int count, const T* slopes);

template <class Scheme, int Sweep>
class cpu_sweep {
 public:
  using T = typename Scheme::value_type;

  static void run(const sweep_arguments<T>& arguments, const brick& cells) {
    // Copies, so that the compiler knows that no store changes them.
    const sweep_arguments<T> own = arguments;
    const auto equations = *static_cast<const equations_type*>(arguments.equations);
    const sweep_inputs<Scheme> inputs{own, equations, own.work.time()};
    if (own.work.guard.halted()) return;
    vectorised([&] {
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
  static constexpr int fields = width<sweep_value<Scheme, Sweep>>;

  static void run_tile(const sweep_inputs<Scheme>& inputs, const triple& start, int count) {
    const sweep_arguments<T>& arguments = inputs.arguments;
    const index_t cell = arguments.grid.index(start);
    const cell_kind* kinds = arguments.mask != nullptr ? arguments.mask + cell : nullptr;
    const bool clear = clears_sides(arguments.grid, start, Scheme::radius, 1);
    const int first = clear ? min(count, max(0, Scheme::radius - start[0])) : count;
    const int end = max(first, min(count, arguments.grid.cells[0] - Scheme::radius - start[0]));

    T results[fields * tile];
    for (int i = first; i < end; ++i) {
      store_fields(results, tile, i,
                   sweep_cell<Scheme, Sweep>(inputs, open_source<Scheme>{inputs, start, i},
                                             moved(start, 0, i)));
    }
    const auto at_wall = [&](int i) {
      const cell_kind kind = kinds != nullptr ? kinds[i] : cell_kind::open;
      store_fields(results, tile, i,
                   sweep_at_wall<Scheme, Sweep>(inputs, moved(start, 0, i), kind));
    };
    for (int i = 0; i < first; ++i) at_wall(i);
    for (int i = first; kinds != nullptr && i < end; ++i) {
      if (kinds[i] != cell_kind::open) at_wall(i);
    }
    for (int i = end; i < count; ++i) at_wall(i);
    for (int k = 0; k < fields; ++k) {
      finish_tile(arguments.work, cell + k * arguments.grid.size, count, results + k * tile);
    }
  }
};

}  // namespace rhodes::detail
