// Any stages of any explicit tableau, or several of its steps, in one trip through memory, for each
// member of a batch. It is compiled for one `trip_form`.
//
// A tile that streams takes in a plane at a time. Each apply then runs `radius` planes behind the
// one before it, and keeps the planes between in registers.
#pragma once

#include <rhodes/core/device/warp.cuh>
#include <rhodes/methods/series_ahead.cuh>
#include <rhodes/rhs/stencil/kernels/trip_listed.cuh>
#include <rhodes/rhs/stencil/kernels/trip_sources.cuh>
#include <rhodes/rhs/stencil/kernels/trip_sums.cuh>
#include <rhodes/rhs/stencil/kernels/trip_window.cuh>

namespace rhodes::detail {

template <class Plan>
class tile_trip {
 public:
  using T = typename Plan::value_type;
  using equations_type = typename Plan::equations_type;

  /// What a thread keeps from one turn to the next.
  struct lasting {
    cell_marks<Plan::cells> marks{};  ///< Of a tile that does not stream.
    series_ahead<equations_type> series;
    bool has_taps = false;
  };

  __device__ __forceinline__ tile_trip(const trip_arguments<T>& arguments,
                                       const tile_place<Plan>& place, int turn, const lasting& kept)
      : arguments_(arguments),
        work_(arguments.work),
        place_(place),
        kept_(kept),
        stored_equations_(work_.members.equations.template of<equations_type>(place.member)),
        equations_(stored_equations_),
        steps_(is_attempt ? work_.members.gates[place.member] : work_.steps),
        is_swapped_(turn % 2 == 1) {
    steps_.first += turn * arguments.steps_per_turn;
    if constexpr (is_attempt) {
      const auto& marks = *reinterpret_cast<const attempt_marks*>(
          reinterpret_cast<const char*>(work_.marks) + place.member * work_.members.gates.stride);
      is_swapped_ = marks.is_swapped != 0;
      keeps_stages_ = marks.keeps_stages != 0;
    } else {
      bound_ = static_cast<T>(work_.guard->bound);
    }
  }

  /// False if it has nothing to do, now or later.
  __device__ __forceinline__ bool run(lasting& kept) {
    const step_guard guard{work_.obeys_guard ? work_.guard : nullptr, nullptr, steps_.first};
    if (is_attempt ? steps_.count == 0 : guard.halted()) return false;
    if constexpr (Plan::streams)
      stream();
    else
      take_tile();
    kept.series = kept_.series;
    if (outside_ != 0 && work_.obeys_guard) guard.halt();
    if constexpr (is_attempt && is_last) store_errors();
    return true;
  }

 private:
  using scheme = typename Plan::scheme;
  using patch = patch_values<Plan>;
  using sums = trip_sums<Plan>;
  static constexpr bool is_attempt = Plan::form.is_attempt;
  static constexpr bool is_last = Plan::group.is_last();
  static constexpr int first_stage = Plan::group.first;
  static constexpr int end_stage = Plan::group.end;
  static constexpr int stages = end_stage - first_stage;
  static constexpr int lag = Plan::lag;
  static constexpr int streamed_steps = Plan::form.streamed_steps;
  static constexpr int exchanges_per_step = stages * Plan::form.exchanges();
  static constexpr int windows = Plan::form.windows();
  static constexpr int shared_values = Plan::form.shared_values(Plan::all_fields);

  struct plane_place {
    int number;     ///< Within the grid.
    int unwrapped;  ///< The same, if it is owned.
    bool is_owned;
  };

  struct step_in_hand {
    index_t number;
    T dt;
    int earlier_stages = 0;  ///< In a trip that streams.
  };

  __device__ __forceinline__ void take_tile() {
    patch values = load(behind(0));
    values.marks = kept_.marks;
    constexpr bool may_repeat = !is_attempt && first_stage == 0 && is_last;
    RHODES_ROLLED
    for (int step = 0; step < (may_repeat ? arguments_.steps_per_turn : 1); ++step) {
      look_up_series(steps_.first + step, 1);
      take_step<0>(values, {steps_.first + step, static_cast<T>(steps_.grid.dt)});
      if (Plan::form.fills_taps && kept_.has_taps) tap(values, steps_.first + step);
    }
    finish(values, behind(0));
  }

