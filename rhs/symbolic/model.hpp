// A model's equations as terms of one graph, from a text or from tracing a struct.
#pragma once

#include <rhodes/expressions/graph.hpp>
#include <rhodes/methods/events.hpp>
#include <rhodes/rhs/family.hpp>
#include <rhodes/rhs/stencil/boundaries.hpp>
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
};

struct variable {
  std::string name;
  id derivative = -1;
  given_value start{};
};

struct auxiliary_field {
  std::string name;
  pass_kind kind = pass_kind::cell;
  id value = -1;
};

/// Times that are `listed`, or else a `schedule`.
struct written_schedule {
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
  bool is_local = false;  ///< Whether each node or cell has its own.
};

struct written_boundary {
  rhodes::boundary boundary;
  id value = -1;  ///< If it varies.
};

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
  std::vector<written_event> events;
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
