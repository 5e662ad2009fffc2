#include <rhodes/equations/language/terms.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/equations/language/functions.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

double result_of(const term& step, const double* x) {
  const auto truth = [](bool holds) { return holds ? 1.0 : 0.0; };
  switch (step.kind) {
    case operation::negate:
      return -x[0];
    case operation::add:
      return x[0] + x[1];
    case operation::subtract:
      return x[0] - x[1];
    case operation::multiply:
      return x[0] * x[1];
    case operation::divide:
      return x[0] / x[1];
    case operation::function:
      return primitives()[step.which].value(x[0], x[1]);
    case operation::select:
      return x[0] != 0 ? x[1] : x[2];
    case operation::less:
      return truth(x[0] < x[1]);
    case operation::at_most:
      return truth(x[0] <= x[1]);
    case operation::equal:
      return truth(x[0] == x[1]);
    case operation::both:
      return truth(x[0] != 0 && x[1] != 0);
    case operation::either:
      return truth(x[0] != 0 || x[1] != 0);
    case operation::opposite:
      return truth(x[0] == 0);
    default:
      return step.value;
  }
}

}  // namespace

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

id terms::simplified(const term& made) {
  const id a = made.operands.front();
  const id b = made.operands.back();
  switch (made.kind) {
    case operation::negate:
      return all_[a].kind == operation::negate ? all_[a].operands[0] : -1;
    case operation::add:
      return is_number(a, 0) ? b : is_number(b, 0) ? a : -1;
    case operation::subtract:
      return is_number(b, 0) ? a : -1;
    case operation::multiply:
      return is_number(a, 1) ? b : is_number(b, 1) ? a : -1;
    case operation::divide:
      return is_number(b, 1) ? a : -1;
    default:
      return -1;
  }
}

id terms::make(operation kind, std::vector<id> operands, int which) {
  const bool has_operator = kind == operation::difference;
  const term made{.kind = kind,
                  .operands = std::move(operands),
                  .which = which,
                  .uses = has_operator ? neighbours : 0};
  if (const id simpler = simplified(made); simpler >= 0) return simpler;
  const id whole = intern(made);
  if (all_[whole].uses != 0 || made.is_truth()) return whole;
  return number(formula(*this, whole)({}));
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

formula::formula(const terms& all, id root, const std::map<id, double>& known) {
  const std::vector<id> order = all.within({&root, 1});
  for (const id each : order) {
    const auto given = known.find(each);
    steps_.push_back(given != known.end() ? term{.value = given->second} : all[each]);
    for (id& operand : steps_.back().operands)
      operand = static_cast<id>(std::ranges::lower_bound(order, operand) - order.begin());
  }
}

double formula::operator()(const std::function<double(symbol)>& value_of) const {
  thread_local std::vector<double> values;
  values.clear();
  for (const term& step : steps_) {
    double x[3] = {};
    for (std::size_t k = 0; k < step.operands.size(); ++k) x[k] = values[step.operands[k]];
    values.push_back(step.kind == operation::name ? value_of(step.name) : result_of(step, x));
  }
  return values.back();
}

}  // namespace rhodes::detail::symbolic