  template <int Stage = first_stage>
  __device__ __forceinline__ static double fraction_of(int stage) {
    constexpr double own = Plan::group.fractions[Stage];
    if constexpr (Stage + 1 < end_stage)
      return stage == Stage ? own : fraction_of<Stage + 1>(stage);
    return own;
  }

  // For so many steps together.
  __device__ __forceinline__ void look_up_series(index_t first, int steps) {
    kept_.series.begin_step(equations_, steps * stages, [&](int later, int stage) {
      return steps_.grid.at(first + later * steps + stage / stages,
                            fraction_of(first_stage + stage % stages));
    });
  }

  __device__ __forceinline__ void tap(const patch& values, index_t step) const {
    const step_taps<T>& taps = work_.taps;
    T* const row = taps.row_after(static_cast<int>(step - work_.steps.first), Plan::fields);
    if (row == nullptr) return;
    int places[Plan::cells];
    Plan::for_each_cell([&](int cell) { places[cell] = place_.tapped_place(cell); });
    Plan::for_each_value([&](int cell, int field) {
      store_if(places[cell] >= 0, row + field * taps.sites + places[cell],
               vec<T, 1>{values.start[field][cell]});
    });
  }

  __device__ __forceinline__ void stream() {
    constexpr int unroll = Plan::form.unroll;
    plane_ = place_.origin[Plan::section_axes];
    wrapped_plane_ = modulo(plane_, planes());
    patch next = load(behind(0));
    static_assert(streamed_steps * stages <= warp_lanes);
    look_up_series(steps_.first, streamed_steps);
    RHODES_ROLLED
    while (plane_ < place_.end_plane + windows * lag) {
      RHODES_UNROLL
      for (int turn = 0; turn < unroll; ++turn) take_plane(next);
    }
  }

  __device__ __forceinline__ void take_plane(patch& next) {
    const int end = place_.end_plane + arguments_.axes[Plan::section_axes].halo;
    patch values = next;
    if (plane_ + 1 < end) next = load(behind(-1));
    if constexpr (Plan::form.prefetches) {
      constexpr int ahead = 3;
      if (plane_ + ahead < end && wrapped_plane_ + ahead < planes())
        prefetch({wrapped_plane_ + ahead, 0, behind(-ahead).is_owned});
    }
    shown_from_ ^= shared_values;
    show_windows<0, 0>();
    __syncthreads();
    take_streamed_steps<0>(values);
    finish(values, behind(windows * lag));
    ++plane_;
    wrapped_plane_ = wrapped_plane_ + 1 < planes() ? wrapped_plane_ + 1 : 0;
  }

  // What each window is about to have in its middle.
  template <int Window, int Apply>
  __device__ __forceinline__ void show_windows() const {
    if constexpr (Window < windows) {
      constexpr field_set fields = shown_fields<Plan, Apply>;
      show<fields>(windows_[Window].inputs[lag + 1], Window);
      show_windows<Window + (fields != 0 ? 1 : 0), (Apply + 1) % (Plan::last_apply + 1)>();
    }
  }

  // A short trip starts with steps that add nothing, so that its own round as all others do.
  template <int Step>
  __device__ __forceinline__ void take_streamed_steps(patch& values) {
    const int step = streamed_steps > 1 ? Step - (streamed_steps - arguments_.steps_per_turn) : 0;
    take_step<Step>(values, {steps_.first + max(step, 0),
                             step < 0 ? 0 : static_cast<T>(steps_.grid.dt), max(step, 0) * stages});
    if constexpr (Step + 1 < streamed_steps) take_streamed_steps<Step + 1>(values);
  }

