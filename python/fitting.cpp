// Gaussian processes, in double.
#include "binding.hpp"

#include <rhodes/integrators/fit.hpp>
#include <rhodes/models/covariances.hpp>

namespace rhodes::python {
namespace {

struct process {
  std::shared_ptr<gaussian_process<double>> model;
};

process process_of(const context& ctx, const std::optional<model_definition>& written,
                   const std::string& built_in, const doubles& inputs, const doubles& y,
                   double mean, index_t starts) {
  const gaussian_data data{to_vector(inputs), to_vector(y), mean};
  const nb::gil_scoped_release others_may_run;
  if (written) return {written->make<double>(ctx, data, starts)};
  return {
      std::make_shared<models::gp<double>>(ctx, data, models::covariance::parse(built_in), starts)};
}

nb::tuple fit_process(const process& own, std::uint64_t seed, index_t max_steps) {
  gaussian_process<double>& model = *own.model;
  state<double> theta = model.starts(seed);
  interruption stopped;
  const fit_options options{.max_steps = max_steps, .on_progress = [&stopped] { stopped.check(); }};
  const fit_result found = released([&] { return fit(model, theta, options); });
  const fitted_member& best = found.members[found.best];
  nb::dict values;
  auto next = model.hyperparameters().begin();
  for (const double value : model.values(theta, found.best)) values[next++->name.c_str()] = value;
  return nb::make_tuple(values, best.height, std::string(name_of(best.status)));
}

nb::tuple predict(const process& own, const std::vector<double>& values, const doubles& inputs) {
  prediction found = released([&] { return own.model->predict(values, to_vector(inputs)); });
  return nb::make_tuple(to_numpy(std::move(found.mean)), to_numpy(std::move(found.variance)),
                        to_numpy(std::move(found.observed_variance)));
}

}  // namespace

void bind_fitting(nb::module_& module) {
  using nb::arg;
  nb::class_<process>(module, "Process")
      .def_static("make", process_of, arg(), arg().none(), arg(), arg(), arg(), arg(), arg())
      .def("bound", [](const process& own, const std::string& name, double low,
                       double high) { own.model->bound(name, low, high); })
      .def("fit", fit_process)
      .def("predict", predict);
}

}  // namespace rhodes::python
