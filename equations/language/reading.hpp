// What the readers of a model's sections share. All of them throw `input_error`, showing the place.
#pragma once

#include <rhodes/equations/language/scope.hpp>
#include <rhodes/equations/language/sections.hpp>

namespace rhodes::detail::symbolic {

struct reading {
  const sections& parts;
  written_model& model;
  scope& names;
};

inline constexpr uses of_place = roles(role::node, role::nodes, role::position, role::spacing);
inline constexpr uses of_site = of_place | roles(role::time, role::parameter, role::site_parameter,
                                                 role::series, role::cell_index);
inline constexpr uses of_passes = roles(role::auxiliary, role::reduction) | neighbours;
inline constexpr uses of_edge =
    of_a_node | roles(role::time, role::parameter, role::nodes, role::weight, role::edge_parameter,
                      role::edge_variable, role::series, role::link);

inline constexpr setting in_derivative{
    "an equation",
    of_site | of_passes | roles(role::variable, role::edge_sum, role::degree, role::delayed)};
inline constexpr setting in_edge{"an edge", of_edge | roles(role::reduction), true};

inline constexpr std::pair<const char*, role> parameter_sections[] = {
    {"parameters", role::parameter},
    {"node_parameters", role::site_parameter},
    {"cell_parameters", role::site_parameter},
    {"edge_parameters", role::edge_parameter}};

/// Gives every name its meaning, so that the order of the sections does not matter.
void declare_names(reading from);

void declare_inputs(reading from);
/// Notes which inputs f reads, and how.
void survey_inputs(written_model& model);

/// The names that reactions have, in their order.
std::vector<source_span> species_in(const sections& parts);
/// Adds their rates to the derivatives.
void read_reactions(reading from);

void read_noise(reading from);
void read_boundaries(reading from);
void read_events(reading from);

}  // namespace rhodes::detail::symbolic
