#include <rhodes/equations/recording/loss_source.hpp>

#include <rhodes/core/jit/jit_module.hpp>
#include <rhodes/equations/language/parser.hpp>
#include <rhodes/expressions/codegen.hpp>
#include <rhodes/expressions/functions.hpp>
#include <rhodes/integrators/recorder/loss.hpp>

#include <algorithm>
#include <numbers>

namespace rhodes::detail {
namespace {

using namespace symbolic;

class loss_names final : public vocabulary {
 public:
  id value_of(std::string_view name) override {
    if (name == "pi" || name == "π") return all.number(std::numbers::pi);
    const auto number = std::ranges::find(names, name) - names.begin();
    if (number == max_loss_operands)
      throw parse_error(text("a loss can use ", max_loss_operands, " names"));
    if (number == std::ssize(names)) names.emplace_back(name);
    return all.name({role::variable, static_cast<int>(number)});
  }
  id call(std::string_view name, std::vector<id> arguments) override {
    const std::optional<id> made = call_any(all, name, std::move(arguments));
    if (made && (all[*made].uses & neighbours) == 0) return *made;
    throw parse_error(text("a loss cannot call ", name, ": give that a name under [definitions]"));
  }

  terms all;
  std::vector<std::string> names;
};

}  // namespace

written_loss compile_loss(const context& ctx, const std::string& words, bool in_float) {
  const source_span written{words,
                            std::make_shared<const source_text>(source_text{"the loss", words})};
  loss_names found;
  const id root = found.all.as_number(parse(written, found.all, found));
  if (found.all[root].is_compound() || found.names.empty())
    written.refuse("a loss is a real scalar that depends on the model");
  function_body body(found.all, false,
                     {[](symbol name) { return text("values[", name.index, "]"); }}, {&root, 1});
  const std::string source = text(
      "#include <rhodes/expressions/logarithms.hpp>\nusing namespace rhodes;\n"
      "using namespace rhodes::detail;\nusing R = double;\nusing T = double;\n"
      "struct E {\n  static constexpr int count = ",
      found.names.size(), ";\n  RHODES_INLINE static T term(const T* values) {\n",
      body.returning({&root, 1}), "  }\n};\n");
  return {found.names, jit_modules::lasting()
                           .of(ctx, source)
                           .loop("integrators/recorder/loss.hpp",
                                 text("adding_loss<E, ", in_float ? "float" : "double", ">"))};
}

}  // namespace rhodes::detail
