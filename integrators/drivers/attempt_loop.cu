#include <rhodes/integrators/drivers/attempt_loop.hpp>

#include <rhodes/core/device/tiles.hpp>
#include <rhodes/integrators/steppers/stage_sequence.hpp>
#include <rhodes/integrators/vectors/error_sums.hpp>
#include <rhodes/rhs/parts.hpp>

#ifdef __CUDACC__
#include <rhodes/core/device/warp.cuh>
#endif

namespace rhodes::detail {
namespace {

// Members move on apart, and a graph's addresses cannot change places, so an accepted result is
// copied to the start. Where the last derivative is the next step's first, the same pass makes the
// second stage's input.
template <class T>
struct committing {
  const int* moved_on;
  index_t stride;  ///< In ints.
  index_t size;
  T* from;
  const T* to;
  T* first_dxdt;
  const T* last_dxdt;
  combination<T> input;

  template <int Width>
  RHODES_INLINE void run(index_t member, index_t first, int count) const {
    first += member * size;
    const bool moves = moved_on[member * stride] != 0;
    if (!moves && (input.out == nullptr || input.steps[member].count == 0)) return;
    typename combination<T>::template operands<Width> loaded;
    T dxdt[Width];
    for (int i = 0; i < count; ++i) {
      loaded.sum[i] = 0;
      loaded.base[i] = (moves ? to : from)[first + i];
      dxdt[i] = first_dxdt != nullptr ? (moves ? last_dxdt : first_dxdt)[first + i] : 0;
    }
    for (int i = 0; moves && i < count; ++i) {
      from[first + i] = loaded.base[i];
      if (first_dxdt != nullptr) first_dxdt[first + i] = dxdt[i];
    }
    input.store(first, count, loaded, dxdt, 1, member);
  }
};

template <class T>
struct swapping {
  const attempt_state* states;
  index_t size;
  T* pairs[2][2];

