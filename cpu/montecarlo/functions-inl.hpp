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

/// For 0 < u <= 1. Never negative, and its relative error stays small as u nears 1.
HWY_INLINE Floats minus_log2(Floats u) {
  // u = 2^exponent * (1 + x), with 1 + x between sqrt(1/2) and sqrt(2).
  const auto root_half = hn::Set(di, 0x3f3504f3);
  const auto above = hn::Sub(hn::BitCast(di, u), root_half);
  const Floats exponent = hn::ConvertTo(df, hn::ShiftRight<23>(above));
  const Floats mantissa = hn::BitCast(df, hn::Add(hn::And(above, hn::Set(di, 0x7fffff)), root_half));
  const Floats x = hn::Sub(mantissa, hn::Set(df, 1));
  const Floats ratio = polynomial(x, 0.145811516f, -0.234042296f, 0.248876889f, -0.28709871f, 0.360239639f,
                                  -0.480923242f, 0.721352788f, -1.44269496f);
  return hn::MulSub(ratio, x, exponent);
}

/// Adds `radius` times the sine of 2 pi turn / 2^32 to `start`, and then the same of the cosine.
HWY_INLINE void take_two_steps(Floats start, Floats radius, Bits turn, Floats& first, Floats& second) {
  // Doubling drops half turns, which leaves an angle within a right angle of 0, and a sign.
  const Floats x = hn::Mul(hn::ConvertTo(df, hn::BitCast(di, hn::Add(turn, turn))), hn::Set(df, 0x1p-31f));
  const Floats sign = hn::And(hn::BitCast(df, hn::Add(turn, hn::Set(du, 1u << 30))), hn::SignBit(df));
  const Floats signed_radius = hn::Xor(radius, sign);
  const Floats square = hn::Mul(x, x);
  const Floats odd =
      polynomial(square, 0.000151678532f, -0.0046741575f, 0.0796899269f, -0.645963761f, 1.57079632f);
  const Floats even =
      polynomial(square, 0.000858190619f, -0.0208106275f, 0.253650745f, -1.23369821f, 0.999999953f);
  first = hn::MulAdd(hn::Mul(signed_radius, x), odd, start);
  second = hn::MulAdd(signed_radius, even, first);
}

}  // namespace fairspeed::montecarlo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
