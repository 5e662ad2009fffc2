// A model's equations as terms of one graph, from a text or from tracing a struct.
#pragma once

#include <rhodes/expressions/graph.hpp>
#include <rhodes/methods/events.hpp>
#include <rhodes/rhs/family.hpp>
#include <rhodes/rhs/series_data.hpp>
#include <rhodes/rhs/stencil/boundaries.hpp>
#include <rhodes/rhs/stencil/grid.hpp>
#include <rhodes/rhs/stencil/passes.hpp>

namespace rhodes::detail::symbolic {

/// A start, or a parameter's default.
struct given_value {
  id expression = -1;
  std::string distribution{};  ///< In its place, such as "normal:0,1".
};

struct parameter {
  std::string name;
  role kind;
  given_value value{};
  std::vector<std::string> choices{};  ///< As in `parameter_info`.
  series form = series();              ///< These two are for an input.
  series_use use{};
};

struct variable {
  std::string name;
  id derivative = -1;
  given_value start{};
};

/// A pass over the sites. One that stood within an expression has an internal name.
struct auxiliary_field {
  std::string name;
  pass_kind kind = pass_kind::cell;
  id value = -1;
};

/// Times that are `listed`, or the knots of an input, or else a `schedule`.
struct written_schedule {
  int input = -1;
  std::vector<id> listed{};
  id first = -1;
  id every = -1;
  id last = -1;  ///< If it has one.
};

struct written_event {
  id function = -1;
  trigger how{};
  written_schedule times{};
  /// All are worked out before any is made.
  std::vector<std::pair<symbol, id>> changes{};
  bool is_local = false;  ///< Whether each node, edge or cell has its own.
  bool is_on_edges = false;
  /// What is added to variables at the target of each edge out of the node.
  std::vector<std::pair<symbol, id>> sent{};
};

struct written_boundary {
  rhodes::boundary boundary;
  id value = -1;  ///< If it varies. It may be complex, until it is put on a grid.
  /// Of a condition that is `custom`, because it reads the state or these vary.
  id of_field = -1;
  id of_slope = -1;
};

/// A Wiener process that several values hear.
struct shared_process {
  bool is_everywhere = false;  ///< Otherwise each site has its own.
  std::vector<id> amplitudes;  ///< For each variable.
};

struct written_bounds {
  int variable;
  id low = -1;  ///< Either may be absent.
  id high = -1;
};

struct delayed_variable {
  int variable;
  id delay;

  friend bool operator==(const delayed_variable&, const delayed_variable&) = default;
};

inline constexpr const char* real_suffix = ".re";
inline constexpr const char* imaginary_suffix = ".im";
/// The edge parameter that has the number of each edge's layer.
inline constexpr const char* layer_parameter = "(layer)";

/// A symbol's index is a place in one of these lists, an axis, or the number of an input.
struct written_model {
  rhodes::family family = family::system;
  terms all;
  std::vector<parameter> parameters;
  std::vector<variable> variables;
  std::vector<variable> edge_variables;
  std::vector<id> edge_sums;
  std::vector<auxiliary_field> auxiliaries;
  std::vector<id> noise;  ///< For each variable, or empty.
  std::vector<shared_process> shared_noise;
  std::vector<written_bounds> bounds;
  std::vector<delayed_variable> delayed;
  /// A model has only those that are located, or only those that are checked at each step.
  std::vector<written_event> events;
  std::vector<written_event> step_events;
  std::vector<std::string> layers;
  rhodes::coordinates coordinates = coordinates::cartesian;
  bool skews = false;  ///< As in `stencil_reach`.
  /// Its derivatives are quantities to be saved, and it is only ever evaluated.
  bool is_for_saves = false;
  std::vector<written_boundary> boundaries;
  std::vector<std::string> angles;
  int order = 2;
  bool ignores_weights = false;  ///< It says so.
  id covariance = -1;

  uses used = 0;  ///< Anywhere.
  int axes = 0;   ///< The fewest that a grid, or the fewest inputs that data, may have.
  std::vector<std::string> notes;
  std::uint64_t text_hash = 0;
};

}  // namespace rhodes::detail::symbolic
