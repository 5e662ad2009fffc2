#include <rhodes/run/columns.hpp>

#include <rhodes/equations/quantities.hpp>
#include <rhodes/version.hpp>

namespace rhodes::run {
namespace {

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
columns<T> columns_of(const any_model& any, rhs<T>& model, const description& job) {
  columns<T> written{layout_of_result(model, job.span, job.solving, any.setting().topology.get())};
  written.pieces = [&model](const snapshot<T>& saved, const auto& take) {
    model.gather(saved.values(), take);
  };
  describe_run(written.layout, job, any.name(), any.is_function() ? nullptr : &any.definition());
  if (!job.fields.empty()) choose_fields(written, dynamic_cast<stencil<T>&>(model), job.fields);
  if (!job.observe.empty())
    choose_observables(written, detail::observables_of(any.definition(), job.observe, model));
  return written;
}

void describe_run(result_layout& layout, const description& job, const std::string& model,
                  const model_definition* definition) {
  layout.attributes.insert({{"model", model},
                            {"seed", static_cast<index_t>(job.solving.seed)},
                            {"version", RHODES_VERSION}});
  if (job.solving.noise) layout.attributes.insert({"noise", *job.solving.noise});
  if (job.solving.member != 0) layout.attributes.insert({"member", job.solving.member});
  if (definition != nullptr && !definition->is_built_in())
    layout.attributes.insert({"equations", definition->text()});
  std::string command = "rhodes";
  for (const std::string& word : job.arguments)
    command += word.find_first_of(" *;()") == std::string::npos ? " " + word : " '" + word + "'";
  if (job.is_command()) layout.attributes.insert({"command", command});
}

template columns<float> columns_of(const any_model&, rhs<float>&, const description&);
template columns<double> columns_of(const any_model&, rhs<double>&, const description&);

}  // namespace rhodes::run
