// Writing terms as C++. `R` is the model's precision, and `T` is the scalar of the function in
// hand, which may be a dual number.
#pragma once

#include <rhodes/core/errors.hpp>
#include <rhodes/expressions/graph.hpp>

#include <functional>
#include <string>

namespace rhodes::detail::symbolic {

class function_body;

/// How one function reads what its terms name.
struct spelling {
  /// For all but plain parameters and `nodes`.
  std::function<std::string(symbol)> of_name;
  /// An operator on a grid or a delayed variable, which may add statements.
  std::function<std::string(function_body&, id)> of_operator{};
  /// What makes a term a T.
  uses varying = roles(role::variable, role::edge_variable, role::edge_sum, role::auxiliary,
                       role::reduction, role::delayed) |
                 neighbours;
};

/// Statements that work out each term once. A term of the time alone is a double, so that it is
/// right late in a run in float.
class function_body {
 public:
  function_body(const terms& all, bool in_float, spelling names, std::span<const id> roots);

  /// The term is at hand as `code`, a T.
  void know(id which, const std::string& code);
  /// As a T.
  std::string value(id which) { return as(which, type::scalar); }
  /// As a double, unless it varies with the state.
  std::string wide_value(id which) { return as(which, type::wide); }
  /// A comma and the whole number that picks a lookup's column; or nothing.
  [[nodiscard]] std::string column_of(const term& lookup) const;
  /// The statements so far, and one that returns a T or a `vec` of these.
  std::string returning(std::span<const id> results);
  void add(const std::string& statement) { statements_ += "    " + statement + "\n"; }
  [[nodiscard]] const std::string& statements() const { return statements_; }

 private:
  enum class type { plain, wide, scalar };

  [[nodiscard]] type type_of(id which, type context) const;
  std::string as(id which, type wanted);
  std::string natural(id which, type context);
  std::string code_of(id which, type own);
  std::string call_of(const term& made, type own);

  const terms& all_;
  bool in_float_;
  spelling names_;
  std::map<id, int> turned_;  ///< How many of sin and cos are taken of a term.
  std::map<std::pair<id, type>, std::string> known_;
  std::map<std::pair<id, type>, std::string> pairs_;
  std::string statements_;
};

/// A number as a literal.
std::string exactly(double value);

/// "T", or a `vec` of them.
std::string value_type(std::size_t count);

/// Element `index` of an argument of such a type.
std::string element(const char* argument, int index);

/// The struct's member for a parameter.
inline std::string member(int parameter) { return text("p", parameter); }

}  // namespace rhodes::detail::symbolic
