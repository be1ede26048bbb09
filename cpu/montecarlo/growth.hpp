// What the steps do to a price, as far as that is the same for every path.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "workloads/montecarlo/kernels/path.hpp"

namespace fairspeed::montecarlo {

struct Growth {
  /// The first term that the series leaves out is below this even for the largest draw, which comes once in
  /// 2^32. At four standard deviations it is below f32's last place.
  static constexpr double kNegligible = 0x1p-19;

  /// What the drift alone has made of the spot price after each step.
  std::vector<float> drifted;
  /// A draw z of radius sqrt(-log2 u) adds z times this polynomial of z to a price of 1. The highest power
  /// comes first.
  std::vector<float> series;

  explicit Growth(const MonteCarlo& problem) {
    const Walk walk = Walk::in_base_e(problem);
    for (int step = 1; step <= walk.steps; ++step)
      drifted.push_back(std::exp(walk.drift * static_cast<float>(step)));
    const double spread = walk.spread * std::sqrt(2 * std::numbers::ln2);
    const double largest = std::sqrt(-std::log2(uniform(0)));
    double term = spread;
    for (int power = 1; term * std::pow(largest, power) > kNegligible; ++power) {
      series.push_back(static_cast<float>(term));
      term *= spread / (power + 1);
    }
    std::ranges::reverse(series);
  }

  int steps() const { return static_cast<int>(drifted.size()); }
};

}  // namespace fairspeed::montecarlo
