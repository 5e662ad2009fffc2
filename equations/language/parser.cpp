#include <rhodes/equations/language/parser.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/equations/language/tokens.hpp>
#include <rhodes/expressions/functions.hpp>

namespace rhodes::detail::symbolic {
namespace {

// NOLINTBEGIN(misc-no-recursion): `nested` bounds it.

/// A function for each precedence, from the loosest.
class parser {
 public:
  parser(const source_span& written, std::size_t offset, terms& all, vocabulary& names)
      : written_(written), tokens_(tokens_of(written, offset)), all_(all), names_(names) {}

  std::vector<id> whole(bool is_list) {
    try {
      std::vector<id> found = is_list ? list() : std::vector{conditional()};
      if (next().kind != token::form::end) refuse_next("an operator");
      return found;
    } catch (const parse_error& made) {
      written_.refuse(made.what(), blamed_);
    }
  }

 private:
  [[nodiscard]] const token& next() const { return tokens_[place_]; }

  bool take(std::string_view sign) {
    if (next().kind != token::form::sign || next().spelling != sign) return false;
    ++place_;
    return true;
  }

  void expect(std::string_view sign) {
    if (!take(sign)) refuse_next(in_quotes(sign));
  }

  [[noreturn]] void refuse_next(const std::string& wanted) const {
    const token& found = next();
    const bool follows_value = wanted == "an operator" || wanted == "')'";
    const bool starts_value = found.kind == token::form::name || found.spelling == "(";
    written_.refuse(found.kind == token::form::end
                        ? "the expression ends where " + wanted + " should follow"
                        : text(wanted, " should stand here, not ", in_quotes(found.spelling),
                               follows_value && starts_value ? ": a product needs its *" : ""),
                    found.offset);
  }

  id nested(id (parser::*rule)()) {
    if (++names_.nesting > vocabulary::max_nesting) {
      written_.refuse(text("this nests more than ", vocabulary::max_nesting, " deep"),
                      next().offset);
    }
    const id found = (this->*rule)();
    --names_.nesting;
    return found;
  }

  /// A number by `rule`, after which a mistake is that of the sign before it.
  id operand(id (parser::*rule)()) {
    const std::size_t sign = tokens_[place_ - 1].offset;
    const id found = all_.as_number(nested(rule));
    blamed_ = sign;
    return found;
  }

  [[nodiscard]] id truth(id found, std::size_t offset) const {
    if (!all_[found].is_truth())
      written_.refuse("a condition is needed here, such as x > 0", offset);
    return found;
  }

  id condition(id (parser::*rule)()) {
    const std::size_t offset = next().offset;
    return truth(nested(rule), offset);
  }

  std::vector<id> list() {
    std::vector<id> found{nested(&parser::conditional)};
    while (take(",")) found.push_back(nested(&parser::conditional));
    return found;
  }

  id conditional() {
    const std::size_t offset = next().offset;
    const id first = disjunction();
    if (take("?")) {
      const id test = truth(first, offset);
      const id chosen = operand(&parser::conditional);
      expect(":");
      return all_.select(test, chosen, operand(&parser::conditional));
    }
    if (!take("if")) return first;
    const id test = condition(&parser::disjunction);
    expect("else");
    return all_.select(test, all_.as_number(first), operand(&parser::conditional));
  }

  id joined(std::string_view word, operation kind, id (parser::*rule)()) {
    const std::size_t offset = next().offset;
    id found = (this->*rule)();
    while (take(word)) found = all_.make(kind, {truth(found, offset), condition(rule)});
    return found;
  }

  id disjunction() { return joined("or", operation::either, &parser::conjunction); }
  id conjunction() { return joined("and", operation::both, &parser::negation); }

  id negation() {
    if (!take("not")) return comparison();
    return all_.make(operation::opposite, {condition(&parser::negation)});
  }

  // a < b < c means that both hold.
  id comparison() {
    id left = sum();
    id found = -1;
    while (true) {
      const std::string_view sign = next().spelling;
      if (!take("<") && !take("<=") && !take(">") && !take(">=") && !take("==") && !take("!="))
        return found < 0 ? left : found;
      const id right = operand(&parser::sum);
      std::vector<id> sides{all_.as_number(left), right};
      if (sign[0] == '>') std::swap(sides[0], sides[1]);
      const bool orders = sign[0] == '<' || sign[0] == '>';
      id holds = all_.make(!orders            ? operation::equal
                           : sign.size() == 1 ? operation::less
                                              : operation::at_most,
                           sides);
      if (sign == "!=") holds = all_.make(operation::opposite, {holds});
      found = found < 0 ? holds : all_.make(operation::both, {found, holds});
      left = right;
    }
  }

  id sum() {
    id found = product();
    while (true) {
      const bool adds = take("+");
      if (!adds && !take("-")) return found;
      found = all_.make(adds ? operation::add : operation::subtract,
                        {all_.as_number(found), operand(&parser::product)});
    }
  }

  id product() {
    id found = signed_power();
    while (true) {
      const std::string_view sign = next().spelling;
      if (!take("*") && !take("/") && !take("%")) return found;
      const id left = all_.as_number(found);
      const id right = operand(&parser::signed_power);
      found = sign == "*"   ? all_.multiply(left, right)
              : sign == "/" ? all_.divide(left, right)
                            : remainder(all_, left, right);
    }
  }

  // -x^2 is -(x^2), and a^b^c is a^(b^c).
  id signed_power() {
    if (take("-")) return all_.negate(operand(&parser::signed_power));
    if (take("+")) return operand(&parser::signed_power);
    const id base = atom();
    if (take("²")) return power(all_, all_.as_number(base), all_.number(2));
    if (take("³")) return power(all_, all_.as_number(base), all_.number(3));
    if (!take("^")) return base;
    const id exponent = operand(&parser::signed_power);
    return power(all_, all_.as_number(base), exponent);
  }

  id atom() {
    const token first = next();
    if (take("(")) {
      const id inner = nested(&parser::conditional);
      expect(")");
      return inner;
    }
    if (first.kind != token::form::number && first.kind != token::form::name)
      refuse_next("a value");
    ++place_;
    blamed_ = first.offset;
    if (first.is_imaginary) return all_.complex(all_.number(0), all_.number(first.value));
    if (first.kind == token::form::number) return all_.number(first.value);
    if (!take("(")) return names_.value_of(first.spelling);
    std::vector<id> arguments = list();
    expect(")");
    blamed_ = first.offset;
    return names_.call(first.spelling, std::move(arguments));
  }

  const source_span& written_;
  std::vector<token> tokens_;
  terms& all_;
  vocabulary& names_;
  std::size_t place_ = 0;
  std::size_t blamed_ = 0;
};

// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<id> parse_list(const source_span& written, std::size_t offset, terms& all,
                           vocabulary& names) {
  return parser(written, offset, all, names).whole(true);
}

id parse(const source_span& written, terms& all, vocabulary& names) {
  return parser(written, 0, all, names).whole(false).front();
}

}  // namespace rhodes::detail::symbolic
