#include <rhodes/models/covariance_plan.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

namespace rhodes {
namespace {

using detail::covariance_kind;
using detail::covariance_names;
using detail::in_quotes;
using detail::require;
using detail::text;
using models::covariance;

covariance named(std::string word) {
  for (char& c : word)
    c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  static const std::map<std::string, std::string> others{{"squared-exponential", "se"},
                                                         {"rbf", "se"},
                                                         {"rational-quadratic", "rq"},
                                                         {"white", "noise"}};
  const auto* found = std::find(covariance_names.begin(), covariance_names.end(),
                                others.contains(word) ? others.at(word) : word);
  require(found != covariance_names.end(), "there is no covariance ", in_quotes(word), "; use ",
          covariance::names());
  return covariance(static_cast<covariance_kind>(found - covariance_names.begin()));
}

// What has been read at one depth of parentheses.
struct partial_sum {
  std::optional<covariance> sum;
  std::optional<covariance> product;

  void multiply(const covariance& factor) { product = product ? *product * factor : factor; }
  covariance end_term() {
    covariance so_far = sum && product ? *sum + *product : product.value_or(models::constant());
    sum = so_far;
    product.reset();
    return so_far;
  }
};

}  // namespace

covariance& covariance::join(const covariance& other, bool multiplies) {
  const auto shift = static_cast<int>(leaves_.size());
  leaves_.insert(leaves_.end(), other.leaves_.begin(), other.leaves_.end());
  std::vector<std::vector<int>> theirs = other.terms_;
  for (std::vector<int>& term : theirs) {
    for (int& number : term) number += shift;
  }
  if (!multiplies) {
    terms_.insert(terms_.end(), theirs.begin(), theirs.end());
  } else {
    const auto& unitless = theirs.size() > 1 && terms_.size() == 1 ? terms_ : theirs;
    for (const std::vector<int>& term : unitless) {
      const variance least = &term == unitless.data() ? variance::one : variance::ratio;
      for (const int number : term) leaves_[number].scale = std::max(leaves_[number].scale, least);
    }
    for (const std::vector<int>& own : std::exchange(terms_, {})) {
      for (const std::vector<int>& term : theirs) {
        terms_.push_back(own);
        terms_.back().insert(terms_.back().end(), term.begin(), term.end());
      }
    }
  }
  std::size_t factors = 0;
  for (const std::vector<int>& term : terms_) factors += term.size();
  require(factors <= detail::composite_covariance::max_factors,
          "multiplied out, the covariance has over ", detail::composite_covariance::max_factors,
          " factors, which is the limit");
  return *this;
}

std::string covariance::names() {
  std::string known;
  for (const std::string_view name : covariance_names)
    known += text(known.empty() ? "" : ", ", name);
  return known;
}

covariance covariance::parse(std::string_view text) {
  constexpr std::size_t deepest = 16;
  std::vector<partial_sum> open(1);
  bool wants_factor = true;
  std::size_t at = 0;
  const auto expect = [&](bool holds, const char* what) {
    require(holds, "the covariance ", in_quotes(text), " needs ", what, " at ",
            at < text.size() ? in_quotes(text.substr(at)) : "its end");
  };
  constexpr const char* blanks = " \t\r\n";
  for (; (at = text.find_first_not_of(blanks, at)) < text.size(); ++at) {
    const char symbol = text[at];
    if (wants_factor && symbol == '(') {
      require(open.size() <= deepest, "the covariance's parentheses nest over ", deepest, " deep");
      open.emplace_back();
    } else if (wants_factor) {
      const std::string_view word = text.substr(at, text.find_first_of(" \t\r\n+*()", at) - at);
      expect(!word.empty(), "a name");
      open.back().multiply(named(std::string(word)));
      at += word.size() - 1;
      wants_factor = false;
    } else if (symbol == ')' && open.size() > 1) {
      const covariance inner = open.back().end_term();
      open.pop_back();
      open.back().multiply(inner);
    } else {
      expect(symbol == '+' || symbol == '*', "+ or *");
      if (symbol == '+') open.back().end_term();
      wants_factor = true;
    }
  }
  expect(!wants_factor, "a name");
  expect(open.size() == 1, "a closing parenthesis");
  return open.back().end_term();
}

}  // namespace rhodes
