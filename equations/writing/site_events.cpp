#include <rhodes/equations/writing/programs.hpp>

#include <rhodes/equations/writing/places.hpp>
#include <rhodes/equations/writing/source.hpp>
#include <rhodes/integrators/events.hpp>

namespace rhodes::detail::symbolic {
namespace {

std::string in_moment(symbol name) {
  switch (name.is) {
    case role::variable:
      return text("x[", name.index, " * places.count + site]");
    case role::site_parameter:
      return text("read_from_memory<R>()(", member(name.index), ", int(site))");
    case role::node:
      return "site";
    case role::position:
      return text("places.position(", name.index, ", site)");
    case role::spacing:
      return text("places.spacing[", name.index, "]");
    default:
      return "x.time()";
  }
}

template <real T>
action<T> action_of(const written_model& model, const written_event& event,
                    with_parameters<T>& named, const site_places& places) {
  if (event.changes.empty()) return event.stops ? action<T>(stop) : action<T>();
  std::vector<formula> values;
  values.reserve(event.changes.size());
  for (const auto& [changed, value] : event.changes) values.emplace_back(model.all, value);
  return [&model, &event, &named, places, values](const occurrence<T>& now) {
    const index_t site = now.index();
    const auto value_of = [&](symbol name) -> double {
      if (name.is == role::time) return now.time();
      if (name.is == role::variable) return now.get(name.index * places.count + site);
      if (!is_parameter(name)) return value_at(places, site, name);
      const std::vector<double> all = named.get(model.parameters[name.index].name);
      return all[all.size() == 1 ? 0 : site];
    };
    std::vector<double> found(values.size());
    for (std::size_t k = 0; k < found.size(); ++k) found[k] = values[k](value_of);
    for (std::size_t k = 0; k < found.size(); ++k) {
      const symbol changed = event.changes[k].first;
      if (changed.is == role::variable)
        now.set(changed.index * places.count + site, static_cast<T>(found[k]));
      else
        named.set(model.parameters[changed.index].name, found[k]);
    }
    return event.stops ? reaction::stop : reaction::go_on;
  };
}

}  // namespace

template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model, const grid& cells) {
  const written_model& written = from.model;
  if (written.events.empty() || model.layout().sites == 0) return {};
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
  late_library& code = from.code.of(model.context(), source.finish({"core/math.hpp"}));
  constexpr const char* header = "equations/writing/event_site.hpp";
  const kernel_handle on_gpu = code.kernel(header, "for_each_kernel<watching<R, site_event<E>>>");
  const code_handle<range_function> on_cpu =
      code.function(header, "for_each_in<watching<R, site_event<E>>>");

  auto& named = dynamic_cast<with_parameters<T>&>(model);
  watched_sites sites{parameter_access::store(named).equations(),
                      places_of(model.layout().sites, cells), 0};
  std::vector<event> events;
  for (const written_event& each : written.events) {
    const auto made = watcher_of<T>(sites.places.count);
    made->act = action_of(written, each, named, sites.places);
    made->run = [=, wanted = each.direction](const context& ctx, const watch_job<T>& job) {
      const watching<T, watched_sites> body{sites, wanted, job};
      const index_t count = sites.places.count;
      if (ctx.on_gpu()) return gpu_of(ctx).launch(on_gpu, thread_per_item(count), count, body);
      run_ranges(ctx, count, tuning::cpu_grain, on_cpu.get(), &body);
    };
    events.push_back({made});
    ++sites.which;
  }
  return events;
}

template std::vector<event> site_events_of(compiled_text&, rhs<float>&, const grid&);
template std::vector<event> site_events_of(compiled_text&, rhs<double>&, const grid&);

}  // namespace rhodes::detail::symbolic
