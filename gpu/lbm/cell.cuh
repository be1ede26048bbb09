// One cell's part in a step.
#pragma once

#include "workloads/lbm/lbm.hpp"

namespace fairspeed::lbm {

/// Along one axis of `n` cells, where a value comes from that moves by `c`.
__device__ __forceinline__ int upwind(int at, int c, int n) {
  if (c > 0) return at == 0 ? n - 1 : at - 1;
  if (c < 0) return at == n - 1 ? 0 : at + 1;
  return at;
}

/// Opposite directions share their terms.
__device__ __forceinline__ void collide(float (&f)[kDirections], float omega) {
  const auto times = [](int sign, float value) { return sign == 0 ? -0.0f : sign * value; };
  float density = f[0], jx = -0.0f, jy = -0.0f, jz = -0.0f;  // Adding -0, unlike +0, folds away.
#pragma unroll
  for (int q = 1; q < kDirections; q += 2) {
    density += f[q] + f[q + 1];
    jx += times(direction(q).x, f[q] - f[q + 1]);
    jy += times(direction(q).y, f[q] - f[q + 1]);
    jz += times(direction(q).z, f[q] - f[q + 1]);
  }
  const float spread = 1.5f / density;
  const float base = density - spread * (jx * jx + jy * jy + jz * jz);
  const float keep = 1 - omega;
  f[0] = keep * f[0] + omega * weight<float>(0) * base;
#pragma unroll
  for (int q = 1; q < kDirections; q += 2) {
    const float along = times(direction(q).x, jx) + times(direction(q).y, jy) + times(direction(q).z, jz);
    const float share = omega * weight<float>(q);
    const float even = share * (base + 3 * spread * along * along);
    f[q] = keep * f[q] + (even + 3 * share * along);
    f[q + 1] = keep * f[q + 1] + (even - 3 * share * along);
  }
}

}  // namespace fairspeed::lbm
