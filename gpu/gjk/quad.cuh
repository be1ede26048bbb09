// What the distance kernels share: hulls packed four vertices at a time, and a pair's two halves.
#pragma once

#include "workloads/gjk/kernels/scalar.hpp"

namespace fairspeed::gjk::scalar {

inline constexpr unsigned kWholeWarp = 0xffffffff;

/// Four vertices. A hull is stored in tiles: a row of x, one of y and one of z, with a float4 for each lane.
struct Quad {
  __device__ float4 heights(const Vec& direction) const {
    return {dot({x.x, y.x, z.x}, direction), dot({x.y, y.y, z.y}, direction), dot({x.z, y.z, z.z}, direction),
            dot({x.w, y.w, z.w}, direction)};
  }

  /// Comparing whole quads halves the compares and selects, which issue at half the rate of the arithmetic.
  __device__ float least_height(const Vec& direction) const {
    const float4 h = heights(direction);
    return fminf(fminf(h.x, h.y), fminf(h.z, h.w));
  }

  /// `place` is that of `x` among the hull's float4s. The Corner's vertex is the bits of a place among its
  /// floats.
  __device__ Corner lowest(const Vec& direction, int place) const {
    const float4 h = heights(direction);
    const auto corner = [&](const Vec& point, int i) { return Corner{point, __int_as_float(4 * place + i)}; };
    return select(fminf(h.x, h.y) <= fminf(h.z, h.w),
                  select(h.x <= h.y, corner({x.x, y.x, z.x}, 0), corner({x.y, y.y, z.y}, 1)),
                  select(h.z <= h.w, corner({x.z, y.z, z.z}, 2), corner({x.w, y.w, z.w}, 3)));
  }

  float4 x, y, z;
};

/// Adds the vector of the lane that has the pair's other hull. Never fused with a multiply, so that both get
/// the same sum.
__device__ inline Vec join(const Vec& own, int lanes_apart) {
  const auto sum = [&](float part) {
    return __fadd_rn(part, __shfl_xor_sync(kWholeWarp, part, lanes_apart));
  };
  return {sum(own.x), sum(own.y), sum(own.z)};
}

}  // namespace fairspeed::gjk::scalar
