#pragma once

#include <rhodes/rhs/gaussian/process.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {

/// How the observations lie along one input. If they are all at one place, lengths are 1.
struct input_spacing {
  input_spacing(const gaussian_data& data, int input) {
    const std::size_t dimensions = data.inputs.size() / data.y.size();
    for (std::size_t e = input; e < data.inputs.size(); e += dimensions)
      places.push_back(data.inputs[e]);
    std::vector<double> sorted = places;
    std::sort(sorted.begin(), sorted.end());
    middle = std::midpoint(sorted.front(), sorted.back());
    std::vector<double> gaps;
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i] > sorted[i - 1]) gaps.push_back(sorted[i] - sorted[i - 1]);
    }
    if (gaps.empty()) return;
    std::sort(gaps.begin(), gaps.end());
    span = sorted.back() - sorted.front();
    gap = gaps[(gaps.size() - 1) / 2];
    // Months differ by a tenth.
    is_regular = std::all_of(gaps.begin(), gaps.end(), [this](double each) {
      return std::abs(each / gap - std::max(1.0, std::round(each / gap))) < 0.11;
    });
  }

  std::vector<double> places;  ///< Of each observation.
  double middle = 0;
  double span = 1;
  double gap = 1;           ///< The median between neighbours.
  bool is_regular = false;  ///< Whether they lie on a grid of that gap, perhaps with holes.
};

}  // namespace rhodes::detail
