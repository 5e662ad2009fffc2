// The tuning constants of linalg/, measured on an H100 and an H200.
#pragma once

#include <rhodes/core/compiler.hpp>

namespace rhodes::detail {

/// `Side` by `Side` threads, each of which holds `Tiles` by `Tiles` entries.
template <int Side, int Tiles>
struct square {};

template <class... Squares>
struct team_shapes {};

/// A warp that holds `Tiles` by `Tiles` tiles for the tensor cores. `Warps` on a multiprocessor
/// bounds its registers.
template <int Tiles, int Warps>
struct panel {};

inline constexpr int tile_side = 8;

/// Of a block that holds such teams.
RHODES_FN constexpr int team_threads(int side) { return side < 8 ? 64 : side * side; }

namespace tuning {

/// A matrix takes the first shape that holds it. A triangle needs one more row, for y.
template <real T>
using triangle_teams = stl::conditional_t<
    sizeof(T) == sizeof(float),
    team_shapes<square<1, 3>, square<1, 5>, square<2, 5>, square<4, 5>, square<4, 9>, square<8, 7>,
                square<8, 9>, square<8, 13>, square<8, 17>, square<16, 13>, square<16, 17>>,
    team_shapes<square<1, 3>, square<1, 5>, square<2, 5>, square<4, 5>, square<4, 9>, square<8, 7>,
                square<8, 9>, square<8, 13>, square<16, 9>, square<16, 13>>>;

template <real T>
using square_teams = stl::conditional_t<
    sizeof(T) == sizeof(float),
    team_shapes<square<1, 2>, square<1, 3>, square<1, 4>, square<2, 4>, square<4, 4>, square<4, 6>,
                square<4, 8>, square<8, 6>, square<8, 8>, square<8, 10>, square<8, 13>,
                square<16, 8>, square<16, 10>, square<16, 13>>,
    team_shapes<square<1, 2>, square<1, 3>, square<2, 2>, square<2, 4>, square<4, 4>, square<4, 6>,
                square<4, 8>, square<8, 6>, square<8, 8>, square<8, 10>, square<16, 7>,
                square<16, 8>, square<16, 10>>>;

/// For a log-determinant or a log-density, on the one architecture where they were measured.
template <real T>
using panel_teams = stl::conditional_t<
    sizeof(T) == sizeof(float),
    team_shapes<panel<7, 20>, panel<9, 16>, panel<11, 12>, panel<13, 8>>,
    team_shapes<panel<5, 24>, panel<7, 16>, panel<9, 12>, panel<11, 8>, panel<13, 8>>>;
inline constexpr int panel_architecture = 90;

/// A matrix fills all but this many of a team's rows of tiles, or it takes a smaller team.
inline constexpr int open_square_tiles = 3;
inline constexpr int open_panel_tiles = 2;

template <int... Sides, int... Tiles>
RHODES_FN constexpr bool leave_few_open(team_shapes<square<Sides, Tiles>...> /*shapes*/) {
  int min_rows = 1;
  return ((Sides * (Tiles - open_square_tiles) <= min_rows && (min_rows = Sides * Tiles + 1) > 0) &&
          ...);
}
static_assert(leave_few_open(square_teams<float>{}) && leave_few_open(square_teams<double>{}));

/// Right-hand sides that one team of lanes substitutes together, if there are several.
template <real T>
inline constexpr int sides_together = 32 / sizeof(T);

/// A multiprocessor's share of blocks whose threads each hold this many bytes of a matrix, or 0 for
/// the compiler's choice. Near a step in the count of registers, a few spills cost less than a
/// block.
RHODES_FN constexpr int least_blocks(int threads, index_t bytes) {
  return bytes < 320 || bytes > 512 ? 0 : 65536 / threads / (bytes <= 400 ? 128 : 168);
}

// Whether to call the vendor for one member after another, and not for the batch.
constexpr bool factors_singly(int n, index_t count) { return count * 384 <= n; }
constexpr bool pivots_singly(int n, index_t count) { return count * 80 <= n; }
constexpr bool substitutes_singly(int n, int sides, index_t count) {
  return count * (sides == 1 || count == 1 ? 256 : 2048) <= n;
}

/// cuBLAS is faster for a few long vectors, and where it can fill the GPU with products in double.
template <real T>
constexpr bool substitutes_in_registers(int n, int sides, index_t count) {
  if (n > 512 || (sides == 1 && substitutes_singly(n, sides, count))) return false;
  return sizeof(T) == sizeof(float) || n <= 288 || sides < 64 || count * sides < 12'000;
}

/// Of a Cholesky factor that is too large for the chip. It is a multiple of 32.
inline constexpr int panel_columns = 96;

/// Bounds on workspaces: for the vendor's libraries, which need many members to fill the GPU, and
/// for the factors that `solve` passes from one kernel to the next.
inline constexpr double vendor_chunk_bytes = 1 << 30;
constexpr double solve_chunk_bytes(int n) { return n <= 160 ? 128 << 20 : vendor_chunk_bytes; }

/// Operations that a CPU thread takes at a time.
inline constexpr double cpu_matrix_grain = 2e5;

}  // namespace tuning
}  // namespace rhodes::detail
