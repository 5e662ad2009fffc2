#include <rhodes/equations/compiled_text.hpp>

#include <rhodes/equations/events/places.hpp>
#include <rhodes/expressions/formula.hpp>
#include <rhodes/integrators/checks/diagnosis.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/rhs/stencil/stencil.hpp>
#include <rhodes/rhs/symbolic/bounds.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

std::string read_at(const char* moment, symbol name) {
  switch (name.is) {
    case role::variable:
      return text(moment, "[", name.index, " * places.count + site]");
    case role::site_parameter:
      return text("read_from_memory<R>()(", member(name.index), ", int(site))");
    case role::node:
      return "places.numbers(site)";
    case role::position:
      return text("places.position(", name.index, ", site)");
    case role::spacing:
      return text("places.spacing[", name.index, "]");
    default:
      return text(moment, ".time()");
  }
}

spelling in_moment(const char* moment) {
  return {[moment](symbol name) { return read_at(moment, name); }};
}

void add_site_events(struct_source& source) {
  std::string values;
  std::string bounds;
  int number = 0;
  for (const written_event& each : source.model().events) {
    const std::string opening = text("    if (which == ", number++, ") {\n");
    const std::span function(&each.function, 1);
    values += text(opening, source.body(in_moment("x"), function).returning(function), "    }\n");
    bounds +=
        text(opening, bounds_on_event(source, each.function, in_moment("x"), in_moment("last")),
             "    }\n");
  }
  const std::string at_site = "index_t site, const site_places& places) const";
  source.add_function("T", "event(int which, const moment<T>& x, " + at_site,
                      values + "    return T(0);\n");
  source.add_function("bool",
                      "may_hide(int which, const moment<T>& x, const moment<T>& last, " + at_site,
                      bounds + "    return false;\n");
}

/// Its times follow the model's parameters.
template <real T>
std::function<double(double, double)> times_of(const written_model& model,
                                               const written_schedule& times,
                                               const with_parameters<T>& named) {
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
    return event_.how.stops ? reaction::stop : reaction::go_on;
  }

  /// The event's function now, and as the action would leave it.
  [[nodiscard]] std::pair<double, double> trial(const occurrence<T>& now) const {
    const formula function(model_.all, event_.function);
    std::map<symbol, double> values;
    for (const symbol name : model_.all.names_in(event_.function)) {
      const std::vector<double> found =
          name.is == role::variable || is_parameter(name) ? fetch(now, name)
          : name.is == role::time                         ? std::vector{now.time()}
                                  : std::vector{value_at(places_, now.index(), name)};
      values[name] = found[found.size() == 1 ? 0 : now.index()];
    }
    const auto value_of = [&values](symbol name) { return values.at(name); };
    const double before = function(value_of);
    for (std::size_t k = 0; k < values_.size(); ++k) {
      if (const auto read = values.find(event_.changes[k].first); read != values.end())
        read->second = new_values(now, k)[0];
    }
    return {before, function(value_of)};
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

template <real T>
auto start_test_of(const site_action<T>& act, const trigger& how, rhs<T>& model) {
  return [act, how, &model](const occurrence<T>& now, due status) {
    const auto [before, after] = act.trial(now);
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
  struct_source source(written, std::is_same_v<T, float>);
  source.include("equations/events/event_site.hpp");
  add_site_events(source);
  const compiled_loop loop =
      from.code.of(model.context(), source.finish({}))
          .loop("equations/events/event_site.hpp", "watching<R, site_event<E>>");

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
    const site_action<T> act(written, each, named, shape, places_of(shape.whole().sites, cells),
                             mask);
    if (each.how.stops || !each.changes.empty()) made->act = act;
    events.push_back({made});
    if (each.how.kind == trigger::form::schedule) {
      made->next_time = times_of(written, each.times, named);
      continue;
    }
    made->acts_at_start = start_test_of(act, each.how, model);
    made->run = [=, owned = std::pair(stored_mask, stored_numbers), how = each.how](
                    const context& ctx, const watch_job<T>& job) {
      watched_sites watched = sites;
      if (job.equations != nullptr) watched.equations = job.equations;
      loop.run(ctx, count, watching<T, watched_sites>{watched, how, job}, tuning::cpu_grain);
    };
  }
  return events;
}

template std::vector<event> site_events_of(compiled_text&, rhs<float>&);
template std::vector<event> site_events_of(compiled_text&, rhs<double>&);

}  // namespace rhodes::detail::symbolic
