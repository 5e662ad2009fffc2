#include <rhodes/expressions/graph.hpp>

#include <rhodes/core/errors.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace rhodes::detail::symbolic {

id terms::intern(term made) {
  const std::tuple key{made.kind, made.operands, made.which, made.value, made.name};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  for (const id operand : made.operands) {
    made.uses |= all_[operand].uses;
    made.depth = std::max(made.depth, all_[operand].depth + 1);
  }
  if (made.depth > max_depth)
    throw parse_error(text("this takes more than ", max_depth, " operations in a row"));
  if (std::ssize(all_) == max_terms)
    throw parse_error(text("the model has more than ", max_terms, " operations"));
  all_.push_back(std::move(made));
  return known_[key] = static_cast<id>(all_.size()) - 1;
}

id terms::number(double value) {
  if (!std::isfinite(value)) throw parse_error(text("this is ", value, ", which is not finite"));
  return intern({.value = value == 0 ? 0 : value});
}

id terms::name(symbol meaning) {
  const uses place = meaning.at == end::own ? own_end : meaning.at == end::other ? other_end : 0;
  return intern({.kind = operation::name, .name = meaning, .uses = roles(meaning.is) | place});
}

id terms::as_number(id a) { return all_[a].is_truth() ? select(a, number(1), number(0)) : a; }

id terms::moved_to(id root, end place) {
  const uses movable = of_a_node | (place == end::own ? 0 : roles(role::time));
  std::map<id, id> moved;
  for (const symbol each : names_in(root)) {
    if ((roles(each.is) & movable) != 0) moved[name(each)] = name({each.is, each.index, place});
  }
  return replaced(root, moved);
}

id terms::replaced(id root, std::map<id, id> by) {
  for (const id each : within({&root, 1})) {
    std::vector<id> operands = all_[each].operands;
    for (id& operand : operands) operand = by[operand];
    by.try_emplace(each, operands == all_[each].operands
                             ? each
                             : make(all_[each].kind, operands, all_[each].which));
  }
  return by[root];
}

std::vector<id> terms::within(std::span<const id> roots) const {
  std::set<id> found(roots.begin(), roots.end());
  std::vector<id> waiting(found.begin(), found.end());
  while (!waiting.empty()) {
    const term& next = all_[waiting.back()];
    waiting.pop_back();
    for (const id operand : next.operands) {
      if (found.insert(operand).second) waiting.push_back(operand);
    }
  }
  return {found.begin(), found.end()};
}

std::vector<symbol> terms::names_in(id root) const {
  std::vector<symbol> names;
  for (const id each : within({&root, 1})) {
    if (all_[each].kind == operation::name) names.push_back(all_[each].name);
  }
  return names;
}

}  // namespace rhodes::detail::symbolic
