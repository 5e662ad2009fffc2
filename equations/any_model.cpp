#include <rhodes/equations/any_model.hpp>

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/equations/quantities.hpp>
#include <rhodes/integrators/sweep/result.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

template <real T>
class function_rhs : public rhs<T> {
 public:
  function_rhs(const rhodes::context& ctx, index_t size, rhs_function function, bool reads_time)
      : rhs<T>(ctx, size), function_(std::move(function)), reads_time_(reads_time) {}

  void evaluate(view<const T> x, view<T> dxdt, stage_time t) override {
    function_(t(), x.data(), dxdt.data());
  }
  [[nodiscard]] bool reads_time() const override { return reads_time_; }

 private:
  rhs_function function_;
  bool reads_time_;
};

template <real T>
std::unique_ptr<rhs<T>> make(const context& ctx, const model_definition& definition,
                             const model_setting& given) {
  require(!given.topology || !given.cells, "a model takes a graph or a grid, not both");
  if (given.topology) return definition.make<T>(ctx, *given.topology, given.summing, given.seed);
  if (given.cells) return definition.make<T>(ctx, *given.cells, given.walls, given.seed);
  return definition.make<T>(ctx, given.seed);
}

template <real T>
with_parameters<T>& named(rhs<T>& model) {
  auto* found = dynamic_cast<with_parameters<T>*>(&model);
  require(found != nullptr, "a function has no named parameters");
  return *found;
}

template <real T>
void solve_in(rhs<T>& model, const solve_memory& memory, time_span span,
              const solve_options& options, const std::vector<observable<T>>& observables,
              solve_outcome& outcome) {
  const context& ctx = model.context();
  const std::size_t bytes = model.size() * sizeof(T);
  buffer<T> own(ctx, memory.works_in_end ? 0 : model.size());
  const view<T> x =
      memory.works_in_end ? view<T>(static_cast<T*>(memory.end), model.size()) : own.values();
  if (x.data() != memory.start) copy_bytes(ctx, memory.start, x.data(), bytes);

  observer<T> take = [&](const snapshot<T>& saved) {
    if (memory.saves != nullptr) {
      require(std::ssize(outcome.times) < memory.room, "there is room for only ", memory.room,
              " saves");
      copy_bytes(ctx, saved.values().data(),
                 static_cast<char*>(memory.saves) + outcome.times.size() * bytes, bytes);
    }
    for (const double value : measure(observables, saved)) outcome.observed.push_back(value);
    outcome.times.push_back(saved.time());
  };
  if (memory.saves == nullptr && observables.empty()) take = nullptr;
  try {
    static_cast<solve_statistics&>(outcome) = solve(model, x, span, options, take);
  } catch (const solve_error& failed) {
    outcome.ending = failed.cause();
    outcome.time = failed.time();
    outcome.failure = failed.what();
  }
  if (x.data() != memory.end) copy_bytes(ctx, x.data(), memory.end, bytes);
  ctx.synchronize();
}

}  // namespace

any_model::any_model(const rhodes::context& ctx, const model_definition& definition,
                     model_setting setting)
    : definition_(definition), setting_(std::move(setting)) {
  if (setting_.in_float)
    model_ = make<float>(ctx, definition, setting_);
  else
    model_ = make<double>(ctx, definition, setting_);
}

any_model::any_model(const rhodes::context& ctx, bool in_float, index_t size, rhs_function function,
                     bool reads_time)
    : setting_{.in_float = in_float} {
  if (in_float)
    model_ = std::make_unique<function_rhs<float>>(ctx, size, std::move(function), reads_time);
  else
    model_ = std::make_unique<function_rhs<double>>(ctx, size, std::move(function), reads_time);
}

const context& any_model::context() const {
  return visit([](const auto& model) -> const rhodes::context& { return model.context(); });
}

const layout& any_model::layout() const {
  return visit([](const auto& model) -> const rhodes::layout& { return model.layout(); });
}

const model_definition& any_model::definition() const {
  if (!definition_) throw input_error("this needs a built-in or a text model, not a function");
  return *definition_;
}

std::vector<parameter_info> any_model::parameters() const {
  return visit([](auto& model) { return named(model).parameters(); });
}

std::vector<double> any_model::get(std::string_view name) const {
  return visit([name](auto& model) { return named(model).get(name); });
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the model.
void any_model::set(std::string_view name, std::span<const double> values) {
  visit([&](auto& model) {
    if (values.size() == 1)
      named(model).set(name, values[0]);
    else
      named(model).set(name, values);
  });
}

std::vector<double> any_model::start(std::uint64_t seed) const {
  return visit([&](const auto& model) { return definition().start(model, seed); });
}

solve_outcome any_model::solve(const solve_memory& memory, time_span span,
                               const solve_options& options,
                               const std::vector<std::string>& observed) {
  solve_outcome outcome;
  visit([&]<real T>(rhs<T>& model) {
    const auto observables = observed.empty() ? std::vector<observable<T>>()
                                              : observables_of(definition(), observed, model);
    for (const observable<T>& each : observables)
      outcome.observed_names.insert(outcome.observed_names.end(), each.names.begin(),
                                    each.names.end());
    const bool may_change = definition_ && definition_->parts().events_set_parameters;
    const std::function<void()> restore =
        may_change ? parameter_access::store(named(model)).keep() : [] {};
    try {
      solve_in(model, memory, span, options, observables, outcome);
    } catch (...) {
      // The caller may free its memory as soon as this returns.
      model.context().synchronize();
      restore();
      throw;
    }
    restore();
  });
  return outcome;
}

}  // namespace rhodes::detail
