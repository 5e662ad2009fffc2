#include <rhodes/expressions/formula.hpp>

#include <rhodes/expressions/functions.hpp>

#include <algorithm>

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
