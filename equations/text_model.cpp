// From a model's text to its definition.
#include <rhodes/equations/definition_parts.hpp>

#include <rhodes/core/stable_hash.hpp>
#include <rhodes/equations/compiled_text.hpp>
#include <rhodes/equations/language/document.hpp>
#include <rhodes/equations/language/model.hpp>
#include <rhodes/equations/language/model_file.hpp>
#include <rhodes/integrators/events/own_events.hpp>
#include <rhodes/rhs/symbolic/auxiliaries.hpp>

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

bool reads_weights(const written_model& model) {
  const auto is_weighted = [&](id root) {
    return (model.all[root].uses & roles(role::weight)) != 0;
  };
  const auto hears_weights = [&](const variable& each) {
    return is_weighted(each.derivative) ||
           std::ranges::any_of(model.all.names_in(each.derivative), [&](symbol name) {
             return name.is == role::edge_sum && is_weighted(model.edge_sums[name.index]);
           });
  };
  return std::ranges::any_of(model.variables, hears_weights) ||
         std::ranges::any_of(model.edge_variables, hears_weights);
}

template <real T>
model_makers<T> text_makers_for(const std::shared_ptr<compiled_text>& from,
                                const note_taker& note) {
  const written_model& model = from->model;
  return {
      [from](const context& ctx) {
        return std::make_unique<text_model<ode_system<T>>>(
            from, ctx, system_program_of<T>(from->model, from->code, ctx));
      },
      [from, &model, note](const context& ctx, const graph& topology,
                           const network_options& options) {
        if (model.edge_sums.empty()) {
          note("there is nothing under [edges], so the nodes are not coupled");
        } else if (!reads_weights(model) && !model.ignores_weights) {
          require(has_unit_weights(topology),
                  "the graph has weights, but the equations never use them: multiply by 'weight' "
                  "under [edges], or write weighted = false above the first section");
        }
        return with_sites<network<T>>(
            from, ctx, topology,
            network_program_of<T>(from->model, from->code, ctx, topology, !options.delays.empty()),
            options);
      },
      [from, &model](const context& ctx, const grid& cells, stencil_options options) {
        auto place = options.boundaries.begin();
        for (const written_boundary& each : model.boundaries)
          place = options.boundaries.insert(place, each.boundary) + 1;
        const auto inlined = std::make_shared<const written_model>(
            with_plain_fields_inlined(model, options.boundaries));
        return with_sites<stencil<T>>(
            from, ctx, cells, stencil_program_of<T>(inlined, from->code, ctx, cells), options);
      },
      [from](const context& ctx, const gaussian_data& data, index_t members) {
        return std::make_unique<text_model<gaussian_process<T>>>(
            from, ctx, data, covariance_program_of<T>(from->model, from->code, ctx, data), members);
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
  // NOLINTNEXTLINE(modernize-make-shared): it cannot be moved.
  const std::shared_ptr<compiled_text> written(new compiled_text{understand(source)});
  written->model.text_hash = hash_of_text(content);
  const note_taker note = [name, told = or_standard_error(on_note)](const std::string& about) {
    told(name + ": " + about);
  };
  for (const std::string& each : written->model.notes) note(each);
  definition_parts parts{
      .name = name,
      .text = std::move(content),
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
