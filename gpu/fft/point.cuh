// CUDA's complex numbers, in either precision.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

namespace fairspeed::fft {

template <class Real>
using PointOf = std::conditional_t<std::is_same_v<Real, float>, float2, double2>;

/// exp(i pi half_turns)
__device__ __forceinline__ float2 turned_by(float half_turns) {
  float2 point;
  sincospif(half_turns, &point.y, &point.x);
  return point;
}

__device__ __forceinline__ double2 turned_by(double half_turns) {
  double2 point;
  sincospi(half_turns, &point.y, &point.x);
  return point;
}

}  // namespace fairspeed::fft
