// Compositing with no look-up. The transfer table is a sum of ramps, one from each knot to the next. A ray
// sums how far up each ramp its samples are, and turns those sums into a colour only at its end.
#pragma once

#include "workloads/raycast/kernels/ray.hpp"

namespace fairspeed::raycast {

struct Ramps {
  static constexpr int kCount = kKnots - 1;

  FAIRSPEED_HOST_DEVICE static constexpr float value_at(float knot) { return knot / kCount; }

  /// The scene's transfer table is in host memory.
  static Ramps of(const Scene& scene) {
    Ramps ramps{.last_clear_value = value_at(scene.last_clear_knot())};
    for (int knot = 0; knot < kCount; ++knot) ramps.rises[knot] = scene.slope(knot);
    return ramps;
  }

  std::array<Colour, kCount> rises;
  float last_clear_value = 0;
};

/// What a ray has gathered so far.
struct Exposure {
  /// For a sample whose `value` is on one of the first `kReached` ramps.
  template <int kReached>
  FAIRSPEED_HOST_DEVICE void add(const Ramps& ramps, float value) {
    float opacity = 0;
    for (int ramp = 0; ramp < kReached; ++ramp) {
      const float height = saturate(value * Ramps::kCount - static_cast<float>(ramp));
      weights[ramp] += transmittance * height;
      opacity += height * ramps.rises[ramp].opacity;
    }
    transmittance -= transmittance * opacity;
    if (transmittance < kCutoff) transmittance = 0;
  }

  FAIRSPEED_HOST_DEVICE Colour light(const Ramps& ramps) const {
    Colour sum;
    for (int ramp = 0; ramp < Ramps::kCount; ++ramp) sum = sum.plus(weights[ramp], ramps.rises[ramp]);
    return sum;
  }

  FAIRSPEED_HOST_DEVICE static float saturate(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    return fminf(fmaxf(value, 0), 1);
#endif
  }

  float transmittance = 1;
  std::array<float, Ramps::kCount> weights{};
};

}  // namespace fairspeed::raycast
