// One solve, what a later one needs of it, and stepping by hand.
#include "binding.hpp"

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/run/any_integrator.hpp>
#include <rhodes/run/outputs.hpp>

#include <nanobind/stl/variant.h>

#include <cstring>

namespace rhodes::python {
namespace {

using run::continuation;

void* state_in(const any_model& model, const array& given, index_t count = 1) {
  return model.visit([&]<real T>(const rhs<T>& typed) -> void* {
    return values_of<T>(typed.context(), given, count * typed.size()).data();
  });
}

run::solve_outcome solve_model(any_model& model, run::description& job, const callbacks& given,
                               const array& start, const array& end,
                               const std::optional<array>& saves, const continuation* earlier) {
  const index_t room = saves ? static_cast<index_t>(saves->shape(0)) : 0;
  const run::solve_memory memory{state_in(model, start), state_in(model, end),
                                 is_on_host(end) != model.context().on_gpu(),
                                 saves ? state_in(model, *saves, room) : nullptr, room};
  caller front(given, model, job.solving);
  run::solve_outcome outcome = released([&] {
    const auto claims = claim_outputs(job);
    return run::solve(model, job, memory, front, earlier);
  });
  front.finish(outcome.files);
  return outcome;
}

nb::dict values_in(const std::vector<run::changed_parameter>& changes) {
  nb::dict all;
  for (const run::changed_parameter& each : changes)
    all[each.name.c_str()] =
        each.of_run.size() == 1 ? nb::cast(each.of_run[0]) : to_numpy(each.of_run);
  return all;
}

class stepper {
 public:
  stepper(any_model& model, run::description& job, const callbacks& given, const array& start)
      : model_(model), front_(given, model, job.solving) {
    front_.watch(job.solving);
    const void* values = state_in(model, start);
    steps_ = released(
        [&] { return run::any_integrator::make(model, values, job.span.start, job.solving); });
  }

  void advance_to(double t) {
    front_.begin(0);
    released([&] { steps_->advance_to(t); });
    front_.finish({});
  }
  void read(const array& state) const { steps_->read(state_in(model_, state)); }
  void write(const array& state) { steps_->write(state_in(model_, state)); }
  [[nodiscard]] nb::dict changes() const { return values_in(steps_->changes()); }
  [[nodiscard]] const solve_statistics& statistics() const { return steps_->statistics(); }

