#include <rhodes/equations/codegen/source.hpp>

#include <rhodes/equations/language/functions.hpp>
#include <rhodes/equations/language/populations.hpp>

#include <algorithm>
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

// A struct is never empty, so that its size is the same to every compiler.
bool holds_count(const written_model& model) {
  return model.parameters.empty() || (model.used & roles(role::nodes)) != 0;
}

member_type type_of(const parameter& each, family kind) {
  if (each.kind == role::parameter) return member_type::f64;
  if (each.kind == role::edge_parameter) return member_type::per_edge;
  return kind == family::network ? member_type::per_node : member_type::per_cell;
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
      return names_.of_name(made.name);
    case operation::negate:
      return "-" + number(0);
    case operation::function:
      return call_of(made, own);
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

struct_source::struct_source(const written_model& model, bool in_float)
    : model_(model), in_float_(in_float) {
  if (model.family == family::covariance) return;
  constexpr const char* names[] = {"float", "double", "int", "per_node", "per_edge", "per_cell"};
  int number = 0;
  for (const parameter& each : model.parameters)
    add(text(names[static_cast<int>(type_of(each, model.family))], " ", member(number++), ";"));
  if (holds_count(model)) add("double nodes;");
}

void struct_source::add_names(const char* list, std::size_t count) {
  std::string blanks;
  for (std::size_t k = 0; k < count; ++k) blanks += "\"\", ";
  add(text("static constexpr const char* ", list, "[] = {", blanks, "};"));
}

void struct_source::add_function(const std::string& heading, const spelling& names,
                                 std::span<const id> results) {
  add_function(value_type(results.size()), heading + " const",
               body(names, results).returning(results));
}

void struct_source::add_function(const std::string& result, const std::string& heading,
                                 const std::string& statements) {
  add(text("template <class T>\n  RHODES_INLINE ", result, " ", heading, " {\n", statements,
           "  }"));
}

noise_kind struct_source::add_noise(const spelling& names) {
  if (model_.noise.empty()) return noise_kind::none;
  uses all = 0;
  for (const id each : model_.noise) all |= model_.all[each].uses;
  const bool is_additive = (all & roles(role::variable)) == 0;
  add_function(
      text("noise(", is_additive ? "" : value_type(model_.noise.size()) + " state, ", "auto site)"),
      names, model_.noise);
  return is_additive ? noise_kind::additive : noise_kind::multiplicative;
}

std::string struct_source::finish(std::initializer_list<const char*> headers,
                                  const std::string& after) const {
  std::string source = "#include <rhodes/equations/language/logarithms.hpp>\n" + includes_;
  for (const char* each : headers) source += text("#include <rhodes/", each, ">\n");
  source += text("using namespace rhodes;\nusing namespace rhodes::detail;\nusing R = ",
                 in_float_ ? "float" : "double", ";\n\nstruct E {\n", members_,
                 "};\nnamespace rhodes::detail {\nusing generated_equations = E;\n}\n");
  if (model_.family != family::covariance)
    source += text("static_assert(sizeof(E) == ", image_of(model_).bytes.size(), ");\n");
  return source + after;
}

equations_image image_of(const written_model& model, index_t nodes) {
  equations_image image{.bytes = {},
                        .members = {},
                        .angles = model.angles,
                        .populations = populations_in(model),
                        .text_hash = model.text_hash};
  const auto append = [&image](const auto& value) {
    const auto* first = reinterpret_cast<const std::byte*>(&value);
    image.bytes.insert(image.bytes.end(), first, first + sizeof value);
  };
  for (const parameter& each : model.parameters) {
    image.members.push_back({each.name, type_of(each, model.family), image.bytes.size()});
    const double value = each.value.expression < 0 ? 0 : model.all[each.value.expression].value;
    if (each.kind == role::parameter)
      append(value);
    else
      append(site_values(value));
  }
  if (holds_count(model)) append(static_cast<double>(nodes));
  return image;
}

std::vector<std::string> names_of(const std::vector<variable>& variables) {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &variable::name);
  return names;
}

std::vector<std::string> quiet_in(const written_model& model) {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < model.noise.size(); ++k) {
    if (model.all.is_number(model.noise[k], 0)) names.push_back(model.variables[k].name);
  }
  return names;
}

std::vector<id> derivatives_of(const std::vector<variable>& variables) {
  std::vector<id> derivatives(variables.size());
  std::ranges::transform(variables, derivatives.begin(), &variable::derivative);
  return derivatives;
}

}  // namespace rhodes::detail::symbolic
