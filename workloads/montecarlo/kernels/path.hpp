// One path: its terms in f32, and the textbook way to follow it.
#pragma once

#include <cmath>
#include <numbers>

#include "workloads/montecarlo/kernels/philox.hpp"
#include "workloads/montecarlo/montecarlo.hpp"

namespace fairspeed::montecarlo {

struct Payoffs {
  float european = 0;
  float asian = 0;
};

/// A step adds `drift + spread * z` to the logarithm of the price, where z is a normal draw.
struct Walk {
  int steps;
  float drift;
  float spread;

  static Walk in_base_e(const MonteCarlo& problem) { return scaled(problem, 1, 1); }
  /// For the hardware's own exponential, and a polynomial's.
  static Walk in_base_2(const MonteCarlo& problem) {
    return scaled(problem, std::numbers::log2e, std::numbers::log2e);
  }
  /// The same, where the radius of z is sqrt(-log2 u), without its constant factor.
  static Walk all_in_base_2(const MonteCarlo& problem) {
    return scaled(problem, std::numbers::log2e, std::sqrt(2 * std::numbers::log2e));
  }

  /// From the last price and the sum of all prices, in units of the spot price.
  FAIRSPEED_HOST_DEVICE Payoffs payoffs(float last, float total) const {
    constexpr float kUnit = kSpot;
    constexpr float kPaid = kStrike;
    return {fmaxf(last * kUnit - kPaid, 0), fmaxf(total * (kUnit / static_cast<float>(steps)) - kPaid, 0)};
  }

 private:
  static Walk scaled(const MonteCarlo& problem, double drift_unit, double spread_unit) {
    const double years = 1 / static_cast<double>(problem.steps);
    return {static_cast<int>(problem.steps),
            static_cast<float>(drift_unit * (kRate - kVolatility * kVolatility / 2) * years),
            static_cast<float>(spread_unit * kVolatility * std::sqrt(years))};
  }
};

/// Never 0, so that its logarithm is finite. It may round to 1.
FAIRSPEED_HOST_DEVICE inline float uniform(std::uint32_t word) {
  return static_cast<float>(word) * 0x1p-32f + 0x1p-33f;
}

/// Box and Muller's transform.
FAIRSPEED_HOST_DEVICE inline std::array<float, kGroupSteps> normals(const Words& words) {
  std::array<float, kGroupSteps> z{};
  for (int i = 0; i < kGroupSteps; i += 2) {
    const float radius = sqrtf(-2 * logf(uniform(words[i])));
    const float angle = 2 * std::numbers::pi_v<float> * uniform(words[i + 1]);
    z[i] = radius * sinf(angle);
    z[i + 1] = radius * cosf(angle);
  }
  return z;
}

/// `walk` is in base e.
FAIRSPEED_HOST_DEVICE inline Payoffs follow_path(const Walk& walk, Key key, std::uint32_t path) {
  float log_price = 0;
  float total = 0;
  for (int step = 0; step < walk.steps; step += kGroupSteps) {
    const auto z = normals(philox({static_cast<std::uint32_t>(step / kGroupSteps), 0, path, 0}, key));
    for (int i = 0; i < kGroupSteps && step + i < walk.steps; ++i) {
      log_price += walk.drift + walk.spread * z[i];
      total += expf(log_price);
    }
  }
  return walk.payoffs(expf(log_price), total);
}

}  // namespace fairspeed::montecarlo
