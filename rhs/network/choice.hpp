// Which formulations can run a network, what they need, and which is fastest.
#pragma once

#include <rhodes/rhs/model_kernels.hpp>
#include <rhodes/rhs/network/formulation.hpp>
#include <rhodes/rhs/network/links.hpp>

namespace rhodes::detail {

enum class resident_scope { none, block, grid };

/// What the choice needs to know of the equations.
struct model_statistics {
  int scalar_bytes = 0;
  int variables = 0;
  int edge_variables = 0;
  int heard_width = 0;  ///< The variables that an edge may read.
  int term_width = 0;
  int message_width = 0;  ///< 0 unless they are separable.
  int node_arrays = 0;
  int edge_parameters = 0;
  int edge_operations = 0;  ///< As in `network_program`.
  int node_operations = 0;
  bool is_delayed = false;
  resident_scope resident = resident_scope::none;  ///< Where `gather` can keep this many nodes.

  [[nodiscard]] bool has_edge_data() const {
    return edge_parameters > 0 || edge_variables > 0 || is_delayed;
  }
};

struct network_problem {
  context ctx;
  graph_statistics graph;
  model_statistics model;
  network_options options;

  [[nodiscard]] bool may_separate() const {
    return model.message_width > 0 && !model.is_delayed && options.separate.value_or(true);
  }
};

inline bool is_product(formulation which) {
  return which == formulation::cusparse || which == formulation::dense;
}

/// Links that stay within this many nodes find their sources in the cache.
index_t nodes_in_cache(const context& ctx, int scalar_bytes);

/// Allocates nothing. Throws `input_error` if the forced formulation cannot apply, and
/// `memory_error` if it does not fit or none does.
formulation_report choose_formulation(const network_problem& problem);

/// Whether a gather does better with `balanced_kernel` than with a thread for each node.
bool needs_balancing(const network_problem& problem);

/// Fills in where `chosen` uses `send` and `receive`. `sends_state` says that `send` computes
/// nothing.
void choose_separation(const network_problem& problem, bool sends_state,
                       formulation_report& chosen);

bool separates_when_resident(const network_problem& problem, bool sends_state);
/// Whether a matrix product may be chosen for the sum of the messages.
bool may_use_product(const network_problem& problem, bool sends_state);

struct batch_choice {
  rhodes::formulation formulation = formulation::gather;
  bool separated = false;
  bool in_groups = false;  ///< A gather with the members innermost.
};

/// For stages that serve all of a sweep's members. `alone` is the choice for one.
batch_choice choose_for_members(const network_problem& problem, const formulation_report& alone,
                                bool sends_state, const sweep_shape& sweep);

/// Whether a sweep's history of delays has the members innermost. A warp then spans members, and
/// reads a link's past for all of them in one go.
bool interleaves_history(const network_problem& problem, const sweep_shape& sweep);
/// How many warps then share a row, in a sweep of so many members. Chunks do not change it.
int warps_per_row(const network_problem& problem, index_t members);

/// Half the copies that a resident network across the GPU keeps of what all its nodes show.
int half_ring_for(const context& ctx, index_t nodes, int shown_bytes);

}  // namespace rhodes::detail
