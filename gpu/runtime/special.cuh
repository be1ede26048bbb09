// The special function unit's own instructions. CUDA's functions wrap them in code for subnormal numbers.
#pragma once

namespace fairspeed::cuda {

__device__ __forceinline__ float bare_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float bare_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float bare_inverse_root(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace fairspeed::cuda
