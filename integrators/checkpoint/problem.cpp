#include <rhodes/integrators/checkpoint/problem.hpp>

#include <rhodes/integrators/checkpoint/identity.hpp>
#include <rhodes/integrators/drivers/trajectory.hpp>
#include <rhodes/rhs/parameters.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

using numbers = std::vector<double>;

numbers listed(const std::optional<double>& value) { return value ? numbers{*value} : numbers(); }

numbers coefficients_of(const std::optional<butcher_tableau>& given) {
  numbers all;
  if (!given) return all;
  for (const numbers& row : given->a) all.insert(all.end(), row.begin(), row.end());
  all.insert(all.end(), given->b.begin(), given->b.end());
  return all;
}

template <real T>
void serialize_settings(const archive& ar, const rhs<T>& model, const solve_options& options,
                        const run_plan<T>& chosen) {
  ar.same("precision", std::is_same_v<T, float> ? "f32" : "f64");
  ar.same("size", std::vector<std::int64_t>{model.layout().whole().size()});
  ar.same("fields", model.layout().all_fields());
  serialize_identity(ar, model);
  ar.same("method", chosen.steps_by.name);
  ar.same("tableau", coefficients_of(options.tableau));
  ar.same("fixed_step", std::vector<std::int32_t>{chosen.fixed ? 1 : 0});
  ar.same("dt", listed(options.dt));
  ar.same("noise", chosen.acting.noise ? numbers{options.noise.value_or(1)} : numbers());
  ar.same("delays", std::vector<std::int32_t>{chosen.acting.delays ? 1 : 0});
  if (chosen.acting.noise) {
    ar.same("noise_by_field", options.noise_by_field);
    ar.same("seed", std::to_string(options.seed));
  }
  if (options.member != 0 || (options.resume && options.resume->has("settings/member")))
    ar.same("member", std::vector<std::int64_t>{options.member});
  ar.same("rtol", options.rtols.empty() ? numbers{options.rtol} : options.rtols);
  ar.same("atol",
          options.atols.empty() ? numbers{options.atol.value_or(tolerance::usual)} : options.atols);
  ar.same("stop_at", options.stop_at);
  ar.same("events", std::vector<std::int64_t>{std::ssize(options.events)});

  const context& ctx = model.context();
  const std::string device_now = ctx.on_gpu() ? ctx.describe() : "CPU";
  const std::string path_now(name_of(chosen.steps_by.path));
  std::string device = device_now;
  std::string path = path_now;
  ar.list("device", device);
  ar.list("path", path);
  if (device == device_now && path == path_now) return;
  warn(options, text("the checkpoint was made on the ", path, " path of the ", device, ". On the ",
                     path_now, " path of the ", device_now,
                     " the run goes on as accurately, but not to the same bits"));
}

}  // namespace

template <real T>
std::unique_ptr<checkpointer> make_checkpointer(const rhs<T>& model, time_span span,
                                                const solve_options& options,
                                                const run_plan<T>& chosen, bool is_sweep) {
  if (!model.context().ranks().any(options.on_checkpoint || options.resume)) return {};
  auto checkpoints = std::make_unique<checkpointer>(model.context(), span, options, is_sweep);
  checkpoints->add_constant(
      "settings", [&](const archive& ar) { serialize_settings(ar, model, options, chosen); });
  return checkpoints;
}

template <real T>
void serialize_parameters(const archive& ar, rhs<T>& model) {
  parameter_store<T>* named = store_of(model);
  if (named == nullptr) return;
  for (const parameter_info& each : named->list()) {
    const numbers now = named->get(each.name);
    numbers kept = now;
    bool is_array = !each.value;
    ar.in("parameters").list(each.name, kept);
    ar.in("is_array")(each.name, is_array);
    if (kept == now) continue;
    if (!is_array) ar.require_count(each.name, std::ssize(kept), 1);
    if (is_array)
      named->set(each.name, std::span<const double>(kept));
    else
      named->set(each.name, kept[0]);
  }
}

changed_equations::changed_equations(const context& ctx, const member_equations& where,
                                     index_t count, index_t bytes)
    : memory_(static_cast<char*>(where.first), where.stride != 0 ? where.stride * count : bytes),
      stride_(where.stride != 0 ? where.stride : bytes),
      original_(ctx.to_host(memory_)) {}

void changed_equations::serialize(const archive& ar) {
  std::vector<char> now = ar.context().to_host(memory_);
  const index_t count = memory_.size() / stride_;
  for (std::int32_t place = 0; place < stride_; ++place) {
    bool differs = false;
    for (index_t at = place; at < memory_.size(); at += stride_)
      differs = differs || now[at] != original_[at];
    if (differs && std::ranges::count(changed_, place) == 0) changed_.push_back(place);
  }
  ar.same("equation_bytes", std::vector<std::int64_t>{stride_});
  ar.list("changed_places", changed_);
  std::string bytes;
  for (const std::int32_t place : changed_) {
    require(place >= 0 && place < stride_, "the checkpoint is of other equations");
    for (index_t member = 0; member < count; ++member) bytes += now[member * stride_ + place];
  }
  ar.list("changed_bytes", bytes);
  if (!ar.reads()) return;
  ar.require_count("changed_bytes", std::ssize(bytes), count * std::ssize(changed_));
  for (index_t k = 0; k < std::ssize(bytes); ++k)
    now[k % count * stride_ + changed_[k / count]] = bytes[k];
  ar.upload("equations", now, memory_);
}

#define RHODES_INSTANTIATE(T)                                                    \
  template std::unique_ptr<checkpointer> make_checkpointer(                      \
      const rhs<T>&, time_span, const solve_options&, const run_plan<T>&, bool); \
  template void serialize_parameters(const archive&, rhs<T>&)

RHODES_INSTANTIATE(float);
RHODES_INSTANTIATE(double);
#undef RHODES_INSTANTIATE

}  // namespace rhodes::detail
