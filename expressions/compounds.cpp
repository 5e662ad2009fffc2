#include <rhodes/expressions/compounds.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/functions.hpp>

#include <algorithm>

namespace rhodes::detail::symbolic {
namespace {

// NOLINTBEGIN(misc-no-recursion): the parts of a compound are simpler.

using operand_list = const std::vector<id>&;

bool is_vector(const terms& all, id which) { return all[which].kind == operation::vector; }

// A part that is absent must cost nothing, and hide no dependence.
id times(terms& all, id a, id b) {
  return all.is_number(a, 0) ? a : all.is_number(b, 0) ? b : all.multiply(a, b);
}

id minus(terms& all, id a, id b) {
  return all.is_number(a, 0) ? all.negate(b) : all.subtract(a, b);
}

id squared_modulus(terms& all, id z) {
  const id x = all.real_part(z);
  const id y = all.imaginary_part(z);
  return all.add(times(all, x, x), times(all, y, y));
}

id conjugate(terms& all, id z) {
  return all.complex(all.real_part(z), all.negate(all.imaginary_part(z)));
}

id argument(terms& all, id z) {
  return call(all, "atan2", {all.imaginary_part(z), all.real_part(z)});
}

id complex_function(terms& all, std::string_view name, operand_list given) {
  const id z = given[0];
  const auto of_x = [&](const char* f) { return call(all, f, {all.real_part(z)}); };
  const auto of_y = [&](const char* f) { return call(all, f, {all.imaginary_part(z)}); };
  const auto product = [&](const char* f, const char* g) { return times(all, of_x(f), of_y(g)); };
  if (name == "abs") return call(all, "sqrt", {squared_modulus(all, z)});
  if (name == "exp") return all.complex(product("exp", "cos"), product("exp", "sin"));
  if (name == "sin") return all.complex(product("sin", "cosh"), product("cos", "sinh"));
  if (name == "cos") return all.complex(product("cos", "cosh"), all.negate(product("sin", "sinh")));
  if (name == "sinh") return all.complex(product("sinh", "cos"), product("cosh", "sin"));
  if (name == "cosh") return all.complex(product("cosh", "cos"), product("sinh", "sin"));
  const id size = call(all, "abs", {z});
  if (name == "log") return all.complex(call(all, "log", {size}), argument(all, z));
  if (name != "pow" && name != "sqrt") throw parse_error(text(name, " takes no complex value"));
  const id exponent = name == "pow" ? given[1] : all.number(0.5);
  if (all[exponent].is_compound()) {
    const id logarithm = all.complex(call(all, "log", {size}), argument(all, z));
    return call(all, "exp", {all.multiply(exponent, logarithm)});
  }
  const id turn = all.complex(all.number(0), all.multiply(exponent, argument(all, z)));
  return all.multiply(power(all, size, exponent), call(all, "exp", {turn}));
}

id complex_operation(terms& all, operation kind, operand_list operands, int which) {
  const id a = operands.front();
  const id b = operands.back();
  // Those from `first` on are taken apart, and the others must be real.
  const auto by_parts = [&](std::size_t first, std::size_t count) {
    std::vector<id> real = operands;
    std::vector<id> imaginary = operands;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (k < first || k >= first + count) {
        if (all[operands[k]].is_compound()) throw parse_error("a coefficient here must be real");
        continue;
      }
      real[k] = all.real_part(operands[k]);
      imaginary[k] = all.imaginary_part(operands[k]);
    }
    return all.complex(all.make(kind, real, which), all.make(kind, imaginary, which));
  };
  switch (kind) {
    case operation::negate:
    case operation::add:
    case operation::subtract:
      return by_parts(0, 2);
    case operation::select:
      return by_parts(1, 2);
    case operation::difference:
      if (differences()[which].kind == difference_kind::divergence) return by_parts(0, 3);
      return by_parts(differences()[which].kind == difference_kind::diffusion ? 1 : 0, 1);
    case operation::multiply:
      return all.complex(minus(all, times(all, all.real_part(a), all.real_part(b)),
                               times(all, all.imaginary_part(a), all.imaginary_part(b))),
                         all.add(times(all, all.real_part(a), all.imaginary_part(b)),
                                 times(all, all.imaginary_part(a), all.real_part(b))));
    case operation::divide:
      if (!all[b].is_compound()) return by_parts(0, 1);
      return all.divide(all.multiply(a, conjugate(all, b)), squared_modulus(all, b));
    case operation::function:
      return complex_function(all, primitives()[which].name, operands);
    default:
      throw parse_error("a complex value cannot stand here: take its real, imag or abs");
  }
}

id dot(terms& all, operand_list given) {
  if (!is_vector(all, given[0]) || !is_vector(all, given[1]))
    throw parse_error("dot takes two vectors, such as grad(u)");
  id sum = all.number(0);
  for (int axis = 0; axis < 3; ++axis)
    sum = all.add(sum, times(all, all[given[0]].operands[axis], all[given[1]].operands[axis]));
  return sum;
}

id vector_operation(terms& all, operation kind, operand_list operands, int which) {
  const bool first = is_vector(all, operands[kind == operation::select ? 1 : 0]);
  const bool last = is_vector(all, operands.back());
  if (kind == operation::function && primitives()[which].name == "abs") {
    id sum = all.number(0);
    for (const id each : all[operands[0]].operands) sum = all.add(sum, squared_modulus(all, each));
    return call(all, "sqrt", {sum});
  }
  const bool is_sum =
      kind == operation::add || kind == operation::subtract || kind == operation::select;
  if (is_sum && first != last) throw parse_error("this mixes a vector and a scalar");
  if (kind == operation::multiply && first && last)
    throw parse_error("two vectors have no product: write dot(a, b)");
  if (!is_sum && kind != operation::negate && kind != operation::multiply &&
      (kind != operation::divide || last))
    throw parse_error("a vector cannot stand here: take its div, its abs, or a dot with another");
  std::vector<id> components;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<id> own = operands;
    for (id& each : own) each = is_vector(all, each) ? all[each].operands[axis] : each;
    components.push_back(kind == operation::multiply ? times(all, own[0], own[1])
                                                     : all.make(kind, own, which));
  }
  return all.make(operation::vector, components);
}

