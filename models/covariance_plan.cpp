// The names, starts and bounds that a built-in covariance takes from the data.
#include <rhodes/models/covariance_plan.hpp>

#include <rhodes/rhs/gaussian/spacing.hpp>

#include <complex>
#include <limits>
#include <numbers>

namespace rhodes::detail {
namespace {

hyperparameter scaled(const std::string& name, double scale, double start, double low,
                      double high) {
  return {name, scale * start, scale * low, scale * high};
}

std::vector<double> log_spaced(double low, double high, int count = 200) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = low * pow(high / low, (i + 0.5) / count);
  return values;
}

std::vector<double> without_trend(const input_spacing& along, std::vector<double> y) {
  const auto count = static_cast<double>(y.size());
  const double centre = std::reduce(along.places.begin(), along.places.end()) / count;
  const double level = std::reduce(y.begin(), y.end()) / count;
  double rise = 0;
  double run = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double x = (along.places[i] - centre) / along.span;
    rise += x * (y[i] - level);
    run += x * x;
  }
  for (std::size_t i = 0; i < y.size() && run > 0; ++i)
    y[i] -= level + rise / run * (along.places[i] - centre) / along.span;
  return y;
}

// The highest peaks of the periodogram, the highest first, among periods that repeat in the data.
std::vector<double> strongest_periods(const input_spacing& along,
                                      const std::vector<double>& given) {
  constexpr int per_cycle = 8;
  constexpr std::size_t max_peaks = 4;
  const std::vector<double> y = without_trend(along, given);
  const int last = static_cast<int>(std::min(per_cycle * along.span / (2 * along.gap), 16384.0));
  std::vector<std::complex<double>> sums(last + 2);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const auto turn = std::polar(
        1.0, 2 * std::numbers::pi / per_cycle * (along.places[i] - along.middle) / along.span);
    std::complex<double> term = y[i];
    for (auto& sum : sums) sum += std::exchange(term, term * turn);
  }
  std::vector<std::pair<double, double>> peaks;
  for (int k = 3 * per_cycle / 2; k <= last; ++k) {
    if (norm(sums[k]) > std::max(norm(sums[k - 1]), norm(sums[k + 1])))
      peaks.emplace_back(norm(sums[k]), along.span * per_cycle / k);
  }
  std::sort(peaks.rbegin(), peaks.rend());
  std::vector<double> periods;
  for (std::size_t i = 0; i < peaks.size() && i < max_peaks; ++i)
    periods.push_back(peaks[i].second);
  return periods;
}

// `earlier` counts the lengths before it, each of which starts at a third of the last.
hyperparameter length_along(const std::string& name, const input_spacing& along, int dimensions,
                            int earlier) {
  // With more inputs, an observation's nearest neighbour is further away.
  const double nearest = along.span * pow(along.gap / along.span, 1.0 / dimensions);
  return {.name = name,
          .start = 0.3 * pow(3.0, -std::min(earlier, 4)) * along.span,
          .low = std::min(1e-6 * along.span, 1e-2 * along.gap),
          .high = 1e4 * along.span,
          .likely = log_spaced(nearest, 2 * along.span)};
}

// On a grid, every period below two gaps is an alias of one above.
hyperparameter period_along(const std::string& name, const input_spacing& along,
                            const std::vector<double>& y) {
  hyperparameter period{.name = name,
                        .start = std::max(along.span / 10, 2 * along.gap),
                        .low = along.is_regular ? 2 * along.gap : along.gap / 100,
                        .high = 1e2 * along.span,
                        .likely = log_spaced(2 * along.gap, 2 * along.span, 24)};
  const std::vector<double> peaks = strongest_periods(along, y);
  for (std::size_t i = 0; i < peaks.size(); ++i)
    period.likely.insert(period.likely.end(), 24 >> i, peaks[i]);
  if (peaks.empty()) return period;
  period.start = std::max(peaks[0], period.low);
  period.likely.insert(period.likely.end(), 6, 2 * peaks[0]);  // The peak may be an overtone.
  return period;
}

void add_shape(std::vector<hyperparameter>& all, const std::string& stem, covariance_kind kind,
               const gaussian_data& data, int earlier) {
  const int dimensions = data.dimensions();
  const bool periodic = kind == covariance_kind::periodic;
  const auto name = [&](const char* word, int d) {
    return text(stem, word, dimensions == 1 ? "" : text(d + 1));
  };
  for (int d = 0; d < dimensions; ++d) {
    all.push_back(periodic ? scaled(name("length", d), 1, 1, 1e-6, 1e4)
                           : length_along(name("length", d), {data, d}, dimensions, earlier));
  }
  for (int d = 0; periodic && d < dimensions; ++d)
    all.push_back(period_along(name("period", d), {data, d}, data.y));
  if (kind == covariance_kind::rq) all.push_back(scaled(stem + "alpha", 1, 1, 1e-4, 1e6));
}

// With less noise than the lower bound, rounding would decide the likelihood.
hyperparameter noise_within(const std::string& name, double variance, bool in_float) {
  hyperparameter noise = scaled(name, variance, 0.05, in_float ? 1e-4 : 1e-8, 1e2);
  noise.likely = log_spaced(1e-4 * variance, variance / 2);
  return noise;
}

void require_range(const hyperparameter& each, bool in_float) {
  const double most =
      in_float ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  require(each.high < most && each.low > 4 / most, "the data are too large or too small for ",
          in_float ? "float" : "double", ", since ", each.name, " would be near ", each.start,
          ": rescale them");
}

}  // namespace

covariance_plan::covariance_plan(const models::covariance& sum, const gaussian_data& data,
                                 bool in_float) {
  using variance = models::covariance::variance;
  static_cast<void>(data.dimensions());
  const double of_y = data.mean_square() == 0 ? 1 : data.mean_square();
  std::array<int, covariance_names.size()> seen{};
  std::vector<int> firsts;
  int with_lengths = 0;
  for (const auto& [kind, scale] : sum.leaves_) {
    const int number = ++seen.at(static_cast<std::size_t>(kind));
    const std::string stem = text(covariance_names.at(static_cast<std::size_t>(kind)),
                                  number > 1 ? text("-", number) : "", ".");
    const std::string name = stem + "variance";
    firsts.push_back(static_cast<int>(hyperparameters.size()));
    if (scale != variance::of_y) {
      const double most = scale == variance::one ? 1 : 1e10;
      hyperparameters.push_back({name, 1, 1 / most, most});
    } else if (kind == covariance_kind::noise) {
      hyperparameters.push_back(noise_within(name, of_y, in_float));
    } else {
      hyperparameters.push_back(scaled(name, of_y, 1.0 / std::ssize(sum.terms_), 1e-10, 1e6));
    }
    if (kind < covariance_kind::noise) add_shape(hyperparameters, stem, kind, data, with_lengths++);
  }
  firsts.push_back(static_cast<int>(hyperparameters.size()));
  for (const hyperparameter& each : hyperparameters) require_range(each, in_float);
  for (const std::vector<int>& term : sum.terms_) {
    const bool in_noise = std::any_of(term.begin(), term.end(), [&sum](int number) {
      return sum.leaves_[number].kind == covariance_kind::noise;
    });
    for (const int number : term) {
      function.factors[function.count++] = {sum.leaves_[number].kind, firsts[number],
                                            firsts[term.front()],     firsts[term.back() + 1],
                                            number == term.back(),    in_noise};
    }
  }
}

}  // namespace rhodes::detail
