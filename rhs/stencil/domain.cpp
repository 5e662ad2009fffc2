#include <rhodes/rhs/stencil/domain.hpp>

#include <rhodes/rhs/stencil/curved_boundaries.hpp>
#include <rhodes/rhs/stencil/lagrange.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace rhodes::detail {
namespace {

template <real T>
void check_fit(const grid& cells, const stencil_program<T>& program) {
  require(cells.dimensions() == program.dimensions, "the model is for a grid in ",
          program.dimensions, "D, and this one is in ", cells.dimensions(), "D");
  const int fewest = program.min_cells();
  for (int axis = 0; axis < 3; ++axis) {
    const int reach = program.reach.farthest[axis];
    const bool present = axis < program.dimensions;
    require(present || reach == 0, "the equations read along ", axis_name(axis),
            ", which a grid in ", program.dimensions, "D does not have");
    require(reach <= program.radius, "the equations read ", reach,
            " cells away, past their radius of ", program.radius,
            ": give them `static constexpr int radius = ", reach, ";`");
    require(!present || cells.along(axis).cells >= fewest,
            "the grid is smaller than the stencil: it has ", cells.along(axis).cells,
            " cells along ", axis_name(axis), ", and needs at least ", fewest);
  }
  require(
      program.corners || !program.reach.corners,
      "the equations read diagonal neighbours: give them `static constexpr bool corners = true;`");
  std::set<std::string> names(program.derivative.results.begin(), program.derivative.results.end());
  std::size_t count = program.derivative.results.size();
  for (const compiled_apply<T>& each : program.passes) {
    names.insert(each.results.begin(), each.results.end());
    count += each.results.size();
  }
  require(names.size() == count, "two of the model's fields have the same name");
}

// Calls `visit(first)` with the first index of every line of `count` values that are `stride`
// apart.
void for_each_line(index_t size, index_t stride, index_t count, const auto& visit) {
  for (index_t outer = 0; outer < size; outer += stride * count) {
    for (index_t inner = 0; inner < stride; ++inner) visit(outer + inner);
  }
}

// A parameter in a ghost cell. A conductivity that jumps beside a boundary must not turn negative
// on it, nor may a thin coating be taken for a slope, which would close the boundary.
double past_side(const double* edge, index_t inward, int layer, int order, bool never_negative) {
  const double rise = edge[inward] - edge[0];
  if (never_negative && std::abs(rise) > edge[0] / 10 &&
      (edge[2 * inward] - edge[inward]) / rise < 0.5)
    return edge[0];
  order = std::min(order, max_ghost_terms);
  double ghost = 0;
  for (int cell = 0; cell < order; ++cell)
    ghost += lagrange(order, cell, -1.0 - layer).value * edge[cell * inward];
  return never_negative && layer == 0 ? std::max(ghost, -edge[0]) : ghost;
}

}  // namespace

template <real T>
domain<T>::domain(const rhodes::grid& cells, const stencil_program<T>& program,
                  const stencil_options& options)
    : dimensions(program.dimensions),
      radius(program.radius),
      order(program.order),
      corners(program.corners) {
  grid.size = cells.cells();
  check_fit(cells, program);
  require(options.mask.empty() || std::ssize(options.mask) == grid.size, "the mask has ",
          options.mask.size(), " values, but the grid has ", grid.size, " cells");
  open_cells = grid.size - std::ranges::count(options.mask, 0);
  require(open_cells > 0, "the mask leaves no cell open: 0 takes a cell out of the domain");
  require(open_cells == grid.size || dimensions == 1 ||
              !(program.reach.reflects || program.reach.skews),
          program.reach.reflects ? "biharmonic" : "a slope along a face",
          " would leak at a mask's corners: make the inner derivative an auxiliary field, as "
          "cahn_hilliard does");
  rules = ghost_rules(cells, program, options);

  const int fields = static_cast<int>(program.all_fields().size());
  grid.margin = cells.margin();
  index_t stride = 1;
  index_t padded_stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const bool present = axis < dimensions;
    const double spacing = present ? cells.along(axis).spacing : 1;
    const int border = present ? radius : 0;
    grid.cells[axis] = present ? static_cast<int>(cells.along(axis).cells) : 1;
    grid.stride[axis] = stride;
    grid.padded_stride[axis] = padded_stride;
    grid.padded_first += border * padded_stride;
    stride *= grid.cells[axis];
    padded_stride *= grid.cells[axis] + 2 * border;
    grid.first[axis] = cells.position(axis, 0);
    grid.spacing[axis] = spacing;
    grid.inverse[axis] = static_cast<T>(1 / spacing);
    grid.inverse_square[axis] = static_cast<T>(1 / (spacing * spacing));
    require(std::isnormal(grid.inverse_square[axis]), "the spacing ", spacing,
            " is out of range for this precision");
    grid.wraps[axis] = true;
    bool any_wraps = false;
    for (int field = 0; field < fields; ++field) {
      const bool wraps = rule(field, side_number(axis, -1), 0).kind == ghost_kind::wrap;
      grid.wraps[axis] = grid.wraps[axis] && wraps;
      any_wraps = any_wraps || wraps;
    }
    if (any_wraps && !grid.wraps[axis]) partly_periodic |= program.reach.material_axes & 1U << axis;
    grid.whole.cells[axis] = grid.cells[axis];
    grid.whole.wraps[axis] = grid.wraps[axis];
  }
  for (int k = 0; k < fields * dimensions && open_cells < grid.size && shares.empty(); ++k) {
    const ghost_rule<T>& wall = rule(k / dimensions, obstacle_number(k % dimensions), 0);
    const bool has_flux =
        wall.kind == ghost_kind::varying || wall.value != 0 || wall.weights[0] != 1;
    if (wall.kind != ghost_kind::custom && wall.pinned != 1 && has_flux)
      shares = shares_of_faces(cells, {grid.wraps[0], grid.wraps[1], grid.wraps[2]}, options.mask);
  }
}

