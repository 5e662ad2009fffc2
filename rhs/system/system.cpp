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
  detail::share_ranges(ctx, count, grain, [&, loop = job.cpu.get()](index_t first, index_t last) {
    loop(arguments, first, last);
  });
}

detail::equations_image with_numbers_only(detail::equations_image image) {
  for (const detail::named_member& member : image.members) {
    detail::require(member.type <= member_type::i32 || member.type == member_type::series,
                    "the parameter ", detail::in_quotes(member.name),
                    " belongs to a system, so make it a number");
  }
  return image;
}

}  // namespace

template <real T>
class ode_system<T>::machinery final : public detail::model_kernels<T> {
 public:
  machinery(const rhodes::context& ctx, const detail::system_program<T>& compiled)
      : program(compiled),
        parameters(ctx, with_numbers_only(compiled.equations), {}),
        context_(ctx),
        size_(compiled.shape.size()) {
    if (is_delayed()) parameters.check_changes_with([this] { static_cast<void>(longest_delay()); });
  }

  /// `job` has `items` for each member.
  void evaluate(const detail::system_job<detail::evaluating_arguments<T>>& job,
                const detail::stage<T>& work, index_t items = 1) const {
    detail::member_axis members = work.members;
    members.equations = equations_of(members);
    run_job(context_, job, members.count * items, {members, work.input, work.time, work.dxdt}, 256);
  }

  [[nodiscard]] detail::kernel_traits traits() const override {
    return {.fuses_stages = is_delayed(),
            .fused_noise = is_delayed() ? program.noise : noise_kind::none,
            .event_bytes = program.event_bytes,
            .needs_member_loop = program.event_bytes > 0 || program.has_criterion,
            .actions = program.actions,
            .acts_in_steps = true,
            .sees_with_noise = is_delayed()};
  }

  void run_stage(const detail::stage<T>& work) override {
    if (!is_delayed()) return evaluate(program.derivatives, work);
    detail::require(work.forced.past.values != nullptr,
                    "a system with delays has no derivative without its past: pass it to solve");
    run_job(context_, program.delayed_stage, work.members.count,
            {{{}, work}, equations_of(work.members)}, 256);
  }

  void act(const detail::action_work<T>& job) override {
    run_job(context_, program.acting, job.work.members.count, {job, equations_of(job.work.members)},
            256);
  }

  [[nodiscard]] std::optional<double> longest_delay() const override {
    return is_delayed() ? std::optional(program.longest_delay(parameters)) : std::nullopt;
  }
  [[nodiscard]] std::optional<std::vector<int>> delayed_fields() const override {
    return program.delayed_fields;
  }

  bool differentiate(const detail::stage<T>& work) override {
    if (program.columns) evaluate(program.columns, work, size_);
    return static_cast<bool>(program.columns);
  }

  [[nodiscard]] detail::member_plan plan_batch(
      const detail::sweep_shape& /*sweep*/) const override {
    return {.possible = true, .max_members = max_members};
  }

  void open_batch(const detail::batch_members& members) override {
    has_many_members_ = members.sweep.members >= detail::tuning::cpu_lanes;
  }
  void close_batch() noexcept override { has_many_members_ = false; }

  // Without noise, `run_members` takes fixed steps too, but keeps every stage's derivative.
  [[nodiscard]] detail::resident_plan plan_resident(
      const detail::tableau& method, bool is_noisy,
      const detail::sweep_shape& sweep) const override {
    const bool spares_memory = program.quiet && context_.on_gpu() && sweep.members > 1 &&
                               method.is_subdiagonal() && !traits().needs_member_loop;
    if (!is_noisy && !spares_memory && !is_delayed()) return {};
    detail::member_plan members = in_threads(method.stages);
    members.interleaves_history = context_.on_gpu();
    return {.possible = true,
            .reason = fits_a_thread,
            .longest_run = detail::tuning::max_steps_per_run,
            .members = members};
  }

  void run_steps(const detail::tableau& method, const detail::step_run& steps,
                 const detail::step_forces<T>& forced, const detail::member_axis& members,
                 const T* from, T* to, const detail::step_taps<T>& /*taps*/) override {
    const detail::fixed_arguments<T> arguments{
        equations_of(members), {method, steps}, forced.noise, from, to};
    if (is_delayed() || forced.actions.are_due) {
      return run_job(context_, program.forced, members.count,
                     {arguments, forced.past, forced.actions}, grain_for(members.count));
    }
    if (forced.is_noisy() && takes_lanes())
      return run_job(context_, program.noisy_lanes, members.count, arguments,
                     grain_in_lanes(members.count));
    run_job(context_, forced.is_noisy() ? program.noisy : program.quiet, members.count, arguments,
            grain_for(members.count));
  }

