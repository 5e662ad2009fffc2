#include <rhodes/models/composite_covariance.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>
#include <map>

namespace rhodes {
namespace {

using detail::covariance_kind;
using detail::in_quotes;
using detail::require;
using detail::text;
using models::covariance;

constexpr std::array<std::string_view, 8> kind_names{"se", "matern12", "matern32", "matern52",
                                                     "rq", "periodic", "noise",    "constant"};

covariance named(std::string word) {
  for (char& c : word)
    c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  static const std::map<std::string, std::string> others{{"squared-exponential", "se"},
                                                         {"rbf", "se"},
                                                         {"rational-quadratic", "rq"},
                                                         {"white", "noise"}};
  const auto* found = std::find(kind_names.begin(), kind_names.end(),
                                others.contains(word) ? others.at(word) : word);
  require(found != kind_names.end(), "there is no covariance ", in_quotes(word), "; use ",
          covariance::names());
  return covariance(static_cast<covariance_kind>(found - kind_names.begin()));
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

// The scales that starts and bounds are taken from. One that is zero counts as 1.
struct data_scales {
  explicit data_scales(const gaussian_data& data) {
    const int dimensions = data.dimensions();
    for (const double y : data.y)
      variance += (y - data.mean) * (y - data.mean) / std::ssize(data.y);
    if (variance == 0) variance = 1;
    for (int d = 0; d < dimensions; ++d) {
      double low = data.inputs[d];
      double high = low;
      for (std::size_t e = d; e < data.inputs.size(); e += dimensions) {
        low = std::min(low, data.inputs[e]);
        high = std::max(high, data.inputs[e]);
      }
      ranges.push_back(high > low ? high - low : 1);
    }
  }

  double variance = 0;
  std::vector<double> ranges;
};

hyperparameter scaled(const std::string& name, double scale, double start, double low,
                      double high) {
  return {name, scale * start, scale * low, scale * high};
}

// `earlier` counts the lengths before it, each of which starts at a third of the last.
void add_shape(std::vector<hyperparameter>& all, const std::string& stem, covariance_kind kind,
               const data_scales& scales, int earlier) {
  const auto each_input = [&](const char* word, bool has_units, double start, double high) {
    for (std::size_t d = 0; d < scales.ranges.size(); ++d) {
      all.push_back(scaled(text(stem, word, scales.ranges.size() == 1 ? "" : text(d + 1)),
                           has_units ? scales.ranges[d] : 1, start, 1e-6, high));
    }
  };
  const bool periodic = kind == covariance_kind::periodic;
  each_input("length", !periodic, periodic ? 1 : 0.3 * pow(3.0, -std::min(earlier, 4)), 1e4);
  if (periodic) each_input("period", true, 0.1, 1e2);
  if (kind == covariance_kind::rq) all.push_back(scaled(stem + "alpha", 1, 1, 1e-4, 1e6));
}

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
    for (const int number : theirs.size() > 1 && terms_.size() == 1 ? terms_[0] : theirs[0])
      leaves_[number].scaled = false;
    for (const std::vector<int>& own : std::exchange(terms_, {})) {
      for (const std::vector<int>& term : theirs) {
        terms_.push_back(own);
        terms_.back().insert(terms_.back().end(), term.begin(), term.end());
      }
    }
  }
  std::size_t factors = 0;
  for (const std::vector<int>& term : terms_) factors += term.size();
  require(factors <= detail::composite_covariance::most_factors,
          "multiplied out, the covariance has over ", detail::composite_covariance::most_factors,
          " factors, which is the limit");
  return *this;
}

std::string covariance::names() {
  std::string known;
  for (const std::string_view name : kind_names) known += text(known.empty() ? "" : ", ", name);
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

detail::covariance_plan::covariance_plan(const covariance& sum, const gaussian_data& data,
                                         bool in_float) {
  const data_scales scales(data);
  std::array<int, kind_names.size()> seen{};
  std::vector<int> firsts;
  int with_lengths = 0;
  for (const auto& [kind, has_scale] : sum.leaves_) {
    const int number = ++seen.at(static_cast<std::size_t>(kind));
    const std::string stem = text(kind_names.at(static_cast<std::size_t>(kind)),
                                  number > 1 ? text("-", number) : "", ".");
    firsts.push_back(static_cast<int>(hyperparameters.size()));
    // With less noise than this, rounding would decide the likelihood.
    const double least_noise = in_float ? 1e-4 : 1e-8;
    hyperparameters.push_back(
        !has_scale ? scaled(stem + "variance", 1, 1, 1, 1)
        : kind == covariance_kind::noise
            ? scaled(stem + "variance", scales.variance, 0.05, least_noise, 1e2)
            : scaled(stem + "variance", scales.variance, 1.0 / std::ssize(sum.terms_), 1e-10, 1e6));
    if (kind < covariance_kind::noise)
      add_shape(hyperparameters, stem, kind, scales, with_lengths++);
  }
  firsts.push_back(static_cast<int>(hyperparameters.size()));
  const double most =
      in_float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  for (const hyperparameter& each : hyperparameters) {
    require(each.high < most && each.low > 4 / most, "the data are too large or too small for ",
            in_float ? "float" : "double", ", since ", each.name, " would be near ", each.start,
            ": rescale them");
  }
  for (const std::vector<int>& term : sum.terms_) {
    for (const int number : term) {
      function.factors[function.count++] = {sum.leaves_[number].kind, firsts[number],
                                            firsts[term.front()], firsts[term.back() + 1],
                                            number == term.back()};
    }
  }
}

}  // namespace rhodes
