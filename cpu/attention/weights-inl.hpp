#if defined(FAIRSPEED_CPU_ATTENTION_WEIGHTS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_ATTENTION_WEIGHTS
#undef FAIRSPEED_CPU_ATTENTION_WEIGHTS
#else
#define FAIRSPEED_CPU_ATTENTION_WEIGHTS
#endif

#include <hwy/highway.h>

#include "cpu/runtime/exp2-inl.hpp"
#include "cpu/runtime/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::attention::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = cpu::HWY_NAMESPACE;

using simd::Floats;
constexpr hn::ScalableTag<float> kFloats;
constexpr Index kLanes = simd::kLanesOf<float>;

/// 2^x within 2^-13, which is far finer than bf16. It gives no less than 2^-104, so that its products are
/// normal.
HWY_INLINE Floats weight_of(Floats x) {
  x = hn::Max(x, hn::Set(kFloats, -104));
#if HWY_TARGET == HWY_AVX3
  constexpr int kDown = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
  const Floats power = simd::polynomial(Floats{_mm512_maskz_reduce_ps(0xffff, x.raw, kDown)}, 0.078024521F,
                                        0.22606716F, 0.69583356F, 0.99992520F);
  return Floats{_mm512_maskz_scalef_ps(0xffff, power.raw, x.raw)};
#else
  return simd::exp2(x);
#endif
}

}  // namespace fairspeed::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
