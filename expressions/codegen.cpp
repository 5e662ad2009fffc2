#include <rhodes/expressions/codegen.hpp>

#include <rhodes/expressions/functions.hpp>

#include <array>
#include <charconv>
#include <cmath>

namespace rhodes::detail::symbolic {
namespace {

constexpr const char* type_names[] = {"R", "double", "T"};

const char* sign_of(operation kind) {
  switch (kind) {
    case operation::add:
      return " + ";
    case operation::subtract:
      return " - ";
    case operation::multiply:
      return " * ";
    case operation::divide:
      return " / ";
    case operation::less:
      return " < ";
    case operation::at_most:
      return " <= ";
    case operation::equal:
      return " == ";
    case operation::both:
      return " && ";
    default:
      return " || ";
  }
}

}  // namespace

function_body::function_body(const terms& all, bool in_float, spelling names,
                             std::span<const id> roots)
    : all_(all), in_float_(in_float), names_(std::move(names)) {
  for (const id each : all.within(roots)) {
    if (is_call(all[each], "sin") || is_call(all[each], "cos")) ++turned_[all[each].operands[0]];
  }
}

void function_body::know(id which, const std::string& code) {
  if (type_of(which, type::plain) == type::scalar) known_[{which, type::scalar}] = code;
}

function_body::type function_body::type_of(id which, type context) const {
  if ((all_[which].uses & names_.varying) != 0) return type::scalar;
  const bool is_wide = (all_[which].uses & roles(role::time)) != 0 || context == type::wide;
  return is_wide && in_float_ ? type::wide : type::plain;
}

// NOLINTBEGIN(misc-no-recursion): a term's depth is bounded.

std::string function_body::as(id which, type wanted) {
  const type own = type_of(which, wanted);
  std::string code = natural(which, wanted);
  if (own == wanted) return code;
  if (own == type::wide) code = text("R(", code, ")");
  return wanted == type::scalar ? text("T(", code, ")") : code;
}

std::string function_body::natural(id which, type context) {
  const type own = type_of(which, context);
  if (const auto found = known_.find({which, own}); found != known_.end()) return found->second;
  const std::string code = code_of(which, own);
  const std::string name = text("v", which, own == type::wide ? "w" : "");
  add(text("const ", all_[which].is_truth() ? "bool" : type_names[static_cast<int>(own)], " ", name,
           " = ", code, ";"));
  return known_[{which, own}] = name;
}

std::string function_body::call_of(const term& made, type own) {
  const std::string first = as(made.operands[0], own);
  const bool is_sine = is_call(made, "sin");
  if ((is_sine || is_call(made, "cos")) && turned_[made.operands[0]] == 2) {
    const auto [pair, is_new] = pairs_.try_emplace(
        {made.operands[0], own}, text("turn", made.operands[0], "_", pairs_.size()));
    if (is_new) add(text("const auto ", pair->second, " = rhodes::sincos(", first, ");"));
    return pair->second + (is_sine ? "[0]" : "[1]");
  }
  const std::string second = made.operands.size() > 1 ? ", " + as(made.operands[1], own) : "";
  return text("rhodes::", primitives()[made.which].name, "(", first, second, ")");
}

std::string function_body::code_of(id which, type own) {
  const term& made = all_[which];
  const auto truth = [&](int k) { return natural(made.operands[k], type::plain); };
  // A dual number works with a plain one, which saves the work on zero derivatives.
  const auto number = [&](int k) {
    const id operand = made.operands[k];
    return as(operand, own == type::scalar && type_of(operand, own) != own ? type::plain : own);
  };
  switch (made.kind) {
    case operation::number:
      require(own == type::wide || !in_float_ || made.value == 0 ||
                  std::isnormal(static_cast<float>(made.value)),
              "the model's number ", made.value,
              " is out of range in f32: use f64, or other units");
      return exactly(made.value);
    case operation::name:
      if (made.name.is == role::nodes) return "nodes";
      if (made.name.is == role::parameter && own != type::scalar) return member(made.name.index);
      if (made.name.is == role::delayed) return names_.of_operator(*this, which);
      return names_.of_name(made.name);
    case operation::negate:
      return "-" + number(0);
    case operation::function:
      return call_of(made, own);
    case operation::lookup: {
      const std::string place = as(made.operands[1], own);
      return text(member(all_[made.operands[0]].name.index), ".template at<interpolation(",
                  made.which, ")>(", place, column_of(made), ")");
    }
    case operation::difference:
      return names_.of_operator(*this, which);
    case operation::select: {
      const std::string test = truth(0);
      const std::string chosen = as(made.operands[1], own);
      return text(test, " ? ", chosen, " : ", as(made.operands[2], own));
    }
    case operation::opposite:
      return "!" + truth(0);
    default: {
      const bool joins = made.kind == operation::both || made.kind == operation::either;
      const std::string left = joins ? truth(0) : number(0);
      return text(left, sign_of(made.kind), joins ? truth(1) : number(1));
    }
  }
}

// NOLINTEND(misc-no-recursion)

std::string function_body::column_of(const term& lookup) const {
  const term& column = all_[lookup.operands[2]];
  return column.kind == operation::name ? ", " + names_.of_name(column.name) : "";
}

std::string function_body::returning(std::span<const id> results) {
  std::string listed;
  for (const id each : results) listed += (listed.empty() ? "" : ", ") + value(each);
  return text(statements_, "    return ",
              results.empty()       ? "T(0)"
              : results.size() == 1 ? listed
                                    : "{{" + listed + "}}",
              ";\n");
}

std::string exactly(double value) {
  std::array<char, 32> digits{};
  char* after =
      std::to_chars(digits.begin(), digits.end(), std::abs(value), std::chars_format::hex).ptr;
  return text(value < 0 ? "-0x" : "0x", std::string_view(digits.begin(), after));
}

std::string value_type(std::size_t count) { return count <= 1 ? "T" : text("vec<T, ", count, ">"); }

std::string element(const char* argument, int index) {
  return text("part(", argument, ", ", index, ")");
}

}  // namespace rhodes::detail::symbolic
