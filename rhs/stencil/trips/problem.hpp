// All that the shapes of a stencil's trips depend on.
#pragma once

#include <rhodes/rhs/stencil/slab.hpp>
#include <rhodes/rhs/stencil/trips/arguments.hpp>

namespace rhodes::detail {

struct trip_problem {
  /// For a stencil that has no `obstacle_to_trips`. `part` is null unless it is split.
  template <real T>
  trip_problem(const context& ctx, const stencil_program<T>& program, const domain<T>& where,
               const slab<T>* part);

  /// What so many evaluations in a row need around a cell.
  struct reach {
    triple halo{};
    field_set with_halo = 0;
  };
  [[nodiscard]] reach reach_of(int evaluations, bool is_noisy) const;
  [[nodiscard]] double size() const { return static_cast<double>(cells[0]) * cells[1] * cells[2]; }

  gpu_properties gpu;
  int dimensions;
  triple cells;
  int radius;
  bool corners;
  int scalar_bytes;
  int fields;
  int all_fields;
  int equation_bytes;
  int materials;  ///< `per_cell` parameters.
  bool may_hold_materials;
  bool has_multiplicative_noise;
  double listed_share = 0;  ///< Of the cells: those that have a boundary in reach.
  int operations;
  /// Of a grid across ranks, the planes of ghosts that a trip may have. `cells` are then those of
  /// the largest part.
  int max_ghost_planes = 0;
  trip_form form;                    ///< As far as the model settles it.
  std::vector<field_reads> reads;    ///< For each field.
  std::vector<field_reads> reduced;  ///< For each result of a reduction.
};

/// Empty if there is none.
template <real T>
std::string obstacle_to_trips(const stencil_program<T>& program, const domain<T>& where,
                              const slab<T>* part);

}  // namespace rhodes::detail
