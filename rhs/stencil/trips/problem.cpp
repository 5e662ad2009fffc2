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
  field_reads all;
  const auto add_fields = [&](const compiled_apply<T>& apply) {
    for (std::size_t k = 0; k < apply.results.size(); ++k) all.emplace(all.size(), far);
  };
  add_fields(program.derivative);
  std::vector<field_reads> reads;
  for (const compiled_apply<T>& pass : program.passes) {
    reads.insert(reads.end(), pass.results.size(), all);
    if (!is_reduction(pass.kind)) add_fields(pass);
  }
  reads.insert(reads.begin(), program.derivative.results.size(), all);
  return reads;
}

// Adds what a result reads, where it is itself needed so far `around` a cell.
void follow(const field_reads& all, const triple& around, std::vector<triple>& needed) {
  for (const auto& [field, far] : all) {
    for (int axis = 0; axis < 3; ++axis)
      needed[field][axis] = std::max(needed[field][axis], around[axis] + far[axis]);
  }
}

// An extrapolated ghost reads further inwards than the stencil that asks for it.
void widen(std::vector<field_reads>& reads, int least) {
  for (field_reads& each : reads) {
    for (auto& [field, far] : each) {
      for (int& along : far.items) along = along > 0 ? std::max(along, least) : 0;
    }
  }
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
std::string obstacle_to_trips(const stencil_program<T>& program, const domain<T>& where,
                              const slab<T>* part) {
  if (std::ranges::count(program.passes, pass_kind::called, &compiled_apply<T>::kind) > 0)
    return "a called pass needs the whole grid at each stage";
  if (part != nullptr &&
      std::ranges::any_of(program.passes, is_reduction, &compiled_apply<T>::kind))
    return "a reduction needs all ranks at each stage";
  if (part != nullptr && part->depth() == 0) return "some ranks have no planes";
  if (where.fields() > max_trip_fields || std::ssize(program.passes) >= max_trip_applies ||
      program.radius > max_trip_radius)
    return "the stencil has too many fields or passes for a tile, or reaches too far";
  const int axis = where.dimensions - 1;
  const index_t planes =
      part != nullptr ? part->most_planes() + 2 * part->depth() : where.grid.cells[axis];
  if (std::max((planes + 2 * where.radius) * where.grid.padded_stride[axis],
               planes * where.grid.stride[axis] * std::ssize(program.derivative.results)) >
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
                           const domain<T>& where, const slab<T>* part)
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
      operations(program.operations > 0 ? program.operations : 12 * all_fields) {
  const std::vector<field_reads> of_results = reads_of(program);
  reads.assign(of_results.begin(), of_results.begin() + fields);
  form.spreading[program.passes.size()] = read_at_neighbours(reads);
  for (std::size_t apply = 0, first = fields; apply < program.passes.size(); ++apply) {
    const compiled_apply<T>& pass = program.passes[apply];
    const auto own = std::span(of_results).subspan(first, pass.results.size());
    form.spreading[apply] = read_at_neighbours(own);
    std::ranges::copy(own, std::back_inserter(is_reduction(pass.kind) ? reduced : reads));
    first += own.size();
  }
  if (part != nullptr) {
    form.is_split = true;
    cells[dimensions - 1] = part->most_planes();
    max_ghost_planes = part->depth();
  }
  form.has_mask = where.open_cells < where.grid.size;
  for (int axis = 0; axis < dimensions; ++axis)
    form.wall_axes |= where.grid.wraps[axis] ? 0 : 1U << axis;
  form.walls = walls_of(where, form.all_spreading());
  if (form.walls != wall_kind::any) return;
  widen(reads, program.order / 2);
  widen(reduced, program.order / 2);
}

// From the last evaluation back. Any derivative may go into any later input.
trip_problem::reach trip_problem::reach_of(int evaluations, bool is_noisy) const {
  std::vector<triple> needed(all_fields);
  field_reads whole_cell;
  for (int field = 0; field < fields; ++field) whole_cell[field] = {};
  for (int turn = 0; turn < evaluations; ++turn) {
    const std::vector<triple> of_results = needed;
    for (int field = 0; field < fields; ++field) follow(reads[field], of_results[field], needed);
    if (is_noisy && has_multiplicative_noise) {
      for (int field = 0; field < fields; ++field) follow(whole_cell, of_results[field], needed);
    }
    for (const field_reads& each : reduced) follow(each, {}, needed);
    for (int field = all_fields - 1; field >= fields; --field)
      follow(reads[field], needed[field], needed);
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
                                    const domain<float>&, const slab<float>*);
template trip_problem::trip_problem(const context&, const stencil_program<double>&,
                                    const domain<double>&, const slab<double>*);
template std::string obstacle_to_trips(const stencil_program<float>&, const domain<float>&,
                                       const slab<float>*);
template std::string obstacle_to_trips(const stencil_program<double>&, const domain<double>&,
                                       const slab<double>*);

}  // namespace rhodes::detail
