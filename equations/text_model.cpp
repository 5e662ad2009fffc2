// From a model's text to its definition.
#include <rhodes/equations/definition_parts.hpp>

#include <rhodes/core/stable_hash.hpp>
#include <rhodes/equations/compiled_text.hpp>
#include <rhodes/equations/language/document.hpp>
#include <rhodes/equations/language/model.hpp>
#include <rhodes/equations/language/model_file.hpp>
#include <rhodes/integrators/events/own_events.hpp>
#include <rhodes/rhs/symbolic/calculus/on_grid.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

#include <algorithm>

namespace rhodes {
namespace {

using namespace detail;
using namespace detail::symbolic;

/// A first base, so that the code outlives the model.
struct code_owner {
  std::shared_ptr<compiled_text> written;
};

template <class Family>
class text_model : code_owner, public Family {
 public:
  template <class... Arguments>
  explicit text_model(const std::shared_ptr<compiled_text>& from, const Arguments&... arguments)
      : code_owner{from}, Family(arguments...) {}
};

template <class Family>
class watched_model final : public text_model<Family>, public brings_events {
 public:
  template <class... Arguments>
  watched_model(const std::shared_ptr<compiled_text>& from, const Arguments&... arguments)
      : text_model<Family>(from, arguments...), events_(site_events_of(*from, *this)) {}

  [[nodiscard]] std::vector<event> own_events() const override { return events_; }