  __device__ __forceinline__ int planes() const {
    return arguments_.grid.cells[Plan::scheme::dimensions - 1];
  }
  __device__ __forceinline__ plane_place behind(int count) const {
    if constexpr (!Plan::streams) return {0, 0, true};
    const int wrapped = wrapped_plane_ - count;
    return {count > 0 ? wrapped + (wrapped < 0 ? planes() : 0)
                      : wrapped - (wrapped < planes() ? 0 : planes()),
            plane_ - count,
            static_cast<unsigned>(plane_ - count - place_.first_plane) <
                static_cast<unsigned>(place_.end_plane - place_.first_plane)};
  }

  __device__ __forceinline__ T* state(bool is_result) const {
    return is_result != is_swapped_ ? work_.to : work_.from;
  }
  __device__ __forceinline__ T* derivative(int stage) const {
    constexpr int last = Plan::group.first_same_as_last ? Plan::group.stages - 1 : 0;
    if (last == 0 || (stage != 0 && stage != last)) return work_.derivatives[stage];
    return is_swapped_ ? work_.derivatives[last - stage] : work_.derivatives[stage];
  }

  // Of the start, for a `Stage` of -1, or else of that stage's derivative.
  template <int Stage>
  __device__ __forceinline__ const T* source_of(const T* all, bool spreads, int cell, int plane,
                                                int field) const {
    const T* const own = all + place_.batch_index(cell, plane, field);
    if (!Plan::is_split || !spreads) return own;
    constexpr int vector = Stage < 0 ? 0 : Plan::group.spreading_vectors(Stage);
    const int i = static_cast<int>(place_.batch_index(cell, plane, 0));
    const int size = static_cast<int>(arguments_.grid.size);
    const int ghosts = arguments_.own.ghost_cells;
    const index_t ghost =
        index_t{vector * Plan::fields + field} * ghosts + (i < 0 ? ghosts + i : i - size);
    return i >= 0 && i < size ? own : arguments_.own.ghosts + ghost;
  }

  // Calls `body(values, source)` for each value that the trip needs from memory.
  template <int Stage = -1, class Body>
  __device__ __forceinline__ void for_each_operand(plane_place plane, patch& values,
                                                   const Body& body) const {
    if constexpr (Stage < 0 || Plan::group.loads(Stage < 0 ? 0 : Stage)) {
      constexpr field_set with_halo =
          Stage < 0 || Plan::group.spreads(Stage < 0 ? 0 : Stage) ? Plan::form.with_halo : 0;
      T* const all = Stage < 0 ? state(false) : derivative(Stage);
      auto& loaded = Stage < 0 ? values.start : values.derivatives[Stage < 0 ? 0 : Stage];
      Plan::for_each_value([&](int cell, int field) {
        if (has_field(with_halo, field) || (plane.is_owned && place_.owns(cell)))
          body(loaded[field][cell],
               source_of<Stage>(all, has_field(with_halo, field), cell, plane.number, field));
      });
    }
    if constexpr (Stage + 1 < first_stage) for_each_operand<Stage + 1>(plane, values, body);
  }

  template <int K = 0, class Body>
  __device__ __forceinline__ static void for_each_material(const Body& body) {
    if constexpr (K < Plan::form.materials) {
      constexpr int offset = Plan::form.material_offsets[K];
      body(K, offset);
      for_each_material<K + 1>(body);
    }
  }

  // With the cell's own materials as plain numbers.
  __device__ __forceinline__ decltype(auto) equations_at(const equations_type& now,
                                                         const patch& values, int cell) const {
    if constexpr (Plan::form.materials == 0) {
      return (now);
    } else {
      equations_type own = now;
      for_each_material([&](int k, int offset) {
        *reinterpret_cast<per_cell*>(reinterpret_cast<char*>(&own) + offset) =
            per_cell(values.materials[k][cell]);
      });
      return own;
    }
  }
  __device__ __forceinline__ auto site_at(int cell, int plane, double time) const {
    return cell_site<scheme, reading::beside>(
        arguments_.grid, place_.as_site(arguments_.grid, place_.at(cell, plane)), time,
        place_.padded_index(cell, plane));
  }

