// The part of an apply on the CPU that depends on the equations.
#pragma once

#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/rhs/stencil/cpu/tile.hpp>
#include <rhodes/rhs/stencil/sources.hpp>

namespace rhodes::detail {

template <class Scheme>
struct in_columns : Scheme {
  struct frame_type : frame<typename Scheme::value_type> {
    mutable int missed = -1;
    mutable int watched = 0;
  };
};

template <class Scheme, int Apply>
class cpu_apply {
 public:
  using T = typename Scheme::value_type;

  static void run(const apply_arguments<T>& arguments, cell_tile<T>& tile, tile_task task) {
    if (task == tile_task::singly) return run_singly(arguments, tile);
    vectorised([&arguments, &tile, task] {
      // Copies, so that the compiler knows that no store changes them.
      const cpu_apply self(arguments, tile);
      if (task == tile_task::from_columns)
        self.run_columns(tile);
      else if constexpr (Apply == applies<equations_type>::last)
        self.find_amplitudes(arguments);
    });
  }

 private:
  using equations_type = typename Scheme::equations_type;
  using frame_type = typename in_columns<Scheme>::frame_type;
  static constexpr int inputs = applies<equations_type>::fields(Apply);
  static constexpr int offsets =
      offset_numbers{Scheme::dimensions, Scheme::radius, Scheme::corners}.count();

  /// The compiler takes no load from afar out of a branch, and then does not vectorise the loop.
  struct near_columns {
    static constexpr int count = inputs * offsets <= 2048 ? inputs * offsets : 0;

    const T* columns[count + 1];
  };

  struct source {
    [[nodiscard]] RHODES_INLINE T read(int field, const triple& offset) const {
      const int which =
          field * offsets +
          offset_numbers{Scheme::dimensions, Scheme::radius, Scheme::corners}.of(offset);
      const T* const column =
          near_columns::count > 0 ? self.near_.columns[which] : self.tile_.columns[which];
      self.grid_.missed = max(self.grid_.missed, column != self.tile_.stand_in ? -1 : which);
      return column[i];
    }
    [[nodiscard]] RHODES_INLINE T number(int slot) const { return self.numbers_[slot]; }

    const cpu_apply& self;
    index_t i;
  };

  /// Of each cell of the tile. The compiler drops them unless the equations ask.
  struct places {
    places(const frame<T>& grid, const cell_tile<T>& tile) {
      for_each_row(grid, tile.start, tile.count, [this](int first, int end, const triple& at) {
        for (int i = first; i < end; ++i) {
          x[i] = at[0] + i - first;
          y[i] = at[1];
          z[i] = at[2];
        }
      });
      for (int i = tile.count; i < tile.count + spare_lanes; ++i) {
        x[i] = tile.start[0];
        y[i] = tile.start[1];
        z[i] = tile.start[2];
      }
    }

    triple operator[](index_t i) const { return {x[i], y[i], z[i]}; }

    int x[max_tile_cells + spare_lanes];
    int y[max_tile_cells + spare_lanes];
    int z[max_tile_cells + spare_lanes];
  };

  cpu_apply(const apply_arguments<T>& arguments, const cell_tile<T>& tile)
      : equations_(arguments.equations.template of<equations_type>(0)),
        grid_{arguments.grid},
        tile_(tile),
        numbers_(arguments.numbers),
        time_(arguments.work.time()) {
    __builtin_memcpy(&near_, static_cast<const void*>(tile.columns),
                     near_columns::count * sizeof(const T*));
  }

  void run_columns(cell_tile<T>& found) const {
    const places all(grid_, tile_);
    // A `per_cell` array has a border between its rows. Each row overwrites what the last has
    // left in its spare lanes.
    if (grid_.zeros != nullptr) {
      for_each_row(grid_, tile_.start, tile_.count, [&](int first, int end, const triple& at) {
        run_cells<reading::sums>(all, first, end - first, grid_.padded_index(at), found);
      });
    } else {
      run_cells<reading::numbers>(all, 0, tile_.count, 0, found);
    }
  }

  template <reading Reading>
  void run_cells(const places& all, index_t first, int count, index_t padded,
                 cell_tile<T>& found) const {
    int missed = found.missed;
    int watched = found.watched;
    const index_t lanes = in_whole_vectors(count);
#if !defined(__CUDA_ARCH__) && !defined(__clang__)
#pragma GCC ivdep
#endif
    for (index_t i = 0; i < lanes; ++i) {
      grid_.missed = -1;
      grid_.watched = 0;
      const cell_site<in_columns<Scheme>, Reading> site(grid_, all[first + i], time_, padded + i);
      store_fields(
          tile_.results + first + i, index_t{tile_.pitch}, 0,
          call_apply<in_columns<Scheme>, Apply>(equations_, source{*this, first + i}, site));
      missed = max(missed, grid_.missed);
      watched |= grid_.watched;
    }
    found.missed = missed;
    found.watched = watched;
  }

  void find_amplitudes(const apply_arguments<T>& arguments) const {
    const apply_inputs<Scheme> given{arguments, equations_, time_};
    for_each_row(grid_, tile_.start, tile_.count, [&](int first, int end, const triple& at) {
      for (int i = first; i < end; ++i)
        store_fields(tile_.results, tile_.pitch, i,
                     amplitude_in_cell(given, moved(at, 0, i - first)));
    });
  }

  static void run_singly(const apply_arguments<T>& arguments, const cell_tile<T>& tile) {
    const apply_inputs<Scheme> given{arguments, arguments.equations.template of<equations_type>(0),
                                     arguments.work.time()};
    for (int k = 0; k < tile.listed_count; ++k) {
      const triple at = arguments.grid.place_of(tile.first + tile.listed[k]);
      store_fields(tile.results, tile.pitch, tile.listed[k],
                   apply_at_boundary<Scheme, Apply>(given, at, cell_kind::open));
    }
  }

  equations_type equations_;
  frame_type grid_;
  cell_tile<T> tile_;
  near_columns near_;
  const T* numbers_;
  double time_;
};

}  // namespace rhodes::detail
