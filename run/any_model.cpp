#include <rhodes/run/any_model.hpp>

#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/rhs/forced.hpp>

#include <unistd.h>

#include <chrono>

namespace rhodes::run {
namespace {

using detail::require;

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

std::uint64_t any_model::new_identity() {
  return std::chrono::steady_clock::now().time_since_epoch().count() ^
         static_cast<std::uint64_t>(getpid()) << 40;
}

const context& any_model::context() const {
  return visit([](const auto& model) -> const rhodes::context& { return model.context(); });
}

const layout& any_model::layout() const {
  return visit([](const auto& model) -> const rhodes::layout& { return model.layout(); });
}

family any_model::family() const { return definition_ ? definition_->family() : family::system; }

std::string any_model::name() const { return definition_ ? definition_->name() : "a function"; }

const formulation_report* any_model::formulation() const {
  return visit([]<real T>(const rhs<T>& model) {
    const auto* summing = dynamic_cast<const network<T>*>(&model);
    return summing != nullptr ? &summing->formulation() : nullptr;
  });
}

bool any_model::has_noise() const {
  return visit([](const auto& model) { return detail::noise_of(model) != noise_kind::none; });
}

std::optional<double> any_model::longest_delay() const {
  return visit([](const auto& model) { return detail::longest_delay_of(model); });
}

index_t any_model::delayed_values() const {
  return visit([](const auto& model) {
    return model.layout().sites * std::ssize(detail::delayed_fields_of(model));
  });
}

bool any_model::events_set_parameters() const {
  return definition_ && definition_->parts().events_set_parameters;
}

const model_definition& any_model::definition() const {
  if (!definition_) throw input_error("this needs a built-in or a text model, not a function");
  return *definition_;
}

std::shared_ptr<const any_model> any_model::twin(const model_definition& definition,
                                                 bool needs_edges) const {
  for (const auto& each : twins_) {
    if (&each->definition().parts() == &definition.parts()) return each;
  }
  constexpr std::size_t max_kept = 8;
  if (twins_.size() == max_kept) twins_.erase(twins_.begin());
  model_setting own = setting_;
  own.summing = {};
  if (own.topology && !needs_edges)
    own.topology = std::make_shared<const graph>(own.topology->nodes(), std::vector<edge>());
  return twins_.emplace_back(
      std::make_shared<const any_model>(context(), definition, std::move(own)));
}

std::vector<parameter_info> any_model::parameters() const {
  if (is_function()) return {};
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

std::function<void()> any_model::keep_parameters() const {
  if (is_function()) return [] {};
  return visit([](auto& model) { return detail::parameter_access::store(named(model)).keep(); });
}

void any_model::with_changes(std::vector<changed_parameter>& changes, bool resumes,
                             const std::function<void()>& work) {
  if (!resumes && changes.empty() && !events_set_parameters()) return work();
  std::vector<changed_parameter> watched;
  for (const parameter_info& each : parameters()) {
    const auto earlier = std::ranges::find(changes, each.name, &changed_parameter::name);
    // Events set only plain parameters.
    if (!resumes && each.kind != parameter_kind::number && earlier == changes.end()) continue;
    const std::vector<double> now = get(each.name);
    const std::pair given(identity_, times_given_[each.name]);
    const bool holds = earlier != changes.end() && earlier->of_model == now &&
                       (earlier->given.first != identity_ || earlier->given == given);
    watched.push_back({each.name, now, holds ? earlier->of_run : now, given});
  }
  const std::function<void()> restore = keep_parameters();
  const auto close = [&] {
    for (changed_parameter& each : watched) each.of_run = get(each.name);
    std::erase_if(watched, [](const auto& each) { return each.of_run == each.of_model; });
    changes = std::move(watched);
    restore();
  };
  try {
    for (const changed_parameter& each : watched) {
      if (each.of_run != each.of_model) set(each.name, each.of_run);
    }
    work();
  } catch (...) {
    close();
    throw;
  }
  close();
}

}  // namespace rhodes::run
