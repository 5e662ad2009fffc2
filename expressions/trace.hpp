// The scalar that equations in C++ are traced with. Its arithmetic adds terms to a graph, and it
// has no value that a branch could depend on.
#pragma once

#include <rhodes/core/math.hpp>
#include <rhodes/expressions/graph.hpp>

#include <functional>
#include <initializer_list>
#include <string_view>

namespace rhodes {

class traced_condition;

/// What `T` and the type of the parameters are while equations are traced: see docs/tracing.md.
/// Its operations throw `input_error` for a constant that is not finite, and past the graph's
/// limits.
class traced {
 public:
  static constexpr bool is_traced = true;

  traced(double constant = 0) : constant_(constant) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit operator Number() const {
    static_assert(!sizeof(Number),
                  "a traced value is not a number: keep it as T or auto, and call rhodes::sin and "
                  "the like; or use system_rhs, network_rhs or stencil_rhs, which do not trace");
    return {};
  }

  friend traced operator+(const traced& a) { return a; }
  friend traced operator-(const traced& a) { return make(operation::negate, {a}); }
  friend traced operator+(const traced& a, const traced& b) { return make(operation::add, {a, b}); }
  friend traced operator-(const traced& a, const traced& b) {
    return make(operation::subtract, {a, b});
  }
  friend traced operator*(const traced& a, const traced& b) {
    return make(operation::multiply, {a, b});
  }
  friend traced operator/(const traced& a, const traced& b) {
    return make(operation::divide, {a, b});
  }
  traced& operator+=(const traced& b) { return *this = *this + b; }
  traced& operator-=(const traced& b) { return *this = *this - b; }
  traced& operator*=(const traced& b) { return *this = *this * b; }
  traced& operator/=(const traced& b) { return *this = *this / b; }

  friend traced_condition operator<(const traced& a, const traced& b);
  friend traced_condition operator<=(const traced& a, const traced& b);
  friend traced_condition operator>(const traced& a, const traced& b);
  friend traced_condition operator>=(const traced& a, const traced& b);
  friend traced_condition operator==(const traced& a, const traced& b);
  friend traced_condition operator!=(const traced& a, const traced& b);

  // The rest is internal.
  using terms = detail::symbolic::terms;
  using operation = detail::symbolic::operation;

  traced(terms& all, detail::symbolic::id which) : all_(&all), which_(which) {}
  /// Its term. A constant gets one only now.
  [[nodiscard]] detail::symbolic::id in(terms& all) const;
  static traced make(operation kind, std::initializer_list<traced> operands);
  /// A function or an operator of expressions/functions.hpp.
  static traced call(std::string_view name, std::initializer_list<traced> arguments);
  /// The series that is this parameter, with this `interpolation`.
  static traced looked_up(int input, int how, const traced& x, const traced& column = 0);

 private:
  using builder = std::function<detail::symbolic::id(terms&, std::vector<detail::symbolic::id>)>;
  static traced build(std::initializer_list<traced> operands, const builder& term_of);

  terms* all_ = nullptr;  ///< Null for a constant.
  detail::symbolic::id which_ = -1;
  double constant_ = 0;
};

/// A comparison of traced values, for `rhodes::where`.
class traced_condition {
 public:
  static constexpr bool is_traced = true;

  /// 1 where it holds, and else 0.
  explicit operator traced() const { return choose(1, 0); }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit operator Number() const {
    static_assert(
        !sizeof(Number),
        "traced equations cannot branch on a value: write rhodes::where(condition, a, b); "
        "or use system_rhs, network_rhs or stencil_rhs, which do not trace");
    return {};
  }

  friend traced_condition operator!(const traced_condition& a) {
    return {traced::operation::opposite, {a.truth_}};
  }
  friend traced_condition operator&&(const traced_condition& a, const traced_condition& b) {
    return {traced::operation::both, {a.truth_, b.truth_}};
  }
  friend traced_condition operator||(const traced_condition& a, const traced_condition& b) {
    return {traced::operation::either, {a.truth_, b.truth_}};
  }

  // The rest is internal.
  traced_condition(traced::operation kind, std::initializer_list<traced> operands)
      : truth_(traced::make(kind, operands)) {}
  [[nodiscard]] traced choose(const traced& a, const traced& b) const {
    return traced::make(traced::operation::select, {truth_, a, b});
  }

 private:
  traced truth_;
};

/// What a traced site gives in place of an `int`. It has no arithmetic of its own, since the graph
/// would not divide as whole numbers do: convert it to T.
class traced_integer {
 public:
  explicit traced_integer(const traced& value) : value_(value) {}
  operator traced() const { return value_; }

 private:
  traced value_;
};

}  // namespace rhodes
