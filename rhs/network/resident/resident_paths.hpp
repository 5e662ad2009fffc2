#pragma once

#include <rhodes/rhs/network/batch.hpp>
#include <rhodes/rhs/network/resident/block_members.hpp>
#include <rhodes/rhs/network/resident/teams.hpp>

namespace rhodes::detail {

/// The resident kernels of a network without delays. It takes the cheapest for a sweep's shape,
/// unless a launch for each stage is cheaper still. Planning lays the graph out for a team.
template <real T>
class resident_paths {
 public:
  /// All that `from` refers to must outlive this.
  resident_paths(const batch_source<T>& from, std::unique_ptr<residence<T>> gathering);

  [[nodiscard]] resident_plan plan(const tableau& method, bool is_noisy, const sweep_shape& sweep);
  [[nodiscard]] member_plan plan(const method_spec& method, const sweep_shape& sweep);

  /// For `members` of that sweep. The network comes with the equations and the links.
  void run(const sweep_shape& sweep, const forced_arguments<T>& arguments, index_t members);
  void run(const sweep_shape& sweep, const resident_network<T>& network, const tableau& method,
           const member_run<T>& members);

 private:
  enum class holder { none, gathering, several_nodes, team, product };

  /// What a choice is made from. Only a compiled kernel shows whether a team fits.
  enum class offer { all, portable, no_team };

  struct choice {
    step_kind kind = step_kind::fixed;
    sweep_shape sweep{};
    offer from = offer::all;
    holder which = holder::none;
    double cost = infinity;
    double staged_cost = infinity;  ///< If a launch for each stage may be taken in its place.
    team_shape team{};
    product_shape product{};
    kernel_handle kernel = nullptr;
    index_t at_once = 0;

    [[nodiscard]] bool is_outdone() const { return which != holder::none && cost > staged_cost; }
  };

  /// Null if there is none, or if a launch for each stage is to be taken.
  const choice* choose(step_kind kind, const sweep_shape& sweep);
  /// A kernel that takes one member at a time serves a sweep whose path was asked for.
  const choice& chosen_to_run(step_kind kind, sweep_shape sweep);
  [[nodiscard]] choice cheapest(step_kind kind, const sweep_shape& sweep,
                                offer from = offer::all) const;
  [[nodiscard]] bool separates(const sweep_shape& sweep) const;
  [[nodiscard]] bool may_share_links(const sweep_shape& sweep) const;
  /// Sets its kernel, and how many members that holds.
  void lay_out(choice& made);
  [[nodiscard]] member_plan plan_of(const choice& made, int stages) const;
  [[nodiscard]] std::string why_not(const sweep_shape& sweep) const;

  batch_source<T> from_;
  std::unique_ptr<residence<T>> gathering_;
  block_members<T> several_nodes_;
  choice last_;
  /// Only the last shape keeps its tables, so that the graph is held once.
  choice laid_out_;
  std::optional<teams<T>> teams_;
  std::optional<product_teams<T>> products_;
};

}  // namespace rhodes::detail
