// Expressions, as one graph in which equal terms are the same term.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace rhodes::detail::symbolic {

/// What is wrong with an expression. A parser adds where.
class parse_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a name stands for.
enum class role {
  time,
  parameter,
  site_parameter,  ///< Of a node or a cell.
  edge_parameter,
  variable,
  edge_variable,
  edge_sum,
  weight,
  degree,
  node,
  nodes,
  position,
  spacing,
  auxiliary,
  reduction,
  distance,
  same,
  input,
  inverse_spacing,
  series,      ///< It stands only in a `lookup`.
  link,        ///< An edge's place in the model's arrays.
  cell_index,  ///< Along an axis, or with the index 3 in the whole grid.
  cell_count,
  cell_volume,
  delayed
};

/// The end of an edge, or the observation of a pair, that a name is read at.
enum class end { none, own, other };

struct symbol {
  role is = role::time;
  int index = 0;
  end at = end::none;

  friend auto operator<=>(const symbol&, const symbol&) = default;
};

/// A set of roles, ends and whether there is an operator.
using uses = unsigned;

template <class... Roles>
constexpr uses roles(Roles... each) {
  return ((uses{1} << static_cast<int>(each)) | ...);
}
inline constexpr uses own_end = 1U << 29;
inline constexpr uses other_end = 1U << 30;
inline constexpr uses neighbours = 1U << 31;
/// What a node has, and so can be read at either end of an edge.
inline constexpr uses of_a_node = roles(role::variable, role::site_parameter, role::node);
/// What differs from cell to cell, and so can be read around one.
inline constexpr uses of_fields =
    roles(role::variable, role::auxiliary, role::site_parameter, role::position);

enum class operation {
  number,
  name,
  negate,
  add,
  subtract,
  multiply,
  divide,
  function,
  difference,  ///< An operator on a grid.
  select,
  lookup,  ///< A series, its argument and its column. `which` is its `interpolation`.
  // These two hold other terms. Operations on them are written out as they are made, so neither
  // is the operand of anything else, but that a vector's components may be complex.
  complex,
  vector,
  // The rest are true or false.
  less,
  at_most,
  equal,
  both,
  either,
  opposite
};

/// A term's place. It follows those of its operands.
using id = int;

struct term {
  operation kind = operation::number;
  std::vector<id> operands{};
  int which = 0;  ///< Of the functions or of the operators.
  double value = 0;
  symbol name{};
  symbolic::uses uses = 0;
  int depth = 1;

  [[nodiscard]] bool is_truth() const { return kind >= operation::less; }
  [[nodiscard]] bool is_compound() const {
    return kind == operation::complex || kind == operation::vector;
  }
};

/// Functions that make a term throw `parse_error` past the limits, and for a number that is not
/// finite.
class terms {
 public:
  static constexpr int max_terms = 100'000;
  static constexpr int max_depth = 2'000;

  [[nodiscard]] const term& operator[](id which) const { return all_[which]; }
  [[nodiscard]] bool is_number(id which, double value) const {
    return all_[which].kind == operation::number && all_[which].value == value;
  }

  id number(double value);
  id name(symbol meaning);
  /// It works out numbers, and drops what changes nothing, such as a factor of 1.
  id make(operation kind, std::vector<id> operands, int which = 0);

  id negate(id a) { return make(operation::negate, {a}); }
  id add(id a, id b) { return make(operation::add, {a, b}); }
  id subtract(id a, id b) { return make(operation::subtract, {a, b}); }
  id multiply(id a, id b) { return make(operation::multiply, {a, b}); }
  id divide(id a, id b) { return make(operation::divide, {a, b}); }
  id less(id a, id b) { return make(operation::less, {a, b}); }
  id select(id condition, id a, id b) { return make(operation::select, {condition, a, b}); }

  id complex(id real, id imaginary) { return make(operation::complex, {real, imaginary}); }
  [[nodiscard]] id real_part(id a) const {
    return all_[a].kind == operation::complex ? all_[a].operands[0] : a;
  }
  id imaginary_part(id a) {
    return all_[a].kind == operation::complex ? all_[a].operands[1] : number(0);
  }

  /// 1 or 0 for a truth.
  id as_number(id a);
  /// With what a node has read at that end. At the other, time is that of a delayed signal.
  id moved_to(id root, end place);
  /// With other terms in the place of some.
  id replaced(id root, std::map<id, id> by);

  /// All that `roots` are made of, operands first.
  [[nodiscard]] std::vector<id> within(std::span<const id> roots) const;
  [[nodiscard]] std::vector<symbol> names_in(id root) const;

 private:
  id intern(term made);
  /// -1 if there is nothing simpler.
  id simplified(const term& made);

  std::deque<term> all_;
  std::map<std::tuple<operation, std::vector<id>, int, double, symbol>, id> known_;
};

}  // namespace rhodes::detail::symbolic
