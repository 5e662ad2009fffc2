#include "run.hpp"

#include "set_up.hpp"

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
  for (const auto* list : {&job.settings, &job.start}) {
    for (const std::string& setting : *list)
      inputs.push_back(setting.substr(setting.find('=') + 1));
  }
  for (const std::string& input : inputs) {
    std::error_code absent;
    require(!std::filesystem::equivalent(input, job.out, absent),
            "the output would replace the input ", input);
  }
}

std::string summary(const solve_statistics& counts, const run_description& job, double seconds) {
  return text(name_of(job.solving.method), " on the ", name_of(counts.path), " path (",
              counts.reason, "): ", counts.steps, " steps, ", counts.rejections, " rejected, ",
              counts.evaluations, " evaluations in ", std::round(seconds * 1e5) / 100, " ms");
}

// Such as x[a] for a node, and k[a->b] for a link.
std::function<std::string(index_t)> state_columns(const layout& shape, const graph& topology) {
  std::vector<std::pair<int, int>> ends;
  if (shape.links > 0) {
    topology.for_each_link(
        [&ends](index_t, int source, int target, double) { ends.emplace_back(source, target); });
  }
  return [&shape, &topology, ends = std::move(ends)](index_t i) {
    const index_t past_nodes = i - shape.sites * std::ssize(shape.fields);
    if (past_nodes < 0) {
      return text(shape.fields[i / shape.sites], "[", topology.node_name(i % shape.sites), "]");
    }
    const auto [source, target] = ends[past_nodes % shape.links];
    return text(shape.link_fields[past_nodes / shape.links], "[", topology.node_name(source), "->",
                topology.node_name(target), "]");
  };
}

// Such as u[3][7] for row 3 and column 7.
std::string cell_name(const grid& cells, const std::string& field, index_t cell) {
  std::string place;
  for (int axis = 0; axis < cells.dimensions(); cell /= cells.along(axis++).cells)
    place.insert(0, text("[", cell % cells.along(axis).cells, "]"));
  return field + place;
}

/// What is written of a state, unless observables are.
template <real T>
struct columns {
  index_t count;
  std::function<std::string(index_t)> name;
  std::function<std::vector<T>(const snapshot<T>&)> values = &snapshot<T>::to_host;
};

template <real T>
columns<T> field_columns(stencil<T>& model, const std::vector<std::string>& chosen) {
  const std::vector<std::string>& fields = chosen.empty() ? model.layout().fields : chosen;
  const index_t cells = model.layout().sites;
  const auto name = [&model, &fields, cells](index_t i) {
    return cell_name(model.grid(), fields[i / cells], i % cells);
  };
  if (chosen.empty()) return {model.size(), name};
  const auto values = [&model, &fields](const snapshot<T>& saved) {
    std::vector<T> all;
    for (const std::string& field : fields) {
      const std::vector<T> part =
          saved.context().to_host(model.field(field, saved.values(), saved.time()));
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  };
  return {cells * std::ssize(fields), name, values};
}

template <real T>
void solve_and_write(rhs<T>& model, const columns<T>& written, const run_description& job,
                     const std::string& subject, const reporter& report) {
  const context& ctx = model.context();
  // On the device first, where a state that is too large is refused at once.
  state<T> x(ctx, model.size());
  {
    const std::vector<double> start = start_of(job, model.layout());
    x.assign(std::vector<T>(start.begin(), start.end()));
  }
  const std::vector<observable<T>> observables = observables_of(job, model);
  std::vector<std::string> names;
  for (const auto& each : observables)
    names.insert(names.end(), each.names.begin(), each.names.end());
  csv_writer out = names.empty() ? csv_writer(job.out, written.count, written.name)
                                 : csv_writer(job.out, std::ssize(names),
                                              [&names](index_t i) { return names[i]; });
  const auto write = [&](const snapshot<T>& saved) {
    if (names.empty()) return out.write(saved.time(), written.values(saved));
    out.write(saved.time(), measure(observables, saved));
  };
  report(text(job.model, " on ", subject, ", in ", std::is_same_v<T, float> ? "f32" : "f64",
              " on the ", ctx.describe()));
  if (const auto* summing = dynamic_cast<const network<T>*>(&model)) {
    const formulation_report& summed = summing->formulation();
    report(text("the ", name_of(summed.formulation), " formulation",
                summed.separated ? ", separated" : "", " (", summed.reason, ")"));
  }

  std::optional<double> last_saved;
  const auto began = std::chrono::steady_clock::now();
  try {
    const auto result = solve(model, x, job.span, job.solving, [&](const snapshot<T>& saved) {
      write(saved);
      last_saved = saved.time();
    });
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    out.finish();
    report(summary(result, job, elapsed.count()));
  } catch (const solve_error& failed) {
    const double forwards = job.span.end - job.span.start;
    if (!last_saved || (failed.time() - *last_saved) * forwards > 0) write({ctx, failed.time(), x});
    out.finish();
    if (job.out != "-") report(job.out + " holds the run up to its failure");
    throw;
  }
}

template <real T>
void run_in(const run_description& job, const catalogue_entry& entry, const reporter& report) {
  const context ctx(job.machine);
  if (entry.is_stencil()) {
    const auto model = entry.make<T>(ctx, grid_of(job.grid), walls_of(job.grid));
    apply_settings(*model, job);
    return solve_and_write(*model, field_columns(*model, job.fields), job,
                           job.grid.shape + " cells", report);
  }
  const graph topology = graph_of(job);
  const auto model = entry.make<T>(ctx, topology, job.summing);
  apply_settings(*model, job);
  solve_and_write<T>(
      *model, {model->size(), state_columns(model->layout(), topology)}, job,
      text(topology.nodes(), " nodes and ", topology.edges(),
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
