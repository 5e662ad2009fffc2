// All that depends on the type of a stencil's equations, as a table for launchers that do not.
#pragma once

#include <rhodes/methods/step_actions.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/stencil/boundary_trial.hpp>
#include <rhodes/rhs/stencil/cpu/tile.hpp>
#include <rhodes/rhs/stencil/passes.hpp>
#include <rhodes/rhs/stencil/tuning.hpp>
#include <rhodes/rhs/time_use.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace rhodes::detail {

template <real T>
class tiled_apply;

template <class T>
struct compiled_apply {
  pass_kind kind = pass_kind::cell;
  std::vector<std::string> results{};
  cpu_handle<const apply_arguments<T>&, cell_tile<T>&, tile_task> cpu = nullptr;
  std::shared_ptr<tiled_apply<T>> tiles{};  ///< What runs that, once there is a grid.
  kernel_handle gpu = nullptr;
  int cells_per_thread = 1;
  kernel_handle noisy_gpu = nullptr;  ///< With a thread for each cell. A pass has none.
  /// For a pass of the kind `cell`: one of its results on the host.
  std::function<double(const boundary_trial&, int result)> on_trial{};
};

struct compiled_temporal_block {
  block_shape shape;
  kernel_handle kernel;
};

/// How far along each axis one result reads each field that it reads at all.
using field_reads = std::map<int, triple>;

/// What the equations were seen to read.
struct stencil_reach {
  triple farthest{};
  bool corners = false;
  bool reflects = false;  ///< Whether an operator needs its boundaries to be mirrors.
  bool skews = false;     ///< Whether a flux takes a slope along its face.
  /// A bit for each axis along which a `per_cell` parameter is read, and the same for each field.
  unsigned material_axes = 0;
  std::vector<unsigned> field_axes{};
  /// For the derivative of each of the state's fields, and then for each field of a pass. Empty
  /// where that is not known.
  std::vector<field_reads> reads{};
};

/// The GPU kernels are null if the model was compiled without nvcc.
template <class T>
struct stencil_program {
  int dimensions = 0;
  int order = 0;
  int radius = 0;
  bool corners = false;
  bool has_boundary_value = false;
  bool has_ghost = false;
  bool values_know_field =
      true;  ///< Whether `boundary_value` can tell the fields of one boundary apart.
  noise_kind noise = noise_kind::none;
  stencil_reach reach{};
  equations_image equations{};
  std::vector<std::string> zero_at_obstacles{};
  /// As in `layout`.
  std::vector<std::string> quiet{};
  std::vector<std::string> constants{};
  time_program time{};
  action_traits actions{};
  compiled_loop acting{};
  /// For each field of a pass that Rhodes has derived: the field whose boundaries it starts from.
  std::map<std::string, int> bounded_like{};
  bool has_even_volumes = true;

  std::vector<compiled_apply<T>> passes{};
  compiled_apply<T> derivative{};
  std::vector<compiled_temporal_block>
      temporal_blocks{};  ///< The first that fits a method and a grid is used.
  /// For the source of a `trip_form`. Empty unless kernels are compiled on demand.
  std::function<kernel_handle(const std::string&, bool is_hurried)> trip_kernel{};
  int operations = 0;  ///< About, for a cell's passes and derivative; 0 where that is not known.

  template <class Equations>
  void take_field_lists() {
    if constexpr (requires { sizeof(Equations::zero_at_obstacles); })
      zero_at_obstacles = names_in(Equations::zero_at_obstacles);
    if constexpr (requires { sizeof(Equations::constant_fields); })
      constants = names_in(Equations::constant_fields);
  }

  /// Along each axis.
  [[nodiscard]] int min_cells() const { return max(2 * radius + 1, order); }

  /// The state's, and then those that passes fill. Each has its own boundaries.
  [[nodiscard]] std::vector<std::string> all_fields() const {
    std::vector<std::string> names = derivative.results;
    for (const compiled_apply<T>& each : passes) {
      if (!is_reduction(each.kind))
        names.insert(names.end(), each.results.begin(), each.results.end());
    }
    return names;
  }
};

}  // namespace rhodes::detail
