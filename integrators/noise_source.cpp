#include <rhodes/integrators/noise_source.hpp>

#include <rhodes/rhs/parts.hpp>

#include <bit>
#include <cmath>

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

}  // namespace

template <real T>
noise_source<T>::noise_source(const rhs<T>& model, const solve_options& options)
    : context_(model.context()),
      seed_(options.seed),
      dt_(abs(options.dt.value_or(0))),
      strength_(options.noise.value_or(1) / sqrt(model.layout().site_volume)),
      needs_area_(options.method == method::sra1),
      of_field_(context_,
                std::vector<T>(options.noise_by_field.begin(), options.noise_by_field.end())) {
  const layout& shape = model.layout();
  common_ = {.of_field = of_field_.size() > 0 ? of_field_.data() : nullptr,
             .sites = shape.sites,
             .site_values = shape.sites * std::ssize(shape.fields),
             .links = shape.links};
  if (shape.part) common_.numbers = shape.part->values.on(context_, numbers_);
}

template <real T>
void noise_source<T>::number_members(index_t first, const std::vector<double>& factors) {
  of_member_ = {context_, std::vector<T>(factors.begin(), factors.end())};
  common_.first.member = first;
  common_.of_member = factors.empty() ? nullptr : of_member_.data();
}

template <real T>
step_noise<T> noise_source<T>::on(const time_grid& grid) const {
  step_noise<T> noise = common_;
  noise.first = address_at(seed_, grid.origin, dt_);
  noise.first.member = common_.first.member;
  // A short step turns the whole step's (xi, eta), which puts its end on the Brownian bridge.
  const double share = min(grid.dt / dt_, 1);
  const vec<double, 2> increment{sqrt(share), sqrt(1 - share)};
  const vec<double, 2> area{-increment[1], increment[0]};
  // SRA1 (Roessler, 2010) also weighs the area under the path, whose own part is eta / sqrt(12).
  const double of_area[] = {1 / sqrt(3.0), -1 / sqrt(12.0)};
  for (int s = 0; s < most_noisy_stages; ++s) {
    const auto weights =
        strength_ / sqrt(grid.dt) * (increment + (needs_area_ ? of_area[s] : 0) * area);
    for (int k = 0; k < 2; ++k) noise.weights[s][k] = static_cast<T>(weights[k]);
  }
  noise.draws = needs_area_ || share < 1 ? 2 : 1;
  return noise;
}

template class noise_source<float>;
template class noise_source<double>;

}  // namespace rhodes::detail
