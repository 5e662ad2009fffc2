#include <rhodes/rhs/symbolic/populations.hpp>

#include <rhodes/expressions/functions.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

/// The power of a variable that a term has as a factor: 0, 1, or 2 for any more or an unknown one.
using degree = int;

degree degree_of(const term& made, const std::map<id, degree>& known) {
  const degree first = known.at(made.operands[made.kind == operation::select ? 1 : 0]);
  const degree last = known.at(made.operands.back());
  switch (made.kind) {
    case operation::negate:
    case operation::divide:
      return first;
    case operation::add:
    case operation::subtract:
    case operation::select:
      return std::min(first, last) == 0 ? 0 : std::max(first, last);
    case operation::multiply:
      return std::min(first + last, 2);
    default:
      return first > 0 &&
                     std::ranges::any_of(std::initializer_list{"abs", "tanh", "expm1", "log1p"},
                                         [&](const char* name) { return is_call(made, name); })
                 ? 2
                 : 0;
  }
}

degree degree_in(const written_model& model, id root, int variable,
                 const std::vector<degree>& of_sums) {
  std::map<id, degree> known;
  for (const id each : model.all.within({&root, 1})) {
    const term& made = model.all[each];
    const symbol name = made.name;
    known[each] = made.kind == operation::number ? (made.value == 0 ? 2 : 0)
                  : made.kind != operation::name ? degree_of(made, known)
                  : name.is == role::edge_sum
                      ? of_sums[name.index]
                      : static_cast<int>(name.is == role::variable && name.index == variable &&
                                         name.at != end::other);
  }
  return known[root];
}

/// For a slope of degree 1: whether its factor is made of plain parameters alone.
bool is_linear(const terms& all, id derivative, symbol own) {
  const auto varies = [&all](id each) { return (all[each].uses & ~roles(role::parameter)) != 0; };
  return std::ranges::all_of(all.within({&derivative, 1}), [&](id each) {
    const term& made = all[each];
    if (!varies(each) || made.kind == operation::name) return !varies(each) || made.name == own;
    const auto varying = std::ranges::count_if(made.operands, varies);
    return made.kind == operation::negate || made.kind == operation::add ||
           made.kind == operation::subtract || (made.kind == operation::multiply && varying == 1) ||
           (made.kind == operation::divide && !varies(made.operands[1]));
  });
}

}  // namespace

std::vector<std::string> populations_in(const written_model& model) {
  std::vector<std::string> names;
  for (int k = 0; k < std::ssize(model.variables); ++k) {
    const id derivative = model.variables[k].derivative;
    const symbol own{role::variable, k};
    std::vector<degree> of_sums;
    of_sums.reserve(model.edge_sums.size());
    for (const id sum : model.edge_sums) of_sums.push_back(degree_in(model, sum, k, {}));
    const degree found = degree_in(model, derivative, k, of_sums);
    if (found == 0 || model.all.is_number(derivative, 0)) continue;
    const bool has_fixed_rate = found == 1 && is_linear(model.all, derivative, own);
    const bool is_watched = std::ranges::any_of(model.events, [&](const written_event& each) {
      return std::ranges::count(model.all.names_in(each.function), own) > 0;
    });
    if (!has_fixed_rate || is_watched) names.push_back(model.variables[k].name);
  }
  return names;
}

}  // namespace rhodes::detail::symbolic
