#include <rhodes/rhs/symbolic/calculus/on_grid.hpp>

#include <rhodes/rhs/stencil/curved_boundaries.hpp>
#include <rhodes/rhs/symbolic/auxiliaries.hpp>
#include <rhodes/rhs/symbolic/calculus/operators.hpp>
#include <rhodes/rhs/symbolic/passes.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

#include <algorithm>
#include <numbers>

namespace rhodes::detail::symbolic {
namespace {

constexpr int obstacle_side = static_cast<int>(side::obstacle);
using form = condition::form;

// A real value leaves an imaginary part at zero.
std::vector<written_boundary> by_complex_parts(written_model& model) {
  std::vector<written_boundary> all;
  const std::vector<std::string> fields = names_of(model.variables);
  for (written_boundary each : model.boundaries) {
    const std::string field = each.boundary.field;
    written_boundary imaginary = each;
    if (each.value >= 0) {
      imaginary.value = model.all.imaginary_part(each.value);
      each.value = model.all.real_part(each.value);
    } else {
      imaginary.boundary.condition.value = 0;
    }
    const bool is_zero = each.value < 0 && each.boundary.condition.value == 0;
    if (std::ranges::count(fields, field + real_suffix) > 0) each.boundary.field += real_suffix;
    all.push_back(each);
    for (const std::string& name : fields) {
      if (field.empty() ? is_zero || !name.ends_with(imaginary_suffix)
                        : name != field + imaginary_suffix)
        continue;
      all.emplace_back(imaginary).boundary.field = name;
    }
  }
  return all;
}

class grid_lowering {
 public:
  grid_lowering(model_on_grid& made, const grid& cells)
      : made_(made),
        model_(made.model),
        all_(model_.all),
        cells_(cells),
        dimensions_(cells.dimensions()) {}

  void run() {
    for (const boundary& each : made_.options.boundaries) model_.boundaries.push_back({each});
    model_.boundaries = by_complex_parts(model_);
    add_poles();
    order_passes(model_);
    inline_fields(model_, [this](id value) {
      return (all_[value].uses & (neighbours | roles(role::cell_index))) == 0;
    });
    lower_operators();
    order_passes(model_);
    made_.options.boundaries.clear();
    for (written_boundary& each : model_.boundaries) settle(each);
  }

 private:
  /// The last that holds there; null if there is none.
  [[nodiscard]] const written_boundary* wall_of(int variable, int wall) const {
    const written_boundary* found = nullptr;
    for (const written_boundary& each : model_.boundaries) {
      const boundary& given = each.boundary;
      const bool is_here = given.sides.empty()
                               ? wall < 2 * dimensions_
                               : std::ranges::count(given.sides, static_cast<side>(wall)) > 0;
      if (is_here && (given.field.empty() || given.field == model_.variables[variable].name))
        found = &each;
    }
    return found;
  }

  [[nodiscard]] bool wraps(int axis) const {
    const written_boundary* low = wall_of(0, 2 * axis);
    return low == nullptr || low->boundary.condition.kind == form::periodic;
  }

  // A side without area is no wall, whatever the boundaries say.
  void add_poles() {
    if (model_.coordinates == coordinates::cartesian) return;
    require(model_.order == 2 && cells_.centring == centring::cells,
            "polar, cylindrical and spherical coordinates need order 2 and cell centring");
    require(cells_.x.origin >= 0, "x is the radius, so it cannot start at ", cells_.x.origin);
    poles_[0] = cells_.x.origin == 0;
    const bool has_latitude = model_.coordinates == coordinates::spherical && dimensions_ > 1;
    if (has_latitude) {
      constexpr double slack = 1e-6;
      const double last = cells_.y.origin + static_cast<double>(cells_.y.cells) * cells_.y.spacing;
      require(cells_.y.origin >= 0 && last <= std::numbers::pi + slack,
              "y is the angle from the pole, so it lies between 0 and pi, and not from ",
              cells_.y.origin, " to ", last);
      poles_[2] = cells_.y.origin == 0;
      poles_[3] = last >= std::numbers::pi - slack;
    }
    for (int wall = 0; wall < (has_latitude ? 4 : 2); ++wall) {
      if (poles_[wall]) model_.boundaries.push_back({{neumann(), {static_cast<side>(wall)}}});
      for (int k = 0; k < std::ssize(model_.variables); ++k) {
        const written_boundary* found = wall_of(k, wall);
        require(found != nullptr && found->boundary.condition.kind != form::periodic,
                "in these "
                "coordinates the side ",
                name_of(static_cast<side>(wall)), " cannot be periodic: give ",
                in_quotes(model_.variables[k].name), " a boundary there");
      }
    }
  }

