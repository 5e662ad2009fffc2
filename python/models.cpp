// Definitions, models, and one solve.
#include "binding.hpp"

#include <rhodes/core/names.hpp>
#include <rhodes/equations/grid_words.hpp>
#include <rhodes/integrators/events.hpp>
#include <rhodes/rhs/forced.hpp>

#include <nanobind/stl/tuple.h>

namespace rhodes::python {
namespace {

using detail::any_model;
using detail::choice_named;
using detail::model_setting;
using nb::arg;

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
      .def_prop_ro("name", &model_definition::name)
      .def_prop_ro("text", &model_definition::text);

  nb::class_<model_setting>(module, "Setting")
      .def("__init__",
           [](model_setting* made, bool in_float, std::uint64_t seed) {
             new (made) model_setting{.in_float = in_float, .seed = seed};
           })
      .def(
          "on_graph",
          [](model_setting& own, const graph& topology, const std::string& formulation,
             std::optional<bool> separate, const doubles& delays) {
            own.topology = std::make_shared<const graph>(topology);
            own.summing = {.formulation = choice_named<rhodes::formulation>(
                               formulation, "formulation", all_formulations),
                           .separate = separate,
                           .delays = to_vector(delays)};
          },
          arg(), arg(), arg().none(), arg())
      .def("on_grid",
           [](model_setting& own, const std::vector<std::tuple<index_t, double, double>>& from_x_on,
              bool on_nodes, const std::vector<std::string>& boundaries, const doubles& mask) {
             axis axes[3];
             for (std::size_t k = 0; k < 3 && k < from_x_on.size(); ++k)
               axes[k] = {std::get<0>(from_x_on[k]), std::get<1>(from_x_on[k]),
                          std::get<2>(from_x_on[k])};
             own.cells = {axes[0], axes[1], axes[2], on_nodes ? centring::nodes : centring::cells};
             for (const std::string& each : boundaries)
               own.walls.boundaries.push_back(detail::boundary_of(each));
             for (const double each : to_vector(mask)) own.walls.mask.push_back(each != 0 ? 1 : 0);
           });
}

void bind_options(nb::module_& module) {
  const auto list = [](std::vector<double> solve_options::* member) {
    return [member](solve_options& own, const doubles& values) { own.*member = to_vector(values); };
  };
  nb::class_<solve_options>(module, "Options")
      .def("__init__",
           [](solve_options* made, const std::string& method, const std::string& way) {
             new (made) solve_options{
                 .method = method_named(method),
                 .path = choice_named<path>(way, "path",
                                            std::array{path::odeint, path::fused, path::resident})};
           })
      .def_rw("dt", &solve_options::dt)
      .def_rw("rtol", &solve_options::rtol)
      .def_rw("atol", &solve_options::atol)
      .def_rw("noise", &solve_options::noise)
      .def_rw("seed", &solve_options::seed)
      .def_rw("fixed_step", &solve_options::fixed_step)
      .def_rw("min_step", &solve_options::min_step)
      .def_rw("max_step", &solve_options::max_step)
      .def_rw("max_steps", &solve_options::max_steps)
      .def_rw("steady", &solve_options::steady)
      .def("set_rtols", list(&solve_options::rtols))
      .def("set_atols", list(&solve_options::atols))
      .def("set_noises", list(&solve_options::noise_by_field))
      .def("set_saves", list(&solve_options::save_at))
      .def("set_stops", list(&solve_options::stop_at))
      .def("set_past",
           [](solve_options& own, const doubles& values) { own.past = to_vector(values); });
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

using function_event = std::tuple<nb::callable, int, bool>;

// The function may be called within a parallel loop, which nothing may be thrown from.
event event_of(const function_event& given, const any_model& model, interruption& stopped) {
  detail::require(!model.context().on_gpu() && !model.setting().in_float,
                  "events that are Python functions need device='cpu' and float64: write them in "
                  "the model's text");
  const auto g = [call = nb::handle(std::get<0>(given)), size = model.layout().size(),
                  &stopped](const moment<double>& x) -> double {
    std::vector<double> values(size);
    for (index_t i = 0; i < size; ++i) values[i] = x[i];
    const nb::gil_scoped_acquire held;
    try {
      return nb::cast<double>(call(x.time(), to_numpy(std::move(values))));
    } catch (...) {
      stopped.keep();
      return detail::no_number;
    }
  };
  return on_crossing(g, static_cast<crossing>(std::get<1>(given)),
                     std::get<2>(given) ? action<double>(stop) : nullptr);
}

detail::solve_outcome solve_model(any_model& model, const array& start, const array& end,
                                  const std::optional<array>& saves, std::pair<double, double> span,
                                  const solve_options& options,
                                  const std::vector<std::string>& observed,
                                  const std::vector<function_event>& events) {
  const index_t size = model.layout().size();
  const index_t room = saves ? static_cast<index_t>(saves->shape(0)) : 0;
  const detail::solve_memory memory = model.visit([&]<real T>(const rhs<T>& typed) {
    const context& ctx = typed.context();
    return detail::solve_memory{
        values_of<T>(ctx, start, size).data(), values_of<T>(ctx, end, size).data(),
        is_on_host(end) != ctx.on_gpu(),
        saves ? values_of<T>(ctx, *saves, room * size).data() : nullptr, room};
  });
  interruption stopped;
  solve_options settings = stopped.watching(options);
  for (const function_event& each : events)
    settings.events.push_back(event_of(each, model, stopped));
  detail::solve_outcome outcome =
      released([&] { return model.solve(memory, {span.first, span.second}, settings, observed); });
  stopped.rethrow();
  return outcome;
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
  constexpr const char* kinds[] = {"", "node", "edge", "cell"};
  std::vector<std::tuple<std::string, std::string, bool>> all;
  for (const parameter_info& each : model.parameters())
    all.emplace_back(each.name, kinds[static_cast<int>(each.kind)], each.value.has_value());
  return all;
}

void bind_outcome(nb::module_& module) {
  using outcome = detail::solve_outcome;
  nb::class_<outcome>(module, "Outcome")
      .def_ro("steps", &outcome::steps)
      .def_ro("rejections", &outcome::rejections)
      .def_ro("evaluations", &outcome::evaluations)
      .def_ro("time", &outcome::time)
      .def_ro("failure", &outcome::failure)
      .def_ro("observed_names", &outcome::observed_names)
      .def_prop_ro("path", [](const outcome& own) { return std::string(name_of(own.path)); })
      .def_prop_ro("ending", [](const outcome& own) { return std::string(name_of(own.ending)); })
      .def("times", [](const outcome& own) { return to_numpy(own.times); })
      .def("observed", [](const outcome& own) { return to_numpy(own.observed); })
      .def("events", [](const outcome& own) { return columns_of(own.events); });
}

}  // namespace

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

void bind_models(nb::module_& module) {
  bind_definitions(module);
  bind_options(module);
  bind_outcome(module);
  using without_gil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<any_model>(module, "Model")
      .def(nb::init<const context&, const model_definition&, model_setting>(), without_gil())
      .def_static("of_function", model_of_function)
      .def_prop_ro("events", [](const any_model& own) { return own.definition().events(); })
      .def_prop_ro("has_noise",
                   [](const any_model& own) {
                     return own.visit([](const auto& model) {
                       return detail::noise_of(model) != noise_kind::none;
                     });
                   })
      .def("fields", fields_of)
      .def("parameters", parameters_of)
      .def("get",
           [](const any_model& own, const std::string& name) { return to_numpy(own.get(name)); })
      .def("set",
           [](any_model& own, const std::string& name, const doubles& values) {
             released([&] { own.set(name, {values.data(), values.size()}); });
           })
      .def("start",
           [](const any_model& own) {
             return to_numpy(released([&] { return own.start(own.setting().seed); }));
           })
      .def("evaluate", evaluate)
      .def("solve", solve_model, arg(), arg(), arg().none(), arg(), arg(), arg(), arg());
}

}  // namespace rhodes::python
