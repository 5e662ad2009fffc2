#pragma once

#include <rhodes/rhs/stencil/frame.hpp>
#include <rhodes/rhs/stencil/grid.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace rhodes::detail {

/// A mask's staircase has more area than the boundary that it stands for. A face's share is the
/// component across it of the boundary's normal, which is estimated from the staircase nearby. A
/// boundary that follows the grid has all of each face, up to its corners.
std::vector<face_shares> shares_of_faces(const grid& cells, std::array<bool, 3> wraps,
                                         const std::vector<std::uint8_t>& mask);

}  // namespace rhodes::detail