  [[nodiscard]] bool has_obstacles() const {
    const std::vector<std::uint8_t>& mask = made_.options.mask;
    return std::ssize(mask) == cells_.cells() && std::ranges::count(mask, 0) > 0;
  }

  [[nodiscard]] wall_set flux_walls_of(int variable) const {
    wall_set found;
    for (int wall = 0; wall <= obstacle_side && !model_.is_for_saves; ++wall) {
      const written_boundary* given = wall_of(variable, wall);
      found[wall] = given != nullptr && given->boundary.condition.kind == form::flux &&
                    (wall == obstacle_side ? has_obstacles() : wall < 2 * dimensions_);
    }
    return found;
  }

  id cell_parameter(const std::string& name) {
    std::vector<parameter>& all = model_.parameters;
    const auto number = std::ranges::find(all, name, &parameter::name) - all.begin();
    if (number == std::ssize(all)) all.push_back({name, role::site_parameter});
    return all_.name({role::site_parameter, static_cast<int>(number)});
  }

  [[nodiscard]] std::vector<double> solid_faces() const {
    const std::vector<std::uint8_t>& mask = made_.options.mask;
    std::vector<double> bits(mask.size());
    index_t stride = 1;
    for (int axis = 0; axis < dimensions_; stride *= cells_.along(axis++).cells) {
      const index_t count = cells_.along(axis).cells;
      const bool is_ring = wraps(axis);
      for (index_t cell = 0; cell < std::ssize(mask); ++cell) {
        const index_t i = cell / stride % count;
        for (const int direction : {-1, 1}) {
          const index_t next = (i + direction + count) % count;
          if ((is_ring || next == i + direction) && mask[cell + (next - i) * stride] == 0)
            bits[cell] += 1 << side_number(axis, direction);
        }
      }
    }
    return bits;
  }

  // A staircase has more area than the wall that it stands for.
  id share_of_face(int axis) {
    const std::string name = text("(share ", axis, ")");
    if (std::ranges::count(model_.parameters, name, &parameter::name) == 0) {
      std::vector<double>& shares = made_.arrays.emplace_back(name, std::vector<double>()).second;
      for (const face_shares each :
           shares_of_faces(cells_, {wraps(0), wraps(1), wraps(2)}, made_.options.mask))
        shares.push_back(each[axis] / 255.0);
    }
    return cell_parameter(name);
  }

  [[nodiscard]] id value_of(const written_boundary& wall) const {
    return wall.value >= 0 ? wall.value : all_.number(wall.boundary.condition.value.value_or(0));
  }

  // On a side of the box, with each variable on the line through the last two cells.
  id on_side(id value, int axis, int direction, operator_lowering& operators) const {
    std::map<id, id> there;
    for (const symbol name : all_.names_in(value)) {
      const id own = all_.name(name);
      if (name == symbol{role::position, axis})
        there[own] = operators.geometry().position(axis, {axis, 0.5 * direction});
      if (name.is != role::variable) continue;
      const id rise = all_.subtract(own, operators.shifted(own, moved({}, axis, -direction)));
      there[own] = all_.add(own, all_.multiply(all_.number(0.5), rise));
    }
    return all_.replaced(value, there);
  }

  /// What leaves the cell through walls, for its volume.
  id outflow_of(int variable, wall_set walls, operator_lowering& operators) {
    const id zero = all_.number(0);
    id sum = zero;
    for (int face = 0; face < 2 * dimensions_; ++face) {
      const int axis = face / 2;
      const int direction = face % 2 == 0 ? -1 : 1;
      const auto add = [&](id is_there, id flux) {
        const id share = operators.geometry().area_share({axis, 0.5 * direction});
        sum = all_.add(sum, all_.select(is_there, all_.multiply(share, flux), zero));
      };
      if (const id value = walls[face] ? value_of(*wall_of(variable, face)) : zero; value != zero)
        add(operators.is_on_side(axis, direction), on_side(value, axis, direction, operators));
      const id value = walls[obstacle_side] ? value_of(*wall_of(variable, obstacle_side)) : zero;
      if (value != zero)
        add(operators.is_on_obstacle(axis, direction), all_.multiply(share_of_face(axis), value));
    }
    return sum;
  }

