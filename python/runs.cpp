// The description of a run, the table of its options, and Python's side of it while it runs.
#include "binding.hpp"

#include <rhodes/integrators/events.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/run/checkpoints.hpp>
#include <rhodes/run/members.hpp>
#include <rhodes/run/options.hpp>

namespace rhodes::python {
namespace {

using run::description;

run::value::content content_of(nb::handle given) {
  if (nb::isinstance<nb::bool_>(given)) return nb::cast<bool>(given);
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (nb::isinstance<nb::list>(given)) return nb::cast<std::vector<std::string>>(given);
  std::uint64_t whole = 0;
  if (nb::isinstance<nb::int_>(given) && nb::try_cast(given, whole)) return whole;
  if (nb::isinstance<nb::float_>(given) || nb::isinstance<nb::int_>(given))
    return nb::cast<double>(given);
  return to_vector(nb::cast<doubles>(given));
}

// Each value is a number, a text, a list of texts or an array, or None for the default.
description described(unsigned call, const nb::dict& options) {
  description job(static_cast<run::call>(call));
  job.keeps_history.reset();
  job.graph_options.on_note = keep_note;
  for (const auto [name, given] : options) {
    const run::option& row = option_named(job, nb::cast<std::string>(name));
    if (!given.is_none()) give(job, row, content_of(given));
  }
  return job;
}

// The name, type, default, help and calls of each.
nb::list table_of_options() {
  constexpr const char* types[] = {"flag",  "maybe", "choice", "whole", "number", "numbers",
                                   "times", "word",  "file",   "words", "names"};
  nb::list rows;
  for (const run::option& row : run::all_options()) {
    rows.append(nb::make_tuple(row.name, types[static_cast<int>(row.type)], row.usual, row.help,
                               row.calls));
  }
  return rows;
}

void place_on_grid(description& job,
                   const std::vector<std::tuple<index_t, double, double>>& from_x_on, bool on_nodes,
                   const std::vector<std::string>& boundaries, const doubles& mask) {
  axis axes[3];
  for (std::size_t k = 0; k < 3 && k < from_x_on.size(); ++k)
    axes[k] = {std::get<0>(from_x_on[k]), std::get<1>(from_x_on[k]), std::get<2>(from_x_on[k])};
  job.setting.cells = {axes[0], axes[1], axes[2], on_nodes ? centring::nodes : centring::cells};
  for (const std::string& each : boundaries)
    job.setting.walls.boundaries.push_back(detail::boundary_of(each));
  for (const double each : to_vector(mask)) job.setting.walls.mask.push_back(each != 0 ? 1 : 0);
}

void vary(description& job, const std::string& name, const doubles& values) {
  job.axes.push_back(values.ndim() == 1
                         ? sweep_axis(name, to_vector(values))
                         : sweep_axis::rows(name, to_vector(values), values.shape(1)));
}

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

}  // namespace

caller::caller(const callbacks& given, const any_model& model, solve_options& options)
    : on_progress_(std::get<0>(given)) {
  for (const function_event& each : std::get<2>(given))
    options.events.push_back(event_of(each, model, stopped_));
  if (std::get<1>(given).is_none()) return;
  options.past.function = [this, state_at = std::get<1>(given)](double t, index_t i) {
    std::vector<double>& state = past_[t];
    if (state.empty()) {
      const nb::gil_scoped_acquire held;
      state = to_vector(nb::cast<doubles>(state_at(t)));
    }
    return state.at(i);
  };
}

void caller::begin(index_t /*members*/) {
  stopped_.clear();
  is_cancelled_ = false;
  reported_at_ = {};
}

bool caller::goes_on(const progress& now) {
  constexpr std::chrono::milliseconds pause(50);
  if (!past_.empty()) past_.clear();
  if (is_cancelled_ || !stopped_.goes_on()) return false;
  if (on_progress_.is_none() || std::chrono::steady_clock::now() - reported_at_ < pause)
    return true;
  const nb::gil_scoped_acquire held;
  try {
    is_cancelled_ = !nb::cast<bool>(on_progress_(now.time, now.fraction));
  } catch (...) {
    stopped_.keep();
  }
  reported_at_ = std::chrono::steady_clock::now();
  return !is_interrupted();
}

void caller::report(const char* /*label*/, const std::string& message) { keep_note(message); }

void caller::finish(const run::file_outcome& files) {
  if (!files.draft.empty())
    keep_note("the run was stopped " + files.interrupted + ", and its rows so far are in " +
              files.draft);
  stopped_.rethrow();
}

void bind_runs(nb::module_& module) {
  using nb::arg;
  module.def("options", table_of_options);
  module.attr("GRAPH") = +run::python_graph;
  module.attr("MODEL") = +run::python_model;
  module.attr("SOLVE") = +run::python_solve;
  module.attr("SWEEP") = +run::python_sweep;
  module.attr("INTEGRATOR") = +run::python_integrator;
  nb::class_<checkpoint>(module, "Checkpoint")
      .def("__init__",
           [](checkpoint* made, const std::string& file) {
             new (made) checkpoint(released([&] { return read_checkpoint(file); }));
           })
      .def_prop_ro("time", &checkpoint::time)
      .def("state",
           [](const checkpoint& own, bool in_float) {
             return in_float ? to_numpy(own.get<std::vector<float>>("solve/x"))
                             : to_numpy(own.get<std::vector<double>>("solve/x"));
           })
      .def("text", [](const checkpoint& own, const std::string& name) {
        return own.has(name) ? own.get<std::string>(name) : "";
      });
  nb::class_<description>(module, "Run")
      .def("__init__",
           [](description* made, unsigned call, const nb::dict& options) {
             new (made) description(described(call, options));
           })
      .def("in_float", [](description& job) { job.setting.in_float = true; })
      .def("on_graph",
           [](description& job, const graph& topology) {
             job.setting.topology = std::make_shared<const graph>(topology);
           })
      .def("on_grid", place_on_grid)
      .def(
          "over",
          [](description& job, const any_model& model, double start, double end,
             const std::optional<doubles>& times) {
            check_options(job, model.family(), model.name());
            job.span = {start, end};
            if (times) job.solving.save_at = to_vector(*times);
          },
          arg(), arg(), arg(), arg().none())
      .def_prop_rw(
          "seed", [](const description& job) { return job.solving.seed; },
          [](description& job, std::uint64_t seed) { job.solving.seed = seed; })
      .def_prop_ro("span",
                   [](const description& job) { return std::pair(job.span.start, job.span.end); })
      .def("keep_at_start",
           [](description& job, const std::vector<std::string>& fields) {
             job.solving.past.at_start = fields;
           })
      .def_rw("given", &description::given)
      .def("give_data", [](description& job, const std::string& name,
                           const doubles& values) { job.recorded.data[name] = to_vector(values); })
      .def("vary", vary)
      .def("vary_evenly",
           [](description& job, const std::string& name, double first, double last, index_t count) {
             job.axes.push_back(sweep_axis::evenly(name, first, last, count));
           })
      .def("has_draws", run::has_draws)
      .def("save_times",
           [](const description& job) { return to_numpy(run::save_times(job.span, job.solving)); })
      .def("store", [](description& job, const std::string& name,
                       const std::string& words) { job.stored.put(name, words); })
      .def("resume", run::resume_from);
}

}  // namespace rhodes::python
