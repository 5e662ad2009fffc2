#include <rhodes/run/set_up.hpp>

#include <rhodes/core/jit/compilers.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/input/file_part.hpp>
#include <rhodes/io/make_graph.hpp>
#include <rhodes/io/read_delays.hpp>
#include <rhodes/io/read_series.hpp>
#include <rhodes/io/values/from_words.hpp>
#include <rhodes/rhs/network/layers.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace rhodes::run {

using detail::in_quotes;
using detail::require;
using detail::values_from;

namespace {

value_file_options reading_of(const description& job, std::vector<std::string> names,
                              const graph* topology) {
  return {.names = std::move(names),
          .nodes = topology,
          .shape = job.grid.shape.empty() ? std::vector<index_t>() : shape_of(job.grid),
          .decimal = job.graph_options.decimal,
          .on_note = job.graph_options.on_note};
}

std::vector<double> delays_of(const description& job, const graph& topology) {
  if (const auto number = detail::parse_number(job.delays)) return {*number};
  const auto named = detail::file_part_in(job.delays).value_or(detail::file_part{job.delays, ""});
  std::error_code absent;
  const bool is_file = std::filesystem::exists(named.file, absent);
  if (const auto listed = detail::numbers_in(job.delays, ','); listed && !is_file) return *listed;
  require(is_file, job.spell("delays"), " takes numbers or a file, and there is no file ",
          in_quotes(job.delays));
  std::vector<std::string> ends = job.graph_options.columns;
  ends.resize(!ends.empty() && std::filesystem::equivalent(named.file, job.graph, absent) ? 2 : 0);
  const std::vector<double> read =
      read_delays(named.file, topology,
                  {named.part, ends, job.graph_options.decimal, job.graph_options.on_note});
  // A graph with no edges has delays too.
  return read.empty() ? std::vector{0.0} : read;
}

std::pair<std::string, std::string> name_and_value(const std::string& given, const char* form) {
  const std::size_t equals = given.find('=');
  require(equals != std::string::npos, form, ", not ", in_quotes(given));
  return {std::string(detail::trim(given.substr(0, equals))),
          std::string(detail::trim(given.substr(equals + 1)))};
}

void read_layers(const description& job, model_setting& setting) {
  std::vector<graph_layer> layers;
  std::vector<description> parts;
  for (const std::string& given : job.layers) {
    const auto [name, words] = name_and_value(given, "a layer is NAME=GRAPH");
    description& own = parts.emplace_back(job);
    own.graph = words;
    // Two layers from one generator must differ.
    own.setting.seed += layers.size();
    layers.push_back({name, graph_of(own)});
  }
  for (const std::string& given : job.layer_delays) {
    const auto [name, words] = name_and_value(given, "a layer's delays are NAME=DELAYS");
    const auto found = std::ranges::find(layers, name, &graph_layer::name);
    require(found != layers.end(), "there is no layer ", in_quotes(name), " to give delays to");
    description& own = parts[found - layers.begin()];
    own.delays = words;
    found->delays = delays_of(own, found->edges);
  }
  setting.topology = std::make_shared<const graph>(layered_graph(layers));
  if (!job.layer_delays.empty()) setting.summing.delays = layered_delays(layers);
}

}  // namespace

std::vector<series_data> series_in(const description& job, const parameter_info& input,
                                   const std::string& words, const graph* topology) {
  const std::optional<detail::file_part> named = detail::file_part_in(words);
  if (!named) {
    throw input_error(detail::text(
        "the input ", in_quotes(input.name),
        " takes a number or a file of times and values, and there is no file ", in_quotes(words)));
  }
  return read_series(
      named->file, {named->part, input.name, input.columns == series_per::site ? topology : nullptr,
                    job.graph_options.decimal, job.graph_options.on_note});
}

recording recording_of(const description& job) {
  recording what = job.recorded;
  for (const std::string& given : job.loss_data) {
    const auto [name, words] = name_and_value(given, "the data of a loss are NAME=FILE");
    const auto named = detail::file_part_in(words).value_or(detail::file_part{words, ""});
    table_file_options reading{.decimal = job.graph_options.decimal,
                               .on_note = job.graph_options.on_note,
                               .dates = date_form::numbers,
                               .keeps_gaps = true};
    if (!named.part.empty()) reading.columns = {named.part};
    what.data[name] = read_table(named.file, reading).values;
  }
  return what;
}

graph graph_of(const description& job, std::optional<graph> given) {
  require(!given || job.graph.empty(), "the graph is given both as arrays and as an option");
  require(given || !job.graph.empty(), "a graph is needed: give ", job.spell("graph"),
          " a file, or a generator:\n", describe_generators());
  graph topology =
      given ? std::move(*given) : make_graph(job.graph, job.graph_options, job.setting.seed);
  if (job.normalise) topology.normalise_by_degree();
  return topology;
}