 private:
  std::vector<event> events_;
};

template <class Family, class... Arguments>
std::unique_ptr<Family> with_sites(const std::shared_ptr<compiled_text>& from,
                                   const Arguments&... arguments) {
  if (from->model.events.empty()) return std::make_unique<text_model<Family>>(from, arguments...);
  return std::make_unique<watched_model<Family>>(from, arguments...);
}

/// f, and what events work out.
std::vector<id> acting_terms(const written_model& model) {
  std::vector<id> roots = derivatives_of(model.variables);
  std::ranges::copy(derivatives_of(model.edge_variables), std::back_inserter(roots));
  for (const auto* list : {&model.events, &model.step_events}) {
    for (const written_event& each : *list) {
      roots.push_back(each.function);
      for (const auto& [changed, value] : each.changes) roots.push_back(value);
      for (const auto& [changed, value] : each.sent) roots.push_back(value);
    }
  }
  return with_filled(model, roots);
}

void check_coupling(const written_model& model, const graph& topology, const note_taker& note) {
  const auto sends = [](const written_event& each) { return !each.sent.empty(); };
  const bool has_sends =
      std::ranges::any_of(model.events, sends) || std::ranges::any_of(model.step_events, sends);
  if (model.is_for_saves) return;
  if (model.edge_sums.empty() && !has_sends) {
    if (model.auxiliaries.empty())
      note("there is nothing under [edges], so the nodes are not coupled");
  } else if ((uses_of(model, acting_terms(model)) & roles(role::weight)) == 0 &&
             !model.ignores_weights) {
    require(has_unit_weights(topology),
            "the graph has weights, but the equations never use them: multiply by 'weight' "
            "under [edges], or write weighted = false above the first section");
  }
}

/// For each edge, the place of its layer among the model's.
std::vector<double> layer_numbers(const written_model& model, const graph& topology) {
  std::string wanted;
  for (const std::string& name : model.layers) wanted += (wanted.empty() ? "" : ", ") + name;
  require(topology.layers().size() == model.layers.size(), "the model has the layers ", wanted,
          ", so it needs a graph for each");
  std::vector<double> numbers;
  for (const auto& [name, end] : topology.layers()) {
    const auto found = std::ranges::find(model.layers, name);
    require(found != model.layers.end(), "the model has no layer ", in_quotes(name), "; it has ",
            wanted);
    numbers.resize(end, static_cast<double>(found - model.layers.begin()));
  }
  return numbers;
}

template <real T>
std::unique_ptr<network<T>> network_from(const std::shared_ptr<compiled_text>& from,
                                         const context& ctx, const graph& topology,
                                         const network_options& options) {
  const written_model& model = from->model;
  const bool has_layers = !model.layers.empty() && (topology.edges() > 0 || !model.is_for_saves);
  const std::vector<double> layers =
      has_layers ? layer_numbers(model, topology) : std::vector<double>();
  auto made = with_sites<network<T>>(
      from, ctx, topology,
      network_program_of<T>(model, from->code, ctx, topology, !options.delays.empty()), options);
  if (!layers.empty()) made->set(layer_parameter, layers);
  return made;
}

template <real T>
std::unique_ptr<stencil<T>> stencil_from(const std::shared_ptr<compiled_text>& from,
                                         const context& ctx, const grid& cells,
                                         const stencil_options& options) {
  model_on_grid placed = on_grid(from->model, cells, options);
  const auto lowered = std::make_shared<const written_model>(std::move(placed.model));
  auto made = with_sites<stencil<T>>(
      from, ctx, cells, stencil_program_of<T>(lowered, from->code, ctx, cells), placed.options);
  for (const auto& [name, values] : placed.arrays) made->set(name, values);
  return made;
}

template <real T>
model_makers<T> text_makers_for(const std::shared_ptr<compiled_text>& from,
                                const note_taker& note) {
  return {[from](const context& ctx) {
            return std::make_unique<text_model<ode_system<T>>>(
                from, ctx, system_program_of<T>(from->model, from->code, ctx));
          },
          [from, note](const context& ctx, const graph& topology, const network_options& options) {
            check_coupling(from->model, topology, note);
            return network_from<T>(from, ctx, topology, options);
          },
          std::bind_front(stencil_from<T>, from),
          [from](const context& ctx, const gaussian_data& data, index_t members) {
            return std::make_unique<text_model<gaussian_process<T>>>(
                from, ctx, data, covariance_program_of<T>(from->model, from->code, ctx, data),
                members);
          }};
}

usual_values usual_of(const written_model& model, const given_value& given) {
  if (given.expression < 0) return {given.distribution};
  const term& made = model.all[given.expression];
  return made.kind == operation::number ? usual_values{text(made.value)}
                                        : usual_values{"", given.expression};
}

void describe(definition_parts& parts, const written_model& model) {
  for (const auto* list : {&model.variables, &model.edge_variables}) {
    for (const variable& each : *list) parts.starts.push_back(usual_of(model, each.start));
  }
  for (const parameter& each : model.parameters) {
    const id value = each.value.expression;
    if (value < 0 || model.all[value].kind != operation::number)
      parts.arrays.emplace_back(each.name, usual_of(model, each.value));
  }
  for (const std::string& angle : model.angles) {
    if (angle == model.variables[0].name) parts.phases = phases::first_field;
  }
  for (const written_event& each : model.events) {
    for (const auto& [changed, value] : each.changes) {
      if (changed.is == role::parameter) parts.events_set_parameters = true;
    }
  }
}

// Spaces and comments do not count.
std::uint64_t hash_of_text(std::string_view content) {
  stable_hash sum;
  bool is_comment = false;
  for (const char each : content) {
    is_comment = each != '\n' && (is_comment || each == '#');
    if (!is_comment && each != ' ' && each != '\t' && each != '\n')
      sum.add(static_cast<unsigned char>(each));
  }
  return sum.value();
}

}  // namespace

model_definition model_definition::parse(std::string_view text, const std::string& name,
                                         const note_taker& on_note) {
  check_size(text.size(), name);
  std::string content(text.starts_with("\ufeff") ? text.substr(3) : text);
  std::erase(content, '\r');
  const auto source = std::make_shared<const source_text>(source_text{name, content});
  return definition_of(understand(source), name, content, on_note);
}

model_definition detail::definition_of(written_model model, const std::string& name,
                                       const std::string& content, const note_taker& on_note) {
  model.text_hash = hash_of_text(content);
  // A stencil's terms are finished on its grid.
  if (model.family == family::system || model.family == family::network) {
    try {
      order_passes(model);
      project_on_bounds(model);
    } catch (const parse_error& refused) {
      throw input_error(text(name, ": ", refused.what()));
    }
  }
  // NOLINTNEXTLINE(modernize-make-shared): it cannot be moved.
  const std::shared_ptr<compiled_text> written(new compiled_text{std::move(model)});
  const note_taker note = [name, told = or_standard_error(on_note)](const std::string& about) {
    told(name + ": " + about);
  };
  for (const std::string& each : written->model.notes) note(each);
  definition_parts parts{
      .name = name,
      .text = content,
      .family = written->model.family,
      .makers = {text_makers_for<float>(written, note), text_makers_for<double>(written, note)},
      .written = written};
  describe(parts, written->model);
  return model_definition(std::make_shared<const definition_parts>(std::move(parts)));
}

model_definition model_definition::read(const std::filesystem::path& file,
                                        const note_taker& on_note) {
  return parse(read_model_file(file), file.string(), on_note);
}

}  // namespace rhodes