  __device__ __forceinline__ patch load(plane_place plane) const {
    patch values{};
    for_each_operand(plane, values, [](T& value, const T* source) { value = *source; });
    for_each_material([&](int k, int offset) {
      const auto& material =
          *reinterpret_cast<const per_cell*>(reinterpret_cast<const char*>(&equations_) + offset);
      Plan::for_each_cell([&](int cell) {
        values.materials[k][cell] =
            site_values_access::read<T>(material, place_.padded_index(cell, plane.number));
      });
    });
    if constexpr (Plan::streams) values.marks = place_.marks(plane.number);
    return values;
  }

  __device__ __forceinline__ void prefetch(plane_place plane) const {
    patch unused;
    for_each_operand(plane, unused, [](T& /*value*/, const T* source) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(source));
    });
  }

  __device__ __forceinline__ void store(T* all, const T (&values)[Plan::fields][Plan::cells],
                                        plane_place plane) const {
    Plan::for_each_value([&](int cell, int field) {
      store_if(plane.is_owned && place_.owns(cell),
               all + place_.batch_index(cell, plane.unwrapped, field),
               vec<T, 1>{values[field][cell]});
    });
  }

  template <int Step>
  __device__ __forceinline__ void take_step(patch& values, const step_in_hand& step) {
    sums::template add<first_stage - 1>(values, step.dt);
    take_stage<Step, first_stage>(values, step);
    if constexpr (is_last && !is_attempt) sums::advance(values, step.dt, values.start);
  }

  template <int Step, int Stage>
  __device__ __forceinline__ void take_stage(patch& values, const step_in_hand& step) {
    constexpr double fraction = Plan::group.fractions[Stage];
    constexpr int exchanges =
        Step * exchanges_per_step + (Stage - first_stage) * Plan::form.exchanges();
    const double time = steps_.grid.at(step.number, fraction);
    sums::template make_input<Stage>(values, step.dt);
    const auto& now = kept_.series.at(equations_, step.earlier_stages + Stage - first_stage);
    apply<Stage, exchanges, 0>(now, values, time);
    constexpr int planes = (exchanges + Plan::form.exchanges()) * lag;
    if constexpr (Plan::form.is_noisy) add_noise(values, Stage, step, time, behind(planes).number);
    if constexpr (Plan::has_mask) {
      Plan::for_each_value([&](int cell, int field) {
        if (values.marks.has(cell, values.marks.solid)) values.derivatives[Stage][field][cell] = 0;
      });
    }
    constexpr bool is_passed_on = Plan::group.stores(Stage);
    if (is_passed_on || (keeps_stages_ && derivative(Stage) != nullptr))
      store(derivative(Stage), values.derivatives[Stage], behind(planes));
    sums::template add<Stage>(values, step.dt);
    if constexpr (Stage + 1 < end_stage) take_stage<Step, Stage + 1>(values, step);
  }

  // This apply and all after it, which follow so many exchanges in the trip.
  template <int Stage, int Exchanges, int Apply>
  __device__ __forceinline__ void apply(const equations_type& now, patch& values, double time) {
    constexpr bool exchanges = Plan::form.spreading[Apply] != 0;
    constexpr bool has_list = exchanges && Plan::walls == wall_kind::any;
    constexpr int after = Exchanges + (exchanges ? 1 : 0);
    const auto* planes = &values.input;
    if constexpr (exchanges && Plan::streams) {
      windows_[Exchanges].template exchange<Stage>(values);
      planes = windows_[Exchanges].inputs + lag;
    }
    if constexpr (exchanges && !Plan::streams) {
      // Two arrays take turns, so that one barrier serves. Listed cells take both, and a second.
      if constexpr (!has_list) shown_from_ ^= shared_values;
      show<shown_fields<Plan, Apply>>(values.input, 0);
      __syncthreads();
    }
    if constexpr (has_list)
      listed_cells<Plan>::template apply<Apply>(arguments_, stored_equations_, place_.origin, time);

    using result = apply_value<scheme, Apply>;
    result found[Plan::cells];
    Plan::for_each_cell([&](int cell) {
      const int plane = behind(after * lag).number;
      const patch_source<Plan, Apply> source{arguments_,
                                             place_,
                                             planes,
                                             values.marks,
                                             shown(Plan::streams ? Exchanges : 0),
                                             cell,
                                             place_.at(cell, plane)};
      found[cell] = call_apply<scheme, Apply>(equations_at(now, values, cell), source,
                                              site_at(cell, plane, time));
    });
    if constexpr (has_list) __syncthreads();
    Plan::template for_each_value<width<result>>([&](int cell, int k) {
      if (has_list && values.marks.has(cell, values.marks.listed))
        part(found[cell], k) = listed_cells<Plan>::result(k, cell * Plan::threads + threadIdx.x);
    });
    keep<Stage, Apply>(values, found);
    if constexpr (Apply < Plan::last_apply) apply<Stage, after, Apply + 1>(now, values, time);
  }

  template <int Stage, int Apply, class Result>
  __device__ __forceinline__ void keep(patch& values, Result (&found)[Plan::cells]) {
    using all = applies<equations_type>;
    constexpr int filled = all::fields(Apply);
    if constexpr (Apply == Plan::last_apply) {
      Plan::for_each_value(
          [&](int cell, int k) { values.derivatives[Stage][k][cell] = part(found[cell], k); });
    } else if constexpr (constexpr pass_kind kind = all::template tag<Apply>::kind;
                         is_reduction(kind)) {
      constexpr int first_slot = all::inputs(Apply) - filled;
      RHODES_UNROLL
      for (int k = 0; k < width<Result>; ++k) {
        double total = neutral_for(kind);
        Plan::for_each_cell([&](int cell) {
          if (place_.owns(cell) && !(Plan::has_mask && values.marks.has(cell, values.marks.solid)))
            total = folded(kind, total, part(found[cell], k));
        });
        reductions_.template finish<kind>(arguments_, first_slot + k, total);
      }
    } else {
      Plan::template for_each_value<width<Result>>(
          [&](int cell, int k) { values.input[filled + k][cell] = part(found[cell], k); });
    }
  }

  __device__ __forceinline__ T* shown(int window) const {
    return dynamic_shared<T>() + shown_from_ + window * Plan::shown_values;
  }

  template <field_set Fields>
  __device__ __forceinline__ void show(const T (&input)[Plan::all_fields][Plan::cells],
                                       int window) const {
    T* const own = shown(window) + threadIdx.x;
    Plan::template for_each_value<Plan::all_fields>([&](int cell, int field) {
      if (has_field(Fields, field) && (Plan::walls == wall_kind::any || Plan::is_on_rim(cell)))
        own[(rank_in(Fields, field) * Plan::cells + cell) * Plan::threads] = input[field][cell];
    });
  }

  __device__ __forceinline__ void add_noise(patch& values, int stage, const step_in_hand& step,
                                            double time, int plane) const {
    Plan::for_each_cell([&](int cell) {
      const triple at = place_.at(cell, plane);
      cell_value<scheme> own;
      RHODES_UNROLL
      for (int field = 0; field < Plan::fields; ++field)
        part(own, field) = values.input[field][cell];
      own =
          amplitude_at<T>(equations_at(equations_, values, cell), own, site_at(cell, plane, time));
      RHODES_UNROLL
      for (int field = 0; field < Plan::fields; ++field) {
        values.derivatives[stage][field][cell] +=
            part(own, field) * wiener_increment(work_.noise, step.number, stage,
                                                place_.whole_index(at, field), place_.member);
      }
    });
  }

  __device__ __forceinline__ void finish(patch& values, plane_place plane) {
    if constexpr (is_last && is_attempt) {
      T result[Plan::fields][Plan::cells];
      sums::advance(values, static_cast<T>(steps_.grid.dt), result);
      store(state(true), result, plane);
      weigh_errors(values, result, plane);
    } else if constexpr (is_last) {
      store(state(true), values.start, plane);
      Plan::for_each_value([&](int cell, int field) {
        if (plane.is_owned & place_.owns(cell) & exceeds(values.start[field][cell], bound_))
          outside_ = 1;
      });
    }
  }

  __device__ __forceinline__ void weigh_errors(const patch& values,
                                               const T (&result)[Plan::fields][Plan::cells],
                                               plane_place plane) {
    constexpr bool is_uniform = Plan::form.has_one_tolerance;
    const tolerance& allowed = work_.allowed;
    const auto dt = static_cast<T>(steps_.grid.dt);
    constexpr int error_row = Plan::group.error_row();
    constexpr int rough_row = Plan::group.rough_row();
    constexpr bool has_rough = Plan::group.terms(rough_row) > 0;
    Plan::for_each_value([&](int cell, int field) {
      const bool counts = plane.is_owned && place_.owns(cell);
      const index_t i =
          field * arguments_.grid.size +
          (Plan::is_split && !counts ? 0 : place_.own_index(place_.at(cell, plane.number)));
      const double atol = allowed.of_fields != nullptr
                              ? allowed.of_fields[place_.member * index_t{Plan::fields} + field]
                          : is_uniform ? allowed.absolute
                                       : allowed.given_at(i);
      const double weight =
          allowed.weight<is_uniform>(i, atol, values.start[field][cell], result[field][cell]);
      const auto weighted = [&](T error) { return counts ? error * weight : 0; };
      const error_powers powers =
          powers_of(weighted(sums::template change<error_row>(values, dt, field, cell)),
                    weighted(sums::template change<rough_row>(values, dt, field, cell)));
      RHODES_UNROLL
      for (int k = 0; k < (has_rough ? 4 : 2); ++k) errors_[k] += powers[k];
    });
  }

  __device__ __forceinline__ void store_errors() const {
    __shared__ error_powers of_warps[Plan::threads / warp_lanes];
    const error_powers sum = sum_over_lanes(errors_);
    if (lane_in_warp() == 0) of_warps[threadIdx.x / warp_lanes] = sum;
    __syncthreads();
    if (threadIdx.x >= warp_lanes) return;
    const error_powers total = sum_over_lanes(
        threadIdx.x < blockDim.x / warp_lanes ? of_warps[threadIdx.x] : error_powers{});
    if (threadIdx.x == 0) work_.errors[place_.block_in_batch(arguments_)] = total;
  }

  const trip_arguments<T>& arguments_;
  const trip_work<T>& work_;
  tile_place<Plan> place_;  // Behind a reference it would stay in memory.
  lasting kept_;
  const equations_type& stored_equations_;
  stl::conditional_t<sizeof(equations_type) <= max_held_equation_bytes, const equations_type,
                     const equations_type&>
      equations_;
  step_run steps_;
  bool is_swapped_;
  bool keeps_stages_ = false;
  T bound_ = 0;
  int outside_ = 0;
  error_powers errors_{};
  int shown_from_ = 0;
  trip_reductions<Plan> reductions_;

  int plane_ = 0;  // The newest.
  int wrapped_plane_ = 0;
  stl::conditional_t<Plan::streams, trip_window<Plan>, int> windows_[windows > 0 ? windows : 1] =
      {};
};

template <class Plan, class T>
__global__ void __launch_bounds__(Plan::threads, Plan::blocks)
    trip_kernel(const __grid_constant__ trip_arguments<T> arguments) {
  const tile_place<Plan> place(arguments);
  typename tile_trip<Plan>::lasting kept;
  if constexpr (!Plan::streams) kept.marks = place.marks(0);
  if constexpr (Plan::walls == wall_kind::any)
    listed_cells<Plan>::list(arguments, place, kept.marks);
  if constexpr (Plan::form.fills_taps)
    Plan::for_each_cell([&](int cell) { kept.has_taps |= place.tapped_place(cell) >= 0; });
  await_earlier_kernels();
  constexpr bool may_stay =
      !Plan::form.is_attempt && !Plan::streams && Plan::group.first == 0 && Plan::group.is_last();
  for (int turn = 0; tile_trip<Plan>(arguments, place, turn, kept).run(kept); ++turn) {
    if (!may_stay || turn + 1 == arguments.turns) return;
    grid_barrier barrier(&arguments.work.guard->arrivals, warp_in_block());
    barrier.arrive();
    barrier.wait();
  }
}

}  // namespace rhodes::detail
