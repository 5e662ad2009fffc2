#include <rhodes/rhs/symbolic/trace_stencil.hpp>

#include <rhodes/rhs/symbolic/source.hpp>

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

}  // namespace symbolic
}  // namespace rhodes::detail
