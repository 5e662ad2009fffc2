#include <rhodes/rhs/symbolic/trace_stencil.hpp>

#include <rhodes/expressions/functions.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

#include <algorithm>

namespace rhodes::detail {

traced traced_read::operator()(const triple& offset) const {
  return axes_of(offset) == 0 ? value
                              : traced::call("shift", {value, traced(offset[0]), traced(offset[1]),
                                                       traced(offset[2])});
}

namespace symbolic {

traced_frame::traced_frame(const tracer& owner) : owner_(&owner) {
  for (int axis = 0; axis < 3; ++axis) {
    inverse[axis] = owner.name({role::inverse_spacing, axis});
    inverse_square[axis] = inverse[axis] * inverse[axis];
  }
}

traced_read traced_frame::with_arguments(const traced& function,
                                         std::initializer_list<traced> values) const {
  terms& all = owner_->model().all;
  const id root = function.in(all);
  require((all[root].uses & (of_fields | neighbours)) == 0,
          "the function of a traced `pointwise` has captured a value of the cell: pass it as a "
          "field, or compute it in a pass");
  std::map<id, id> arguments;
  for (const traced& each : values) {
    require((all[each.in(all)].uses & neighbours) == 0,
            "a traced `pointwise` cannot take a shifted field: compute it in a pass");
    arguments.emplace(all.name({role::input, static_cast<int>(arguments.size())}), each.in(all));
  }
  return {traced(all, all.replaced(root, arguments))};
}

void trace_boundaries(tracer& trace, int dimensions, bool has_obstacles,
                      const std::function<traced(const traced_boundary_site&)>& value) {
  std::vector<side> sides(2 * dimensions);
  for (int k = 0; k < 2 * dimensions; ++k) sides[k] = static_cast<side>(k);
  if (has_obstacles) sides.push_back(side::obstacle);
  const std::vector<std::string> fields = fields_of(trace.model());
  for (int field = 0; field < std::ssize(fields); ++field) {
    // Each place in a kernel where a boundary may be holds all cases, so equal ones are joined.
    std::map<id, std::vector<side>> cases;
    for (const side each : sides)
      cases[trace.terms_of(value({trace, field, each}))[0]].push_back(each);
    for (const auto& [term, where] : cases)
      trace.model().boundaries.push_back({{.sides = where, .field = fields[field]}, term});
  }
}

namespace {

bool needs_lowering(const written_model& model, const stencil_options& options) {
  const terms& all = model.all;
  const auto is_lowered = [&all](id each) {
    const term& made = all[each];
    if (made.kind != operation::difference) return false;
    return differences()[made.which].kind >= difference_kind::gradient ||
           std::ranges::any_of(differenced_operands(made), [&all](id operand) {
             return (all[operand].uses & neighbours) != 0;
           });
  };
  std::vector<id> roots = derivatives_of(model.variables);
  for (const auxiliary_field& each : model.auxiliaries) roots.push_back(each.value);
  return model.coordinates != coordinates::cartesian ||
         std::ranges::any_of(model.auxiliaries, is_internal, &auxiliary_field::name) ||
         std::ranges::any_of(all.within(roots), is_lowered) ||
         std::ranges::any_of(options.boundaries, [](const boundary& each) {
           return each.condition.kind == condition::form::flux;
         });
}

// One for each side and field, after one for the fields that Rhodes derives.
void add_varying(const written_model& traced_model, const boundary& given,
                 std::vector<written_boundary>& all) {
  require(!traced_model.boundaries.empty(),
          "a boundary is `varying`, but the equations have no `boundary_value`");
  for (const auto& [known, value, of_field, of_slope] : traced_model.boundaries) {
    std::vector<side> sides = known.sides;
    std::erase_if(sides, [&given](side each) {
      return given.sides.empty() ? each == side::obstacle
                                 : std::ranges::count(given.sides, each) == 0;
    });
    if (sides.empty() || (!given.field.empty() && given.field != known.field)) continue;
    const bool is_first = known.field == traced_model.variables.front().name;
    all.push_back({{given.condition, sides, is_first ? given.field : known.field}, value});
  }
}

}  // namespace

std::optional<model_on_grid> lower_traced(const written_model& model, const grid& cells,
                                          const stencil_options& options) {
  for (const id each : derivatives_of(model.variables))
    require(!model.all[each].is_compound(), "a derivative is a vector: take its div or a dot");
  if (!needs_lowering(model, options)) return {};
  require(model.coordinates == coordinates::cartesian ||
              (model.used & roles(role::inverse_spacing)) == 0,
          "in these coordinates, write the operators with grad, div, partial, laplacian and "
          "diffusion: the others are for flat grids");
  written_model whole = model;
  whole.boundaries.clear();
  for (const boundary& each : options.boundaries) {
    if (each.condition.value)
      whole.boundaries.push_back({each});
    else
      add_varying(model, each, whole.boundaries);
  }
  return on_grid(std::move(whole), cells, {.mask = options.mask});
}

int declared_pass(const written_model& model, int count) {
  int number = 0;
  while (is_internal(model.auxiliaries[number].name) || count-- > 0) ++number;
  return number;
}

}  // namespace symbolic
}  // namespace rhodes::detail
