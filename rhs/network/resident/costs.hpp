// About how long a stage of all a sweep's members takes on each plan, in nanoseconds. These depend
// on the sizes, the equations and the GPU's properties alone, and so the choice never changes.
#pragma once

#include <rhodes/rhs/network/choice.hpp>
#include <rhodes/rhs/network/program.hpp>
#include <rhodes/rhs/network/resident/team_arguments.hpp>

#include <tuple>

namespace rhodes::detail {

/// The first architecture with clusters, and with the product of tiles that teams use.
inline constexpr int hopper = 90;

/// How a team holds a member.
struct team_shape {
  team_kind kind = team_kind::block;
  int blocks = 1;
  int threads = 0;
  bool copies_shown = true;  ///< Into shared memory.
  int blocks_together = 1;   ///< On a multiprocessor.
  double cost = infinity;

  [[nodiscard]] auto layout() const {
    return std::tuple(kind, blocks, threads, copies_shown, blocks_together);
  }
};

/// How teams hold a dense matrix and groups of members.
struct product_shape {
  int blocks = 0;
  int row_tiles = 0;
  int members_in_group = 0;
  int groups = 0;
  int warps = 0;
  int copies = 0;
  index_t shared_bytes = 0;
  double cost = infinity;

  [[nodiscard]] int members_in_team() const { return groups * members_in_group; }
  [[nodiscard]] auto layout() const { return std::tuple(row_tiles, members_in_group, groups); }
};

class stage_costs {
 public:
  /// The problem is on a GPU, and must outlive this.
  stage_costs(const network_problem& problem, bool separated, step_kind kind,
              const sweep_shape& sweep);

  /// With a launch or more for each stage.
  [[nodiscard]] double staged(bool may_multiply) const;
  /// Where a node's own `lanes` gather its links, in one block or across the GPU.
  [[nodiscard]] double gathering(resident_scope scope, int lanes) const;
  /// For that, across the GPU.
  [[nodiscard]] int best_lanes() const;
  [[nodiscard]] double several_nodes() const;
  /// The cost is infinite if none fits.
  [[nodiscard]] team_shape best_team(bool may_cluster) const;
  [[nodiscard]] product_shape best_product() const;

  /// More than a team's kernel declares.
  static constexpr index_t declared_bytes = 3072;

 private:
  [[nodiscard]] double gathering_alone(resident_scope scope, int lanes) const;
  [[nodiscard]] team_shape team(team_kind kind, int blocks, int threads) const;
  [[nodiscard]] product_shape product(int row_tiles) const;

  const network_problem& problem_;
  const gpu_properties& gpu_;
  bool separated_;
  bool has_own_steps_;
  bool varies_weights_;
  double members_;
  double nodes_;
  double links_;
  int heard_bytes_;
  int node_bytes_;
  int link_bytes_;
  /// What one takes of a busy multiprocessor, and how long it takes on an idle one.
  double link_;
  double node_;
  double link_latency_;
  double node_latency_;
};

}  // namespace rhodes::detail
