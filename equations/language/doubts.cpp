#include <rhodes/equations/language/doubts.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/core/random.hpp>
#include <rhodes/equations/language/functions.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail::symbolic {
namespace {

// A ghost value mirrors the field about the wall's. An operand that is even about that, or a
// coefficient that is zero there, then lets nothing through, however fine the grid.
bool closes_wall(const terms& all, const term& made, int field, double at_wall) {
  const difference_kind kind = differences()[made.which].kind;
  const auto at = [&, operand = formula(all, made.operands[0])](double away) {
    return operand(
        [&](symbol name) { return name == symbol{role::variable, field} ? at_wall + away : 0.75; });
  };
  if (kind == difference_kind::diffusion) return at(0) == 0 && at(0.5) != 0;
  return (kind == difference_kind::laplacian || kind == difference_kind::second) &&
         at(0.5) == at(-0.5) && at(0.5) != at(0);
}

bool any_closes_wall(const written_model& model, int field, double at_wall) {
  return std::ranges::any_of(model.all.within({&model.variables[field].slope, 1}), [&](id each) {
    return model.all[each].kind == operation::difference &&
           closes_wall(model.all, model.all[each], field, at_wall);
  });
}

}  // namespace

bool repeats_in_time(const terms& all, id root) {
  return std::ranges::any_of(all.within({&root, 1}), [&all](id each) {
    const term& made = all[each];
    return (made.uses & roles(role::time, role::variable)) == roles(role::time) &&
           (is_call(made, "sin") || is_call(made, "cos") || is_call(made, "floor"));
  });
}

bool is_symmetric(const terms& all, id root) {
  const formula value(all, root);
  for (std::uint64_t trial = 0; trial < 4; ++trial) {
    const auto with_first = [&](end first) {
      return value([&](symbol name) {
        const int place = name.at == end::none ? 0 : name.at == first ? 1 : 2;
        return name.is == role::same
                   ? 0
                   : 0.5 + random_sequence{.stream = trial}.uniform(3 * name.index + place);
      });
    };
    const double one = with_first(end::own);
    if (std::abs(one - with_first(end::other)) > 1e-9 * std::abs(one)) return false;
  }
  return true;
}

std::vector<std::string> doubts_about_walls(const written_model& model,
                                            const std::vector<boundary>& walls) {
  std::vector<std::string> notes;
  for (int field = 0; field < std::ssize(model.variables); ++field) {
    const std::string& name = model.variables[field].name;
    const bool is_closed = std::ranges::any_of(walls, [&](const boundary& wall) {
      const condition& holds = wall.condition;
      return (wall.field.empty() || wall.field == name) && holds.of_field != 0 &&
             holds.of_slope == 0 && holds.value &&
             any_closes_wall(model, field, *holds.value / holds.of_field);
    });
    if (is_closed) {
      notes.push_back(text(
          "the diffusion of ", name, " vanishes at a Dirichlet wall, so nothing will cross it. ",
          "Write it as laplacian(w), with w under [auxiliary] and a boundary of its own"));
    }
  }
  const bool shares_value = std::ranges::any_of(
      walls, [](const boundary& wall) { return wall.field.empty() && wall.condition.value != 0; });
  for (const auxiliary_field& each : model.auxiliaries) {
    if (shares_value && !is_reduction(each.kind) &&
        std::ranges::count(walls, each.name, &boundary::field) == 0)
      notes.push_back(
          text("the auxiliary field ", in_quotes(each.name),
               " takes the same value at a wall as the others: give it a boundary of its own"));
  }
  return notes;
}

}  // namespace rhodes::detail::symbolic
