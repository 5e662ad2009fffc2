#include <rhodes/rhs/symbolic/timing.hpp>

#include <rhodes/expressions/functions.hpp>

#include <algorithm>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

constexpr uses of_constants = roles(role::parameter, role::site_parameter);

struct motion {
  bool moves = false;  ///< With the state.
  bool is_timed = false;
  bool drifts = false;  ///< It follows t itself, and not a function that bounds have resolved.

  [[nodiscard]] bool is_input() const { return is_timed && !moves; }
};

bool passes_drift_on(const term& made) {
  if (made.kind != operation::function) return made.kind != operation::lookup;
  return std::ranges::none_of(
      std::initializer_list{"sin", "cos", "tanh", "atan", "erf", "erfc", "exp"},
      [&](const char* name) { return is_call(made, name); });
}

bool has_time(const written_model& model, symbol filled) {
  const id value = filled.is == role::edge_sum ? model.edge_sums[filled.index]
                                               : model.auxiliaries[filled.index].value;
  return (model.all[value].uses & roles(role::time)) != 0;
}

std::map<id, motion> motions_in(const written_model& model, std::span<const id> roots) {
  std::map<id, motion> found;
  for (const id each : model.all.within(roots)) {
    const term& made = model.all[each];
    motion& own = found[each];
    if (made.kind == operation::name) {
      const symbol name = made.name;
      constexpr uses filled = roles(role::edge_sum, role::auxiliary, role::reduction);
      own.moves =
          (made.uses & (filled | roles(role::variable, role::edge_variable, role::delayed))) != 0 &&
          !is_held(model, name);
      if ((made.uses & filled) != 0) {
        own.is_timed = has_time(model, name);
        own.drifts = own.is_timed && name.is != role::edge_sum;
      }
      const bool is_clock =
          own.moves && name.is == role::variable &&
          !model.all.is_number(model.variables[name.index].derivative, 0) &&
          (model.all[model.variables[name.index].derivative].uses & ~of_constants) == 0;
      if (name.is == role::time || is_clock) own.drifts = own.is_timed = true;
      continue;
    }
    own.moves = made.kind == operation::difference;
    for (const id operand : made.operands) {
      own.moves |= found[operand].moves;
      own.is_timed |= found[operand].is_timed;
      own.drifts |= found[operand].drifts && !model.all[operand].is_truth();
    }
    own.drifts &= own.moves || passes_drift_on(made);
  }
  return found;
}

// A sine or a cosine is as wide as its period, so only a further function can narrow it.
bool may_narrow(const term& made, const std::map<id, motion>& motions) {
  const motion whole = motions.at(made.operands.back());
  const auto any = [&](bool motion::* flag) {
    return motions.at(made.operands.front()).*flag || whole.*flag;
  };
  switch (made.kind) {
    case operation::less:
    case operation::at_most:
    case operation::equal:
      return any(&motion::is_timed);
    case operation::lookup:
      return motions.at(made.operands[1]).drifts;
    case operation::divide:
      return whole.moves && whole.drifts;
    case operation::function:
      return any(&motion::drifts) && !is_call(made, "sin") && !is_call(made, "cos");
    default:
      return false;
  }
}

}  // namespace

bool is_held(const written_model& model, symbol name) {
  return name.is == role::variable && name.at == end::none && model.step_events.empty() &&
         model.shared_noise.empty() &&
         model.all.is_number(model.variables[name.index].derivative, 0) &&
         (model.noise.empty() || model.all.is_number(model.noise[name.index], 0));
}

bool is_input(const written_model& model, id root) {
  return motions_in(model, {&root, 1}).at(root).is_input();
}

timed_terms timed_terms_in(const written_model& model, std::span<const id> roots) {
  const std::map<id, motion> motions = motions_in(model, roots);
  std::set<id> inputs;
  const auto take = [&](id each) {
    if (motions.at(each).is_input()) inputs.insert(each);
  };
  std::ranges::for_each(roots, take);
  bool is_unseen = false;
  for (const auto& [each, own] : motions) {
    if (!own.moves || !own.is_timed || model.all[each].operands.empty()) continue;
    std::ranges::for_each(model.all[each].operands, take);
    is_unseen = is_unseen || may_narrow(model.all[each], motions);
  }
  return {{inputs.begin(), inputs.end()}, is_unseen};
}

}  // namespace rhodes::detail::symbolic
