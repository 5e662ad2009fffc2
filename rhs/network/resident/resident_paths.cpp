#include <rhodes/rhs/network/resident/resident_paths.hpp>

#include <rhodes/core/device/context_resources.hpp>
#include <rhodes/methods/coefficients.hpp>
#include <rhodes/rhs/network/formulations/matrices.hpp>

namespace rhodes::detail {
namespace {

constexpr const char* stages_cost_less =
    "a launch for each stage costs less than a resident kernel";

// The tables take about so much for each link and node, and must leave room for the solve.
bool has_room_for_tables(const network_problem& problem) {
  const auto limit = static_cast<double>(context_access::of(problem.ctx).memory_limit);
  return static_cast<double>(16 * problem.graph.links + 128 * problem.graph.nodes) < limit / 32;
}

std::string where_members_are(const team_shape& team) {
  if (team.kind == team_kind::block)
    return "the network fits one thread block, whose threads share its links";
  return text("the network fits a ", team.kind == team_kind::cluster ? "cluster" : "team", " of ",
              team.blocks, " thread blocks");
}

}  // namespace

template <real T>
resident_paths<T>::resident_paths(const batch_source<T>& from,
                                  std::unique_ptr<residence<T>> gathering)
    : from_(from),
      gathering_(std::move(gathering)),
      several_nodes_(from.problem, from.program.kernels(separates({}))) {}

// `send` and `receive` were held against `edge` with the graph's own weights alone.
template <real T>
bool resident_paths<T>::separates(const sweep_shape& sweep) const {
  return !sweep.varies_weights && separates_when_resident(from_.problem, from_.sends_state);
}

template <real T>
bool resident_paths<T>::may_share_links(const sweep_shape& sweep) const {
  const auto& [ctx, graph, model, options] = from_.problem;
  return bar_to_residence(from_.problem, from_.program.by_edge.fixed.team).empty() &&
         from_.topology != nullptr && graph.links > 0 && graph.links <= max_batched_edges &&
         !sweep.varies_delays && (!sweep.varies_weights || !from_.program.time.has_edge_inputs) &&
         has_room_for_tables(from_.problem);
}

template <real T>
auto resident_paths<T>::cheapest(step_kind kind, const sweep_shape& sweep, offer from) const
    -> choice {
  const network_problem& problem = from_.problem;
  choice best{kind, sweep, from};
  if (!problem.ctx.on_gpu()) return best;
  const stage_costs costs(problem, separates(sweep), kind, sweep);
  const auto consider = [&best](holder which, double cost) {
    if (cost >= best.cost) return;
    best.which = which;
    best.cost = cost;
  };
  const bool is_plain = kind == step_kind::fixed && from_.program.reductions.count == 0;
  if (!sweep.varies_links()) {
    if (gathering_->obstacle(sweep.members).empty())
      consider(holder::gathering, costs.gathering(gathering_->scope(), gathering_->lanes()));
    if (is_plain && gathering_->scope() != resident_scope::block && from_.rows.sources != nullptr &&
        from_.topology != nullptr && several_nodes_.suits(sweep.members))
      consider(holder::several_nodes, costs.several_nodes());
  }
  if (from == offer::no_team || !may_share_links(sweep)) return best;

  const formulation asked = problem.options.formulation;
  const bool may_multiply = !sweep.varies_links() && may_use_product(problem, from_.sends_state) &&
                            (asked == formulation::automatic || asked == formulation::dense);
  if (best.which == holder::none) best.staged_cost = costs.staged(may_multiply);
  if (asked == formulation::automatic || asked == formulation::gather) {
    best.team = costs.best_team(from == offer::all);
    consider(holder::team, best.team.cost);
  }
  if (may_multiply && is_plain && from == offer::all) {
    best.product = stage_costs(problem, true, kind, sweep).best_product();
    consider(holder::product, best.product.cost);
  }
  return best;
}

template <real T>
void resident_paths<T>::lay_out(choice& made) {
  const network_problem& problem = from_.problem;
  const context& ctx = problem.ctx;
  const coupling_kernels<T>& kernels = from_.program.kernels(separates(made.sweep));
  const bool is_ready = laid_out_.which == made.which &&
                        laid_out_.team.layout() == made.team.layout() &&
                        laid_out_.product.layout() == made.product.layout() &&
                        laid_out_.sweep.varies_weights == made.sweep.varies_weights;
  if (!is_ready) {
    laid_out_ = {};
    teams_.reset();
    products_.reset();
    const auto links = [&] { return incoming_links(*from_.topology, false, ctx.threads()); };
    if (made.which == holder::product) {
      products_.emplace(ctx, made.product, product_matrix(problem, from_.layouts, links, 1),
                        problem.model.variables);
    } else {
      const link_weights weights = made.sweep.varies_weights ? link_weights::of_members
                                   : problem.graph.weights == weighting::by_link
                                       ? link_weights::in_rows
                                       : link_weights::in_lanes;
      teams_.emplace(ctx, links(), made.team, weights, kernels.heard_width * int{sizeof(T)},
                     kernels.term_width * int{sizeof(T)});
    }
    laid_out_ = made;
  }
  if (teams_) {
    made.kernel = kernels.resident(made.kind).team;
    made.at_once = teams_->at_once(made.kernel);
  } else {
    made.kernel = from_.program.product_team;
    made.at_once = gpu_of(ctx).resident_blocks(made.kernel, launch_of(made.product)) /
                   made.product.blocks * made.product.members_in_team();
  }
}

template <real T>
auto resident_paths<T>::choose(step_kind kind, const sweep_shape& sweep) -> const choice* {
  if (last_.kind != kind || last_.sweep.members != sweep.members ||
      last_.sweep.varies_weights != sweep.varies_weights ||
      last_.sweep.varies_delays != sweep.varies_delays)
    last_ = cheapest(kind, sweep);
  for (;;) {
    if (last_.is_outdone() && !sweep.is_resident) return nullptr;
    if ((last_.which != holder::team && last_.which != holder::product) || last_.at_once > 0) break;
    lay_out(last_);
    if (last_.at_once == 0)
      last_ = cheapest(kind, sweep, last_.from == offer::all ? offer::portable : offer::no_team);
  }
  return last_.which != holder::none ? &last_ : nullptr;
}

template <real T>
auto resident_paths<T>::chosen_to_run(step_kind kind, sweep_shape sweep) -> const choice& {
  sweep.is_resident = true;
  if (choose(kind, sweep) == nullptr) choose(kind, {.members = 1, .is_resident = true});
  return last_;
}

template <real T>
std::string resident_paths<T>::why_not(const sweep_shape& sweep) const {
  if (last_.which != holder::none) return stages_cost_less;
  const std::string reason = gathering_->obstacle(sweep.members);
  if (sweep.varies_links()) return "no resident kernel holds each member's own links";
  return reason.empty() ? "the resident kernel does not fit the GPU" : reason;
}

template <real T>
member_plan resident_paths<T>::plan_of(const choice& made, int stages) const {
  const auto waves = static_cast<double>(divide_up(made.sweep.members, made.at_once));
  const bool is_team = made.which == holder::team;
  const index_t weights = made.sweep.varies_weights ? 3 * from_.problem.graph.links : 0;
  return {.possible = true,
          .reason = is_team ? where_members_are(made.team)
                            : text("the matrix fits the shared memory of ", made.product.blocks,
                                   " thread blocks"),
          .max_members = min(64 * made.at_once, network_batch<T>::max_members(from_.problem)),
          .side_by_side = made.at_once,
          .attempt_work = static_cast<index_t>(2 * stages * made.cost / waves),
          .workspace = weights * index_t{sizeof(T)},
          .formulation = name_of(is_team ? formulation::gather : formulation::dense)};
}

template <real T>
resident_plan resident_paths<T>::plan(const tableau& method, bool is_noisy,
                                      const sweep_shape& sweep) {
  if (!from_.problem.ctx.on_gpu()) return {.reason = why_not({})};
  if (!method.is_subdiagonal())
    return {.reason = "of the fixed steps only euler, heun, sra1 and rk4 run resident"};
  if (choose(is_noisy ? step_kind::noisy : step_kind::fixed, sweep) == nullptr)
    return {.reason = why_not(sweep)};
  const choice& made = last_;
  if (made.which == holder::gathering) return gathering_->plan(method, made.kind);
  if (made.which == holder::several_nodes) return several_nodes_.plan(method, *from_.topology);
  const member_plan members = plan_of(made, method.stages);
  constexpr index_t nanoseconds_per_run = 200'000'000;
  return {.possible = true,
          .reason = members.reason,
          .longest_run = std::clamp<index_t>(nanoseconds_per_run / members.attempt_work, 1,
                                             tuning::max_steps_per_run),
          .fills_taps = made.which == holder::team,
          .members = members};
}

template <real T>
member_plan resident_paths<T>::plan(const method_spec& method, const sweep_shape& sweep) {
  if (!from_.problem.ctx.on_gpu()) return {.reason = why_not({})};
  const tableau whole = method.runge_kutta ? with_fsal(*method.runge_kutta) : tableau();
  if (!whole.interpolates || whole.extra_stages > 0 ||
      (whole.error_order > 0 && whole.is_blind_to_time()))
    return {.reason = method.name + " does not run resident"};
  // Steps that lose in their own kernel would lose by more in this one.
  if (method.error_order == 0 && method.runge_kutta && method.runge_kutta->is_subdiagonal() &&
      !sweep.is_resident && cheapest(step_kind::fixed, sweep).is_outdone())
    return {.reason = stages_cost_less};
  if (choose(step_kind::own, sweep) == nullptr) return {.reason = why_not(sweep)};
  const choice& made = last_;
  if (made.which == holder::gathering) return gathering_->plan(whole, made.kind).members;
  return plan_of(made, whole.stages);
}

template <real T>
void resident_paths<T>::run(const sweep_shape& sweep, const forced_arguments<T>& arguments,
                            index_t members) {
  const bool is_noisy = arguments.forced.adds_to_steps();
  const choice& made = chosen_to_run(is_noisy ? step_kind::noisy : step_kind::fixed, sweep);
  if (made.which == holder::gathering) return gathering_->run(arguments, members);
  if (made.which == holder::several_nodes) return several_nodes_.run(arguments, members);
  if (products_) return products_->run(made.kernel, arguments, members);
  if (teams_ && is_noisy) return teams_->run(made.kernel, arguments, members);
  if (teams_) teams_->template run<resident_arguments<T>>(made.kernel, arguments, members);
}

template <real T>
void resident_paths<T>::run(const sweep_shape& sweep, const resident_network<T>& network,
                            const tableau& method, const member_run<T>& members) {
  const choice& made = chosen_to_run(step_kind::own, sweep);
  if (made.which == holder::gathering) return gathering_->run(network, method, members);
  const resident_member_arguments<T> arguments{network, members, with_fsal(method)};
  if (teams_) teams_->run(made.kernel, arguments, members.count);
}

template class resident_paths<float>;
template class resident_paths<double>;

}  // namespace rhodes::detail
