#include <rhodes/rhs/system/system.hpp>

#include <rhodes/methods/coefficients.hpp>
#include <rhodes/rhs/system/program.hpp>

#include <algorithm>

namespace rhodes {
namespace {

using detail::member_type;

constexpr const char* fits_a_thread = "a system fits one thread";

index_t grain_for(index_t members) { return std::clamp<index_t>(members / 256, 1, 64); }

template <class Arguments>
void run_job(const context& ctx, const detail::system_job<Arguments>& job, index_t count,
             const Arguments& arguments, index_t grain) {
  constexpr int threads = detail::tuning::system_threads;
  if (ctx.on_gpu())
    return detail::gpu_of(ctx).launch(job.gpu, {detail::divide_up(count, threads), threads}, count,
                                      arguments);
  detail::for_each_range(ctx, count, grain, [&, loop = job.cpu.get()](index_t first, index_t last) {
    loop(arguments, first, last);
  });
}

detail::equations_image with_numbers_only(detail::equations_image image) {
  for (const detail::named_member& member : image.members) {
    detail::require(member.type <= member_type::i32, "the parameter ",
                    detail::in_quotes(member.name), " belongs to a system, so make it a number");
  }
  return image;
}

}  // namespace

template <real T>
struct ode_system<T>::machinery {
  [[nodiscard]] detail::member_equations own() const {
    return {const_cast<void*>(parameters.equations()), 0, member};
  }

  detail::system_program<T> program;
  detail::parameter_store<T> parameters;
  index_t member = 0;
};

template <real T>
ode_system<T>::ode_system(const context& ctx, const detail::system_program<T>& program)
    : rhs<T>(ctx, program.shape) {
  if (ctx.on_gpu() && program.derivatives.gpu == nullptr) detail::throw_compiled_for_cpu();
  parts_ = std::make_unique<machinery>(
      machinery{program, {ctx, with_numbers_only(program.equations), {}}});
}

template <real T>
ode_system<T>::~ode_system() = default;

template <real T>
detail::parameter_store<T>& ode_system<T>::store() const {
  return parts_->parameters;
}

template <real T>
void ode_system<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  run_job(this->context(), parts_->program.derivatives, 1,
          {{1, parts_->own(), x.data(), nullptr, dxdt.data()}, t}, 1);
}

template <real T>
void ode_system<T>::noise(view<const T> x, view<T> amplitude, stage_time t) {
  detail::require(kind_of_noise() != noise_kind::none, "the equations have no noise");
  run_job(this->context(), parts_->program.amplitudes, 1,
          {{1, parts_->own(), x.data(), nullptr, amplitude.data()}, t}, 1);
}

template <real T>
noise_kind ode_system<T>::kind_of_noise() const {
  return parts_->program.noise;
}

// Without noise, `run_members` takes fixed steps too.
template <real T>
detail::resident_plan ode_system<T>::plan_resident(const detail::tableau& /*method*/,
                                                   bool is_noisy) const {
  if (!is_noisy) return {};
  return {
      .possible = true, .reason = fits_a_thread, .longest_run = detail::tuning::max_steps_per_run};
}

template <real T>
void ode_system<T>::run_steps(const detail::tableau& method, const detail::step_run& steps,
                              const detail::noise_and_past<T>& forced, view<const T> from,
                              view<T> to) {
  run_lockstep(method, steps, forced, parts_->own(), 1, from.data(), to.data());
}

template <real T>
void ode_system<T>::run_lockstep(const detail::tableau& method, const detail::step_run& steps,
                                 const detail::noise_and_past<T>& forced,
                                 detail::member_equations equations, index_t count, const T* from,
                                 T* to) {
  run_job(this->context(), parts_->program.noisy, count,
          {equations, {method, steps}, forced.noise, from, to}, grain_for(count));
}

template <real T>
void ode_system<T>::evaluate_members(const detail::member_points<T>& at) {
  run_job(this->context(), parts_->program.derivatives, at.count, {at, {}}, 256);
}

template <real T>
bool ode_system<T>::differentiate_members(const detail::member_points<T>& at) {
  if (!parts_->program.columns) return false;
  run_job(this->context(), parts_->program.columns, at.count * this->size(), {at, {}}, 256);
  return true;
}

template <real T>
detail::member_plan ode_system<T>::plan_members(const detail::method_spec& method) const {
  const detail::system_program<T>& program = parts_->program;
  const auto& explicit_method = method.runge_kutta;
  if (method.which == method::rosenbrock) {
    if (!program.rosenbrock)
      return {.reason = "a thread factors only the exact Jacobian of up to 8 variables"};
  } else if (method.symplectic != nullptr
                 ? !program.symplectic
                 : !explicit_method ||
                       (method.error_order > 0 && explicit_method->is_blind_to_time())) {
    return {.reason = method.name + " does not run in a thread"};
  }
  const rhodes::context& ctx = this->context();
  const index_t stages = explicit_method ? explicit_method->stages : 2 * this->size() + 10;
  constexpr index_t threads_per_multiprocessor = 256;
  return {.possible = true,
          .reason = fits_a_thread,
          .max_members = index_t{1} << 22,
          .side_by_side = ctx.on_gpu() ? threads_per_multiprocessor *
                                             detail::gpu_of(ctx).properties().multiprocessors
                                       : ctx.threads(),
          .attempt_work = (ctx.on_gpu() ? 50 : 10) * stages * this->size()};
}

template <real T>
void ode_system<T>::run_members(const detail::method_spec& method,
                                const detail::member_run<T>& run) {
  const detail::system_program<T>& program = parts_->program;
  const rhodes::context& ctx = this->context();
  const index_t grain = grain_for(run.count);
  if (method.which == method::rosenbrock)
    return run_job(ctx, program.rosenbrock, run.count, {run, {}}, grain);
  if (method.symplectic != nullptr)
    return run_job(ctx, program.symplectic, run.count, {run, *method.symplectic}, grain);
  const detail::tableau whole = detail::with_fsal(*method.runge_kutta);
  const auto& unrolled = whole.stages == 5 ? program.five : program.seven;
  const bool fits = unrolled && whole.interpolates && (whole.stages == 5 || whole.stages == 7);
  run_job(ctx, fits ? unrolled : program.any, run.count, {run, whole}, grain);
}

template <real T>
index_t ode_system<T>::event_bytes() const {
  return parts_->program.event_bytes;
}

template <real T>
bool ode_system<T>::needs_member_path() const {
  return event_bytes() > 0 || parts_->program.has_criterion;
}

template <real T>
void ode_system<T>::number_member(index_t member) {
  parts_->member = member;
}

template <real T>
index_t ode_system<T>::member_number() const {
  return parts_->member;
}

template <real T>
detail::time_use ode_system<T>::use_of_time() const {
  return parts_->program.time.use;
}

template <real T>
void ode_system<T>::look_ahead(detail::input_job<T> job) {
  parts_->program.time.run(this->context(), detail::system_inputs<T>{job}, parts_->own());
}

template class ode_system<float>;
template class ode_system<double>;

}  // namespace rhodes
