#include <rhodes/rhs/stencil/ghost_rules.hpp>

#include <rhodes/rhs/stencil/auxiliary_boundaries.hpp>
#include <rhodes/rhs/stencil/lagrange.hpp>

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <limits>
#include <ranges>

namespace rhodes {

std::string_view name_of(side which) {
  constexpr std::array names{"x-low", "x-high", "y-low", "y-high", "z-low", "z-high", "obstacle"};
  return names.at(static_cast<std::size_t>(which));
}

namespace detail {
namespace {

constexpr int obstacle = static_cast<int>(side::obstacle);
using conditions = std::array<condition, obstacle + 1>;

// The line through the ghost and its mirror image meets the condition, half a spacing from cell 0.
ghost_rule<double> mirrored(const condition& wall, double spacing, int layer) {
  const double by_mean = wall.of_field / 2;
  const double by_difference = wall.of_slope / ((2 * layer + 1) * spacing);
  const double of_ghost = by_mean + by_difference;
  const double of_mirror = (by_difference - by_mean) / of_ghost;
  return {.first = layer,
          .terms = 1,
          .weights = {of_mirror},
          .of_value = 1 / of_ghost,
          .pinned = pinned_by(of_mirror)};
}

// The polynomial through the first `points` cells meets the condition, `margin` from cell 0.
ghost_rule<double> extrapolated(const condition& wall, double spacing, int layer, int points,
                                double margin) {
  const auto at_boundary = [&](int own) {
    const value_and_slope basis = lagrange(points, own, -margin);
    return wall.of_field * basis.value - wall.of_slope * basis.slope / spacing;
  };
  const auto at_ghost = [&](int own) { return lagrange(points, own, -1.0 - layer).value; };
  ghost_rule<double> rule{.terms = points, .of_value = at_ghost(points) / at_boundary(points)};
  for (int cell = 0; cell < points; ++cell)
    rule.weights[cell] = at_ghost(cell) - rule.of_value * at_boundary(cell);
  rule.pinned = wall.of_slope == 0 && points > 2 ? 1 : 0;
  while (rule.terms > 1 && rule.weights[rule.terms - 1] == 0) --rule.terms;
  return rule;
}

// To give one field boundaries and forget another would let that one through them.
void check_none_forgotten(const std::vector<std::string>& fields,
                          const std::vector<conditions>& all,
                          const std::vector<std::bitset<obstacle + 1>>& given) {
  for (int wall = 0; wall < obstacle; wall += 2) {
    const auto has_boundary = [wall](const conditions& walls) {
      return walls[wall].kind != condition::form::periodic;
    };
    if (std::ranges::none_of(all, has_boundary)) continue;
    for (std::size_t field = 0; field < fields.size(); ++field) {
      require(given[field][wall] || given[field][wall + 1], "another field has walls across ",
              axis_name(wall / 2), ", but ", in_quotes(fields[field]),
              " has no condition there: give it one, even if that is periodic");
    }
  }
}

/// Whether a boundary names the field at that boundary.
bool is_own(const stencil_options& options, const std::string& field, int wall) {
  for (const boundary& given : std::views::reverse(options.boundaries)) {
    const bool is_here = given.sides.empty()
                             ? wall != obstacle
                             : std::ranges::count(given.sides, static_cast<side>(wall)) > 0;
    if (is_here && (given.field.empty() || given.field == field)) return !given.field.empty();
  }
  return false;
}

std::string users_names(const std::vector<std::string>& fields) {
  std::string known;
  for (const std::string& name : fields)
    known += is_internal(name) ? "" : (known.empty() ? "" : ", ") + name;
  return known;
}

std::vector<conditions> assign(const grid& cells, const std::vector<std::string>& fields,
                               const std::vector<std::string>& zero_at_obstacles,
                               const std::map<std::string, int>& bounded_like,
                               const stencil_options& options) {
  conditions usual{};
  usual[obstacle] = neumann();
  std::vector<conditions> all(fields.size(), usual);
  std::vector<std::bitset<obstacle + 1>> named(fields.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (std::ranges::count(zero_at_obstacles, fields[field]) > 0)
      all[field][obstacle] = dirichlet();
  }
  for (const boundary& given : options.boundaries) {
    require(given.field.empty() || std::ranges::count(fields, given.field) > 0,
            "a boundary is for the field ", in_quotes(given.field), ", but the model has ",
            users_names(fields));
    std::vector<side> sides = given.sides;
    for (int wall = 0; given.sides.empty() && wall < 2 * cells.dimensions(); ++wall) {
      sides.push_back(static_cast<side>(wall));
    }
    for (const side where : sides) {
      const int wall = static_cast<int>(where);
      require(wall == obstacle || wall < 2 * cells.dimensions(), "a boundary is for the side ",
              name_of(where), ", which a grid in ", cells.dimensions(), "D does not have");
      require(wall != obstacle || !options.mask.empty(),
              "a boundary is for obstacles, but there is no mask");
      for (std::size_t field = 0; field < fields.size(); ++field) {
        if (!given.field.empty() && given.field != fields[field]) continue;
        all[field][wall] = given.condition;
        named[field][wall] = true;
      }
    }
  }
  for (const auto& [name, like] : bounded_like) {
    const auto field = std::ranges::find(fields, name) - fields.begin();
    all[field] = all[like];
    named[field] = named[like];
  }
  check_none_forgotten(fields, all, named);
  return all;
}

template <real T>
void check(const conditions& walls, int wall, const std::string& subject,
           const stencil_program<T>& program) {
  const condition& given = walls[wall];
  if (given.kind == condition::form::periodic) {
    require(wall != obstacle, subject, " cannot be periodic");
    require(walls[wall ^ 1].kind == condition::form::periodic, subject,
            " is periodic, but at the opposite side, ", name_of(static_cast<side>(wall ^ 1)),
            ", it is not: give both sides a condition, or neither");
  }
  require(given.kind != condition::form::flux, subject,
          " is a flux, which only a text or traced equations can have");
  require(given.kind != condition::form::custom || program.has_ghost, subject,
          " is custom, so the equations need `template <class T> T ghost(auto wall) const`");
  if (given.kind != condition::form::linear) return;
  require(given.value || program.has_boundary_value, subject,
          " varies, so the equations need `template <class T> T boundary_value(auto wall) const`");
  require(std::isfinite(given.of_field + given.of_slope) &&
              std::abs(given.value.value_or(0)) <= std::numeric_limits<T>::max(),
          subject, " has a number that is not finite in this precision");
  require(given.of_field != 0 || given.of_slope != 0, subject, " has both coefficients zero");
}

template <real T>
ghost_rule<T> rule_for(const condition& given, const grid& cells, const stencil_program<T>& program,
                       int axis, bool on_obstacle, int layer, const std::string& subject) {
  if (given.kind != condition::form::linear)
    return {.kind = given.kind == condition::form::custom ? ghost_kind::custom : ghost_kind::wrap};
  const bool on_faces = cells.centring == centring::cells;
  require(on_obstacle || on_faces || !program.reach.reflects, subject,
          " needs cell centring, because the equations use `biharmonic`");
  require(on_obstacle || on_faces || program.order <= 4, subject,
          " needs cell centring past order 4");
  const double spacing = cells.along(axis).spacing;
  const ghost_rule<double> exact =
      on_obstacle || (on_faces && (program.order != 4 || program.reach.reflects))
          ? mirrored(given, spacing, layer)
          : extrapolated(given, spacing, layer, program.order, cells.margin());
  require(std::abs(exact.of_value) <= std::numeric_limits<T>::max(), subject,
          " cannot be met at this spacing, where its two terms cancel");
  ghost_rule<T> rule{.kind = given.value ? ghost_kind::constant : ghost_kind::varying,
                     .first = exact.first,
                     .terms = exact.terms,
                     .of_value = static_cast<T>(exact.of_value),
                     .value = static_cast<T>(given.value.value_or(0)),
                     .pinned = static_cast<T>(exact.pinned)};
  std::ranges::copy(exact.weights, rule.weights);
  return rule;
}

}  // namespace

template <real T>
std::vector<ghost_rule<T>> ghost_rules(const grid& cells, const stencil_program<T>& program,
                                       const stencil_options& options) {
  const std::vector<std::string> fields = program.all_fields();
  const std::vector<conditions> all =
      assign(cells, fields, program.zero_at_obstacles, program.bounded_like, options);
  std::vector<ghost_rule<T>> rules(fields.size() * boundaries_per_field * program.radius);
  for (int number = 0; number < boundaries_per_field; ++number) {
    const int wall = std::min(number, obstacle);
    const int axis = wall == obstacle ? number - obstacle : wall / 2;
    if (axis >= cells.dimensions()) continue;
    std::vector<condition> here;
    for (int field = 0; field < std::ssize(fields); ++field) {
      const std::string subject = text("the boundary of ", in_quotes(fields[field]), " at ",
                                       name_of(static_cast<side>(wall)));
      check(all[field], wall, subject, program);
      here.push_back(all[field][wall]);
      const bool is_named =
          is_own(options, fields[field], wall) ||
          (wall == obstacle && (options.mask.empty() ||
                                std::ranges::count(program.zero_at_obstacles, fields[field]) > 0));
      if (!is_named) settle_auxiliary_boundary(program, axis, subject, here);
      for (int layer = 0; layer < program.radius; ++layer) {
        rules[rule_number(field, number, layer, program.radius)] =
            rule_for(here.back(), cells, program, axis, wall == obstacle, layer, subject);
      }
    }
  }
  return rules;
}

template std::vector<ghost_rule<float>> ghost_rules(const grid&, const stencil_program<float>&,
                                                    const stencil_options&);
template std::vector<ghost_rule<double>> ghost_rules(const grid&, const stencil_program<double>&,
                                                     const stencil_options&);

}  // namespace detail
}  // namespace rhodes
