// The special functions of a path as minimax polynomials, each within about 2^-22. They have no special
// cases, since a path's arguments are always in range.
#if defined(FAIRSPEED_MONTECARLO_FUNCTIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_MONTECARLO_FUNCTIONS
#undef FAIRSPEED_MONTECARLO_FUNCTIONS
#else
#define FAIRSPEED_MONTECARLO_FUNCTIONS
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <numbers>

#include "cpu/runtime/exp2-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::montecarlo::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> df;
inline constexpr hn::ScalableTag<std::int32_t> di;
inline constexpr hn::ScalableTag<std::uint32_t> du;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Bits = hn::Vec<hn::ScalableTag<std::uint32_t>>;

using cpu::HWY_NAMESPACE::exp2;
using cpu::HWY_NAMESPACE::polynomial;

/// -log2 of `uniform(word)`. Never negative, and its relative error stays small as that nears 1.
HWY_INLINE Floats minus_log2(Bits word) {
  // sqrt(2) u = 2^exponent * (sqrt(2) + x), with the last factor between 1 and 2.
  constexpr float kRoot = std::numbers::sqrt2_v<float>;
  const Floats scaled =
      hn::MulAdd(hn::ConvertTo(df, word), hn::Set(df, kRoot * 0x1p-32f), hn::Set(df, kRoot * 0x1p-33f));
#if HWY_TARGET == HWY_AVX3
  const Floats exponent{_mm512_maskz_getexp_ps(0xffff, scaled.raw)};
  const Floats mantissa{_mm512_maskz_getmant_ps(0xffff, scaled.raw, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_src)};
#else
  const auto above = hn::Sub(hn::BitCast(di, scaled), hn::BitCast(di, hn::Set(df, 1)));
  const Floats exponent = hn::ConvertTo(df, hn::ShiftRight<23>(above));
  const Floats mantissa = hn::OrAnd(hn::Set(df, 1), scaled, hn::BitCast(df, hn::Set(di, 0x7fffff)));
#endif
  const Floats x = hn::Sub(mantissa, hn::Set(df, kRoot));
  const Floats ratio = polynomial(x, 0.00911321975f, -0.0206866118f, 0.0311096111f, -0.0507523612f,
                                  0.0900599098f, -0.170032043f, 0.360676394f, -1.02013939f);
  return hn::MulSub(ratio, x, exponent);
}

/// Adds `spread` times `radius` times the sine of 2 pi turn / 2^32 to `start`, and then the same of the
/// cosine.
HWY_INLINE void take_two_steps(Floats start, float spread, Floats radius, Bits turn, Floats& first,
                               Floats& second) {
  // Doubling drops half turns, which leaves an angle within a right angle of 0, and a sign.
  const Floats x = hn::Mul(hn::ConvertTo(df, hn::BitCast(di, hn::Add(turn, turn))), hn::Set(df, 0x1p-31f));
  const Floats sign = hn::And(hn::BitCast(df, hn::Add(turn, hn::Set(du, 1u << 30))), hn::SignBit(df));
  const Floats signed_radius = hn::Xor(radius, sign);
  const Floats square = hn::Mul(x, x);
  const auto spread_out = [&](auto... coefficients)
                              HWY_ATTR { return polynomial(square, spread * coefficients...); };
  const Floats odd = spread_out(0.000151678532f, -0.0046741575f, 0.0796899269f, -0.645963761f, 1.57079632f);
  const Floats even = spread_out(0.000858190619f, -0.0208106275f, 0.253650745f, -1.23369821f, 0.999999953f);
  first = hn::MulAdd(hn::Mul(signed_radius, x), odd, start);
  second = hn::MulAdd(signed_radius, even, first);
}

}  // namespace fairspeed::montecarlo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
