// What the graph simplifies as each term is made.
#include <rhodes/expressions/compounds.hpp>
#include <rhodes/expressions/formula.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {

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
    case operation::complex:
      return is_number(b, 0) ? a : -1;
    default:
      return -1;
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the parts of a compound are simpler.
id terms::make(operation kind, std::vector<id> operands, int which) {
  if (kind != operation::vector &&
      std::ranges::any_of(operands, [this](id each) { return all_[each].is_compound(); }))
    return written_out(*this, kind, operands, which);
  const bool has_operator = kind == operation::difference;
  const term made{.kind = kind,
                  .operands = std::move(operands),
                  .which = which,
                  .uses = has_operator ? neighbours : 0};
  if (const id simpler = simplified(made); simpler >= 0) return simpler;
  const id whole = intern(made);
  if (all_[whole].uses != 0 || made.is_truth() || made.is_compound()) return whole;
  return number(formula(*this, whole)({}));
}

}  // namespace rhodes::detail::symbolic
