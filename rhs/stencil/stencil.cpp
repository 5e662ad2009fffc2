#include <rhodes/rhs/stencil/stencil.hpp>

#include <rhodes/rhs/parts.hpp>
#include <rhodes/rhs/stencil/actions.hpp>
#include <rhodes/rhs/stencil/cpu/wavefront.hpp>
#include <rhodes/rhs/stencil/inputs.hpp>
#include <rhodes/rhs/stencil/slab.hpp>
#include <rhodes/rhs/stencil/temporal_blocking.hpp>
#include <rhodes/rhs/stencil/trips/trips.hpp>
#include <rhodes/rhs/stencil/workspace.hpp>

#include <algorithm>
#include <cstdlib>

namespace rhodes {

using detail::compiled_apply;
using detail::in_quotes;

namespace {

template <real T>
layout layout_of(const context& ctx, const grid& cells, const detail::stencil_program<T>& program) {
  layout whole{.sites = cells.cells(),
               .fields = program.derivative.results,
               .angles = program.equations.angles,
               .populations = program.equations.populations,
               .quiet = program.quiet,
               .constants = program.constants,
               .site_volume = cells.cell_volume(),
               .has_even_volumes = program.has_even_volumes};
  if (ctx.ranks().size() == 1) return whole;
  detail::require_to_split(!program.actions.any(),
                           "a stencil with bounds, shared noise or events at each step");
  return detail::part_of(whole, {whole.sites, detail::slab_plan(ctx, cells, program).cells()});
}

}  // namespace

template <real T>
class stencil<T>::machinery final : public detail::model_kernels<T> {
 public:
  using apply_queue = std::vector<detail::queued_apply<T>>;
  using workspace = detail::pass_workspace<T>;

  machinery(stencil& model, const detail::stencil_program<T>& compiled,
            const stencil_options& options)
      : program(compiled),
        domain(model.grid(), program, options),
        slab(cut(model, options)),
        parameters(model.context(), program.equations,
                   {.cells = domain.grid.size,
                    .lay_out_cells =
                        [this](const std::vector<double>& values) {
                          std::vector<double> padded = domain.padded(values);
                          if (slab) padded = slab->part_of_padded(padded);
                          padded.resize(padded.size() + detail::spare_lanes, values.front());
                          return padded;
                        },
                    .place_of_cell = [this](index_t cell) { return domain.padded_place(cell); },
                    .is_part = slab != nullptr}),
        temporal_blocking(model.context(), program, domain),
        model_(model),
        rules_(model.context(), domain.rules) {
    if (!model.context().on_gpu()) {
      for (compiled_apply<T>& pass : program.passes) lay_tiles(pass);
      lay_tiles(program.derivative);
    }
    if (!slab) lay_out_whole(options);
    own_ = room_for(1);
    if (model.context().on_gpu() && program.trip_kernel) prepare_trips();
    domain.shares = std::vector<detail::face_shares>();
  }

  [[nodiscard]] detail::kernel_traits traits() const override {
    return {.fuses_stages = true,
            .obeys_guard = true,
            .may_keep_stream = false,
            .stage_work =
                std::ssize(program.passes) * domain.grid.size / model_.context().ranks().size(),
            .fused_noise = program.noise,
            .actions = program.actions};
  }

  [[nodiscard]] std::string name_of_site(index_t site) const override {
    const detail::triple at = domain.grid.place_of(site);
    std::string name = "cell ";
    for (int axis = domain.dimensions - 1; axis >= 0; --axis)
      name += detail::text("[", at[axis], "]");
    return name;
  }

  void act(const detail::action_work<T>& job) override {
    const context& ctx = model_.context();
    detail::for_members(ctx, job.work, model_.size(), [&](const detail::stage<T>& some) {
      const detail::stencil_actions<T> arguments{{job.task, some, job.actions},
                                                 some.members.equations_or(parameters.equations()),
                                                 domain.grid,
                                                 mask_.data()};
      program.acting.run(ctx, domain.grid.size, arguments, detail::tuning::cpu_grain,
                         some.members.count);
    });
  }

