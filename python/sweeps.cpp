// Sweeps, and the comparison of formulations.
#include "binding.hpp"

#include <rhodes/integrators/compare.hpp>
#include <rhodes/run/members.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/sweep.hpp>

namespace rhodes::python {
namespace {

struct swept : run::sweep_outcome {
  members all;
};

// A sweep that goes on from an earlier one has its members, but for what is now given.
swept sweep_model(any_model& model, run::description& job, const callbacks& given,
                  const array& starts, const array& ends, const std::optional<array>& saves,
                  const swept* earlier) {
  caller front(given, model, job.solving);
  swept found = released([&] {
    members all = earlier != nullptr ? earlier->all : members_of(job, model);
    for (const std::string& name : job.given) {
      if (earlier != nullptr) all.erase(name);
    }
    const index_t size = model.layout().size();
    const index_t count = std::cmp_equal(starts.size(), size) ? 1 : all.size();
    const index_t times = saves ? std::ssize(run::save_times(job.span, job.solving)) : 0;
    const run::sweep_memory memory = model.visit([&]<real T>(const rhs<T>& typed) {
      const context& ctx = typed.context();
      return run::sweep_memory{
          values_of<T>(ctx, starts, count * size).data(), count,
          values_of<T>(ctx, ends, all.size() * size).data(),
          saves ? values_of<T>(ctx, *saves, all.size() * times * size).data() : nullptr};
    });
    const auto claims = claim_outputs(job);
    return swept{run::sweep(model, job, all, memory, front), all};
  });
  front.finish(found.files);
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

// Those that the members shared, whatever the model has been given since.
nb::dict shared_parameters(const swept& own, const any_model& model) {
  const std::function<void()> put_back = model.keep_parameters();
  std::map<std::string, std::vector<double>> found;
  own.restore_parameters();
  for (const parameter_info& each : model.parameters()) found[each.name] = model.get(each.name);
  put_back();
  nb::dict all;
  for (auto& [name, values] : found) all[name.c_str()] = to_numpy(std::move(values));
  return all;
}

std::vector<std::string> varied_names(const swept& own) {
  std::vector<std::string> names;
  for (const sweep_axis& each : own.all.axes()) names.push_back(each.name());
  for (const site_function& each : own.all.site_functions()) names.push_back(each.name);
  return names;
}

template <real T>
comparison compare_in(const any_model& model, const rhs<T>& typed, const compare_options& options) {
  const run::model_setting& setting = model.setting();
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

nb::tuple compare_model(const any_model& model, const doubles& state, double seconds,
                        index_t count) {
  interruption stopped;
  compare_options options{.state = to_vector(state),
                          .separate = model.setting().summing.separate,
                          .seconds = seconds,
                          .members = count};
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
  nb::class_<swept>(module, "Swept")
      .def_ro("summaries", &swept::summaries)
      .def_prop_ro("is_cancelled", [](const swept& own) { return !own.files.interrupted.empty(); })
      .def_prop_ro("reason",
                   [](const swept& own) {
                     return own.with([](const auto& result) { return result.reason; });
                   })
      .def_prop_ro("formulation",
                   [](const swept& own) {
                     return own.with([](const auto& result) { return result.formulation; });
                   })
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
      .def("take_recorded", [](swept& own) { return take_recorded(own.recorded); })
      .def("varied", varied_names)
      .def("values",
           [](const swept& own, const any_model& model, const std::string& name, index_t first,
              index_t count) {
             return to_numpy(run::values_of(own.all, model, name, {first, count}));
           })
      .def("start", [](const swept& own, index_t member) { return to_numpy(own.start_of(member)); })
      .def("parameters", shared_parameters)
      .def("reports", reports_of)
      .def("summary", summary_of);
  std::vector<std::string> endings;
  for (int k = 0; k <= static_cast<int>(ending::overdue); ++k)
    endings.emplace_back(name_of(static_cast<ending>(k)));
  module.attr("endings") = endings;
  module.def("sweep", sweep_model, arg(), arg(), arg(), arg(), arg(), arg().none(), arg().none());
  module.def("compare", compare_model);
}

}  // namespace rhodes::python
