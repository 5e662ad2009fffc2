#include <rhodes/io/plots/scale.hpp>

#include <algorithm>
#include <array>
#include <cstdio>

namespace rhodes::detail {

void scale::cover(std::span<const double> values) {
  for (const double value : values) {
    if (!std::isfinite(on_axis(value))) continue;
    low_ = std::min(low_, on_axis(value));
    high_ = std::max(high_, on_axis(value));
  }
}

void scale::widen(double share) {
  if (low_ > high_) low_ = high_ = 0;
  const double size = std::max(std::abs(low_), std::abs(high_));
  const bool is_flat = high_ - low_ <= 1e-13 * size + 1e-300;
  const double margin = !is_flat ? share * high_ - share * low_ : size > 1e-300 ? size / 20 : 1;
  low_ = std::max(low_ - margin, -1.7e308);
  high_ = std::min(high_ + margin, 1.7e308);
}

std::vector<std::pair<double, std::string>> scale::ticks(int wanted) const {
  const double rough = high_ / wanted - low_ / wanted;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = decade * (rough < 1.5 * decade   ? 1
                          : rough < 3.5 * decade ? 2
                          : rough < 7.5 * decade ? 5
                                                 : 10);
  if (logarithmic_) step = std::max(step, 1.0);
  const double size = std::max(std::abs(low_), std::abs(high_));
  const int needed =
      1 + static_cast<int>(std::floor(std::log10(size)) - std::floor(std::log10(step)));
  std::vector<std::pair<double, std::string>> found;
  for (int k = 0; k <= 3 * wanted; ++k) {
    const double mark = (std::ceil(low_ / step - 1e-9) + k) * step + 0.0;
    if (mark > high_ + 1e-9 * step) break;
    const double value = logarithmic_ ? std::pow(10, mark) : mark;
    std::array<char, 32> label{};
    std::snprintf(label.data(), label.size(), "%.*g", std::clamp(needed, 5, 17), value);
    found.emplace_back(place(value), label.data());
  }
  return found;
}

colour shade_of(double place) {
  // Nine even samples of viridis, by N. Smith and S. van der Walt (CC0).
  constexpr std::array<colour, 9> samples{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                          0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  if (!std::isfinite(place)) return 0xcccccc;
  const double at = std::clamp(place, 0.0, 1.0) * 8;
  const int below = std::min(static_cast<int>(at), 7);
  colour mixed = 0;
  for (const int shift : {16, 8, 0}) {
    const double part = std::lerp(samples.at(below) >> shift & 255,
                                  samples.at(below + 1) >> shift & 255, at - below);
    mixed |= static_cast<colour>(std::lround(part)) << shift;
  }
  return mixed;
}

}  // namespace rhodes::detail