  void run_stage(const detail::stage<T>& work) override {
    detail::for_members(model_.context(), work, model_.size(),
                        [this](const detail::stage<T>& some) {
                          auto arguments = run_passes(program.passes.size(), some);
                          arguments.work = some;
                          run_apply(program.derivative, arguments);
                        });
  }

  void run_stages(std::span<const detail::stage<T>> all) override {
    if (!makes_wavefronts_) return detail::model_kernels<T>::run_stages(all);
    const auto run = [this, all](std::optional<index_t> member) {
      apply_queue queue;
      queue.reserve(all.size() * (program.passes.size() + 1));
      for (const detail::stage<T>& each : all) {
        const detail::stage<T> work = member ? each.of_member(*member) : each;
        queue.push_back(
            {program.derivative.tiles.get(), run_passes(program.passes.size(), work, &queue)});
        queue.back().arguments.work = work;
      }
      detail::run_as_wavefront<T>(model_.context(), domain, queue);
    };
    const detail::member_axis& members = all.front().members;
    if (members.equations.first == nullptr) return run({});
    detail::share_members(model_.context(), members, std::ssize(all) * model_.size(), run);
  }

  [[nodiscard]] detail::member_plan plan_batch(
      const detail::sweep_shape& /*sweep*/) const override {
    if (!model_.capturable()) return {.reason = "a called pass takes one state at a time"};
    return {.possible = true,
            .max_members = detail::max_launch_members,
            .workspace = 2 * own_.size() * index_t{sizeof(T)}};
  }

  void open_batch(const detail::batch_members& members) override {
    batch_ = room_for(members.count, members.first);
    // Members may have arrays where the model has a number.
    if (!model_.context().on_gpu()) zeros();
  }

  void close_batch() noexcept override { batch_ = {}; }

  [[nodiscard]] detail::resident_plan plan_resident(
      const detail::tableau& method, bool is_noisy,
      const detail::sweep_shape& /*sweep*/) const override {
    if (slab) return {.reason = "the ranks exchange cells at each stage"};
    return temporal_blocking.plan(method, is_noisy);
  }

  [[nodiscard]] detail::planned_trips<T> plan_trips(
      const detail::tableau& method, const detail::trip_request& request) const override {
    if (!trips_) return {.reason = no_trips_};
    if (!slab && trips_->yields_to_temporal_blocks(request) &&
        temporal_blocking.plan(method, request.is_noisy).possible)
      return {};
    return trips_->plan(request);
  }

  void run_temporal_blocks(const detail::tableau& method, const detail::step_run& steps,
                           const detail::step_noise<T>& noise, T* from, T* to,
                           detail::guard_state* guard) override {
    temporal_blocking.run(parameters, method, steps, noise, from, to, guard);
  }

  [[nodiscard]] std::optional<detail::time_use> use_of_time() const override {
    return program.time.use;
  }

  void look_ahead(detail::input_job<T> job) override {
    program.time.run(model_.context(),
                     detail::stencil_inputs<T>{job, slab ? slab->grid() : domain.grid,
                                               slab ? slab->mask() : mask_.data()},
                     {const_cast<void*>(parameters.equations())});
  }