template <real T>
index_t domain<T>::padded_place(index_t cell) const {
  return grid.padded_index(grid.place_of(cell));
}

template <real T>
std::vector<double> domain<T>::padded(const std::vector<double>& values) const {
  require(partly_periodic == 0, "the equations read an array of parameters across ",
          axis_name(std::countr_zero(partly_periodic)),
          ", which is periodic for only some fields: make all periodic there, or none");
  const index_t size = padded_size();
  std::vector<double> all(size);
  for (index_t cell = 0; cell < grid.size; cell += grid.cells[0])
    std::copy_n(&values[cell], grid.cells[0], &all[padded_place(cell)]);
  const bool never_negative = std::ranges::min(values) >= 0;
  for (int axis = 0; axis < dimensions; ++axis) {
    const index_t stride = grid.padded_stride[axis];
    const index_t count = grid.cells[axis];
    const auto extend = [&](double* edge, index_t inward) {
      for (int layer = 0; layer < radius; ++layer) {
        edge[-(layer + 1) * inward] = grid.wraps[axis]
                                          ? edge[(count - 1 - layer) * inward]
                                          : past_side(edge, inward, layer, order, never_negative);
      }
    };
    for_each_line(size, stride, count + 2 * radius, [&](index_t first) {
      extend(&all[first + radius * stride], stride);
      extend(&all[first + (radius + count - 1) * stride], -stride);
    });
  }
  return all;
}

template <real T>
std::vector<cell_kind> domain<T>::classify(const std::vector<std::uint8_t>& mask) const {
  std::vector<cell_kind> solids(mask.size());
  std::ranges::transform(mask, solids.begin(), [](std::uint8_t open) {
    return open != 0 ? cell_kind::open : cell_kind::solid;
  });
  std::vector<cell_kind> kinds = solids;
  for (int axis = 0; axis < dimensions && !mask.empty(); ++axis) {
    // With corners, each axis spreads what the one before it has reached.
    if (corners) solids = kinds;
    for (index_t cell = 0; cell < grid.size; ++cell) {
      if (solids[cell] == cell_kind::open) continue;
      const auto i = static_cast<int>(cell / grid.stride[axis] % grid.cells[axis]);
      for (int step = -radius; step <= radius; ++step) {
        cell_kind& near = kinds[cell + (grid.wrapped(axis, i + step) - i) * grid.stride[axis]];
        near = std::max(near, cell_kind::near_solid);
      }
    }
  }
  return kinds;
}

template <real T>
std::vector<triple> domain<T>::boundary_cells(const std::vector<cell_kind>& kinds) const {
  std::vector<triple> cells;
  if (kinds.empty() && std::ranges::count(grid.wraps, false) == 0) return cells;
  for (triple at{}; at[2] < grid.cells[2]; ++at[2]) {
    for (at[1] = 0; at[1] < grid.cells[1]; ++at[1]) {
      for (at[0] = 0; at[0] < grid.cells[0]; ++at[0]) {
        if (!clears_sides(grid, at, radius) ||
            (!kinds.empty() && kinds[grid.index(at)] == cell_kind::near_solid))
          cells.push_back(at);
        else if (kinds.empty())
          at[0] = std::max(at[0], grid.cells[0] - radius - 1);
      }
    }
  }
  return cells;
}

template struct domain<float>;
template struct domain<double>;

}  // namespace rhodes::detail
