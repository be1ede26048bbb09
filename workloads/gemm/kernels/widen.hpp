// Exact conversions of a factor to the type of its sums, in forms that a compiler can vectorise.
#pragma once

#include <cstring>

#include "workloads/gemm/product.hpp"

namespace fairspeed::gemm {

FAIRSPEED_HOST_DEVICE inline float float_of_bits(std::uint32_t bits) {
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
FAIRSPEED_HOST_DEVICE T widen(T value) {
  return value;
}

FAIRSPEED_HOST_DEVICE inline float widen(BFloat16 value) {
  return float_of_bits(std::uint32_t{value.bits} << 16);
}

/// For finite values, which are all that a case holds.
FAIRSPEED_HOST_DEVICE inline float widen(Float16 value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  // A subnormal value is read with the least normal exponent, whose leading 1 is then taken off. Arithmetic
  // on a subnormal float would be slow.
  const std::uint32_t size = value.bits & 0x7fffU;
  const std::uint32_t subnormal = size < 0x400 ? ~0U : 0U;
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  return float_of_bits(sign | ((size << 13) + (112U << 23) + (subnormal & 1U << 23))) -
         float_of_bits(sign | (subnormal & 113U << 23));
#endif
}

}  // namespace fairspeed::gemm