  [[nodiscard]] detail::member_plan plan_members(
      const detail::method_spec& method, const detail::sweep_shape& /*sweep*/) const override {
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
    return in_threads(explicit_method ? explicit_method->stages : 2 * size_ + 10);
  }

  void run_members(const detail::method_spec& method, const detail::member_run<T>& run) override {
    const index_t grain = grain_for(run.count);
    if (method.which == method::rosenbrock)
      return run_job(context_, program.rosenbrock, run.count, {run, {}}, grain);
    if (method.symplectic != nullptr)
      return run_job(context_, program.symplectic, run.count, {run, *method.symplectic}, grain);
    const detail::tableau whole = detail::with_fsal(*method.runge_kutta);
    if (takes_lanes())
      return run_job(context_, program.lanes, run.count, {run, whole}, grain_in_lanes(run.count));
    run_job(context_, job_for(whole), run.count, {run, whole}, grain);
  }

  void number_member(index_t member) override { member_ = member; }

  [[nodiscard]] std::optional<detail::time_use> use_of_time() const override {
    return program.time.use;
  }

  void look_ahead(detail::input_job<T> job) override {
    program.time.run(context_, detail::system_inputs<T>{job}, equations_of({}));
  }

  detail::system_program<T> program;
  detail::parameter_store<T> parameters;

 private:
  static constexpr index_t max_members = index_t{1} << 22;

  [[nodiscard]] const auto& job_for(const detail::tableau& whole) const {
    for (const auto& [stages, job] : {std::pair{2, &program.two},
                                      {3, &program.three},
                                      {5, &program.five},
                                      {7, &program.seven}}) {
      const bool is_listed = context_.on_gpu() ? job->gpu != nullptr : static_cast<bool>(*job);
      if (is_listed && whole.interpolates && whole.stages == stages) return *job;
    }
    return program.any;
  }

  [[nodiscard]] bool is_delayed() const { return !program.delayed_fields.empty(); }
  [[nodiscard]] bool takes_lanes() const { return has_many_members_ && !context_.on_gpu(); }

  [[nodiscard]] index_t grain_in_lanes(index_t members) const {
    constexpr int lanes = detail::tuning::cpu_lanes;
    return lanes * std::clamp<index_t>(members / lanes / 4 / context_.threads(), 1, 32);
  }

  [[nodiscard]] detail::member_plan in_threads(index_t stages) const {
    constexpr index_t threads_per_multiprocessor = 256;
    return {.possible = true,
            .reason = fits_a_thread,
            .max_members = max_members,
            .side_by_side = context_.on_gpu()
                                ? threads_per_multiprocessor *
                                      detail::gpu_of(context_).properties().multiprocessors
                                : context_.threads(),
            .attempt_work = (context_.on_gpu() ? 50 : 10) * stages * size_};
  }

  [[nodiscard]] detail::member_equations equations_of(const detail::member_axis& members) const {
    return members.equations_or(parameters.equations(), member_);
  }

  rhodes::context context_;
  index_t size_;
  index_t member_ = 0;
  bool has_many_members_ = false;
};

template <real T>
ode_system<T>::ode_system(const context& ctx, const detail::system_program<T>& program)
    : rhs<T>(ctx, program.shape) {
  if (ctx.on_gpu() && program.derivatives.gpu == nullptr) detail::throw_compiled_for_cpu();
  parts_ = std::make_unique<machinery>(ctx, program);
  detail::kernel_access::of<rhs<T>>(*this) = parts_.get();
}

template <real T>
ode_system<T>::~ode_system() = default;

template <real T>
detail::parameter_store<T>& ode_system<T>::store() const {
  return parts_->parameters;
}

template <real T>
void ode_system<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  parts_->run_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
}

template <real T>
void ode_system<T>::noise(view<const T> x, view<T> amplitude, stage_time t) {
  detail::require(kind_of_noise() != noise_kind::none, "the equations have no noise");
  parts_->evaluate(parts_->program.amplitudes,
                   detail::evaluation_stage(x.data(), amplitude.data(), t));
}

template <real T>
noise_kind ode_system<T>::kind_of_noise() const {
  return parts_->program.noise;
}

template class ode_system<float>;
template class ode_system<double>;

}  // namespace rhodes