 private:
  any_model& model_;
  caller front_;
  std::unique_ptr<run::any_integrator> steps_;
};

// In a pickle, a checkpoint's entry is its name, its kind, and its bytes or its texts.
using entry_content = std::variant<nb::bytes, std::vector<std::string>>;
using pickled_entry = std::tuple<std::string, std::size_t, entry_content>;
using pickled_change = std::tuple<std::string, std::vector<double>, std::vector<double>,
                                  std::pair<std::uint64_t, index_t>>;
using pickled = std::pair<std::vector<pickled_change>, std::vector<pickled_entry>>;

pickled pickle(const continuation& own) {
  pickled made;
  for (const auto& [name, of_model, of_run, given] : own.changes)
    made.first.emplace_back(name, of_model, of_run, given);
  if (!own.history) return made;
  const auto content_of = []<class List>(const List& list) -> entry_content {
    if constexpr (std::is_same_v<List, std::vector<std::string>>)
      return list;
    else
      return nb::bytes(list.data(), list.size() * sizeof(list[0]));
  };
  for (const auto& [name, entry] : detail::checkpoint_access::entries(*own.history))
    made.second.emplace_back(name, entry->kind(), std::visit(content_of, entry->whole()));
  return made;
}

template <std::size_t Kind = 0>
checkpoint::entry unpickled(std::size_t kind, const entry_content& content) {
  using list = std::variant_alternative_t<Kind, checkpoint::entry>;
  if constexpr (std::is_same_v<list, std::vector<std::string>>) {
    return std::get<list>(content);
  } else {
    if (kind != Kind) return unpickled<Kind + 1>(kind, content);
    const auto& bytes = std::get<nb::bytes>(content);
    list values(bytes.size() / sizeof(typename list::value_type), 0);
    if (!values.empty())
      std::memcpy(values.data(), bytes.data(), values.size() * sizeof(values[0]));
    return values;
  }
}

void unpickle(continuation* place, const pickled& kept) {
  continuation made;
  for (const auto& [name, of_model, of_run, given] : kept.first)
    made.changes.push_back({name, of_model, of_run, given});
  checkpoint history;
  for (const auto& [name, kind, content] : kept.second) history.put(name, unpickled(kind, content));
  if (!kept.second.empty()) made.history = std::move(history);
  new (place) continuation(std::move(made));
}

}  // namespace

nb::list take_recorded(std::vector<recorded>& all) {
  constexpr const char* extents[] = {"one", "sites", "probes", "links"};
  nb::list found;
  for (recorded& each : std::exchange(all, {})) {
    found.append(nb::make_tuple(each.name, each.is_over_time, extents[static_cast<int>(each.over)],
                                each.width, each.is_matrix, to_numpy(std::move(each.values))));
  }
  return found;
}

nb::tuple columns_of(const std::vector<event_record>& events) {
  const auto column = [&events]<class X>(X event_record::* member) {
    std::vector<X> values;
    values.reserve(events.size());
    for (const event_record& each : events) values.push_back(each.*member);
    return to_numpy(std::move(values));
  };
  return nb::make_tuple(column(&event_record::member), column(&event_record::event),
                        column(&event_record::index), column(&event_record::time));
}

void bind_solves(nb::module_& module) {
  using counts = solve_statistics;
  using outcome = run::solve_outcome;
  using nb::arg;
  nb::class_<continuation>(module, "Continuation")
      .def("changes", [](const continuation& own) { return values_in(own.changes); })
      .def("__getstate__", pickle)
      .def("__setstate__", unpickle);
  nb::class_<counts>(module, "Statistics")
      .def_ro("steps", &counts::steps)
      .def_ro("rejections", &counts::rejections)
      .def_ro("evaluations", &counts::evaluations)
      .def_ro("time", &counts::time)
      .def_ro("reason", &counts::reason)
      .def_prop_ro("path", [](const counts& own) { return std::string(name_of(own.path)); })
      .def_prop_ro("ending", [](const counts& own) { return std::string(name_of(own.ending)); })
      .def("events", [](const counts& own) { return columns_of(own.events); });
  nb::class_<outcome, counts>(module, "Outcome")
      .def_ro("failure", &outcome::failure)
      .def_ro("observed_names", &outcome::observed_names)
      .def("times", [](const outcome& own) { return to_numpy(own.times); })
      .def("observed", [](const outcome& own) { return to_numpy(own.observed); })
      .def("take_recorded", [](outcome& own) { return take_recorded(own.recorded); })
      .def("carried", [](const outcome& own) {
        const bool has_any = own.carried.history || !own.carried.changes.empty();
        return has_any ? std::optional(own.carried) : std::nullopt;
      });
  module.def(
      "solve",
      [](any_model& model, run::description& job, const callbacks& given, const array& start,
         const array& end, const std::optional<array>& saves, bool continues,
         const continuation* carried) {
        const continuation nothing;
        return solve_model(model, job, given, start, end, saves,
                           carried == nullptr && continues ? &nothing : carried);
      },
      arg(), arg(), arg(), arg(), arg(), arg().none(), arg(), arg().none());
  nb::class_<stepper>(module, "Stepper")
      .def(nb::init<any_model&, run::description&, const callbacks&, const array&>(),
           nb::keep_alive<1, 2>())
      .def("advance_to", &stepper::advance_to)
      .def("changes", &stepper::changes)
      .def("read", &stepper::read)
      .def("write", &stepper::write)
      .def_prop_ro("statistics", &stepper::statistics);
}

}  // namespace rhodes::python