  // Reductions and noise count each cell by its volume.
  void weigh_by_volume(const metric& geometry) {
    const id density = geometry.density();
    const std::map<id, id> volume{
        {all_.name({role::cell_volume}), all_.multiply(geometry.spacings(), density)}};
    change_equations(model_, [&](id root) { return all_.replaced(root, volume); });
    // NOLINTNEXTLINE(modernize-loop-convert): it adds passes
    for (std::size_t k = 0, count = model_.auxiliaries.size(); k < count; ++k) {
      if (model_.auxiliaries[k].kind != pass_kind::mean || geometry.is_flat()) continue;
      const id weight = all_.divide(density, pass_for(model_, pass_kind::sum, density));
      model_.auxiliaries[k].value =
          all_.multiply(model_.auxiliaries[k].value,
                        all_.multiply(weight, pass_for(model_, pass_kind::sum, all_.number(1))));
    }
    const id root_of_density = call(all_, "sqrt", {density});
    const auto weigh = [&](std::vector<id>& amplitudes, id factor) {
      for (id& each : amplitudes)
        each = all_.is_number(each, 0) ? each : all_.multiply(each, factor);
    };
    weigh(model_.noise, all_.divide(all_.number(1), root_of_density));
    for (shared_process& each : model_.shared_noise) {
      weigh(each.amplitudes, each.is_everywhere ? call(all_, "sqrt", {geometry.spacings()})
                                                : all_.divide(all_.number(1), root_of_density));
    }
  }

  void lower_operators() {
    const int variables = static_cast<int>(model_.variables.size());
    std::vector<wall_set> walls(variables);
    for (int k = 0; k < variables; ++k) walls[k] = flux_walls_of(k);
    const operator_lowering finder(model_, dimensions_, {}, -1);
    std::vector<wall_set> closed = walls;
    for (int k = 0; k < variables && has_obstacles() && !model_.is_for_saves; ++k) {
      const std::vector<id> roots = with_filled(model_, {model_.variables[k].derivative});
      const bool conserves = walls[k].any() || std::ranges::any_of(roots, [&](id root) {
                               return finder.has_divergence(root);
                             });
      if (conserves && wall_of(k, obstacle_side) == nullptr) closed[k][obstacle_side] = true;
    }
    const bool has_closed = std::ranges::any_of(closed, &wall_set::any);
    require(!has_closed || cells_.centring == centring::cells, "a closed wall needs cell centring");
    // A flux is closed wherever it stands, so the fields that may hold one are written out.
    if (has_closed) inline_fields(model_, [](id /*value*/) { return true; });
    id solid = -1;
    if (std::ranges::any_of(closed, [](const wall_set& each) { return each[obstacle_side]; })) {
      solid = cell_parameter("(solid faces)");
      made_.arrays.emplace_back("(solid faces)", solid_faces());
    }
    operator_lowering operators(model_, dimensions_, poles_, solid);
    weigh_by_volume(operators.geometry());
    for (int k = 0, count = static_cast<int>(model_.auxiliaries.size()); k < count; ++k) {
      const id value = operators.lowered(model_.auxiliaries[k].value);
      model_.auxiliaries[k].value = value;
      if (!is_reduction(model_.auxiliaries[k].kind) &&
          !has_own_boundary(model_, model_.auxiliaries[k].name))
        operators.know_field(value, all_.name({role::auxiliary, k}));
    }
    for (int k = 0; k < variables; ++k) {
      const id given = model_.variables[k].derivative;
      model_.variables[k].derivative =
          closed[k].none()
              ? operators.lowered(given)
              : all_.subtract(operators.conserving(k, given, closed[k], walls[k].any()),
                              outflow_of(k, walls[k], operators));
    }
  }

  // What is not a flux sees a mirror at a closed wall. A condition that reads the state is a
  // variable's alone.
  void settle(written_boundary& wall) {
    condition& given = wall.boundary.condition;
    if (given.kind == form::flux) {
      given = neumann();
      wall.value = -1;
    }
    if (given.kind != form::custom || !wall.boundary.field.empty())
      return made_.options.boundaries.push_back(wall.boundary);
    for (const variable& each : model_.variables)
      made_.options.boundaries.push_back({given, wall.boundary.sides, each.name});
  }

  model_on_grid& made_;
  written_model& model_;
  terms& all_;
  const grid& cells_;
  int dimensions_;
  wall_set poles_;
};

}  // namespace

model_on_grid on_grid(written_model model, const grid& cells, stencil_options options) try {
  static_cast<void>(cells.cells());
  require(cells.centring == centring::cells ||
              std::ranges::none_of(model.boundaries,
                                   [](const written_boundary& each) { return each.of_field >= 0; }),
          "a boundary that reads the state, or whose coefficients vary, needs cell centring");
  model_on_grid made{std::move(model), std::move(options)};
  grid_lowering(made, cells).run();
  project_on_bounds(made.model);
  return made;
} catch (const parse_error& refused) {
  throw input_error(text("on this grid, ", refused.what()));
}

}  // namespace rhodes::detail::symbolic
