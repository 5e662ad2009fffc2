#include <rhodes/integrators/drivers/noise_source.hpp>

#include <rhodes/rhs/parts.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace rhodes::detail {
namespace {

// Steps of another size, or on a grid that is shifted by part of a step, draw other numbers.
noise_address address_at(std::uint64_t seed, double t, double dt) {
  constexpr double phases = 4096;
  const double step = std::floor(t / dt + 0.5 / phases);
  const auto phase = static_cast<std::uint32_t>(std::lround(std::abs(t / dt - step) * phases));
  int exponent = 0;
  const auto digits = std::bit_cast<std::uint32_t>(static_cast<float>(std::frexp(dt, &exponent)));
  const philox_block key = philox({digits, static_cast<std::uint32_t>(exponent), phase, ~0U}, seed);
  return {.key = std::uint64_t{key[0]} << 32 | key[1], .step = static_cast<index_t>(step)};
}

constexpr int bridge_levels = 16;

// The change in a step's Brownian bridge, scaled to a variance of 1. The bridge is a sum of tents
// over halves of halves of the step (Levy and Ciesielski), so all times within it share one path.
std::vector<bridge_term> bridge_between(double from, double to) {
  std::map<std::uint64_t, double> weights;
  for (const auto& [place, sign] : {std::pair{from, -1}, {to, 1}}) {
    for (int level = 0; level < bridge_levels; ++level) {
      const double scaled = std::ldexp(place, level);
      const double within = scaled - std::floor(scaled);
      // The last level stands for all finer ones.
      const double height =
          level + 1 < bridge_levels ? min(within, 1 - within) : sqrt(within * (1 - within));
      const auto tent = (std::uint64_t{1} << level) - 1 + static_cast<std::uint64_t>(scaled);
      if (height > 0) weights[tent] += sign * height * std::exp2(-0.5 * level);
    }
  }
  double variance = 0;
  for (const auto& [tent, weight] : weights) variance += weight * weight;
  std::vector<bridge_term> terms;
  for (const auto& [tent, weight] : weights) {
    if (weight != 0)
      terms.push_back({tent * 0x9e37'79b9'7f4a'7c15, static_cast<float>(weight / sqrt(variance))});
  }
  return terms;
}

}  // namespace

std::vector<double> noise_factors(const layout& shape, const solve_options& options) {
  if (!options.noise_by_field.empty() || shape.constants.empty()) return options.noise_by_field;
  std::vector<double> factors;
  for (const std::string& field : shape.all_fields())
    factors.push_back(std::ranges::count(shape.constants, field) > 0 ? 0 : 1);
  return factors;
}

template <real T>
noise_source<T>::noise_source(const rhs<T>& model, const solve_options& options)
    : context_(model.context()),
      seed_(options.seed),
      dt_(abs(options.dt.value_or(0))),
      strength_(options.noise.value_or(1) / sqrt(model.layout().site_volume)),
      needs_area_(options.method == method::sra1),
      bridge_(context_, 2 * bridge_levels) {
  const layout& shape = model.layout();
  const std::vector<double> factors = noise_factors(shape, options);
  of_field_ = {context_, std::vector<T>(factors.begin(), factors.end())};
  common_ = {.of_field = of_field_.size() > 0 ? of_field_.data() : nullptr,
             .sites = shape.sites,
             .site_values = shape.sites * std::ssize(shape.fields),
             .links = shape.links};
  if (shape.part) common_.numbers = shape.part->values.on(context_, numbers_);
}

template <real T>
void noise_source<T>::number_members(const member_noise& noise) {
  of_member_ = {context_, std::vector<T>(noise.factors.begin(), noise.factors.end())};
  seeds_ = noise.seeds;
  keys_ = {context_, std::ssize(seeds_)};
  keyed_for_.reset();
  common_.first.member = noise.first_member;
  common_.of_member = noise.factors.empty() ? nullptr : of_member_.data();
  common_.keys = seeds_.empty() ? nullptr : keys_.data();
}

template <real T>
step_noise<T> noise_source<T>::on(const step_part& part) {
  step_noise<T> noise = common_;
  noise.first = address_at(seed_, part.origin, dt_);
  noise.first.step += part.first;
  noise.first.member = common_.first.member;
  if (!seeds_.empty() && std::exchange(keyed_for_, noise.first.key) != noise.first.key) {
    std::vector<std::uint64_t> keys(seeds_.size());
    std::ranges::transform(seeds_, keys.begin(), [&](double seed) {
      return address_at(static_cast<std::uint64_t>(seed), part.origin, dt_).key;
    });
    copy_bytes(context_, keys.data(), keys_.data(), keys.size() * sizeof(std::uint64_t));
    context_.synchronize();
  }
  // A part of a step turns the whole step's (xi, eta), which puts it on the Brownian bridge.
  const double share = min(part.to - part.from, 1);
  if (share < 1) {
    const std::vector<bridge_term> terms = bridge_between(part.from, min(part.to, 1));
    copy_bytes(context_, terms.data(), bridge_.data(), terms.size() * sizeof(bridge_term));
    context_.synchronize();
    noise.bridge = bridge_.data();
    noise.bridge_terms = static_cast<int>(terms.size());
  }
  const vec<double, 2> increment{sqrt(share), sqrt(1 - share)};
  const vec<double, 2> area{-increment[1], increment[0]};
  // SRA1 (Roessler, 2010) also weighs the area under the path, whose own part is eta / sqrt(12).
  const double of_area[] = {1 / sqrt(3.0), -1 / sqrt(12.0)};
  for (int s = 0; s < max_noisy_stages; ++s) {
    const auto weights =
        strength_ / sqrt(share * dt_) * (increment + (needs_area_ ? of_area[s] : 0) * area);
    for (int k = 0; k < 2; ++k) noise.weights[s][k] = static_cast<T>(weights[k]);
  }
  noise.draws = needs_area_ || share < 1 ? 2 : 1;
  return noise;
}

template class noise_source<float>;
template class noise_source<double>;

}  // namespace rhodes::detail
