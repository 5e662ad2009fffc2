#include <rhodes/expressions/functions.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/compounds.hpp>
#include <rhodes/expressions/logarithms.hpp>

#include <algorithm>
#include <cmath>

namespace rhodes::detail::symbolic {
namespace {

constexpr int max_multiplied_power = 32;
constexpr int max_shift = 32;

using arguments = const std::vector<id>&;

/// A function that is written in terms of the primitives.
struct derived {
  std::string_view name;
  int count;
  id (*make)(terms&, arguments);
};

id sign_of(terms& all, id x) {
  const id zero = all.number(0);
  // The last branch is x itself, so that a NaN stays one.
  return all.select(all.less(zero, x), all.number(1),
                    all.select(all.less(x, zero), all.number(-1), all.multiply(zero, x)));
}

id clamped(terms& all, arguments x) {
  return call(all, "min", {call(all, "max", {x[0], x[1]}), x[2]});
}

id sigmoid(terms& all, arguments x) {
  return all.divide(all.number(1), all.add(all.number(1), call(all, "exp", {all.negate(x[0])})));
}

// Near zero a series keeps the derivative too. Neither branch divides by zero.
id exprel(terms& all, arguments x) {
  const id one = all.number(1);
  const id is_small = all.less(call(all, "abs", x), all.number(1e-5));
  const id rest = all.add(all.number(0.5), all.divide(x[0], all.number(6)));
  return all.select(is_small, all.add(one, all.multiply(x[0], rest)),
                    all.divide(call(all, "expm1", x), all.select(is_small, one, x[0])));
}

// NOLINTNEXTLINE(misc-no-recursion)
bool is_sum_of_squares(const terms& all, id which, int depth = 0) {
  const term& made = all[which];
  if (made.kind == operation::multiply) return made.operands[0] == made.operands[1];
  return made.kind == operation::add && depth < 8 &&
         is_sum_of_squares(all, made.operands[0], depth + 1) &&
         is_sum_of_squares(all, made.operands[1], depth + 1);
}

constexpr derived derived_functions[] = {
    {"sigmoid", 1, sigmoid},
    {"exprel", 1, exprel},
    {"pow", 2, [](terms& all, arguments x) { return power(all, x[0], x[1]); }},
    {"mod", 2, [](terms& all, arguments x) { return remainder(all, x[0], x[1]); }},
    {"ln", 1, [](terms& all, arguments x) { return call(all, "log", x); }},
    {"ceil", 1,
     [](terms& all, arguments x) { return all.negate(call(all, "floor", {all.negate(x[0])})); }},
    {"sign", 1, [](terms& all, arguments x) { return sign_of(all, x[0]); }},
    {"heaviside", 1,
     [](terms& all, arguments x) {
       return all.multiply(all.number(0.5), all.add(sign_of(all, x[0]), all.number(1)));
     }},
    {"hypot", 2,
     [](terms& all, arguments x) {
       return call(all, "sqrt", {all.add(all.multiply(x[0], x[0]), all.multiply(x[1], x[1]))});
     }},
    {"clamp", 3, clamped},
    {"clip", 3, clamped}};

id differenced(terms& all, const difference& wanted, arguments given) {
  check_count(wanted.name, given, wanted.least_arguments, wanted.max_arguments);
  const std::size_t fields = wanted.kind == difference_kind::diffusion ? 2 : 1;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const term& each = all[given[k]];
    if (k >= fields && wanted.kind == difference_kind::shift &&
        (each.kind != operation::number || each.value != std::floor(each.value) ||
         std::abs(each.value) > max_shift))
      throw parse_error(text("shift takes whole numbers of cells, up to ", max_shift));
  }
  return all.make(operation::difference, given, static_cast<int>(&wanted - differences().data()));
}

}  // namespace

std::span<const primitive> primitives() {
#define RHODES_ONE(name) {#name, 1, [](double x, double) { return rhodes::name(x); }}
#define RHODES_TWO(name) {#name, 2, [](double x, double y) { return rhodes::name(x, y); }}
  static constexpr primitive all[] = {
      RHODES_ONE(sin),   RHODES_ONE(cos),   RHODES_ONE(tan),   RHODES_ONE(asin),  RHODES_ONE(acos),
      RHODES_ONE(atan),  RHODES_ONE(sinh),  RHODES_ONE(cosh),  RHODES_ONE(tanh),  RHODES_ONE(asinh),
      RHODES_ONE(acosh), RHODES_ONE(atanh), RHODES_ONE(exp),   RHODES_ONE(expm1), RHODES_ONE(log),
      RHODES_ONE(log1p), RHODES_ONE(log2),  RHODES_ONE(log10), RHODES_ONE(erf),   RHODES_ONE(erfc),
      RHODES_ONE(cbrt),  RHODES_ONE(sqrt),  RHODES_ONE(abs),   RHODES_ONE(floor), RHODES_TWO(atan2),
      RHODES_TWO(pow),   RHODES_TWO(min),   RHODES_TWO(max)};
#undef RHODES_ONE
#undef RHODES_TWO
  return all;
}

