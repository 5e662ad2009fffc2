// Instantiates a stencil's kernels for one struct of equations.
#pragma once

#include <rhodes/rhs/stencil/program.hpp>
#include <rhodes/rhs/stencil/trip_shapes.hpp>

#ifdef __CUDACC__
#include <rhodes/rhs/stencil/kernels/march.cuh>
#include <rhodes/rhs/stencil/kernels/sweep.cuh>
#include <rhodes/rhs/stencil/kernels/tile.cuh>
#endif

namespace rhodes::detail {

/// A scheme that notes what the equations read, in one trial on the host.
template <class Scheme>
struct probing : Scheme {
  using T = typename Scheme::value_type;
  struct frame_type : frame<T> {
    mutable triple farthest{};
    mutable bool corners = false;
    mutable bool reflects = false;
  };

  RHODES_FN static bool admits(const frame_type& grid, const triple& offset) {
    int axes = 0;
    for (int axis = 0; axis < 3; ++axis) {
      grid.farthest[axis] = max(grid.farthest[axis], max(offset[axis], -offset[axis]));
      axes += offset[axis] != 0 ? 1 : 0;
    }
    grid.corners = grid.corners || axes > 1;
    return true;
  }

  [[nodiscard]] RHODES_FN T read(int /*field*/, const triple& /*offset*/) const { return 1; }
  [[nodiscard]] RHODES_FN T number(int /*slot*/) const { return 1; }
};

inline namespace RHODES_COMPILER {

template <class Scheme, int Sweep, class Equations, class T>
void compile_sweeps(const Equations& equations, stencil_program<T>& program,
                    const typename probing<Scheme>::frame_type& trial) {
  using tag = typename sweeps<Equations>::template tag<Sweep>;
  constexpr bool last = Sweep == sweeps<Equations>::last;
  compiled_sweep<T>& sweep = last ? program.derivative : program.passes.emplace_back();
  sweep.results = {tag::fields, tag::fields + count_fields<tag>};
  if constexpr (!last) sweep.kind = tag::kind;
  if constexpr (last || !std::is_base_of_v<pass<pass_kind::called>, tag>) {
    sweep.cpu = &cpu_sweep<Scheme, Sweep>::run;
    sweep.cells_per_thread = tuning::cells_per_sweeping_thread(count_fields<tag>);
    sweep.gpu = RHODES_KERNEL(sweep_kernel<Scheme, Sweep, T>);
    if constexpr (last) sweep.noisy_gpu = RHODES_KERNEL(sweep_kernel<Scheme, Sweep, T, true>);
    call_sweep<probing<Scheme>, Sweep>(equations, probing<Scheme>{},
                                       cell_site<probing<Scheme>, reading::numbers>(trial, {}, 0));
  }
  if constexpr (!last) compile_sweeps<Scheme, Sweep + 1>(equations, program, trial);
}

template <class Scheme, class Shape, class T>
void compile_trip([[maybe_unused]] stencil_program<T>& program) {
#ifdef __CUDACC__
  using equations = typename Scheme::equations_type;
  if constexpr (Shape::value.levels > 0 && sweeps<equations>::last == 0 &&
                sizeof(equations) <= most_trip_equation_bytes<T>) {
    using plan = trip_plan<Scheme, Shape>;
    if constexpr (plan::lag > 0)
      program.trips.push_back({Shape::value, RHODES_KERNEL(march_kernel<plan, T, equations>)});
    else
      program.trips.push_back({Shape::value, RHODES_KERNEL(tile_kernel<plan, T, equations>)});
  }
#endif
}

template <class Equations, int Dimensions, real T>
stencil_program<T> compile_stencil(const Equations& equations) {
  using compiled = scheme<Equations, T, Dimensions>;
  stencil_program<T> program{.dimensions = Dimensions,
                             .order = compiled::order,
                             .radius = compiled::radius,
                             .corners = compiled::corners,
                             .has_boundary_value = has_boundary_value<compiled>,
                             .has_ghost = walled_source<compiled>::has_ghost,
                             .noise = noise_of_scheme<compiled>,
                             .equations = image_of(equations)};
  if constexpr (requires { Equations::zero_at_obstacles; }) {
    constexpr int count = sizeof(Equations::zero_at_obstacles) / sizeof(const char*);
    program.zero_at_obstacles = {Equations::zero_at_obstacles,
                                 Equations::zero_at_obstacles + count};
  }
  typename probing<compiled>::frame_type trial{};
  for (int axis = 0; axis < 3; ++axis) {
    trial.spacing[axis] = trial.inverse[axis] = trial.inverse_square[axis] = trial.cells[axis] = 1;
    trial.whole.cells[axis] = 1;
  }
  compile_sweeps<compiled, 0>(equations, program, trial);
  program.reach = {trial.farthest, trial.corners, trial.reflects};
  compile_trip<compiled, tuned_shape<compiled, 1, false>>(program);
  compile_trip<compiled, tuned_shape<compiled, 4, false>>(program);
  compile_trip<compiled, tuned_shape<compiled, 1, true>>(program);
  compile_trip<compiled, tuned_shape<compiled, 4, true>>(program);
  compile_trip<compiled, noisy_shape<compiled>>(program);
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
