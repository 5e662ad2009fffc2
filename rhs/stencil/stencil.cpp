#include <rhodes/rhs/stencil/stencil.hpp>

#include <rhodes/rhs/parts.hpp>
#include <rhodes/rhs/stencil/apply.hpp>
#include <rhodes/rhs/stencil/inputs.hpp>
#include <rhodes/rhs/stencil/slab.hpp>
#include <rhodes/rhs/stencil/temporal_blocking.hpp>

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
               .site_volume = cells.cell_volume()};
  if (ctx.ranks().size() == 1) return whole;
  return detail::part_of(whole,
                         {whole.sites, detail::slab_plan(ctx.ranks(), cells, program).cells()});
}

}  // namespace

template <real T>
class stencil<T>::machinery {
 public:
  machinery(stencil& model, const detail::stencil_program<T>& compiled,
            const stencil_options& options)
      : program(compiled),
        domain(model.grid(), program, options),
        slab(cut(model, options)),
        parameters(model.context(), program.equations,
                   {.cells = domain.grid.size,
                    .lay_out_cells =
                        [this](const std::vector<double>& values) {
                          return slab ? slab->part_of_padded(domain.padded(values))
                                      : domain.padded(values);
                        },
                    .place_of_cell = [this](index_t cell) { return domain.padded_place(cell); },
                    .is_part = slab != nullptr}),
        temporal_blocking(model.context(), program, domain),
        model_(model),
        rules_(model.context(), domain.rules) {
    take_room_for_passes();
    if (slab) return;
    const std::vector<detail::cell_kind> kinds = classify(options);
    if (!kinds.empty()) mask_ = {model.context(), kinds};
    shares_ = {model.context(), std::exchange(domain.shares, {})};
    if (model.context().on_gpu()) boundary_cells_ = {model.context(), domain.boundary_cells(kinds)};
  }

  void run_apply(const compiled_apply<T>& apply, const detail::apply_arguments<T>& arguments) {
    if (slab) return slab->apply(apply, arguments);
    detail::run_apply(model_.context(), apply, arguments);
  }

  /// Runs the first `count` passes, and returns the arguments of the apply after them.
  detail::apply_arguments<T> run_passes(std::size_t count, const T* x, stage_time t) {
    detail::apply_arguments<T> arguments{
        .equations = parameters.equations(),
        .grid = domain.grid,
        .rules = rules_.data(),
        .mask = mask_.data(),
        .shares = shares_.data(),
        .auxiliary = auxiliary_.data(),
        .numbers = numbers_.data(),
        .state_fields = static_cast<int>(program.derivative.results.size()),
        .filled_fields = static_cast<int>(program.derivative.results.size()),
        .boundary_cells = boundary_cells_.data(),
        .boundary_count = boundary_cells_.size()};
    if (!model_.context().on_gpu() && parameters.has_arrays()) arguments.grid.zeros = zeros();
    if (slab) slab->renew(0, x);
    for (std::size_t which = 0; which < count; ++which) {
      const compiled_apply<T>& pass = program.passes[which];
      arguments.work = detail::evaluation_stage(x, outputs_[which].data(), t);
      if (detail::is_reduction(pass.kind)) {
        reduce(pass, arguments);
        continue;
      }
      if (pass.kind == pass_kind::called) {
        const auto input = [=, this](std::string_view name) { return find(name, x, which).values; };
        model_.call_pass({pass.results.front(), t(), outputs_[which], input});
      } else {
        run_apply(pass, arguments);
      }
      if (slab) slab->renew(which + 1, outputs_[which].data());
      arguments.filled_fields += static_cast<int>(pass.results.size());
    }
    return arguments;
  }