std::span<const difference> differences() {
  using enum difference_kind;
  static constexpr difference all[] = {{"laplacian", laplacian},
                                       {"lap", laplacian},
                                       {"dx", first, 1, 1, 0},
                                       {"dy", first, 1, 1, 1},
                                       {"dz", first, 1, 1, 2},
                                       {"dxx", second, 1, 1, 0},
                                       {"dyy", second, 1, 1, 1},
                                       {"dzz", second, 1, 1, 2},
                                       {"dxy", mixed, 1, 1, 0, 1},
                                       {"dxz", mixed, 1, 1, 0, 2},
                                       {"dyz", mixed, 1, 1, 1, 2},
                                       {"biharmonic", biharmonic},
                                       {"diffusion", diffusion, 2, 2},
                                       {"upwind", upwind, 2, 4},
                                       {"upwind1", upwind, 2, 4, 0, 0, 1},
                                       {"shift", shift, 2, 4},
                                       {"", gradient, 1, 1, 0},
                                       {"", gradient, 1, 1, 1},
                                       {"", gradient, 1, 1, 2},
                                       {"", divergence, 3, 3}};
  return all;
}

id apply(terms& all, difference_kind kind, std::vector<id> operands, int axis) {
  const auto found = std::ranges::find_if(differences(), [=](const difference& each) {
    return each.kind == kind && each.axis == axis;
  });
  return all.make(operation::difference, std::move(operands),
                  static_cast<int>(found - differences().begin()));
}

std::span<const id> differenced_operands(const term& made) {
  const bool is_diffusion = differences()[made.which].kind == difference_kind::diffusion;
  return std::span(made.operands).first(is_diffusion ? 2 : 1);
}

void check_count(std::string_view name, const std::vector<id>& given, int least, int most) {
  if (std::ssize(given) >= least && std::ssize(given) <= most) return;
  throw parse_error(text(name, " takes ", least, least == most ? "" : text(" to ", most),
                         most == 1 ? " argument" : " arguments", ", not ", given.size()));
}

id call(terms& all, std::string_view name, std::vector<id> given) {
  const auto found = std::ranges::find(primitives(), name, &primitive::name);
  return all.make(operation::function, std::move(given),
                  static_cast<int>(found - primitives().begin()));
}

bool is_call(const term& made, std::string_view name) {
  return made.kind == operation::function && primitives()[made.which].name == name;
}

id power(terms& all, id base, id exponent) {
  if (all.is_number(exponent, 0.5)) return call(all, "sqrt", {base});
  const double p = all[exponent].value;
  if (all[exponent].kind != operation::number || all[base].kind == operation::number ||
      p != std::floor(p) || std::abs(p) > max_multiplied_power)
    return call(all, "pow", {base, exponent});
  auto left = static_cast<int>(std::abs(p));
  // An even power of a modulus needs no root.
  if (left % 2 == 0 && is_call(all[base], "sqrt") &&
      is_sum_of_squares(all, all[base].operands[0])) {
    base = all[base].operands[0];
    left /= 2;
  }
  id product = all.number(1);
  for (; left > 0; left /= 2) {
    if (left % 2 == 1) product = all.multiply(product, base);
    base = all.multiply(base, base);
  }
  return p < 0 ? all.divide(all.number(1), product) : product;
}

id remainder(terms& all, id a, id b) {
  return all.subtract(a, all.multiply(b, call(all, "floor", {all.divide(a, b)})));
}

std::optional<id> call_any(terms& all, std::string_view name, std::vector<id> given) {
  if (name == "where") {
    check_count(name, given, 3, 3);
    if (!all[given[0]].is_truth())
      throw parse_error("where takes a condition first, such as x > 0");
    return all.select(given[0], all.as_number(given[1]), all.as_number(given[2]));
  }
  for (id& each : given) each = all.as_number(each);
  if (const std::optional<id> made = call_on_compounds(all, name, given)) return made;
  for (const derived& each : derived_functions) {
    if (each.name != name) continue;
    check_count(name, given, each.count, each.count);
    return each.make(all, given);
  }
  for (const difference& each : differences()) {
    if (each.name == name) return differenced(all, each, given);
  }
  if ((name == "min" || name == "max") && given.size() > 2) {
    id folded = given[0];
    for (const id each : std::span(given).subspan(1)) folded = call(all, name, {folded, each});
    return folded;
  }
  for (const primitive& each : primitives()) {
    // NumPy writes arcsin for asin.
    if (each.name != name &&
        (each.name == "abs" || text("arc", each.name.substr(1)) != name || each.name[0] != 'a'))
      continue;
    check_count(name, given, each.arguments, each.arguments);
    return call(all, each.name, given);
  }
  return {};
}

std::vector<std::string> function_names() {
  std::vector<std::string> names = compound_function_names();
  names.emplace_back("where");
  for (const primitive& each : primitives()) names.emplace_back(each.name);
  for (const derived& each : derived_functions) names.emplace_back(each.name);
  for (const difference& each : differences()) {
    if (!each.name.empty()) names.emplace_back(each.name);
  }
  return names;
}

}  // namespace rhodes::detail::symbolic
