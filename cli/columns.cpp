#include "columns.hpp"

#include "set_up.hpp"

#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/version.hpp>

namespace rhodes::cli {
namespace {

using detail::text;

template <real T>
void choose_fields(columns<T>& written, stencil<T>& model, const std::vector<std::string>& fields) {
  const std::vector<std::string> axes = written.layout.variables[0].axes;
  written.layout.variables.clear();
  for (const std::string& field : fields) written.layout.variables.push_back({field, axes});
  written.has_fields = true;
  written.pieces = [&model, &fields](const snapshot<T>& saved, const auto& take) {
    const detail::numbering cells = detail::items_of(model.layout(), model.layout().fields[0]);
    for (index_t k = 0; k < std::ssize(fields); ++k) {
      const view<const T> field = model.field(fields[k], saved.values(), saved.time());
      detail::require(!saved.context().ranks().any(field.size() != cells.size()),
                      detail::in_quotes(fields[k]), " is one number, and not a field");
      cells.stream(saved.context(), field, [&](index_t first, std::span<const T> values) {
        take(k * cells.whole() + first, values);
      });
    }
  };
}

template <real T>
void choose_observables(columns<T>& written, const std::vector<observable<T>>& observables) {
  written.layout.variables.clear();
  written.layout.single_precision = false;
  for (const auto& each : observables) {
    for (const std::string& name : each.names) written.layout.variables.push_back({name});
  }
  written.observed = [observables](const snapshot<T>& saved) {
    return measure(observables, saved);
  };
}

}  // namespace

template <real T>
columns<T> columns_of(rhs<T>& model, const graph* topology, const run_description& job) {
  columns<T> written{layout_of_result(model, job.span, job.solving, topology)};
  written.pieces = [&model](const snapshot<T>& saved, const auto& take) {
    model.gather(saved.values(), take);
  };
  describe_run(written.layout, job);
  if (!job.fields.empty()) choose_fields(written, dynamic_cast<stencil<T>&>(model), job.fields);
  if (!job.observe.empty())
    choose_observables(written, detail::observables_of(job.definition(), job.observe, model));
  return written;
}

void describe_run(result_layout& layout, const run_description& job) {
  std::string command = "rhodes";
  for (const std::string& word : job.arguments)
    command += word.find_first_of(" *;()") == std::string::npos ? " " + word : " '" + word + "'";
  layout.attributes.insert({{"model", job.model},
                            {"seed", static_cast<index_t>(job.seed)},
                            {"version", RHODES_VERSION},
                            {"command", command}});
  if (job.found && !job.found->is_built_in())
    layout.attributes.insert({"equations", job.found->text()});
}

std::string on_ranks(const run_description& job) {
  return job.ranks().size() > 1 ? text(" on ", job.ranks().size(), " ranks, the first") : "";
}

std::string output_summary(const run_description& job, index_t rows) {
  std::error_code failed;
  const auto bytes = static_cast<double>(std::filesystem::file_size(job.out, failed));
  if (failed || detail::is_written_directly(job.out)) return {};
  return text("; wrote ", rows, rows == 1 ? " row to " : " rows to ", job.out, " (",
              detail::bytes_text(bytes), ")");
}

template columns<float> columns_of(rhs<float>&, const graph*, const run_description&);
template columns<double> columns_of(rhs<double>&, const graph*, const run_description&);

}  // namespace rhodes::cli
