// A stencil's program, from a struct of equations.
#pragma once

#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/kernel_list.hpp>
#include <rhodes/rhs/time_probe.hpp>

#include <algorithm>

namespace rhodes::detail {

/// A scheme that notes what the equations read, in one trial on the host.
template <class Scheme>
struct probing : Scheme {
  using T = typename Scheme::value_type;
  struct frame_type : frame<T> {
    mutable triple farthest{};
    mutable bool corners = false;
    mutable bool reflects = false;
    mutable bool skews = false;
    mutable unsigned material_axes = 0;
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

  RHODES_FN static void mark_time() { time_mark<typename Scheme::equations_type>::leave(); }

  [[nodiscard]] RHODES_FN T read(int field, const triple& offset) const {
    if (field_axes != nullptr) field_axes[field] |= axes_of(offset);
    return static_cast<T>(values.read(field, offset));
  }
  [[nodiscard]] RHODES_FN T number(int slot) const { return static_cast<T>(values.number(slot)); }

  /// An apply's results on a grid of unit spacing, whose frame takes the notes.
  template <int Apply>
  auto run(const typename Scheme::equations_type& equations, frame_type& grid) const {
    for (int axis = 0; axis < 3; ++axis) {
      grid.spacing[axis] = grid.inverse[axis] = grid.inverse_square[axis] = grid.cells[axis] = 1;
      grid.whole.cells[axis] = 1;
      grid.first[axis] = values.number(-2 - axis);
    }
    return call_apply<probing, Apply>(
        equations, *this, cell_site<probing, reading::numbers>(grid, {}, values.number(-1)));
  }

  boundary_trial values{};
  unsigned* field_axes = nullptr;
};

/// With parameters that the trial draws, since any may be set later.
template <class Scheme, int Apply>
double pass_on_trial(typename Scheme::equations_type equations, const boundary_trial& values,
                     int result) {
  int number = 100;
  auto visit = [&]<class Member>(std::string_view /*name*/, Member& member) {
    if constexpr (!std::is_same_v<Member, int>)
      member = static_cast<Member>(values.number(number++));
  };
  if constexpr (requires { equations.parameters(visit); }) equations.parameters(visit);
  typename probing<Scheme>::frame_type grid{};
  auto found = probing<Scheme>{{}, values}.template run<Apply>(equations, grid);
  return part(found, result);
}

inline namespace RHODES_COMPILER {

template <class Scheme, int Apply, class Equations, class T>
void compile_applies(const Equations& equations, stencil_program<T>& program,
                     typename probing<Scheme>::frame_type& trial, const struct_compiler& code) {
  using tag = typename applies<Equations>::template tag<Apply>;
  constexpr bool last = Apply == applies<Equations>::last;
  compiled_apply<T>& apply = last ? program.derivative : program.passes.emplace_back();
  apply.results = {tag::fields, tag::fields + count_fields<tag>};
  if constexpr (!last) apply.kind = tag::kind;
  if constexpr (last || !std::is_base_of_v<pass<pass_kind::called>, tag>) {
    list_apply<Scheme, Apply, last>(apply, code);
    probing<Scheme>{{}, {}, program.reach.field_axes.data()}.template run<Apply>(equations, trial);
    if constexpr (!last) apply.on_trial = std::bind_front(pass_on_trial<Scheme, Apply>, equations);
  }
  if constexpr (!last) compile_applies<Scheme, Apply + 1>(equations, program, trial, code);
}

/// A file that nvcc does not compile takes its GPU code from `gpu_code`, if there is one.
template <class Equations, int Dimensions, real T>
stencil_program<T> compile_stencil(const Equations& equations, jit_module* gpu_code = nullptr) {
  using Scheme = scheme<Equations, T, Dimensions>;
  static_assert(
      !requires { requires Equations::coordinates != coordinates::cartesian; },
      "other coordinates need traced_stencil");
  stencil_program<T> program{.dimensions = Dimensions,
                             .order = Scheme::order,
                             .radius = Scheme::radius,
                             .corners = Scheme::corners,
                             .has_boundary_value = has_boundary_value<Scheme>,
                             .has_ghost = bounded_source<Scheme>::has_ghost,
                             .noise = noise_of_scheme<Scheme>,
                             .equations = image_of(equations)};
  program.template take_field_lists<Equations>();
  const auto code = RHODES_WITH_TYPES(struct_compiler(gpu_code), Scheme, T);
  typename probing<Scheme>::frame_type trial{};
  program.reach.field_axes.resize(applies<Equations>::inputs(applies<Equations>::last));
  compile_applies<Scheme, 0>(equations, program, trial, code);
  program.reach = {trial.farthest, trial.corners,       trial.reflects,
                   trial.skews,    trial.material_axes, program.reach.field_axes};
  program.time.use.is_unseen =
      time_mark<Equations>::is_set() || program.has_boundary_value || program.has_ghost ||
      std::ranges::count(program.passes, pass_kind::called, &compiled_apply<T>::kind) > 0;
  program.actions = actions_of_scheme<Scheme>;
  program.noise = noise_with(program.noise, program.actions);
  if constexpr (actions_of_scheme<Scheme>.any()) list_stencil_actions<Scheme>(program, code);
  list_temporal_blocks<Scheme>(program, code);
  list_trips(program, code);
  return program;
}

}  // namespace RHODES_COMPILER
}  // namespace rhodes::detail