  template <int Width>
  RHODES_INLINE void run(index_t member, index_t first, int count) const {
    if (states[member].marks.is_swapped == 0) return;
    first += member * size;
    for (T* const* pair : pairs) {
      T values[2][Width];
      for (int k = 0; k < 2 && pair[0] != nullptr; ++k) {
        for (int i = 0; i < count; ++i) values[k][i] = pair[k][first + i];
      }
      for (int k = 0; k < 2 && pair[0] != nullptr; ++k) {
        for (int i = 0; i < count; ++i) pair[1 - k][first + i] = values[k][i];
      }
    }
  }
};

// Says whether the member goes on.
RHODES_INLINE bool decide(attempt_state& state, double square, view<watch_flags> flags) {
  const step_limits interval = state.interval;
  const time_grid step = state.clock.grid;
  step_driver ahead = state.driver;
  const step_result outcome = ahead.judge(step, square, interval);
  const pi_controller judged = ahead.controller;
  bool is_wanted = interval.reaches(step.end, state.pause_at);
  for (index_t e = 0; e < flags.size(); ++e) {
    is_wanted = is_wanted || flags[e].needs_host();
    flags[e].raised = flags[e].not_a_number = 0;
  }
  ahead.conclude(outcome, interval);
  if ((outcome.accepted && is_wanted) || !ahead.goes_on(interval) ||
      ahead.attempts() >= state.last_attempt ||
      (state.has_review != 0 && state.review.is_due(ahead, interval))) {
    state.outcome = outcome;
    state.judged = judged;
    state.clock.count = state.moved_on = 0;
    return false;
  }
  ahead.stay_before(state.horizon);
  state.clock.grid = ahead.propose(interval);
  state.driver = ahead;
  state.moved_on = outcome.accepted ? 1 : 0;
  state.marks.is_swapped ^= state.moved_on & state.swaps;
  state.mark_next_attempt();
  return true;
}

template <class T>
struct judge_arguments {
  weighed_error<T> terms;
  unsigned blocks;  ///< For each member.
  attempt_state* states;
  error_powers* sums;
  view<watch_flags> flags;
  bool is_in_loop;
  unsigned long long loop;
};

#ifdef __CUDACC__

// The last of a member's blocks to arrive adds up their sums in their order, and decides.
template <class T>
__global__ void __launch_bounds__(tuning::block_threads)
    judge_kernel(const __grid_constant__ judge_arguments<T> given) {
  const index_t member = blockIdx.x / given.blocks;
  const unsigned own = blockIdx.x % given.blocks;
  attempt_state& state = given.states[member];
  if (state.clock.count == 0) return;
  weighed_error<T> terms = given.terms;
  if (state.interval.fixed != 0) terms.estimate.error = nullptr;
  error_powers sum{};
  const auto add_up = [&](index_t count, const auto& term) {
#pragma unroll 4
    for (index_t i = index_t{own} * blockDim.x + threadIdx.x; i < count;
         i += index_t{given.blocks} * blockDim.x)
      sum += term(member * count + i);
  };
  if (terms.estimate.sums != nullptr)
    add_up(terms.estimate.sum_count, [&](index_t i) { return terms.estimate.sums[i]; });
  else
    add_up(terms.size, [&](index_t i) { return terms(member, i); });
  sum = sum_over_block(sum);
  if (given.blocks > 1) {
    error_powers* const sums = given.sums + member * given.blocks;
    bool is_last = false;
    if (threadIdx.x == 0) {
      sums[own] = sum;
      __threadfence();
      is_last = atomicInc(&state.arrivals, given.blocks - 1) == given.blocks - 1;
      __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return;
    sum = {};
    for (unsigned block = threadIdx.x; block < given.blocks; block += blockDim.x) {
      for (int k = 0; k < width<error_powers>; ++k) sum[k] += __ldcg(&sums[block][k]);
    }
    sum = sum_over_block(sum);
  }
  if (threadIdx.x != 0 || decide(state, terms.square(sum, terms.size), given.flags)) return;
  if (atomicSub(&given.states->running, 1) == 1 && given.is_in_loop)
    cudaGraphSetConditional(given.loop, 0);
}

#endif

constexpr index_t values_per_judging_block = index_t{4} * tuning::block_threads;
constexpr index_t max_judging_blocks = 1024;
constexpr index_t min_attempts_per_launch = 8;
constexpr index_t max_attempts_per_launch = 1024;

// The GPU would judge a split model's step by this rank's part alone. A sweep's events are looked
// for member by member, which only the host can do.
template <real T>
bool suits_graph(const trajectory<T>& run, adaptive_stepper<T>& method, bool has_events) {
  const context& ctx = run.f.context();
  return method.stages() != nullptr && ctx.on_gpu() && ctx.ranks().size() == 1 &&
         gpu_of(ctx).can_record() && run.f.model->capturable() && !run.has_listener() &&
         run.f.size() > 0 && !(run.is_batch() && has_events);
}

}  // namespace

template <real T>
attempt_loop<T>::attempt_loop(trajectory<T>& run, adaptive_stepper<T>& method,
                              const tolerance& allowed, batch_events<T>* events)
    : run_(run),
      method_(method),
      allowed_(allowed),
      events_(events),
      is_graph_(suits_graph(run, method, events != nullptr)),
      swaps_(events == nullptr && method.stages() != nullptr && method.stages()->takes_trips()),
      blocks_(run.f.context().on_gpu()
                  ? std::clamp<index_t>(divide_up(run.f.model->size(), values_per_judging_block), 1,
                                        max_judging_blocks)
                  : 1),
      states_(run.f.context(), run.f.count()),
      moves_(run.f.context(), run.is_batch() ? run.f.count() : 0),
      sums_(run.f.context(), run.f.count() * blocks_) {}

template <real T>
member_steps attempt_loop<T>::steps() {
  const step_clocks clocks{&states_.on_device()->clock, sizeof(attempt_state)};
  const step_clocks on_host{&states_[0].clock, sizeof(attempt_state)};
  const attempt_marks* const marks = &states_.on_device()->marks;
  if (is_graph_ || run_.is_batch()) return {clocks, {}, true, on_host, marks};
  return {clocks, states_[0].clock.grid, false, on_host, marks};
}

template <real T>
void attempt_loop<T>::queue_commit(const int* moved_on, index_t stride, bool opens) {
  T* const from = run_.current().data();
  T* const to = run_.next().data();
  const stage_sequence<T>* stages = method_.stages();
  stage<T> opening = stages != nullptr ? stages->opening(from, to) : stage<T>();
  opening.next.steps = steps().clocks;
  const index_t size = run_.f.model->size();
  for_each_row_tile(run_.f.context(), run_.f.count(), size,
                    committing<T>{moved_on, stride, size, from, to, opening.dxdt,
                                  stages != nullptr ? stages->end_dxdt() : nullptr,
                                  opens ? opening.next : combination<T>()});
}

template <real T>
void attempt_loop<T>::commit(std::span<const index_t> members) {
  if (members.empty()) return;
  std::ranges::fill(moves_, 0);
  for (const index_t member : members) moves_[member] = 1;
  moves_.upload();
  queue_commit(moves_.on_device(), 1, false);
}

template <real T>
void attempt_loop<T>::undo_swaps() {
  const auto is_swapped = [](const attempt_state& each) { return each.marks.is_swapped != 0; };
  if (std::ranges::none_of(states_, is_swapped)) return;
  if (run_.is_batch()) {
    const stage_sequence<T>& stages = *method_.stages();
    const index_t size = run_.f.model->size();
    for_each_row_tile(run_.f.context(), run_.f.count(), size,
                      swapping<T>{states_.on_device(),
                                  size,
                                  {{run_.current().data(), run_.next().data()},
                                   {stages.first_dxdt(), const_cast<T*>(stages.end_dxdt())}}});
  } else {
    method_.move_on();
    run_.accept(run_.time(), 0, method_);
  }
  for (attempt_state& each : states_) each.marks.is_swapped = 0;
}

template <real T>
void attempt_loop<T>::judge(error_estimate<T> estimate, loop_handle loop) {
  const context& ctx = run_.f.context();
  const layout& shape = run_.f.model->layout();
  const weighed_error<T> terms{estimate, run_.current().data(), run_.next().data(), allowed_,
                               shape.size()};
  if (ctx.on_gpu() && !shape.is_split()) {
    const bool has_looks = is_graph_ && events_ != nullptr;
    const index_t blocks =
        estimate.sums == nullptr
            ? blocks_
            : std::min(blocks_, divide_up(estimate.sum_count, values_per_judging_block));
    return gpu_of(ctx).launch(
        RHODES_KERNEL(judge_kernel<T>), {run_.f.count() * blocks, tuning::block_threads},
        judge_arguments<T>{terms, static_cast<unsigned>(blocks), states_.on_device(), sums_.data(),
                           has_looks ? events_->flags() : view<watch_flags>(), loop.has_value(),
                           loop.value_or(0)});
  }
  weighed_error<T> counted = terms;
  if (is_fixed_) counted.estimate.error = nullptr;
  const std::vector<error_powers> sums =
      sum_errors(ctx, counted, sums_.values().part(0, run_.f.count()));
  const index_t values = shape.part ? shape.part->values.whole() : shape.size();
  for (index_t member = 0; member < states_.size(); ++member) {
    attempt_state& state = states_[member];
    if (state.clock.count > 0 && !decide(state, terms.square(sums[member], values), {}))
      --states_[0].running;
  }
}

template <real T>
void attempt_loop<T>::queue_attempt(loop_handle loop) {
  const member_steps now = steps();
  attempt_state* const first = states_.on_device();
  if (now.is_opened && !swaps_)
    queue_commit(&first->moved_on, sizeof(attempt_state) / sizeof(int), true);
  const error_estimate<T> estimate = method_.attempt(run_.current(), run_.next(), now);
  if (is_graph_ && events_ != nullptr) (*events_)[0].queue_looks(&first->clock, &first->moved_on);
  judge(estimate, loop);
}

// Null if a loop cannot hold the model's work.
template <real T>
std::function<void()>* attempt_loop<T>::graph() {
  stage_sequence<T>& stages = *method_.stages();
  std::function<void()>& found =
      graphs_[{run_.current().data(), run_.next().data(), stages.end_dxdt()}];
  if (!run_.is_batch()) stages.prepare_loop(run_.current().data(), states_[0].driver.t);
  if (found) return &found;
  // A model may set things up in its first evaluation, which a recording must not see.
  if (stages.end_dxdt() == nullptr && !run_.is_batch())
    run_.f.evaluate(run_.current(), run_.next(), states_[0].driver.t);
  const index_t evaluations = *run_.f.evaluations;
  const auto body = [&](loop_handle loop) {
    queue_attempt(loop);
    evaluations_per_attempt_ = std::exchange(*run_.f.evaluations, evaluations) - evaluations;
  };
  found = gpu_of(run_.f.context()).record_loop(body, !traits_of(*run_.f.model).may_keep_stream);
  is_graph_ = static_cast<bool>(found);
  return is_graph_ ? &found : nullptr;
}

template <real T>
bool attempt_loop<T>::is_running() {
  const context& ctx = run_.f.context();
  if (!ctx.on_gpu() || run_.f.model->layout().is_split()) return states_[0].running > 0;
  if (states_.size() > 1 && ctx.to_host(view(&states_.on_device()->running, 1)).front() > 0)
    return true;
  states_.download();
  return states_[0].running > 0;
}

template <real T>
void attempt_loop<T>::run(std::span<const index_t> members) {
  std::function<void()>* const replay = is_graph_ ? graph() : nullptr;
  const bool runs_ahead =
      is_graph_ || (run_.is_batch() && events_ == nullptr && !method_.adapts_on_host());
  const stage_sequence<T>* stages = method_.stages();
  // Without stages it factors a matrix, which takes about a pass for each row.
  const auto passes = static_cast<int>(stages != nullptr ? stages->stages() : run_.f.model->size());
  // The host's work between two launches grows with the members.
  const index_t longer = run_.f.count() > 1 && run_.f.context().on_gpu() ? 16 : 1;
  const index_t allowed =
      runs_ahead ? std::clamp(longer * affordable_steps(run_.f, passes),
                              is_graph_ ? min_attempts_per_launch : 1, max_attempts_per_launch)
                 : 1;
  for (const index_t member : members) {
    attempt_state& state = states_[member];
    state.clock = {state.driver.propose(state.interval)};
    state.last_attempt = state.driver.attempts() + allowed;
    state.swaps = swaps_ ? 1 : 0;
    state.mark_next_attempt();
    is_fixed_ = state.interval.fixed != 0;
  }
  const index_t attempts = states_[0].driver.attempts();
  states_[0].running = static_cast<int>(members.size());
  states_.upload();
  if (replay != nullptr && events_ != nullptr) events_->lower_flags();
  do {
    if (replay != nullptr)
      (*replay)();
    else
      queue_attempt({});
  } while (is_running());
  undo_swaps();
  if (replay == nullptr) return;
  method_.stages()->forget_extra_stages();
  *run_.f.evaluations += (states_[0].driver.attempts() - attempts + 1) * evaluations_per_attempt_;
}

template <real T>
void attempt_loop<T>::forget() {
  if (traits_of(*run_.f.model).may_keep_stream) graphs_.clear();
}

template class attempt_loop<float>;
template class attempt_loop<double>;

}  // namespace rhodes::detail
