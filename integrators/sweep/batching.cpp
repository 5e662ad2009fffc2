#include <rhodes/integrators/sweep/batching.hpp>

#include <rhodes/integrators/events/event_set.hpp>
#include <rhodes/integrators/events/own_events.hpp>

namespace rhodes::detail {
namespace {

// Values of a state from which one solve is as fast as its share of a batch. Measured on an H100.
constexpr index_t fills_gpu_blocked = index_t{1} << 17;  // A stencil in temporal blocks.
constexpr index_t fills_gpu = index_t{1} << 22;
constexpr index_t fills_cpu = index_t{1} << 18;
// The values of a batch: enough to fill a GPU, and as few as stay in a core's cache.
constexpr index_t max_gpu_batch = index_t{1} << 25;
constexpr index_t cpu_batch_per_thread = index_t{1} << 13;
constexpr index_t max_jacobian_entries = index_t{1} << 28;

template <real T>
bool fills_by_itself(const rhs<T>& model, bool is_blocked) {
  if (!model.context().on_gpu()) return model.size() > fills_cpu;
  return model.size() > (is_blocked ? fills_gpu_blocked : fills_gpu);
}

// Such members each stop at their own alone. With noise or delays, all stop at every one.
template <real T>
bool have_own_switches(rhs<T>& model, const sweep_shape& sweep, const run_plan<T>& chosen) {
  return sweep.members > 1 && !chosen.acting.any() &&
         (time_use_of(model).switches_move ||
          (sweep.varies_knots && time_use_of(model).has_inputs()));
}

// Why stages cannot serve all members at once; empty if they can.
template <real T>
std::string obstacle(rhs<T>& model, const solve_options& options, const run_plan<T>& staged) {
  if (!staged.members.possible) return staged.members.reason;
  if (listener_of(&model) != nullptr) return "the model listens to each step";
  if (staged.batching == batching::own_steps && !staged.steps_by.steps_members)
    return staged.steps_by.name + " cannot give each member its own steps";
  if (staged.acting.noise && !traits_of(model).fuses_stages)
    return "a system's noise runs side by side only on the resident path";
  if (options.events.size() > own_events_of(model).size() &&
      (options.on_checkpoint || options.resume))
    return "a checkpoint cannot hold what the options' events do to each member";
  return "";
}

// A kernel that takes one member at a time serves only if its path is asked for.
template <real T>
member_plan plan_own_steps(rhs<T>& model, const method_spec& method, const solve_options& options,
                           sweep_shape sweep) {
  sweep.is_resident = options.path == path::resident;
  member_plan all = kernels_of(model).plan_members(method, sweep);
  if (all.possible || !sweep.is_resident || sweep.varies_links()) return all;
  return kernels_of(model).plan_members(method, {.members = 1, .is_resident = true});
}

// With a kernel for each stage over all members.
template <real T>
run_plan<T> over_stages(rhs<T>& model, const solve_options& options, const sweep_shape& sweep,
                        run_plan<T> staged) {
  const context& ctx = model.context();
  const index_t size = model.size();
  const bool shares_steps = staged.fixed && staged.steps_by.fixed && !watches_steps(options) &&
                            !have_own_switches(model, sweep, staged);
  staged.batching = shares_steps ? batching::lockstep : batching::own_steps;
  member_plan& members = staged.members = kernels_of(model).plan_batch(sweep);
  const bool factors = options.method == method::rosenbrock && !options.tableau;
  // Only a sweep in one chunk can go on to a later end.
  const bool minds_cache = !ctx.on_gpu() && !factors && !options.on_checkpoint && !options.resume;
  const index_t room = minds_cache ? ctx.threads() * max(cpu_batch_per_thread / size, 1)
                       : factors   ? max_jacobian_entries / max(size * size, 64)
                                   : max_gpu_batch / size;
  members.max_members = min(members.max_members, max(room, 1));
  members.side_by_side = members.max_members;
  const int stages =
      staged.method && staged.method->runge_kutta ? staged.method->runge_kutta->stages : 8;
  const index_t work =
      min(sweep.members, members.max_members) * stages * (size + traits_of(model).stage_work);
  members.attempt_work = 1 + (ctx.on_gpu() ? work / 32 : 4 * work);
  const index_t states = (factors ? 2 * size : 0) + 2 * stages + 12 * std::ssize(options.events);
  members.workspace += states * size * index_t{sizeof(T)} + 1024;
  if (members.possible) {
    members.reason = factors ? "the members' Jacobians are factored as one batch"
                             : "each stage serves all members";
  }
  if (staged.steps_by.takes_trips) members.reason = staged.steps_by.reason + ", for all members";
  return staged;
}

template <real T>
void batch_resident(rhs<T>& model, const solve_options& options, const sweep_shape& sweep,
                    const checkpoint* earlier, run_plan<T>& plan) {
  const bool had_own_steps = earlier != nullptr && earlier->has("chunk/slopes");
  const bool has_own_steps =
      plan.in_kernel || had_own_steps || have_own_switches(model, sweep, plan);
  if (has_own_steps && !plan.in_kernel && plan.method)
    plan.members = plan_own_steps(model, *plan.method, options, sweep);
  plan.batching = has_own_steps ? batching::in_kernel : batching::lockstep;
}

}  // namespace

template <real T>
run_plan<T> plan_sweep(rhs<T>& model, const solve_options& options, const sweep_shape& sweep,
                       const std::function<run_plan<T>(bool, const sweep_shape&)>& plan_solve) {
  const checkpoint* const earlier =
      options.resume && options.resume->has("sweep/batching") ? &*options.resume : nullptr;
  const auto in_turn = [&](const std::string& why) {
    run_plan<T> alone = plan_solve(!sweep.varies_links(), {.members = 1});
    alone.members.reason = "the members run one after another: " + why;
    return alone;
  };
  if (earlier != nullptr && earlier->get<std::string>("sweep/batching") == "in turn")
    return in_turn("the checkpoint's did");
  const bool may_take_turns = earlier == nullptr && !sweep.varies_links();
  if (may_take_turns && fills_by_itself(model, false))
    return in_turn("each fills the device by itself");

  run_plan<T> fastest = plan_solve(true, sweep);
  const bool takes_trips = fastest.steps_by.takes_trips;
  if (fastest.steps_by.path == path::resident && !takes_trips) {
    batch_resident(model, options, sweep, earlier, fastest);
    if (fastest.members.possible) return fastest;
    const bool is_large = may_take_turns && fills_by_itself(model, true);
    if (!sweep.varies_links() && (is_large || sweep.members == 1 || options.path == path::resident))
      return in_turn("the resident kernel takes one at a time");
  }

  const run_plan<T> staged =
      over_stages(model, options, sweep, takes_trips ? fastest : plan_solve(false, sweep));
  require(staged.members.possible || !sweep.varies_links(),
          "the weights and the delays cannot be swept: ", staged.members.reason);
  const std::string why_not = obstacle(model, options, staged);
  return why_not.empty() ? staged : in_turn(why_not);
}

template run_plan<float> plan_sweep(
    rhs<float>&, const solve_options&, const sweep_shape&,
    const std::function<run_plan<float>(bool, const sweep_shape&)>&);
template run_plan<double> plan_sweep(
    rhs<double>&, const solve_options&, const sweep_shape&,
    const std::function<run_plan<double>(bool, const sweep_shape&)>&);

}  // namespace rhodes::detail