  /// Runs the first `count` passes on a stage's input, and returns the arguments of the apply after
  /// them. With a `queue`, it only adds them to that.
  detail::apply_arguments<T> run_passes(std::size_t count, const detail::stage<T>& work,
                                        apply_queue* queue = nullptr) {
    const detail::member_axis& members = work.members;
    const bool is_batch = members.equations.first != nullptr;
    const workspace& room = is_batch ? batch_ : own_;
    const index_t place = room.place_of(members.equations);
    detail::apply_arguments<T> arguments{
        .equations = members.equations_or(parameters.equations()),
        .grid = domain.grid,
        .rules = rules_.data(),
        .mask = mask_.data(),
        .shares = shares_.data(),
        .auxiliary = room.memory_of(place),
        .numbers = room.numbers_of(place),
        .workspace_size = room.size(),
        .state_fields = static_cast<int>(program.derivative.results.size()),
        .filled_fields = static_cast<int>(program.derivative.results.size()),
        .boundary_cells = boundary_cells_.data(),
        .boundary_count = boundary_cells_.size()};
    if (!model_.context().on_gpu() && (parameters.has_arrays() || (is_batch && has_materials())))
      arguments.grid.zeros = zeros();
    if (slab) slab->renew(0, work.input);
    for (std::size_t which = 0; which < count; ++which) {
      const compiled_apply<T>& pass = program.passes[which];
      T* const output = room.output(which, place).data();
      arguments.work = detail::evaluation_stage(work.input, output, work.time);
      arguments.work.members = members;
      if (detail::is_reduction(pass.kind)) {
        room.reduce(model_.context(), pass, arguments, place, domain.open_cells,
                    [&](const auto& with_terms) { run_apply(pass, with_terms); });
        continue;
      }
      if (pass.kind == pass_kind::called) {
        const auto input = [&](std::string_view name) {
          return find(name, work.input, which).values;
        };
        model_.call_pass({pass.results.front(), work.time(), own_.output(which), input});
      } else if (queue != nullptr) {
        queue->push_back({pass.tiles.get(), arguments});
      } else {
        run_apply(pass, arguments);
      }
      if (slab) slab->renew(which + 1, output);
      arguments.filled_fields += static_cast<int>(pass.results.size());
    }
    return arguments;
  }

  struct found {
    view<const T> values;
    std::size_t passes_needed;
  };

  /// Among the state's fields and the results of the first `count` passes.
  [[nodiscard]] found find(std::string_view name, const T* x, std::size_t count) const {
    std::string known;
    for (std::size_t group = 0; group <= count; ++group) {
      const auto& names = (group == 0 ? program.derivative : program.passes[group - 1]).results;
      const view<const T> all =
          group == 0 ? view<const T>(x, model_.size(), detail::space_of(model_.context()))
                     : own_.output(group - 1);
      const index_t size = all.size() / std::ssize(names);
      for (index_t k = 0; k < std::ssize(names); ++k) {
        if (names[k] == name) return {all.part(k * size, size), group};
        known += (known.empty() ? "" : ", ") + names[k];
      }
    }
    throw input_error(
        detail::text("there is no field ", in_quotes(name), " here; there are ", known));
  }

  detail::stencil_program<T> program;
  detail::domain<T> domain;
  std::unique_ptr<detail::slab<T>> slab;  ///< Null unless the grid is split.
  detail::parameter_store<T> parameters;
  detail::temporal_blocking<T> temporal_blocking;

 private:
  void lay_out_whole(const stencil_options& options) {
    const context& ctx = model_.context();
    makes_wavefronts_ = !ctx.on_gpu() && !program.has_ghost &&
                        std::ranges::count(program.passes, pass_kind::cell,
                                           &compiled_apply<T>::kind) == std::ssize(program.passes);
    const std::vector<detail::cell_kind> kinds = classify(options);
    if (!kinds.empty()) mask_ = {ctx, kinds};
    shares_ = {ctx, domain.shares};
    if (ctx.on_gpu()) boundary_cells_ = {ctx, domain.boundary_cells(kinds)};
  }

  void prepare_trips() {
    no_trips_ = detail::obstacle_to_trips(program, domain, slab.get());
    if (!no_trips_.empty()) return;
    const detail::apply_arguments<T> walls{.rules = rules_.data(),
                                           .mask = mask_.data(),
                                           .shares = shares_.data(),
                                           .boundary_count = boundary_cells_.size()};
    trips_.emplace(model_.context(), program, domain, parameters, walls, slab.get());
  }

  void lay_tiles(compiled_apply<T>& apply) const {
    apply.tiles = std::make_shared<detail::tiled_apply<T>>(apply, domain);
  }

  void run_apply(const compiled_apply<T>& apply, const detail::apply_arguments<T>& arguments) {
    if (slab) return slab->apply(apply, arguments);
    detail::run_apply(model_.context(), apply, arguments);
  }

