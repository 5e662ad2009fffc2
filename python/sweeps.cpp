// Sweeps, and the comparison of formulations.
#include "binding.hpp"

#include <rhodes/equations/quantities.hpp>
#include <rhodes/integrators/compare.hpp>
#include <rhodes/integrators/sweep.hpp>

namespace rhodes::python {
namespace {

using detail::any_model;

struct sweep_request {
  members all;
  std::vector<std::string> summaries{};
  std::optional<double> summarise_from{};
  /// The starts and parameters that the caller gave. The others may be drawn, or follow a
  /// parameter.
  std::vector<std::string> given{};
  bool draws = false;
};

struct swept {
  std::variant<sweep_result<float>, sweep_result<double>> result;
  members all;
  std::vector<std::string> summaries{};

  template <class Work>
  [[nodiscard]] auto with(const Work& work) const {
    return std::visit(work, result);
  }
};

template <real T>
swept sweep_in(const any_model& model, rhs<T>& typed, sweep_request wanted, const array& starts,
               const array& ends, const std::optional<array>& saves, time_span span,
               const solve_options& options) {
  const context& ctx = typed.context();
  const index_t size = typed.size();
  const index_t times = std::ssize(options.save_at);
  if (wanted.draws) model.definition().vary_draws(wanted.all, typed, options.seed, wanted.given);
  model.definition().vary_starts(wanted.all, typed, wanted.given);
  sweep_options<T> kept{
      .summaries = detail::summaries_of(model.definition(), wanted.summaries, typed),
      .summarise_from = wanted.summarise_from,
      .keep_saves = false};
  if (saves) {
    kept.on_save = [size, times, all = values_of<T>(ctx, *saves, wanted.all.size() * times * size)](
                       const sweep_save<T>& made) {
      for (index_t m = 0; m * size < std::ssize(made.states); ++m)
        std::copy_n(&made.states[m * size], size,
                    all.part(((made.first_member + m) * times + made.save) * size, size).data());
    };
  }
  const view<T> finals = values_of<T>(ctx, ends, wanted.all.size() * size);
  sweep_result<T> result =
      sweep(typed, wanted.all, reachable<T>(ctx, starts, true).values(), span, options, kept);
  if (result.size() == wanted.all.size()) result.copy_final_states(finals);
  swept found{std::move(result), wanted.all};
  for (const summary<T>& each : kept.summaries) found.summaries.push_back(each.name);
  return found;
}

swept sweep_model(any_model& model, const sweep_request& wanted, const array& starts,
                  const array& ends, const std::optional<array>& saves,
                  std::pair<double, double> span, const solve_options& options) {
  interruption stopped;
  const solve_options settings = stopped.watching(options);
  swept found = released([&] {
    return model.visit([&](auto& typed) {
      return sweep_in(model, typed, wanted, starts, ends, saves, {span.first, span.second},
                      settings);
    });
  });
  stopped.rethrow();
  return found;
}

template <class Record, class X>
nb::object column(const std::vector<Record>& records, X Record::* member) {
  std::vector<std::conditional_t<std::is_enum_v<X>, int, X>> values(records.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = static_cast<decltype(values)::value_type>(records[k].*member);
  return to_numpy(std::move(values));
}

nb::tuple reports_of(const swept& own) {
  const auto& all = *own.with([](const auto& result) { return &result.reports(); });
  return nb::make_tuple(column(all, &member_report::ending), column(all, &member_report::time),
                        column(all, &member_report::steps),
                        column(all, &member_report::rejections));
}

nb::tuple summary_of(const swept& own, const std::string& name) {
  const auto& all = *own.with([&name](const auto& result) { return &result.summary(name); });
  return nb::make_tuple(column(all, &member_summary::mean), column(all, &member_summary::min),
                        column(all, &member_summary::max), column(all, &member_summary::last));
}

/// Member after member. It is empty for a name that they share.
nb::object values_drawn(const swept& own, const std::string& name, index_t sites) {
  std::vector<double> values;
  for (const sweep_axis& each : own.all.axes()) {
    for (index_t member = 0; each.name() == name && member < own.all.size(); ++member)
      values.push_back(each.value_of(member));
  }
  for (const site_function& each : own.all.site_functions()) {
    if (each.name == name) values = each.tabulate<double>(0, own.all.size(), sites);
  }
  return to_numpy(std::move(values));
}

template <real T>
comparison compare_in(const any_model& model, const rhs<T>& typed, const compare_options& options) {
  const detail::model_setting& setting = model.setting();
  detail::require(setting.topology != nullptr, "only networks have formulations to compare");
  detail::require(setting.summing.delays.empty(), "formulations are compared without delays");
  const auto make = [&](const network_options& forced) {
    auto copy = model.definition().make<T>(typed.context(), *setting.topology, forced);
    for (const parameter_info& each : model.parameters()) {
      if (each.value)
        copy->set(each.name, *each.value);
      else
        copy->set(each.name, model.get(each.name));
    }
    return copy;
  };
  return compare(make, options);
}

nb::tuple compare_model(const any_model& model, const doubles& state, double seconds) {
  interruption stopped;
  compare_options options{
      .state = to_vector(state), .separate = model.setting().summing.separate, .seconds = seconds};
  options.on_progress = [&stopped](const std::string& /*which*/) { stopped.check(); };
  const comparison found = released([&] {
    return model.visit([&](const auto& typed) { return compare_in(model, typed, options); });
  });
  const auto name = [](auto which) { return std::string(name_of(which)); };
  nb::list rows;
  for (const comparison_row& row : found.rows) {
    rows.append(nb::make_tuple(name(row.formulation), row.obstacle, row.separated, name(row.path),
                               row.evaluation_seconds, row.step_seconds, row.set_up_seconds,
                               row.bytes, row.difference));
  }
  return nb::make_tuple(rows, name(found.fastest), name(found.automatic.formulation),
                        found.table());
}

}  // namespace

void bind_sweeps(nb::module_& module) {
  using nb::arg;
  nb::class_<sweep_axis>(module, "Axis")
      .def_static("listed",
                  [](const std::string& name, const doubles& values) {
                    return sweep_axis(name, to_vector(values));
                  })
      .def_static("evenly", sweep_axis::evenly);
  nb::class_<sweep_request>(module, "SweepRequest")
      .def_static("alike", [](index_t count) { return sweep_request{members(count)}; })
      .def_static("grid",
                  [](std::vector<sweep_axis> axes) {
                    return sweep_request{members::grid(std::move(axes))};
                  })
      .def_static("table",
                  [](std::vector<sweep_axis> axes) {
                    return sweep_request{members::table(std::move(axes))};
                  })
      .def_rw("summaries", &sweep_request::summaries)
      .def_rw("summarise_from", &sweep_request::summarise_from, arg().none())
      .def_rw("given", &sweep_request::given)
      .def("draw_for", [](sweep_request& own, const any_model& model) {
        members one(1);
        return own.draws = model.visit([&](const auto& typed) {
          return model.definition().vary_draws(one, typed, 0, own.given);
        });
      });
  nb::class_<swept>(module, "Swept")
      .def_ro("summaries", &swept::summaries)
      .def_prop_ro("failure_count",
                   [](const swept& own) {
                     return own.with([](const auto& result) { return result.failure_count(); });
                   })
      .def_prop_ro(
          "path",
          [](const swept& own) {
            return own.with([](const auto& result) { return std::string(name_of(result.path)); });
          })
      .def("events",
           [](const swept& own) {
             return own.with([](const auto& result) { return columns_of(result.events); });
           })
      .def("describe",
           [](const swept& own, index_t member) {
             return own.with([member](const auto& result) { return result.describe(member); });
           })
      .def("drawn", values_drawn)
      .def("reports", reports_of)
      .def("summary", summary_of);
  std::vector<std::string> endings;
  for (int k = 0; k <= static_cast<int>(ending::overdue); ++k)
    endings.emplace_back(name_of(static_cast<ending>(k)));
  module.attr("endings") = endings;
  module.def("sweep", sweep_model, arg(), arg(), arg(), arg(), arg().none(), arg(), arg());
  module.def("compare", compare_model);
}

}  // namespace rhodes::python
