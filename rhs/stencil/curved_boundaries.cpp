#include <rhodes/rhs/stencil/curved_boundaries.hpp>

#include <rhodes/core/device/threads.hpp>

#include <algorithm>
#include <cmath>
#include <optional>

namespace rhodes::detail {
namespace {

/// The faces on each side that give the slope at one. The nearer count for more, so that the
/// slope does not depend on where the staircase is cut off.
constexpr int faces_in_reach = 15;

class staircase {
 public:
  staircase(const grid& cells, std::array<bool, 3> wraps, const std::vector<std::uint8_t>& mask)
      : cells_(cells), wraps_(wraps), mask_(mask) {}

  /// Empty past a side of the box.
  [[nodiscard]] std::optional<bool> is_solid(const triple& at) const {
    index_t cell = 0;
    for (int axis = cells_.dimensions() - 1; axis >= 0; --axis) {
      const index_t count = cells_.along(axis).cells;
      if (!wraps_[axis] && (at[axis] < 0 || at[axis] >= count)) return {};
      cell = cell * count + (at[axis] % count + count) % count;
    }
    return mask_[cell] == 0;
  }

  /// For the face of an open cell that leads to a solid one.
  [[nodiscard]] double share(const triple& at, int axis, int direction) const {
    double square = 1;
    for (int along = 0; along < cells_.dimensions(); ++along) {
      if (along == axis) continue;
      const triple chord = chord_through(at, moved({}, axis, direction), moved({}, along, 1));
      if (chord[along] <= 0) return 0;
      square += std::pow(
          chord[axis] * cells_.along(axis).spacing / (chord[along] * cells_.along(along).spacing),
          2);
    }
    return 1 / std::sqrt(square);
  }

 private:
  static constexpr int traced = faces_in_reach + 2;
  /// The way along each face of the outline in one plane. It is zero past the outline's end.
  using outline = std::array<triple, 2 * traced + 1>;

  static bool same(const triple& a, const triple& b) { return axes_of(a - b) == 0; }

  void trace(triple at, triple normal, triple tangent, int way, outline& steps) const {
    for (int k = 1; k <= traced; ++k) {
      const std::optional<bool> ahead = is_solid(at + tangent);
      if (!ahead) return;
      if (*ahead) {
        tangent = -1 * std::exchange(normal, tangent);
      } else if (is_solid(at + tangent + normal).value_or(true)) {
        at = at + tangent;
      } else {
        at = at + tangent + normal;
        normal = -1 * std::exchange(tangent, normal);
      }
      steps[traced + way * k] = way * tangent;
    }
  }

  // A smooth boundary turns from a run of faces by a single one, and not straight back.
  static bool has_corner_after(const outline& steps, int k) {
    if (same(steps[k], steps[k + 1])) return false;
    return (same(steps[k - 1], steps[k]) && same(steps[k + 1], steps[k + 2])) ||
           same(steps[k + 2], -1 * steps[k]) || same(steps[k - 1], -1 * steps[k + 1]);
  }

  [[nodiscard]] triple chord_through(const triple& at, const triple& normal,
                                     const triple& tangent) const {
    outline steps{};
    steps[traced] = tangent;
    triple chord = (faces_in_reach + 1) * tangent;
    for (const int way : {-1, 1}) trace(at, normal, way * tangent, way, steps);
    for (const int way : {-1, 1}) {
      for (int k = traced + way; std::abs(k - traced) <= faces_in_reach; k += way) {
        if (has_corner_after(steps, way > 0 ? k - 1 : k) || same(steps[k], -1 * tangent)) break;
        chord = chord + (faces_in_reach + 1 - std::abs(k - traced)) * steps[k];
      }
    }
    return chord;
  }

  const grid& cells_;
  std::array<bool, 3> wraps_;
  const std::vector<std::uint8_t>& mask_;
};

face_shares shares_at(const staircase& walls, const triple& at, int dimensions) {
  face_shares shares{255, 255, 255};
  for (int axis = 0; axis < dimensions; ++axis) {
    double sum = 0;
    int faces = 0;
    for (const int direction : {-1, 1}) {
      if (!walls.is_solid(moved(at, axis, direction)).value_or(false)) continue;
      sum += walls.share(at, axis, direction);
      ++faces;
    }
    if (faces > 0)
      shares[axis] = static_cast<std::uint8_t>(std::max(1L, std::lround(255 * sum / faces)));
  }
  return shares;
}

}  // namespace

std::vector<face_shares> shares_of_faces(const grid& cells, std::array<bool, 3> wraps,
                                         const std::vector<std::uint8_t>& mask) {
  const staircase walls(cells, wraps, mask);
  const index_t rows = std::max<index_t>(cells.y.cells, 1);
  std::vector<face_shares> all(mask.size(), {255, 255, 255});
#pragma omp parallel for num_threads(usual_threads()) if (mask.size() > 1 << 16)
  for (index_t cell = 0; cell < std::ssize(mask); ++cell) {
    const triple at{static_cast<int>(cell % cells.x.cells),
                    static_cast<int>(cell / cells.x.cells % rows),
                    static_cast<int>(cell / cells.x.cells / rows)};
    if (mask[cell] != 0) all[cell] = shares_at(walls, at, cells.dimensions());
  }
  return all;
}

}  // namespace rhodes::detail