any_model make_model(const context& ctx, const model_definition& definition,
                     const description& job) {
  model_setting setting = job.setting;
  // Python gives a graph or a grid as an object, and the definition names what it lacks.
  const bool reads = job.call != python_model;
  if (!setting.topology && !job.layers.empty()) read_layers(job, setting);
  if (reads && definition.family() == family::network && !setting.topology)
    setting.topology = std::make_shared<const graph>(graph_of(job));
  if (setting.topology && setting.summing.delays.empty() && !job.delays.empty())
    setting.summing.delays = delays_of(job, *setting.topology);
  if (reads && definition.family() == family::stencil) {
    setting.walls.boundaries = walls_of(job.grid).boundaries;
    if (setting.walls.mask.empty()) setting.walls.mask = mask_of(job.grid, reading_of(job, {}, {}));
    setting.cells = grid_of(job.grid);
  }
  return {ctx, definition, std::move(setting)};
}

// A GPU gives a member one thread, which is about 50 times slower than a CPU's.
index_t most_members_on_cpu(const model_definition& definition) {
  constexpr index_t break_even = 64;
  if (definition.family() != family::system) return 0;
  if (definition.is_built_in()) return break_even;
  static const bool can_compile = detail::has_cpu_compiler();
  return can_compile ? break_even : 0;
}

void read_past(description& job, const any_model& model) {
  if (job.past.empty() || job.solving.past.is_given()) return;
  std::error_code absent;
  require(job.past.find('=') == std::string::npos || std::filesystem::exists(job.past, absent),
          job.spell("past"), " takes one value for the whole state, and not FIELD=VALUE");
  const layout shape = model.layout().whole();
  job.solving.past =
      values_from(job.past, "past", shape.size(), job.solving.seed,
                  reading_of(job, shape.all_fields(), model.setting().topology.get()));
}

template <real T>
void apply_settings(with_parameters<T>& model, const description& job, const graph* topology) {
  const std::vector<parameter_info> known = model.parameters();
  std::set<std::string> seen;
  for (const std::string& setting : job.settings) {
    const auto [name, value] = name_and_value(setting, "a setting is NAME=VALUE");
    require(seen.insert(name).second, "the parameter ", in_quotes(name), " is set twice");
    const auto about = std::ranges::find(known, name, &parameter_info::name);
    const std::optional<double> number = detail::parse_number(value);
    if (number || about == known.end()) {
      model.set(name, number.value_or(0));  // It refuses an unknown name, and lists the known.
    } else if (about->kind == parameter_kind::series) {
      const std::vector<series_data> all = series_in(job, *about, value, topology);
      require(all.size() == 1, value, " has a series for each of ", all.size(),
              " members: give it to ", job.spell("sweep"));
      model.set(name, all[0]);
    } else {
      require(about->kind != parameter_kind::number, "the parameter ", in_quotes(name),
              " is one number, not ", in_quotes(value));
      model.set(name, values_from(value, name, about->size, job.setting.seed,
                                  reading_of(job, {name},
                                             about->kind == parameter_kind::per_node ? topology
                                                                                     : nullptr)));
    }
  }
}

template <real T>
std::vector<double> start_of(const description& job, const model_definition& definition,
                             const rhs<T>& model, const graph* topology) {
  const layout& shape = model.layout();
  std::map<std::string, std::string> by_field;
  for (const std::string& given : job.start) {
    const std::size_t equals = given.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(given, ignored)) {
      require(job.start.size() == 1,
              "give the start once as VALUE, or as FIELD=VALUE for each field");
      const detail::numbering all(shape.size(), index_range{0, shape.size()});
      return values_from(given, "x0", shape.part ? shape.part->values : all, job.setting.seed,
                         reading_of(job, shape.all_fields(), topology));
    }
    const std::string field(detail::trim(given.substr(0, equals)));
    static_cast<void>(shape.find(field));
    require(by_field.emplace(field, detail::trim(given.substr(equals + 1))).second, "the start of ",
            in_quotes(field), " is given twice");
  }
  std::vector<double> start;
  for (const std::string& field : shape.all_fields()) {
    const auto given = by_field.find(field);
    const graph* nodes = std::ranges::count(shape.fields, field) > 0 ? topology : nullptr;
    const std::vector<double> values =
        given == by_field.end()
            ? definition.start(model, field, job.setting.seed)
            : values_from(given->second, detail::start_stream(field, field == shape.fields[0]),
                          detail::items_of(shape, field), job.setting.seed,
                          reading_of(job, {field}, nodes));
    start.insert(start.end(), values.begin(), values.end());
  }
  return start;
}

template void apply_settings(with_parameters<float>&, const description&, const graph*);
template void apply_settings(with_parameters<double>&, const description&, const graph*);
template std::vector<double> start_of(const description&, const model_definition&,
                                      const rhs<float>&, const graph*);
template std::vector<double> start_of(const description&, const model_definition&,
                                      const rhs<double>&, const graph*);

}  // namespace rhodes::run
