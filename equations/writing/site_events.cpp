#include <rhodes/equations/writing/programs.hpp>

#include <rhodes/equations/writing/places.hpp>
#include <rhodes/equations/writing/source.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

std::string in_moment(symbol name) {
  switch (name.is) {
    case role::variable:
      return text("x[", name.index, " * places.count + site]");
    case role::site_parameter:
      return text("read_from_memory<R>()(", member(name.index), ", int(site))");
    case role::node:
      return "places.numbers(site)";
    case role::position:
      return text("places.position(", name.index, ", site)");
    case role::spacing:
      return text("places.spacing[", name.index, "]");
    default:
      return "x.time()";
  }
}

/// What an event does at the site where it takes place, or else at all of them.
template <real T>
class site_action {
 public:
  site_action(const written_model& model, const written_event& event, with_parameters<T>& named,
              const layout& shape, const site_places& places, std::span<const std::uint8_t> mask)
      : model_(model), event_(event), named_(named), shape_(shape), places_(places), mask_(mask) {
    for (const auto& [changed, value] : event.changes) values_.emplace_back(model.all, value);
  }

  reaction operator()(const occurrence<T>& now) const {
    std::vector<std::vector<double>> found(values_.size());
    for (std::size_t k = 0; k < found.size(); ++k) found[k] = new_values(now, k);
    for (std::size_t k = 0; k < found.size(); ++k) {
      const symbol changed = event_.changes[k].first;
      if (changed.is != role::variable)
        named_.set(model_.parameters[changed.index].name, found[k][0]);
      else if (event_.is_local)
        now.set(at_event(now, changed), static_cast<T>(found[k][0]));
      else
        borrow(now.context(), own_field(now, changed))
            .assign(std::vector<T>(found[k].begin(), found[k].end()));
    }
    return event_.stops ? reaction::stop : reaction::go_on;
  }

 private:
  [[nodiscard]] index_t at_event(const occurrence<T>& now, symbol variable) const {
    return variable.index * places_.count + now.index();
  }
  [[nodiscard]] view<T> own_field(const occurrence<T>& now, symbol variable) const {
    return now.values().part(variable.index * shape_.sites, shape_.sites);
  }

  [[nodiscard]] std::vector<double> fetch(const occurrence<T>& now, symbol name) const {
    if (is_parameter(name)) return named_.get(model_.parameters[name.index].name);
    if (event_.is_local) return {now.get(at_event(now, name))};
    const std::vector<T> values = now.context().to_host(own_field(now, name));
    return {values.begin(), values.end()};
  }

  [[nodiscard]] std::vector<double> new_values(const occurrence<T>& now, std::size_t change) const {
    std::map<symbol, std::vector<double>> fetched;
    index_t site = now.index();
    index_t own = 0;
    const auto value_of = [&](symbol name) -> double {
      if (name.is == role::time) return now.time();
      if (name.is != role::variable && !is_parameter(name)) return value_at(places_, site, name);
      std::vector<double>& kept = fetched[name];
      if (kept.empty()) kept = fetch(now, name);
      return kept[kept.size() == 1 ? 0 : name.is == role::variable ? own : site];
    };
    const symbol changed = event_.changes[change].first;
    if (changed.is != role::variable || event_.is_local) return {values_[change](value_of)};
    std::vector<double> found(shape_.sites);
    for (; own < shape_.sites; ++own) {
      site = shape_.site_number(own);
      found[own] =
          mask_.empty() || mask_[site] != 0 ? values_[change](value_of) : value_of(changed);
    }
    return found;
  }

  const written_model& model_;
  const written_event& event_;
  with_parameters<T>& named_;
  const layout& shape_;
  site_places places_;  ///< Of the whole model.
  std::span<const std::uint8_t> mask_;
  std::vector<formula> values_;
};

}  // namespace

template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model) {
  const written_model& written = from.model;
  const layout& shape = model.layout();
  if (written.events.empty() || shape.whole().sites == 0) return {};
  struct_source source(written, std::is_same_v<T, float>);
  std::string cases;
  int number = 0;
  for (const written_event& each : written.events) {
    cases += text("    if (which == ", number++, ") {\n",
                  source.body({in_moment}, {&each.function, 1}).returning({&each.function, 1}),
                  "    }\n");
  }
  source.add_function(
      "T", "event(int which, const moment<T>& x, index_t site, const site_places& places) const",
      cases + "    return T(0);\n");
  late_library& code = from.code.of(model.context(), source.finish({}));
  constexpr const char* header = "equations/writing/event_site.hpp";
  const kernel_handle on_gpu = code.kernel(header, "for_each_kernel<watching<R, site_event<E>>>");
  const code_handle<range_function> on_cpu =
      code.function(header, "for_each_in<watching<R, site_event<E>>>");

  auto& named = dynamic_cast<with_parameters<T>&>(model);
  const auto* on_grid = dynamic_cast<const stencil<T>*>(&model);
  const std::vector<std::uint8_t> none;
  const std::vector<std::uint8_t>& mask = on_grid != nullptr ? on_grid->mask() : none;
  const numbering own = items_of(shape, shape.fields[0]);
  const auto stored_mask = std::make_shared<buffer<std::uint8_t>>(
      model.context(), mask.empty() ? mask : own.pick<std::uint8_t>(mask));
  const grid cells = on_grid != nullptr ? on_grid->grid() : grid();
  site_places places = places_of(shape.sites, cells);
  const auto stored_numbers = std::make_shared<buffer<index_t>>();
  if (shape.is_split()) places.numbers = own.on(model.context(), *stored_numbers);
  std::vector<event> events;
  for (const written_event& each : written.events) {
    const watched_sites sites{parameter_access::store(named).equations(), places,
                              static_cast<int>(events.size()),
                              each.is_local && !mask.empty() ? stored_mask->data() : nullptr};
    const index_t count = each.is_local ? places.count : 1;
    const auto made = watcher_of<T>(count);
    made->reads = each.is_local ? event_reads::each_item : event_reads::no_state;
    if (each.stops || !each.changes.empty())
      made->act =
          site_action<T>(written, each, named, shape, places_of(shape.whole().sites, cells), mask);
    made->run = [=, owned = std::pair(stored_mask, stored_numbers), wanted = each.direction](
                    const context& ctx, const watch_job<T>& job) {
      if (count == 0) return;
      const watching<T, watched_sites> body{sites, wanted, job};
      if (ctx.on_gpu()) return gpu_of(ctx).launch(on_gpu, thread_per_item(count), count, body);
      run_ranges(ctx, count, tuning::cpu_grain, on_cpu.get(), &body);
    };
    events.push_back({made});
  }
  return events;
}

template std::vector<event> site_events_of(compiled_text&, rhs<float>&);
template std::vector<event> site_events_of(compiled_text&, rhs<double>&);

}  // namespace rhodes::detail::symbolic
