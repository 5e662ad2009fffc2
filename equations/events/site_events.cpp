#include <rhodes/equations/compiled_text.hpp>

#include <rhodes/equations/events/event_source.hpp>
#include <rhodes/equations/events/places.hpp>
#include <rhodes/expressions/formula.hpp>
#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

/// Its times follow the model's parameters.
template <real T>
std::function<double(double, double)> times_of(const written_model& model,
                                               const written_schedule& times,
                                               const with_parameters<T>& named) {
  if (times.input >= 0) {
    return [&name = model.parameters[times.input].name, &named](double t, double direction) {
      const std::span<const double> knots = parameter_access::store(named).knots(name);
      return next_listed(knots.data(), std::ssize(knots), t, direction);
    };
  }
  std::vector<double> numbers;
  std::vector<id> others;
  for (const id time : times.listed) {
    if (model.all[time].uses == 0)
      numbers.push_back(model.all[time].value);
    else
      others.push_back(time);
  }
  return [=, &model, &times, &named](double t, double direction) {
    const auto value = [&](id time) {
      return formula(model.all, time)(
          [&](symbol name) { return named.get(model.parameters[name.index].name)[0]; });
    };
    if (times.listed.empty())
      return schedule{value(times.first), value(times.every),
                      times.last >= 0 ? value(times.last) : infinity}
          .after(t, direction);
    double next = next_listed(numbers.data(), std::ssize(numbers), t, direction);
    for (const id time : others) next = next_with(next, value(time), t, direction);
    return next;
  };
}

/// What an event does at the site where it takes place, or else at all of them.
template <real T>
struct site_action {
  reaction operator()(const occurrence<T>& now) const {
    std::vector<std::string> names;
    for (const auto& [changed, value] : event.changes) {
      if (changed.is == role::parameter) names.push_back(model.parameters[changed.index].name);
    }
    const std::vector<double> found = names.empty() ? std::vector<double>() : report(now);
    const std::optional<index_t> site = own.place_of(now.index());
    if (!event.is_local || site) {
      loop.run(now.context(), event.is_local ? 1 : own.size(),
               reacting_sites<T>{sites, now.values().data(), now.time(), event.is_local ? *site : 0,
                                 nullptr},
               tuning::cpu_grain);
    }
    for (std::size_t k = 0; k < names.size(); ++k) named.set(names[k], found[2 + k]);
    return event.how.stops ? reaction::stop : reaction::go_on;
  }

  /// As in `reacting_sites`, from the rank that has the site.
  [[nodiscard]] std::vector<double> report(const occurrence<T>& now) const {
    const context& ctx = now.context();
    const auto found = zeroed_buffer<double>(ctx, 2 + std::ssize(event.changes));
    if (const std::optional<index_t> site = own.place_of(event.is_local ? now.index() : 0))
      loop.run(ctx, 1,
               reacting_sites<T>{sites, now.values().data(), now.time(), *site, found.data()}, 1);
    std::vector<double> values = ctx.to_host(found.values());
    for (double& each : values) each = ctx.ranks().sum(each);
    return values;
  }

  const written_model& model;
  const written_event& event;
  with_parameters<T>& named;
  compiled_loop loop;
  watched_sites<T> sites;
  numbering own;                       ///< This rank's sites or links.
  std::shared_ptr<const void> memory;  ///< What `sites` points to.
};

template <real T>
auto start_test_of(const site_action<T>& act, const trigger& how, rhs<T>& model) {
  return [act, how, &model](const occurrence<T>& now, due status) {
    const std::vector<double> found = act.report(now);
    const double before = found[0];
    const double after = found[1];
    if (status == due::if_reset) return how.stops || is_reset(how, after);
    if (after < before) refuse_overdue(time_use_of(model), now.time());
    return false;
  };
}

}  // namespace

template <real T>
std::vector<event> site_events_of(compiled_text& from, rhs<T>& model) {
  const written_model& written = from.model;
  const layout& shape = model.layout();
  if (written.events.empty() || shape.whole().sites == 0) return {};
  constexpr const char* header = "equations/events/event_site.hpp";
  jit_module& code =
      from.code.of(model.context(), source_of_events(written, std::is_same_v<T, float>));
  const compiled_loop loop = code.loop(header, "watching<R, site_event<E, R>>");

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
  const auto memory = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(
      stored_mask, stored_numbers);
  std::vector<event> events;
  for (const written_event& each : written.events) {
    watched_sites<T> sites{parameter_access::store(named).equations(),
                           places,
                           kernels_of(model).links_for_events(),
                           static_cast<int>(events.size()),
                           each.is_on_edges,
                           mask.empty() ? nullptr : stored_mask->data()};
    const site_action<T> act{
        written, each,
        named,   code.loop(header, "site_reaction<E, R>"),
        sites,   each.is_on_edges ? items_of(shape, shape.link_fields[0]) : own,
        memory};
    if (!each.is_local) {
      sites.is_on_edges = false;
      sites.mask = nullptr;
    }
    const index_t count = each.is_local ? act.own.size() : 1;
    const auto made = watcher_of<T>(count);
    made->reads = each.is_local ? event_reads::each_item : event_reads::no_state;
    if (each.how.stops || !each.changes.empty() || !each.sent.empty()) made->act = act;
    events.push_back({made});
    if (each.how.kind == trigger::form::schedule) {
      made->next_time = times_of(written, each.times, named);
      continue;
    }
    made->acts_at_start = start_test_of(act, each.how, model);
    made->run = [=, owned = memory, how = each.how](const context& ctx, const watch_job<T>& job) {
      watched_sites<T> watched = sites;
      if (job.equations != nullptr) watched.equations = job.equations;
      loop.run(ctx, count, watching<T, watched_sites<T>>{watched, how, job}, tuning::cpu_grain);
    };
  }
  return events;
}

template std::vector<event> site_events_of(compiled_text&, rhs<float>&);
template std::vector<event> site_events_of(compiled_text&, rhs<double>&);

}  // namespace rhodes::detail::symbolic
