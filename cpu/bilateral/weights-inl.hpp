// The weight of a pair of pixels. Both Gaussians fold into one power of 2, which is as accurate as a GPU's
// instruction.
#if defined(FAIRSPEED_BILATERAL_WEIGHTS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_BILATERAL_WEIGHTS
#undef FAIRSPEED_BILATERAL_WEIGHTS
#else
#define FAIRSPEED_BILATERAL_WEIGHTS
#endif

#include <hwy/highway.h>

#include <cmath>

#include "cpu/runtime/exp2-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::bilateral::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<hn::ScalableTag<float>>;

// A `Tap` is one place in the window, and `weight` gives 2^(nearness - difference²) there. Subnormal products
// would be slow, so it needs a living `NoSubnormals`.

#if HWY_TARGET == HWY_AVX3
/// Flushes them to zero, as a GPU does.
class NoSubnormals {
 public:
  NoSubnormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON); }
  ~NoSubnormals() { _mm_setcsr(before_); }
  NoSubnormals(const NoSubnormals&) = delete;
  NoSubnormals& operator=(const NoSubnormals&) = delete;

 private:
  unsigned before_ = _mm_getcsr();
};

/// The exponent is split into whole 32nds and a rest. One instruction scales by their whole part, and one
/// looks their fraction up in two registers. The rest lies within 1/64 of kVertex, where 2^rest is
/// within 1.3e-7 of the parabola kFactor × (rest² + kFloor).
class Tap {
 public:
  Tap() = default;
  explicit Tap(float nearness) {
    double power = nearness < -120 ? 0 : kFactor * std::exp2(double{nearness});
    for (float& entry : powers_) {
      entry = static_cast<float>(power);
      power *= std::exp2(1.0 / 32);
    }
  }

  HWY_INLINE Vector weight(Vector difference) const {
    const Vector shifted = hn::NegMulAdd(difference, difference, hn::Set(kFloats, kRounder - kVertex));
    const Vector steps = hn::Sub(shifted, hn::Set(kFloats, kRounder));
    const Vector rest = hn::MulAdd(difference, difference, steps);
    const __m512 fraction = _mm512_permutex2var_ps(_mm512_load_ps(powers_), _mm512_castps_si512(shifted.raw),
                                                   _mm512_load_ps(powers_ + 16));
    return hn::Mul(hn::MulAdd(rest, rest, hn::Set(kFloats, kFloor)),
                   Vector{_mm512_maskz_scalef_ps(0xffff, fraction, steps.raw)});
  }

 private:
  /// Adding this leaves the nearest number of 32nds in the low bits.
  static constexpr float kRounder = 0x1.8p18f;
  static constexpr float kVertex = 1.4375f;
  static constexpr float kFloor = 2.08126003f;
  static constexpr double kFactor = 0.653020441;

  alignas(64) float powers_[32];
};
#else
/// There are none, since no weight is below 2^-64.
struct NoSubnormals {};

struct Tap {
  float nearness;

  HWY_INLINE Vector weight(Vector difference) const {
    const Vector exponent = hn::NegMulAdd(difference, difference, hn::Set(kFloats, nearness));
    return cpu::HWY_NAMESPACE::exp2(hn::Max(exponent, hn::Set(kFloats, -64)));
  }
};
#endif

}  // namespace fairspeed::bilateral::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