  [[nodiscard]] bool has_materials() const {
    return std::ranges::count(program.equations.members, detail::member_type::per_cell,
                              &detail::named_member::type) > 0;
  }

  [[nodiscard]] std::vector<detail::cell_kind> classify(const stencil_options& options) const {
    if (domain.open_cells == domain.grid.size) return {};
    return domain.classify(options.mask);
  }

  [[nodiscard]] std::unique_ptr<detail::slab<T>> cut(const stencil& model,
                                                     const stencil_options& options) const {
    if (!model.layout().is_split()) return {};
    const detail::slab_plan plan(model.context(), model.grid(), program);
    return std::make_unique<detail::slab<T>>(model.context(), plan, domain, program,
                                             classify(options));
  }

  // They are never written, so the system gives them no memory.
  const T* zeros() {
    const index_t size = slab ? slab->padded_size() : domain.padded_size();
    if (!zeros_) zeros_.reset(static_cast<T*>(std::calloc(size + detail::spare_lanes, sizeof(T))));
    if (!zeros_) throw std::bad_alloc();
    return zeros_.get();
  }

  [[nodiscard]] workspace room_for(index_t members, index_t first = 0) const {
    std::optional<detail::apply_arguments<T>> whole;
    if (model_.context().on_gpu() && !slab)
      whole = {.grid = domain.grid, .boundary_count = boundary_cells_.size()};
    return {model_.context(), program, model_.layout().sites, whole, members, first};
  }

  stencil& model_;
  detail::buffer<detail::ghost_rule<T>> rules_;
  detail::buffer<detail::cell_kind> mask_;
  detail::buffer<detail::face_shares> shares_;
  detail::buffer<detail::triple> boundary_cells_;
  std::optional<detail::stencil_trips<T>> trips_;
  std::string no_trips_;
  std::unique_ptr<T, void (*)(void*)> zeros_{nullptr, std::free};
  bool makes_wavefronts_ = false;
  workspace own_;
  workspace batch_;
};

template <real T>
stencil<T>::stencil(const context& ctx, const rhodes::grid& cells,
                    const detail::stencil_program<T>& program, const stencil_options& options)
    : rhs<T>(ctx, layout_of(ctx, cells, program)), grid_(cells), mask_(options.mask) {
  if (ctx.on_gpu() && program.derivative.gpu == nullptr) detail::throw_compiled_for_cpu();
  ctx.ranks().together([&] { parts_ = std::make_unique<machinery>(*this, program, options); });
  detail::kernel_access::of<rhs<T>>(*this) = parts_.get();
}

template <real T>
stencil<T>::~stencil() = default;

template <real T>
detail::parameter_store<T>& stencil<T>::store() const {
  return parts_->parameters;
}

template <real T>
std::vector<std::string> stencil<T>::auxiliary_names() const {
  std::vector<std::string> names;
  for (const compiled_apply<T>& pass : parts_->program.passes) {
    names.insert(names.end(), pass.results.begin(), pass.results.end());
  }
  return names;
}

template <real T>
view<const T> stencil<T>::field(std::string_view name, view<const T> x, double t) {
  this->check(x, "the state");
  const auto [values, passes_needed] = parts_->find(name, x.data(), parts_->program.passes.size());
  parts_->run_passes(passes_needed, detail::evaluation_stage<T>(x.data(), nullptr, t));
  return values;
}

template <real T>
void stencil<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  parts_->run_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
}

template <real T>
bool stencil<T>::capturable() const {
  return !parts_->slab && std::ranges::count(parts_->program.passes, pass_kind::called,
                                             &compiled_apply<T>::kind) == 0;
}

template <real T>
void stencil<T>::call_pass(const pass_call<T>& pass) {
  throw input_error(detail::text("the pass that fills ", in_quotes(pass.name),
                                 " is of the kind `called`, so the model must override call_pass"));
}

template class stencil<float>;
template class stencil<double>;

}  // namespace rhodes
