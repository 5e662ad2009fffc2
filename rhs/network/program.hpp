// All that depends on the type of a network's equations, as a table for launchers that do not.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/rhs/amplitude.hpp>
#include <rhodes/rhs/network/cpu_ranges.hpp>
#include <rhodes/rhs/network/kernel_arguments.hpp>
#include <rhodes/rhs/parameters.hpp>
#include <rhodes/rhs/time_use.hpp>

#include <string>
#include <vector>

namespace rhodes::detail {

/// A job from jobs.hpp, for either device.
template <class Arguments>
struct compiled_job {
  cpu_handle<const Arguments&, int, int> cpu = nullptr;  ///< For the items in [first, last).
  kernel_handle gpu = nullptr;

  /// Does the items [0, count), which take that `work` on the CPU.
  void run(const context& ctx, int count, const Arguments& arguments, item_work work = {},
           index_t members = 1) const {
    if (count == 0) return;
    launch_shape shape = thread_per_item(count);
    shape.members = members;
    shape.awaits_earlier = true;
    if (ctx.on_gpu()) return gpu_of(ctx).launch(gpu, shape, count, arguments);
    share_by_work(ctx, count, work,
                  [&, job = cpu.get()](int first, int last) { job(arguments, first, last); });
  }
};

/// Fixed steps that all members share, those with noise, or each member's own.
enum class step_kind { fixed, noisy, own };

/// For one kind of steps, by what holds a member. They are null if edges have state.
struct resident_kernels {
  kernel_handle block = nullptr;
  kernel_handle grid = nullptr;
  kernel_handle team = nullptr;
};

/// The kernels of one way of coupling.
template <class T>
struct coupling_kernels {
  int shown_width = 0;  ///< Values that a node shows; 0 if the equations cannot couple this way.
  int heard_width = 0;  ///< Those of them that a link may read.
  int term_width = 0;
  compiled_job<stage_arguments<T>> gather;
  compiled_job<stage_arguments<T>> grouped_show;  ///< These two are for the GPU alone.
  compiled_job<stage_arguments<T>> grouped_gather;
  kernel_handle balanced = nullptr;
  kernel_handle pairwise = nullptr;
  resident_kernels fixed;
  resident_kernels noisy;
  resident_kernels own_steps;
  kernel_handle several_nodes = nullptr;
  kernel_handle more_nodes = nullptr;  ///< The same in its wide shape.

  [[nodiscard]] const resident_kernels& resident(step_kind kind) const {
    return kind == step_kind::fixed ? fixed : kind == step_kind::noisy ? noisy : own_steps;
  }
};

template <class T>
struct reduction_program {
  int count = 0;
  int passes = 1;
  bool involves_edges = false;  ///< The edges may read them, or they the edges' sums.
  cpu_handle<const reduction_arguments<T>&, int, int> cpu = nullptr;
  kernel_handle gpu = nullptr;
};

template <class Equations>
std::vector<std::string> variables_of() {
  if constexpr (requires { sizeof(Equations::variables); })
    return names_in(Equations::variables);
  else
    return {"x"};
}

/// The GPU kernels are null if the model was compiled without nvcc.
template <class T>
struct network_program {
  std::vector<std::string> variables;
  std::vector<std::string> edge_variables;
  equations_image equations;
  noise_kind noise = noise_kind::none;
  std::vector<std::string> quiet;  ///< As in `layout`.
  time_program time;
  stl::uint64_t read_by_edges = ~stl::uint64_t{0};
  bool ignores_weights = false;  ///< False where that is not known.
  /// About how many instructions `edge` and `node` take. These stand in where that is not known.
  int edge_operations = tuning::function_operations;
  int node_operations = tuning::division_operations;

  bool is_uncoupled = false;  ///< f reads nothing of the graph.
  /// Events or reductions walk the links, so their lists are kept whatever the formulation.
  bool walks_links = false;
  bool has_outgoing = false;  ///< They send along them.
  bool located_events_read_weights = false;

  reduction_program<T> reductions;
  action_traits actions;
  compiled_loop at_nodes;
  compiled_loop receiving;
  compiled_loop at_edges;

  coupling_kernels<T> by_edge;
  kernel_handle gather_runs = nullptr;
  compiled_job<stage_arguments<T>> edge_state;

  /// With delays. It gathers, balances, or stays resident in a block.
  coupling_kernels<T> delayed;
  kernel_handle across_members = nullptr;
  compiled_job<stage_arguments<T>> delayed_edge_state;

  // The rest is for separable equations.
  coupling_kernels<T> separated;
  compiled_job<stage_arguments<T>> send;
  compiled_job<stage_arguments<T>> receive;
  compiled_job<trial_arguments<T>> trial;
  /// Whether `send` and `receive` were derived from `edge`, and so differ from it only by rounding.
  bool is_separation_derived = false;
  kernel_handle total_messages = nullptr;
  kernel_handle all_to_all = nullptr;
  kernel_handle product_team = nullptr;

  [[nodiscard]] const coupling_kernels<T>& kernels(bool separate) const {
    return separate ? separated : by_edge;
  }
};

}  // namespace rhodes::detail
