#include "run.hpp"

#include "set_up.hpp"
#include "sweep.hpp"

#include <rhodes/integrators/solve.hpp>
#include <rhodes/io/csv_writer.hpp>
#include <rhodes/io/text_file.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rhodes::cli {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;

void check_output(const run_description& job) {
  const std::string extension =
      detail::lower_case(std::filesystem::path(job.out).extension().string());
  require(!job.out.empty(), "the name of the output is empty");
  require(extension.empty() || extension == ".csv" || extension == ".txt", "cannot write ",
          in_quotes(job.out), ": results are CSV, so end the name in .csv");
  std::vector<std::string> inputs = job.start;
  inputs.insert(inputs.end(),
                {job.graph, job.grid.mask.value_or(""), job.fitting.data, job.fitting.predict});
  for (const auto* list : {&job.settings, &job.start, &job.sweeps}) {
    for (const std::string& setting : *list)
      inputs.push_back(setting.substr(setting.find('=') + 1));
  }
  for (const std::string& input : inputs) {
    std::error_code absent;
    require(!std::filesystem::equivalent(input, job.out, absent),
            "the output would replace the input ", input);
  }
}

std::string account(const solve_statistics& counts, const run_description& job, double seconds) {
  return text(name_of(job.solving.method), " on the ", name_of(counts.path), " path (",
              counts.reason, "): ", counts.steps, " steps, ", counts.rejections, " rejected, ",
              counts.evaluations, " evaluations in ", std::round(seconds * 1e5) / 100, " ms",
              counts.ending == ending::steady ? text("; steady at t = ", counts.time) : "");
}

template <real T>
void solve_and_write(rhs<T>& model, state<T>& x, const columns<T>& written,
                     const run_description& job, const reporter& report) {
  const context& ctx = model.context();
  csv_writer out(job.out, written.count, written.name);
  const auto write = [&](const snapshot<T>& saved) {
    written.row(saved, [&](const auto& values) { out.write(saved.time(), values); });
  };
  std::optional<double> last_saved;
  const auto began = std::chrono::steady_clock::now();
  try {
    const auto result = solve(model, x, job.span, job.solving, [&](const snapshot<T>& saved) {
      write(saved);
      last_saved = saved.time();
    });
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    out.finish();
    report(account(result, job, elapsed.count()));
  } catch (const solve_error& failed) {
    const double forwards = job.span.end - job.span.start;
    if (!last_saved || (failed.time() - *last_saved) * forwards > 0) write({ctx, failed.time(), x});
    out.finish();
    if (job.out != "-") report(job.out + " holds the run up to its failure");
    throw;
  }
}

template <real T>
void run_model(rhs<T>& model, const columns<T>& whole, const run_description& job,
               const std::string& place, const reporter& report) {
  state<T> x = starting_state(job, model);
  const columns<T> written = job.observe.empty() ? whole : observed_columns(model, job);
  report(text(job.model, place, ", in ", std::is_same_v<T, float> ? "f32" : "f64", " on the ",
              model.context().describe()));
  if (const auto* summing = dynamic_cast<const network<T>*>(&model)) {
    const formulation_report& summed = summing->formulation();
    report(text("the ", name_of(summed.formulation), " formulation",
                summed.separated ? ", separated" : "", " (", summed.reason, ")"));
  }
  if (job.sweeps.empty() && !job.summarise_from)
    solve_and_write(model, x, written, job, report);
  else
    sweep_and_write(model, x, written, job, report);
}

template <real T>
void run_in(const run_description& job, const catalogue_entry& entry, const reporter& report) {
  const context ctx(job.machine);
  if (entry.is_system()) {
    const auto model = entry.make<T>(ctx);
    apply_settings(*model, job);
    const auto name = [&model](index_t i) { return model->layout().fields[i]; };
    return run_model<T>(*model, {model->size(), name}, job, "", report);
  }
  if (entry.is_stencil()) {
    const auto model = entry.make<T>(ctx, grid_of(job.grid), walls_of(job.grid));
    apply_settings(*model, job);
    return run_model(*model, field_columns(*model, job.fields), job,
                     text(" on ", job.grid.shape, " cells"), report);
  }
  const graph topology = graph_of(job);
  const auto model = entry.make<T>(ctx, topology, job.summing);
  apply_settings(*model, job);
  run_model(*model, network_columns(*model, topology), job,
            text(" on ", topology.nodes(), " nodes and ", topology.edges(),
                 topology.way() == direction::directed ? " directed" : " undirected", " edges"),
            report);
}

}  // namespace

void run(const run_description& job, const reporter& report) {
  check_output(job);
  if (job.model == fitted_model) return run_fit(job, report);
  const catalogue_entry& entry = model_named(job.model);
  if (job.single_precision)
    run_in<float>(job, entry, report);
  else
    run_in<double>(job, entry, report);
}

}  // namespace rhodes::cli
