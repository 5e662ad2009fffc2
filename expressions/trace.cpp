#include <rhodes/expressions/trace.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/formula.hpp>
#include <rhodes/expressions/functions.hpp>

#include <cmath>

namespace rhodes {

using detail::symbolic::id;

id traced::in(terms& all) const {
  detail::require(all_ == nullptr || all_ == &all,
                  "the equations keep a traced value between calls");
  detail::require(std::isfinite(constant_),
                  "traced equations may hold only finite constants, and not ", constant_);
  return all_ != nullptr ? which_ : all.number(constant_);
}

traced traced::build(std::initializer_list<traced> operands, const builder& term_of) try {
  terms of_constants;
  terms* all = &of_constants;
  for (const traced& each : operands) all = each.all_ != nullptr ? each.all_ : all;
  std::vector<id> given;
  for (const traced& each : operands) given.push_back(each.in(*all));
  const id made = term_of(*all, given);
  return all != &of_constants ? traced(*all, made)
                              : traced(detail::symbolic::formula(*all, made)({}));
} catch (const detail::symbolic::parse_error& failed) {
  throw input_error(detail::text("the equations cannot be traced: ", failed.what()));
}

traced traced::make(operation kind, std::initializer_list<traced> operands) {
  return build(operands, [kind](terms& all, std::vector<id> given) {
    const std::size_t truths = kind == operation::select ? 1
                               : kind >= operation::both ? given.size()
                                                         : 0;
    // A comparison of constants has become 1 or 0.
    for (id& each : std::span(given).first(truths)) {
      if (!all[each].is_truth()) each = all.less(all.number(0), each);
    }
    return all.make(kind, std::move(given));
  });
}

traced traced::call(std::string_view name, std::initializer_list<traced> arguments) {
  return build(arguments, [name](terms& all, std::vector<id> given) {
    const std::optional<id> made = call_any(all, name, std::move(given));
    if (!made) throw detail::symbolic::parse_error(detail::text("there is no function ", name));
    return *made;
  });
}

traced traced::looked_up(int input, int how, const traced& x, const traced& column) {
  detail::require(x.all_ != nullptr, "traced equations cannot read a series at a constant");
  return build({x, column}, [=](terms& all, std::vector<id> given) {
    return all.make(operation::lookup,
                    {all.name({detail::symbolic::role::series, input}), given[0], given[1]}, how);
  });
}

traced_condition operator<(const traced& a, const traced& b) {
  return {traced::operation::less, {a, b}};
}
traced_condition operator<=(const traced& a, const traced& b) {
  return {traced::operation::at_most, {a, b}};
}
traced_condition operator>(const traced& a, const traced& b) {
  return {traced::operation::less, {b, a}};
}
traced_condition operator>=(const traced& a, const traced& b) {
  return {traced::operation::at_most, {b, a}};
}
traced_condition operator==(const traced& a, const traced& b) {
  return {traced::operation::equal, {a, b}};
}
traced_condition operator!=(const traced& a, const traced& b) { return !(a == b); }

}  // namespace rhodes
