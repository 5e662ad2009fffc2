// Definitions and models.
#include "binding.hpp"

#include <rhodes/run/options.hpp>
#include <rhodes/run/set_up.hpp>

namespace rhodes::python {
namespace {

void bind_definitions(nb::module_& module) {
  nb::class_<model_definition>(module, "Definition")
      .def_static("from_words",
                  [](const std::string& given) { return model_definition::from(given, keep_note); })
      .def_static("read",
                  [](const std::string& file) { return model_definition::read(file, keep_note); })
      .def_static("all_built_in", model_definition::all_built_in)
      .def("__getstate__",
           [](const model_definition& own) {
             return std::pair(own.name(), own.is_built_in() ? "" : own.text());
           })
      .def("__setstate__",
           [](model_definition* made, const std::pair<std::string, std::string>& kept) {
             const auto& [name, text] = kept;
             new (made) model_definition(
                 text.empty() ? model_definition::built_in(name)
                              : model_definition::parse(text, name,
                                                        [](const std::string& /*told_before*/) {}));
           })
      .def("most_members_on_cpu", run::most_members_on_cpu)
      .def_prop_ro("name", &model_definition::name)
      .def_prop_ro("text", &model_definition::text);
}

/// It takes the time and a copy of the state, and gives an array of that size.
any_model model_of_function(const context& ctx, index_t size, const nb::callable& function,
                            bool reads_time) {
  // The model's owner in Python keeps the function alive.
  return {ctx, false, size,
          [size, call = nb::handle(function)](double t, const void* x, void* dxdt) {
            const nb::gil_scoped_acquire held;
            const auto* first = static_cast<const double*>(x);
            const auto slope =
                nb::cast<doubles>(call(t, to_numpy(std::vector(first, first + size))));
            detail::require(std::cmp_equal(slope.size(), size), "the function returned ",
                            slope.size(), " values for a state of ", size);
            std::copy_n(slope.data(), size, static_cast<double*>(dxdt));
          },
          reads_time};
}

void evaluate(any_model& model, double t, const array& x, const array& dxdt) {
  const nb::gil_scoped_release others_may_run;
  model.visit([&]<real T>(rhs<T>& typed) {
    const reachable<T> in(typed.context(), x, true);
    const reachable<T> out(typed.context(), dxdt, false);
    typed(in.values(), out.values(), t);
    out.deliver();
  });
}

std::vector<std::pair<std::string, index_t>> fields_of(const any_model& model) {
  std::vector<std::pair<std::string, index_t>> all;
  for (const std::string& each : model.layout().all_fields())
    all.emplace_back(each, model.layout().find(each).count);
  return all;
}

// The name, what it may have a value for each of, and whether it is one number now.
std::vector<std::tuple<std::string, std::string, bool>> parameters_of(const any_model& model) {
  constexpr const char* kinds[] = {"", "node", "edge", "cell", "series"};
  std::vector<std::tuple<std::string, std::string, bool>> all;
  for (const parameter_info& each : model.parameters())
    all.emplace_back(each.name, kinds[static_cast<int>(each.kind)], each.value.has_value());
  return all;
}

// Its name, whether it is separated, and the reason.
std::optional<std::tuple<std::string, bool, std::string>> formulation_of(const any_model& model) {
  const formulation_report* summed = model.formulation();
  if (summed == nullptr) return {};
  return {{std::string(name_of(summed->formulation)), summed->separated, summed->reason}};
}

}  // namespace

void bind_models(nb::module_& module) {
  bind_definitions(module);
  nb::class_<any_model>(module, "Model")
      .def("__init__",
           [](any_model* made, const context& ctx, const model_definition& definition,
              const run::description& job) {
             check_options(job, definition.family(), definition.name());
             new (made) any_model(released([&] { return make_model(ctx, definition, job); }));
           })
      .def_static("of_function", model_of_function)
      .def_prop_ro(
          "events",
          [](const any_model& own) { return own.is_function() ? 0 : own.definition().events(); })
      .def_prop_ro("events_set_parameters", &any_model::events_set_parameters)
      .def_prop_ro("has_noise", &any_model::has_noise)
      .def("formulation", formulation_of)
      .def("fields", fields_of)
      .def("parameters", parameters_of)
      .def("details",
           [](const any_model& own, const std::string& name) {
             constexpr const char* columns[] = {"", "site", "edge"};
             const std::vector<parameter_info> all = own.parameters();
             const auto found = std::ranges::find(all, name, &parameter_info::name);
             const parameter_info about = found != all.end() ? *found : parameter_info();
             return std::pair(about.choices, std::string(columns[static_cast<int>(about.columns)]));
           })
      .def_prop_ro("has_delays",
                   [](const any_model& own) { return own.longest_delay().has_value(); })
      .def("get",
           [](const any_model& own, const std::string& name) { return to_numpy(own.get(name)); })
      .def("set",
           [](any_model& own, const std::string& name, const doubles& values) {
             released([&] { own.set(name, {values.data(), values.size()}); });
           })
      .def("note_given",
           [](any_model& own, const std::vector<std::string>& names) {
             for (const std::string& name : names) own.note_given(name);
           })
      .def("start",
           [](const any_model& own) {
             return to_numpy(released([&] { return own.start(own.setting().seed); }));
           })
      .def("evaluate", evaluate);
}

}  // namespace rhodes::python