id scalar(const terms& all, id which) {
  if (is_vector(all, which)) throw parse_error("a scalar is needed here, and not a vector");
  return which;
}

id vector_of(terms& all, operand_list given) {
  std::vector<id> components(3, all.number(0));
  std::ranges::transform(given, components.begin(), [&](id each) { return scalar(all, each); });
  return all.make(operation::vector, components);
}

id gradient(terms& all, operand_list given) {
  std::vector<id> components(3);
  for (int axis = 0; axis < 3; ++axis)
    components[axis] = apply(all, difference_kind::gradient, {scalar(all, given[0])}, axis);
  return all.make(operation::vector, components);
}

id divergence(terms& all, operand_list given) {
  if (!is_vector(all, given[0]))
    throw parse_error("div takes a vector, such as grad(u) or vector(vx, vy), and not a scalar");
  return apply(all, difference_kind::divergence, all[given[0]].operands);
}

struct compound_function {
  std::string_view name;
  id (*make)(terms&, operand_list);
  int least = 1;
  int most = 1;
};

constexpr compound_function compound_functions[] = {
    {"real", [](terms& all, operand_list x) { return all.real_part(scalar(all, x[0])); }},
    {"imag", [](terms& all, operand_list x) { return all.imaginary_part(scalar(all, x[0])); }},
    {"conj", [](terms& all, operand_list x) { return conjugate(all, scalar(all, x[0])); }},
    {"arg", [](terms& all, operand_list x) { return argument(all, scalar(all, x[0])); }},
    {"vector", vector_of, 1, 3},
    {"dot", dot, 2, 2},
    {"grad", gradient},
    {"div", divergence}};

}  // namespace

id written_out(terms& all, operation kind, const std::vector<id>& operands, int which) {
  return std::ranges::any_of(operands, [&all](id each) { return is_vector(all, each); })
             ? vector_operation(all, kind, operands, which)
             : complex_operation(all, kind, operands, which);
}

// NOLINTEND(misc-no-recursion)

std::optional<id> call_on_compounds(terms& all, std::string_view name,
                                    const std::vector<id>& given) {
  const auto* found = std::ranges::find(compound_functions, name, &compound_function::name);
  if (found == std::end(compound_functions)) return {};
  check_count(name, given, found->least, found->most);
  return found->make(all, given);
}

std::vector<std::string> compound_function_names() {
  std::vector<std::string> names;
  for (const compound_function& each : compound_functions) names.emplace_back(each.name);
  return names;
}

}  // namespace rhodes::detail::symbolic
