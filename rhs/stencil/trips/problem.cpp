#include <rhodes/rhs/stencil/trips/problem.hpp>

#include <algorithm>
#include <limits>

namespace rhodes::detail {
namespace {

// Calls `visit(field, rule)` for the first layer of ghosts at each boundary that the grid has.
template <real T>
void for_each_wall(const domain<T>& where, const auto& visit) {
  for (int field = 0; field < where.fields(); ++field) {
    for (int axis = 0; axis < where.dimensions; ++axis) {
      for (int direction = -1; direction <= 1 && !where.grid.wraps[axis]; direction += 2)
        visit(field, where.rule(field, side_number(axis, direction), 0));
      if (where.open_cells < where.grid.size)
        visit(field, where.rule(field, obstacle_number(axis), 0));
    }
  }
}

template <real T>
wall_kind walls_of(const domain<T>& where, field_set spreading) {
  wall_kind found = wall_kind::none;
  const bool may_mirror = where.radius == 1 && !where.corners && where.shares.empty();
  for_each_wall(where, [&](int field, const ghost_rule<T>& rule) {
    const bool mirrors = may_mirror && rule.kind == ghost_kind::constant && rule.terms == 1 &&
                         rule.first == 0 && rule.pinned == pinned_by(rule.weights[0]);
    const bool copies = mirrors && rule.weights[0] == 1 && rule.value == 0;
    found = std::max(found, copies || !has_field(spreading, field) ? wall_kind::insulated
                            : mirrors                              ? wall_kind::mirrors
                                                                   : wall_kind::any);
  });
  const bool is_simple =
      may_mirror && (found != wall_kind::mirrors || rank_in(spreading) <= max_mirrored_fields);
  return found == wall_kind::none || is_simple ? found : wall_kind::any;
}

// Where that is not known, each result reads all that it is given, as far as it may.
template <real T>
std::vector<field_reads> reads_of(const stencil_program<T>& program) {
  if (!program.reach.reads.empty()) return program.reach.reads;
  triple far{};
  std::fill_n(far.items, program.dimensions, program.radius);
  std::vector<field_reads> reads(program.derivative.results.size());
  const auto read_all = [&] {
    field_reads all;
    for (int field = 0; field < std::ssize(reads); ++field) all[field] = far;
    return all;
  };
  for (const compiled_apply<T>& pass : program.passes)
    reads.resize(reads.size() + pass.results.size(), read_all());
  std::fill_n(reads.begin(), program.derivative.results.size(), read_all());
  return reads;
}

field_set read_at_neighbours(std::span<const field_reads> reads) {
  field_set found = 0;
  for (const field_reads& each : reads) {
    for (const auto& [field, far] : each) found |= axes_of(far) != 0 ? field_set{1} << field : 0;
  }
  return found;
}

}  // namespace

template <real T>
std::string obstacle_to_trips(const stencil_program<T>& program, const domain<T>& where) {
  if (std::ranges::count(program.passes, pass_kind::cell, &compiled_apply<T>::kind) <
      std::ssize(program.passes))
    return "a reduction or a called pass needs the whole grid at each stage";
  if (where.fields() > max_trip_fields || std::ssize(program.passes) >= max_trip_applies ||
      program.radius > max_trip_radius)
    return "the stencil has too many fields or passes for a tile, or reaches too far";
  if (std::max(where.padded_size(), where.grid.size * std::ssize(program.derivative.results)) >
      std::numeric_limits<int>::max())
    return "the grid is too large for tiles";
  if (program.corners && where.open_cells < where.grid.size)
    return "a tile does not read diagonal neighbours past a mask";
  bool is_local = true;
  for_each_wall(where, [&](int /*field*/, const ghost_rule<T>& rule) {
    is_local = is_local && rule.kind != ghost_kind::custom && rule.kind != ghost_kind::wrap;
  });
  return is_local ? "" : "a boundary is custom, or periodic for only some fields";
}

template <real T>
trip_problem::trip_problem(const context& ctx, const stencil_program<T>& program,
                           const domain<T>& where)
    : gpu(gpu_of(ctx).properties()),
      dimensions(program.dimensions),
      cells{where.grid.cells[0], where.grid.cells[1], where.grid.cells[2]},
      radius(program.radius),
      corners(program.corners),
      scalar_bytes(sizeof(T)),
      fields(static_cast<int>(program.derivative.results.size())),
      all_fields(where.fields()),
      equation_bytes(static_cast<int>(program.equations.bytes.size())),
      materials(static_cast<int>(std::ranges::count(program.equations.members,
                                                    member_type::per_cell, &named_member::type))),
      may_hold_materials(program.reach.material_axes == 0 &&
                         equation_bytes <= max_held_equation_bytes),
      has_multiplicative_noise(program.noise == noise_kind::multiplicative),
      operations(program.operations > 0 ? program.operations : 12 * all_fields),
      reads(reads_of(program)) {
  for (std::size_t apply = 0, first = fields; apply <= program.passes.size(); ++apply) {
    const bool is_pass = apply < program.passes.size();
    const std::size_t count = is_pass ? program.passes[apply].results.size() : fields;
    form.spreading[apply] =
        read_at_neighbours(std::span(reads).subspan(is_pass ? first : 0, count));
    first += count;
  }
  form.has_mask = where.open_cells < where.grid.size;
  for (int axis = 0; axis < dimensions; ++axis)
    form.wall_axes |= where.grid.wraps[axis] ? 0 : 1U << axis;
  form.walls = walls_of(where, form.all_spreading());
  if (form.walls != wall_kind::any) return;
  // An extrapolated ghost reads further inwards than the stencil that asks for it.
  for (field_reads& each : reads) {
    for (auto& [field, far] : each) {
      for (int& along : far.items) along = along > 0 ? std::max(along, program.order / 2) : 0;
    }
  }
}

// From the last evaluation back. Any derivative may go into any later input.
trip_problem::reach trip_problem::reach_of(int evaluations, bool is_noisy) const {
  std::vector<triple> needed(all_fields);
  field_reads whole_cell;
  for (int field = 0; field < fields; ++field) whole_cell[field] = {};
  for (int turn = 0; turn < evaluations; ++turn) {
    const std::vector<triple> of_results = needed;
    const auto follow = [&](const field_reads& all, const triple& around) {
      for (const auto& [field, far] : all) {
        for (int axis = 0; axis < 3; ++axis)
          needed[field][axis] = std::max(needed[field][axis], around[axis] + far[axis]);
      }
    };
    for (int field = 0; field < fields; ++field) follow(reads[field], of_results[field]);
    if (is_noisy && has_multiplicative_noise) {
      for (int field = 0; field < fields; ++field) follow(whole_cell, of_results[field]);
    }
    for (int field = all_fields - 1; field >= fields; --field) follow(reads[field], needed[field]);
  }
  reach found;
  for (int field = 0; field < all_fields; ++field) {
    if (axes_of(needed[field]) != 0) found.with_halo |= field_set{1} << field;
    for (int axis = 0; axis < 3; ++axis)
      found.halo[axis] = std::max(found.halo[axis], needed[field][axis]);
  }
  return found;
}

template trip_problem::trip_problem(const context&, const stencil_program<float>&,
                                    const domain<float>&);
template trip_problem::trip_problem(const context&, const stencil_program<double>&,
                                    const domain<double>&);
template std::string obstacle_to_trips(const stencil_program<float>&, const domain<float>&);
template std::string obstacle_to_trips(const stencil_program<double>&, const domain<double>&);

}  // namespace rhodes::detail