  void look_ahead(const detail::input_job<T>& job) const {
    program.time.run(model_.context(),
                     detail::stencil_inputs<T>{job, slab ? slab->grid() : domain.grid,
                                               slab ? slab->mask() : mask_.data()},
                     {const_cast<void*>(parameters.equations())});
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
                     : outputs_[group - 1];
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
  [[nodiscard]] std::vector<detail::cell_kind> classify(const stencil_options& options) const {
    if (domain.open_cells == domain.grid.size) return {};
    return domain.classify(options.mask);
  }

  [[nodiscard]] std::unique_ptr<detail::slab<T>> cut(const stencil& model,
                                                     const stencil_options& options) const {
    if (!model.layout().is_split()) return {};
    const detail::slab_plan plan(model.context().ranks(), model.grid(), program);
    return std::make_unique<detail::slab<T>>(model.context(), plan, domain, program,
                                             classify(options));
  }

  // They are never written, so the system gives them no memory.
  const T* zeros() {
    const index_t size = slab ? slab->padded_size() : domain.padded_size();
    if (!zeros_) zeros_.reset(static_cast<T*>(std::calloc(size, sizeof(T))));
    if (!zeros_) throw std::bad_alloc();
    return zeros_.get();
  }

  void take_room_for_passes() {
    const rhodes::context& ctx = model_.context();
    const index_t cells = model_.layout().sites;
    index_t fields = 0;
    index_t numbers = 0;
    index_t max_terms = 0;
    for (const compiled_apply<T>& pass : program.passes) {
      (detail::is_reduction(pass.kind) ? numbers : fields) += std::ssize(pass.results);
      if (detail::is_reduction(pass.kind))
        max_terms = std::max(max_terms, std::ssize(pass.results));
    }
    auxiliary_ = {ctx, fields * cells};
    numbers_ = {ctx, numbers};
    terms_ = {ctx, max_terms * cells};
    if (numbers > 0) reducer_ = {ctx, cells};
    fields = numbers = 0;
    for (const compiled_apply<T>& pass : program.passes) {
      const bool reduces = detail::is_reduction(pass.kind);
      index_t& used = reduces ? numbers : fields;
      const index_t size = std::ssize(pass.results) * (reduces ? 1 : cells);
      outputs_.push_back((reduces ? numbers_ : auxiliary_).values().part(used, size));
      used += size;
    }
  }

  void reduce(const compiled_apply<T>& pass, detail::apply_arguments<T> arguments) {
    T* const results = std::exchange(arguments.work.dxdt, terms_.data());
    arguments.in_solid = static_cast<T>(detail::neutral_for(pass.kind));
    run_apply(pass, arguments);
    const index_t cells = model_.layout().sites;
    for (index_t k = 0; k < std::ssize(pass.results); ++k) {
      reducer_.run(model_.context(), pass.kind, terms_.values().part(k * cells, cells),
                   domain.open_cells, results + k);
    }
  }

  stencil& model_;
  detail::buffer<detail::ghost_rule<T>> rules_;
  detail::buffer<detail::cell_kind> mask_;
  detail::buffer<detail::face_shares> shares_;
  detail::buffer<detail::triple> boundary_cells_;
  std::unique_ptr<T, void (*)(void*)> zeros_{nullptr, std::free};
  detail::buffer<T> auxiliary_;
  detail::buffer<T> numbers_;
  detail::buffer<T> terms_;
  detail::field_reducer<T> reducer_;
  std::vector<view<T>> outputs_;  // Of each pass.
};

template <real T>
stencil<T>::stencil(const context& ctx, const rhodes::grid& cells,
                    const detail::stencil_program<T>& program, const stencil_options& options)
    : rhs<T>(ctx, layout_of(ctx, cells, program)), grid_(cells), mask_(options.mask) {
  if (ctx.on_gpu() && program.derivative.gpu == nullptr) detail::throw_compiled_for_cpu();
  ctx.ranks().together([&] { parts_ = std::make_unique<machinery>(*this, program, options); });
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
  parts_->run_passes(passes_needed, x.data(), t);
  return values;
}

template <real T>
void stencil<T>::evaluate(view<const T> x, view<T> dxdt, stage_time t) {
  run_stage(detail::evaluation_stage(x.data(), dxdt.data(), t));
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

template <real T>
void stencil<T>::run_stage(const detail::stage<T>& work) {
  auto arguments = parts_->run_passes(parts_->program.passes.size(), work.input, work.time);
  arguments.work = work;
  parts_->run_apply(parts_->program.derivative, arguments);
}

template <real T>
index_t stencil<T>::stage_work() const {
  return std::ssize(parts_->program.passes) * grid_.cells() / this->context().ranks().size();
}

template <real T>
detail::resident_plan stencil<T>::plan_blocking(const detail::tableau& method,
                                                bool is_noisy) const {
  if (parts_->slab) return {.reason = "the ranks exchange cells at each stage"};
  return parts_->temporal_blocking.plan(method, is_noisy);
}

template <real T>
void stencil<T>::run_temporal_blocks(const detail::tableau& method, const detail::step_run& steps,
                                     const detail::step_noise<T>& noise, T* from, T* to,
                                     detail::guard_state* guard) {
  parts_->temporal_blocking.run(parts_->parameters, method, steps, noise, from, to, guard);
}

template <real T>
noise_kind stencil<T>::fused_noise() const {
  return parts_->program.noise;
}

template <real T>
detail::time_use stencil<T>::use_of_time() const {
  return parts_->program.time.use;
}

template <real T>
void stencil<T>::look_ahead(detail::input_job<T> job) {
  parts_->look_ahead(job);
}

template class stencil<float>;
template class stencil<double>;

}  // namespace rhodes
