#include "options.hpp"

#include <rhodes/core/names.hpp>
#include <rhodes/equations/grid_words.hpp>
#include <rhodes/equations/language/source_span.hpp>
#include <rhodes/equations/value_words.hpp>
#include <rhodes/io/input/fields.hpp>
#include <rhodes/io/make_graph.hpp>

#include <algorithm>
#include <map>

namespace rhodes::c {
namespace {

using detail::in_quotes;
using detail::require;
using detail::text;

/// One option's value, in the form that its name calls for.
struct value {
  std::string name;
  std::string words;

  [[nodiscard]] std::vector<double> numbers() const {
    const std::vector<double> found =
        detail::numbers_in(words, ',').value_or(std::vector<double>());
    require(!found.empty(), name, " needs a finite number, not ", in_quotes(words));
    return found;
  }
  [[nodiscard]] double number() const {
    require(numbers().size() == 1, name, " needs one number, with a decimal point, not ",
            in_quotes(words));
    return numbers()[0];
  }
  [[nodiscard]] index_t whole() const {
    const index_t found = detail::parse_whole(words).value_or(-1);
    require(found >= 0, name, " needs a whole number from 0, not ", in_quotes(words));
    return found;
  }
  [[nodiscard]] bool is(const char* yes, const char* no) const {
    require(words == yes || words == no, name, " is ", yes, " or ", no, ", not ", in_quotes(words));
    return words == yes;
  }
  [[nodiscard]] bool truth() const {
    return words == "yes" || (words != "no" && is("true", "false"));
  }

  template <class One>
  void by_field(One& one, std::vector<double>& each) const {
    if (numbers().size() == 1)
      one = number();
    else
      each = numbers();
  }
};

void read(const char* const* options,
          const std::map<std::string, std::function<void(const value&)>>& known) {
  for (; options != nullptr && *options != nullptr; ++options) {
    const std::string_view given = *options;
    const std::size_t equals = given.find('=');
    require(equals != std::string::npos, "an option is NAME=VALUE, not ", in_quotes(given));
    value found{std::string(detail::trim(given.substr(0, equals))),
                std::string(detail::trim(given.substr(equals + 1)))};
    std::ranges::replace(found.name, '-', '_');
    if (!known.contains(found.name)) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const auto& [name, store] : known) names.push_back(name);
      throw input_error(text("there is no option ", in_quotes(found.name), " here",
                             detail::symbolic::nearest_among(names, found.name)));
    }
    known.at(found.name)(found);
  }
}

}  // namespace

detail::model_setting setting_of(const char* const* options, std::optional<edge_arrays> edges) {
  detail::model_setting made;
  detail::grid_description cells;
  std::string named_graph;
  graph_file_options reading;
  bool normalise = false;
  std::string of_graph;
  std::string of_grid;
  const auto for_graph = [&of_graph](value given) {
    of_graph = given.name;
    return given;
  };
  const auto for_grid = [&of_grid](value given) {
    of_grid = given.name;
    return given;
  };
  using given = const value&;
  read(options,
       {{"seed", [&](given v) { made.seed = v.whole(); }},
        {"graph", [&](given v) { named_graph = v.words; }},
        {"directed",
         [&](given v) {
           reading.direction = for_graph(v).truth() ? direction::directed : direction::undirected;
         }},
        {"normalise", [&](given v) { normalise = for_graph(v).truth(); }},
        {"formulation",
         [&](given v) {
           made.summing.formulation = detail::choice_named<formulation>(
               for_graph(v).words, "formulation", all_formulations);
         }},
        {"separate",
         [&](given v) {
           made.summing.separate =
               for_graph(v).words == "auto" ? std::nullopt : std::optional(v.truth());
         }},
        {"delays", [&](given v) { made.summing.delays = for_graph(v).numbers(); }},
        {"grid", [&](given v) { cells.shape = v.words; }},
        {"spacing", [&](given v) { cells.spacing = for_grid(v).words; }},
        {"boundary", [&](given v) { cells.boundaries.push_back(for_grid(v).words); }},
        {"centring", [&](given v) {
           cells.centring = for_grid(v).is("cells", "nodes") ? centring::cells : centring::nodes;
         }}});

  require(!edges || named_graph.empty(), "the graph is given both as arrays and as an option");
  require(of_graph.empty() || edges || !named_graph.empty(), of_graph, " needs a graph");
  require(of_grid.empty() || !cells.shape.empty(), of_grid, " needs a grid");
  if (edges || !named_graph.empty()) {
    graph topology =
        edges ? graph(edges->nodes, std::move(edges->sources), std::move(edges->targets),
                      std::move(edges->weights), reading.direction.value_or(direction::directed))
              : make_graph(named_graph, reading, made.seed);
    if (normalise) topology.normalise_by_degree();
    made.topology = std::make_shared<const graph>(std::move(topology));
  }
  if (!cells.shape.empty()) made.cells = grid_of(cells);
  made.walls = walls_of(cells);
  return made;
}

solve_options solve_options_of(const char* const* options, std::uint64_t seed) {
  solve_options made{.seed = seed};
  using given = const value&;
  read(options, {{"method", [&](given v) { made.method = method_named(v.words); }},
                 {"dt", [&](given v) { made.dt = v.number(); }},
                 {"rtol", [&](given v) { v.by_field(made.rtol, made.rtols); }},
                 {"atol", [&](given v) { v.by_field(made.atol, made.atols); }},
                 {"noise", [&](given v) { v.by_field(made.noise, made.noise_by_field); }},
                 {"seed", [&](given v) { made.seed = v.whole(); }},
                 {"fixed_step", [&](given v) { made.fixed_step = v.truth(); }},
                 {"min_step", [&](given v) { made.min_step = v.number(); }},
                 {"max_step", [&](given v) { made.max_step = v.number(); }},
                 {"max_steps", [&](given v) { made.max_steps = v.whole(); }},
                 {"steady", [&](given v) { made.steady = v.number(); }},
                 {"stop_at", [&](given v) { made.stop_at = v.numbers(); }}});
  return made;
}

}  // namespace rhodes::c
