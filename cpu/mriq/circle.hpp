// Points of the unit circle, for a sine and a cosine by table.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

namespace fairspeed::mriq {

inline constexpr int kPoints = 32;
/// In this unit, the cosine of r steps from one point to the next is close to a constant minus r squared.
inline constexpr double kUnit = 0.0192610933;

/// Cosines and then sines, times kUnit.
inline const auto kCircle = [] {
  std::array<float, std::size_t{2} * kPoints> points{};
  for (int i = 0; i < kPoints; ++i) {
    const double angle = 2 * std::numbers::pi * i / kPoints;
    points[i] = static_cast<float>(kUnit * std::cos(angle));
    points[kPoints + i] = static_cast<float>(kUnit * std::sin(angle));
  }
  return points;
}();

}  // namespace fairspeed::mriq
