// Transforms of up to 32 points in one thread's registers. Every index is a constant once loops are unrolled.
#pragma once

#include "gpu/fft/point.cuh"

namespace fairspeed::fft {

template <class P>
__device__ __forceinline__ P times(P a, P b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

/// exp(-2 pi i power / 2^bits), to full precision. That is cheaper here than a table's scattered loads.
template <class P>
__device__ __forceinline__ P root_of_unity(unsigned power, int bits) {
  using Real = decltype(P::x);
  const Real half_turn = __int_as_float((128 - bits) << 23);  // 2^(1 - bits)
  return turned_by(-static_cast<Real>(power) * half_turn);
}

/// Multiplies v[i] by `factor` and by steps[b] for each bit b of i. Going depth first keeps few factors live.
template <int kBits, bool kFactorIsOne, class P>
__device__ __forceinline__ void multiply_by_steps(P* v, P factor, const P* steps) {
  if constexpr (kBits > 0) {
    const P step = steps[kBits - 1];
    multiply_by_steps<kBits - 1, kFactorIsOne>(v, factor, steps);
    multiply_by_steps<kBits - 1, false>(v + (1 << (kBits - 1)), kFactorIsOne ? step : times(factor, step),
                                        steps);
  } else if constexpr (!kFactorIsOne) {
    *v = times(*v, factor);
  }
}

/// Multiplies each of 2^kBits values v[i] by root_of_unity(first + i * step, bits). No factor is more than
/// a few products away from exact roots, so errors do not pile up as in a recurrence.
template <int kBits, bool kFirstIsZero, class P>
__device__ __forceinline__ void twiddle(P* v, unsigned first, unsigned step, int bits) {
  // A sine costs far more in double precision, so there every other step is a square.
  constexpr bool kSquares = sizeof(P) == sizeof(double2);
  P steps[kBits + 1];
#pragma unroll
  for (int b = 0; b < kBits; ++b) {
    steps[b] =
        kSquares && b % 2 == 1 ? times(steps[b & ~1], steps[b & ~1]) : root_of_unity<P>(step << b, bits);
  }
  multiply_by_steps<kBits, kFirstIsZero>(v, kFirstIsZero ? P{} : root_of_unity<P>(first, bits), steps);
}

/// cos(2 pi k / 32), for k from 0 to 16.
template <class Real>
__device__ __forceinline__ constexpr Real cosine32(int k) {
  constexpr Real kQuadrant[] = {1.0,
                                0.98078528040323044913,
                                0.92387953251128675613,
                                0.83146961230254523708,
                                0.70710678118654752440,
                                0.55557023301960222474,
                                0.38268343236508977173,
                                0.19509032201612826785,
                                0.0};
  return k <= 8 ? kQuadrant[k] : -kQuadrant[16 - k];
}

/// Writes the transform of the kSize points in[0], in[kStride], ... to out[0], out[1], ...
template <int kSize, int kStride, class P>
__device__ __forceinline__ void butterfly(const P* in, P* out) {
  using Real = decltype(P::x);
  if constexpr (kSize == 1) {
    *out = *in;
  } else {
    constexpr int kHalf = kSize / 2;
    butterfly<kHalf, 2 * kStride>(in, out);
    butterfly<kHalf, 2 * kStride>(in + kStride, out + kHalf);
#pragma unroll
    for (int k = 0; k < kHalf; ++k) {
      const int angle = k * (32 / kSize);
      const P even = out[k];
      P odd = out[kHalf + k];
      Real scale = 1;
      if (angle == 8) {
        odd = {odd.y, -odd.x};
      } else if (angle != 0) {
        // With the cosine taken out of the root, the whole butterfly is six fused multiply-adds.
        scale = cosine32<Real>(angle);
        const Real tangent = cosine32<Real>(angle < 8 ? 8 - angle : angle - 8) / scale;
        odd = {odd.x + tangent * odd.y, odd.y - tangent * odd.x};
      }
      out[k] = {even.x + scale * odd.x, even.y + scale * odd.y};
      out[kHalf + k] = {even.x - scale * odd.x, even.y - scale * odd.y};
    }
  }
}

}  // namespace fairspeed::fft
