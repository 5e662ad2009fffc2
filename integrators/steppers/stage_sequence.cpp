#include <rhodes/integrators/steppers/stage_sequence.hpp>

#include <rhodes/integrators/drivers/noise_and_delays.hpp>
#include <rhodes/integrators/vectors/vector_ops.hpp>
#include <rhodes/rhs/forced.hpp>
#include <rhodes/rhs/fused_rhs.hpp>

#include <algorithm>
#include <utility>

namespace rhodes::detail {
namespace {

bool serves_interpolant(const tableau& method, int dxdt) {
  const auto reads = [dxdt](const double* row) { return row[dxdt] != 0; };
  const auto* extra = method.a + method.stages;
  return reads(method.b) || std::ranges::any_of(method.d, reads) ||
         std::any_of(extra, extra + method.extra_stages, reads);
}

}  // namespace

template <real T>
void run_stage(counted_rhs<T> f, stage<T> work, T* room, T* amplitude) {
  work.members = f.axis(work.members.gates);
  if (model_kernels<T>& kernels = kernels_of(*f.model); kernels.traits().fuses_stages) {
    ++*f.evaluations;
    return kernels.run_stage(work);
  }
  if (auto* own = dynamic_cast<fused_rhs<T>*>(f.model); own != nullptr && !work.forced.is_noisy()) {
    ++*f.evaluations;
    return own->run_fused_stage(work);
  }
  const memory_space space = space_of(f.context());
  const view<T> dxdt(work.dxdt != nullptr ? std::exchange(work.dxdt, nullptr) : room, f.size(),
                     space);
  f.evaluate({work.input, f.size(), space}, dxdt, work.time, work.members.gates);
  if (amplitude != nullptr) {
    separate_noise_of(*f.model)->noise({work.input, f.size(), space}, {amplitude, f.size(), space},
                                       work.time);
  }
  vector_ops<T>::finish_stage(f.context(), dxdt, work, amplitude);
}

template <real T>
stage_sequence<T>::stage_sequence(counted_rhs<T> f, const tableau& method, bool with_error,
                                  bool apart)
    : f_(f),
      context_(f.context()),
      size_(f.size()),
      is_fused_(traits_of(*f.model).fuses_stages),
      method_(&method),
      with_error_(with_error),
      apart_(apart),
      subdiagonal_(!with_error && method.is_subdiagonal()),
      stages_(with_error ? method.stages : method.solution_stages()) {
  const auto vector = [&f] { return buffer<T>(f.context(), f.size()); };
  for (int s = 0; s < (with_error ? 2 : std::min(2, stages_ - 1)); ++s) inputs_[s] = vector();
  if (subdiagonal_ && stages_ > 1 && !apart) running_sum_ = vector();
  if (!is_fused_) unfused_dxdt_ = vector();
  if (!is_fused_ && f.forced != nullptr && f.forced->is_noisy() &&
      noise_of(*f.model) != noise_kind::none)
    amplitude_ = vector();
  dxdt_slots_.fill(not_kept);
  if (!subdiagonal_) assign_derivatives();
}

template <real T>
stage_sequence<T>::stage_sequence(counted_rhs<T> f, const tableau& method,
                                  const step_trips<T>& trips, const tolerance* allowed)
    : f_(f),
      context_(f.context()),
      size_(f.size()),
      is_fused_(true),
      method_(&method),
      with_error_(allowed != nullptr),
      apart_(true),
      subdiagonal_(false),
      stages_(trips.groups.back().stages),
      trips_(&trips),
      allowed_(allowed),
      first_in_result_(!with_error_ && !trips.groups.back().spreads(0)),
      error_sums_(context_, with_error_ ? f.count() * trips.error_sums : 0) {
  if (with_error_ && method.extra_stages > 0) inputs_[0] = buffer<T>(context_, size_);
  dxdt_slots_.fill(not_kept);
  assign_derivatives();
}

template <real T>
void stage_sequence<T>::take_trips(trip_work<T> work) {
  for (int s = 0; s < stages_; ++s) work.derivatives[s] = dxdt(s);
  work.first_in_result = first_in_result_;
  trips_->run(work);
}

// The last stage that reads a derivative from memory; `stages_` if it is needed after the step.
template <real T>
int stage_sequence<T>::last_reader(int dxdt) const {
  const tableau& m = *method_;
  const int last = stages_ - 1;
  if (with_error_) {
    if (dxdt == 0 || (m.first_same_as_last && dxdt == last)) return stages_;
    if (m.interpolates && serves_interpolant(m, dxdt)) return stages_;
  }
  if (takes_trips()) {
    int reader = dxdt;
    for (const stage_group& each : trips_->groups)
      reader = each.loads(dxdt) ? each.end - 1 : reader;
    return dxdt == 0 && first_in_result_ ? dxdt : reader;
  }
  if (with_error_ && (m.e[dxdt] != 0 || m.rough[dxdt] != 0)) return last;
  if (m.b[dxdt] != 0) return last;
  int row = last;
  while (row > dxdt + 1 && m.a[row][dxdt] == 0) --row;
  return row - 1;  // Stage s builds the input of row s + 1.
}

template <real T>
void stage_sequence<T>::assign_derivatives() {
  std::vector<int> busy_until;
  for (int s = 0; s < stages_; ++s) {
    const int reader = last_reader(s);
    if (reader <= s) continue;
    // An unfused stage writes its derivative before it reads the others, so "before s" must be
    // strict.
    // In trips the last derivative may trade places with the first.
    const int before = takes_trips() && s == stages_ - 1 ? 0 : s;
    const auto free = std::ranges::find_if(busy_until, [=](int until) { return until < before; });
    dxdt_slots_[s] = static_cast<int>(free - busy_until.begin());
    if (free != busy_until.end()) {
      *free = reader;
    } else {
      busy_until.push_back(reader);
      derivatives_.emplace_back(context_, size_);
    }
  }
}

template <real T>
T* stage_sequence<T>::dxdt(int s) const {
  return dxdt_slots_[s] == not_kept ? nullptr : derivatives_[dxdt_slots_[s]].data();
}

// dt * sum_j row[j] k[j] over j <= s, where k[s] is the derivative in hand.
template <real T>
combination<T> stage_sequence<T>::weigh(const double* row, int s, double dt) const {
  combination<T> sum{.dxdt_weight = static_cast<T>(dt * row[s])};
  for (int j = 0; j < s; ++j) {
    if (row[j] != 0) sum.add(dt * row[j], dxdt(j));
  }
  return sum;
}

template <real T>
stage<T> stage_sequence<T>::describe(int s, const T* from, T* to, double dt) const {
  const tableau& m = *method_;
  const bool last = s == stages_ - 1;
  // If the last stage is evaluated at the step's result, the stage before it writes that result.
  const int result_stage = with_error_ && m.first_same_as_last ? stages_ - 2 : stages_ - 1;
  const auto output_of = [&](int stage) {
    return stage == result_stage ? to : inputs_[stage % 2].data();
  };

  stage<T> work;
  work.input = s == 0 ? from : output_of(s - 1);
  work.dxdt = dxdt(s);
  if (subdiagonal_) {
    const subdiagonal_link<T> link = link_of<T>(m, s, dt);
    combination<T> sum{.out = apart_ ? to : running_sum_.data(), .dxdt_weight = link.to_sum};
    if (s > 0) sum.add(1, sum.out);
    work.next.dxdt_weight = link.to_next;
    (last ? work.next : work.extra) = sum;
  } else if (s <= result_stage) {
    work.next = weigh(last ? m.b : m.a[s + 1], s, dt);
  }
  if (s <= result_stage) {
    work.next.base = from;
    work.next.out = output_of(s);
  }
  if (with_error_ && last) {
    work.extra = weigh(m.e, s, dt);
    work.extra.out = inputs_[s % 2].data();
    if (m.has_rough) {
      work.next = weigh(m.rough, s, dt);
      work.next.out = inputs_[(s + 1) % 2].data();
    }
  }
  return work;
}

template <real T>
void stage_sequence<T>::run(int s, stage<T> work) {
  if (s > 0 || !knows_first_dxdt_) {
    knows_first_dxdt_ = with_error_;
    queue(work, amplitude_.data());
    if (!work.forced.is_noisy() || !traits_of(*f_.model).actions.shares_noise) return;
    flush();
    work.members = f_.axis();
    return kernels_of(*f_.model).act({action_task::share_noise, work});
  }
  const view<const T> known(std::exchange(work.dxdt, nullptr), size_);
  vector_ops<T>::finish_stage(context_, known, work);
}

template <real T>
void stage_sequence<T>::queue(stage<T> work, T* amplitude) {
  if (!is_fused_ || context_.on_gpu()) return run_stage(f_, work, unfused_dxdt_.data(), amplitude);
  work.members = f_.axis(work.members.gates);
  queued_.push_back(work);
}

template <real T>
void stage_sequence<T>::flush() {
  if (queued_.empty()) return;
  *f_.evaluations += std::ssize(queued_);
  try {
    kernels_of(*f_.model).run_stages(queued_);
  } catch (...) {
    queued_.clear();
    throw;
  }
  queued_.clear();
}

template <real T>
void stage_sequence<T>::move_on() {
  knows_first_dxdt_ = method_->first_same_as_last;
  if (knows_first_dxdt_)
    std::swap(derivatives_[dxdt_slots_[0]], derivatives_[dxdt_slots_[stages_ - 1]]);
}

// The sums are for a step of 1, and each member's dt multiplies them.
template <real T>
stage<T> stage_sequence<T>::timed(stage<T> work, int s) const {
  work.time = attempted_.at(method_->c[s]);
  work.next.steps = work.extra.steps = attempted_.clocks;
  return work;
}

template <real T>
void stage_sequence<T>::attempt(const T* from, T* to, const member_steps& steps) {
  attempted_ = steps;
  knows_extra_derivatives_ = false;
  // As in a batch. Fused with the first sum, f would round differently on the CPU.
  if (steps.known) prepare_loop(from, steps.known->origin);
  if (takes_trips()) {
    *f_.evaluations += stages_ - trips_->groups.front().first;
    return take_trips({.from = const_cast<T*>(from),
                       .to = to,
                       .members = {f_.count(), f_.model->size(), f_.axis().equations, steps.clocks},
                       .marks = steps.marks,
                       .allowed = *allowed_,
                       .errors = error_sums_.data()});
  }
  for (int s = steps.is_opened && method_->first_same_as_last ? 1 : 0; s < stages_; ++s) {
    stage<T> work = timed(describe(s, from, to, 1), s);
    work.members.gates = steps.clocks;
    if (steps.known)
      run(s, work);
    else
      queue(work, nullptr);
  }
  flush();
}

// A sweep's driver keeps each member's first derivative up to date.
template <real T>
void stage_sequence<T>::serialize(const archive& ar) {
  if (f_.members != nullptr) knows_first_dxdt_ = method_->first_same_as_last;
  serialize_dxdt(ar, knows_first_dxdt_, view(dxdt(0), size_));
}

template <real T>
void stage_sequence<T>::find_extra_derivatives(const T* from) {
  for (int s = stages_; s < stages_ + method_->extra_stages; ++s) {
    if (dxdt_slots_[s] == not_kept) {
      derivatives_.emplace_back(context_, size_);
      dxdt_slots_[s] = static_cast<int>(derivatives_.size()) - 1;
    }
    stage<T> work = timed({.next = weigh(method_->a[s], s - 1, 1), .members = f_.axis()}, s);
    work.next.base = from;
    work.next.out = inputs_[0].data();
    vector_ops<T>::finish_stage(context_, view<const T>(dxdt(s - 1), size_), work);
    f_.evaluate(inputs_[0].values(), derivatives_[dxdt_slots_[s]].values(), work.time);
  }
}

template <real T>
std::optional<combination<T>> stage_sequence<T>::dense_output(const T* from, const time_grid& step,
                                                              double t) {
  if (!method_->interpolates) return {};
  if (!std::exchange(knows_extra_derivatives_, true)) find_extra_derivatives(from);
  combination<T> sum{.base = from};
  for (int j = 0; j < stages_ + method_->extra_stages; ++j) {
    const double weight = method_->interpolant_weight(j, (t - step.origin) / step.dt);
    if (weight != 0) sum.add(step.dt * weight, dxdt(j));
  }
  return sum;
}

template <real T>
stage<T> stage_sequence<T>::opening(const T* from, T* to) const {
  if (takes_trips()) return {.dxdt = first_dxdt()};
  return method_->first_same_as_last ? describe(0, from, to, 1) : stage<T>();
}

template <real T>
void stage_sequence<T>::prepare_loop(const T* from, double t) {
  if (!method_->first_same_as_last || std::exchange(knows_first_dxdt_, true)) return;
  f_.evaluate({from, size_, space_of(context_)}, derivatives_[dxdt_slots_[0]].values(), t);
}

template void run_stage(counted_rhs<float>, stage<float>, float*, float*);
template void run_stage(counted_rhs<double>, stage<double>, double*, double*);
template class stage_sequence<float>;
template class stage_sequence<double>;

}  // namespace rhodes::detail
