#include <rhodes/integrators/drivers/graph_loop.hpp>

#include <rhodes/core/device/kernels.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/warp.cuh>
#endif

namespace rhodes::detail {
namespace {

// A graph's addresses cannot change places, so an accepted result is copied to the start. Where the
// last derivative is the next step's first, the same pass makes the second stage's input.
template <class T>
struct committing {
  const loop_state* state;
  T* from;
  const T* to;
  T* first_dxdt;
  const T* last_dxdt;
  T weight;
  T* input;

  RHODES_FN void operator()(index_t i) const {
    const bool moves = state->moved_on != 0;
    if (!moves && input == nullptr) return;
    const T x = moves ? to[i] : from[i];
    if (moves) from[i] = x;
    if (input == nullptr) return;
    const T dxdt = moves ? last_dxdt[i] : first_dxdt[i];
    if (moves) first_dxdt[i] = dxdt;
    input[i] = x + static_cast<T>(state->clock.grid.dt) * (weight * dxdt);
  }
};

template <class T>
struct judge_arguments {
  weighed_error<T> terms;
  index_t size;
  loop_state* state;
  vec<double, 3>* sums;
  view<watch_flags> flags;
  bool is_in_loop;
  unsigned long long loop;
};

#ifdef __CUDACC__
// Says whether the loop goes on.
__device__ bool decide(loop_state& state, double square, view<watch_flags> flags) {
  const step_limits interval = state.interval;
  const time_grid step = state.clock.grid;
  step_driver driver = state.driver;
  const step_result outcome = driver.judge(step, square, interval);
  bool is_wanted = interval.reaches(step.end, state.bounds.pause_at);
  for (index_t e = 0; e < flags.size(); ++e) {
    is_wanted = is_wanted || flags[e].needs_host();
    flags[e].raised = flags[e].not_a_number = 0;
  }
  step_driver ahead = driver;
  ahead.conclude(outcome, interval);
  if ((outcome.accepted && is_wanted) || !ahead.goes_on(interval) ||
      ahead.attempts() >= state.last_attempt ||
      (state.bounds.has_review && state.bounds.review.is_due(ahead, interval))) {
    state.driver = driver;
    state.outcome = outcome;
    state.has_left = true;
    return false;
  }
  ahead.stay_before(state.bounds.horizon);
  state.clock.grid = ahead.propose(interval);
  state.driver = ahead;
  state.moved_on = outcome.accepted ? 1 : 0;
  return true;
}

// The last block to arrive adds up the blocks' sums in their order, and decides.
template <class T>
__global__ void __launch_bounds__(tuning::block_threads)
    judge_kernel(const __grid_constant__ judge_arguments<T> given) {
  weighed_error<T> terms = given.terms;
  if (given.state->interval.fixed != 0) terms.error = nullptr;
  vec<double, 3> sum{};
#pragma unroll 4
  for (index_t i = index_t{blockIdx.x} * blockDim.x + threadIdx.x; i < given.size;
       i += index_t{gridDim.x} * blockDim.x)
    sum += terms(i);
  sum = sum_over_block(sum);
  bool is_last = false;
  if (threadIdx.x == 0) {
    given.sums[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(&given.state->arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (__syncthreads_or(is_last) == 0) return;
  sum = {};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
    for (int k = 0; k < 3; ++k) sum[k] += __ldcg(&given.sums[block][k]);
  }
  sum = sum_over_block(sum);
  if (threadIdx.x != 0) return;
  const double square = mean_square(sum[0], sum[1], sum[2], 1 / static_cast<double>(given.size));
  if (!decide(*given.state, square, given.flags) && given.is_in_loop)
    cudaGraphSetConditional(given.loop, 0);
}
#endif

constexpr index_t values_per_judging_block = index_t{4} * tuning::block_threads;
constexpr index_t max_judging_blocks = 1024;
constexpr index_t min_attempts_per_launch = 8;
constexpr index_t max_attempts_per_launch = 1024;

}  // namespace

template <real T>
bool graph_loop<T>::suits(const trajectory<T>& run) {
  const context& ctx = run.f.context();
  // The GPU would judge a step by this rank's part alone.
  return ctx.on_gpu() && ctx.ranks().size() == 1 && gpu_of(ctx).can_record() &&
         run.f.model->capturable() && !run.has_listener() && run.f.size() > 0;
}

template <real T>
graph_loop<T>::graph_loop(trajectory<T>& run, stage_sequence<T>& stages, const tolerance& allowed,
                          event_set<T>* events)
    : run_(run),
      stages_(stages),
      allowed_(allowed),
      events_(events),
      state_(run.f.context(), 1),
      sums_(run.f.context(),
            min(divide_up(run.f.size(), values_per_judging_block), max_judging_blocks)) {}

template <real T>
std::function<void()> graph_loop<T>::record() {
  const context& ctx = run_.f.context();
  T* const from = run_.current().data();
  T* const to = run_.next().data();
  loop_state* const state = state_.data();
  const stage<T> opening = stages_.opening(from, to);
  const error_estimate<T> estimate = stages_.estimate();
  // A model may set things up in its first evaluation, which a recording must not see.
  if (opening.dxdt == nullptr) run_.f.evaluate(run_.current(), run_.next(), run_.time());
  const index_t evaluations = *run_.f.evaluations;
  const auto body = [&](loop_handle loop) {
    ctx.for_each(run_.f.size(), committing<T>{state, from, to, opening.dxdt, stages_.end_dxdt(),
                                              opening.next.dxdt_weight, opening.next.out});
    stages_.queue_for_loop(from, to, &state->clock);
    if (events_ != nullptr) events_->queue_looks(&state->clock, &state->moved_on);
    gpu_of(ctx).launch(
        RHODES_KERNEL(judge_kernel<T>), {sums_.size(), tuning::block_threads},
        judge_arguments<T>{{estimate.error, estimate.rough, from, to, allowed_},
                           run_.f.size(),
                           state,
                           sums_.data(),
                           events_ != nullptr ? events_->flags() : view<watch_flags>(),
                           loop.has_value(),
                           loop.value_or(0)});
    evaluations_per_attempt_ = std::exchange(*run_.f.evaluations, evaluations) - evaluations;
  };
  return gpu_of(ctx).record_loop(body, !may_keep_stream(run_.f.model));
}

template <real T>
std::optional<step_result> graph_loop<T>::run_ahead(step_driver& driver,
                                                    const step_limits& interval,
                                                    const loop_bounds& bounds) {
  const context& ctx = run_.f.context();
  stages_.prepare_loop(run_.current().data(), driver.t);
  std::function<void()>& graph =
      graphs_[{run_.current().data(), run_.next().data(), stages_.end_dxdt()}];
  if (!graph) graph = record();
  if (!graph) return {};

  const index_t attempts = driver.attempts();
  const index_t allowed =
      min(max(affordable_steps(run_.f, stages_.stages()), min_attempts_per_launch),
          max_attempts_per_launch);
  const time_grid step = driver.propose(interval);
  const loop_state before{driver, interval, {step}, bounds, attempts + allowed};
  copy_bytes(ctx, &before, state_.data(), sizeof(before));
  if (events_ != nullptr) events_->lower_flags();
  loop_state after;
  while (!after.has_left) {
    graph();
    after = ctx.to_host(state_.values()).front();
  }
  driver = after.driver;
  *run_.f.evaluations += (driver.attempts() - attempts + 1) * evaluations_per_attempt_;
  return after.outcome;
}

template <real T>
void graph_loop<T>::forget() {
  if (may_keep_stream(run_.f.model)) graphs_.clear();
}

template class graph_loop<float>;
template class graph_loop<double>;

}  // namespace rhodes::detail
