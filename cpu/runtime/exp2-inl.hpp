// A power of 2 as a minimax polynomial, within about 2^-22.
#if defined(FAIRSPEED_CPU_EXP2) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_EXP2
#undef FAIRSPEED_CPU_EXP2
#else
#define FAIRSPEED_CPU_EXP2
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;

/// The highest power comes first.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float leading, Rest... rest) {
  const hn::ScalableTag<float> df;
  Floats sum = hn::Set(df, leading);
  ((sum = hn::MulAdd(sum, x, hn::Set(df, rest))), ...);
  return sum;
}

/// For |x| < 125, or with AVX-512 for any x.
HWY_INLINE Floats exp2(Floats x) {
#if HWY_TARGET == HWY_AVX3
  // One instruction takes the fraction, and one scales by the whole part.
  const Floats fraction{_mm512_reduce_ps(x.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  const Floats power = polynomial(fraction, 0.00187757661f, 0.00898934034f, 0.0558263177f, 0.240153617f,
                                  0.693153073f, 0.999999925f);
  return {_mm512_maskz_scalef_ps(0xffff, power.raw, x.raw)};
#else
  const hn::ScalableTag<float> df;
  const hn::RebindToSigned<decltype(df)> di;
  // Adding this leaves the nearest integer in the low bits.
  const Floats shifter = hn::Set(df, 0x1.8p23f);
  const Floats shifted = hn::Add(x, shifter);
  const Floats power = polynomial(hn::Sub(x, hn::Sub(shifted, shifter)), 0.00132764715f, 0.00967554133f,
                                  0.0555071327f, 0.240221197f, 0.693146967f, 1.00000007f);
  return hn::BitCast(df, hn::Add(hn::BitCast(di, power), hn::ShiftLeft<23>(hn::BitCast(di, shifted))));
#endif
}

}  // namespace fairspeed::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
