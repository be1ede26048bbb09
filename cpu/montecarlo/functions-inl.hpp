// The special functions of a path as minimax polynomials, each within about 2^-22. They have no special
// cases, since a path's arguments are always in range.
#if defined(FAIRSPEED_MONTECARLO_FUNCTIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_MONTECARLO_FUNCTIONS
#undef FAIRSPEED_MONTECARLO_FUNCTIONS
#else
#define FAIRSPEED_MONTECARLO_FUNCTIONS
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <numbers>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::montecarlo::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> df;
inline constexpr hn::ScalableTag<std::int32_t> di;
inline constexpr hn::ScalableTag<std::uint32_t> du;
inline constexpr int kLanes = hn::MaxLanes(df);
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Bits = hn::Vec<hn::ScalableTag<std::uint32_t>>;

/// Each function takes this many vectors side by side, since one alone is a chain of dependent instructions.
inline constexpr int kChains = 4;
using Chains = std::array<Floats, kChains>;
using WordChains = std::array<Bits, kChains>;

/// The highest power comes first.
HWY_INLINE Chains polynomial(const Chains& x, std::span<const float> terms) {
  Chains sum;
  for (Floats& each : sum) each = hn::Set(df, terms[0]);
  for (const float term : terms.subspan(1)) {
    for (int i = 0; i < kChains; ++i) sum[i] = hn::MulAdd(sum[i], x[i], hn::Set(df, term));
  }
  return sum;
}

/// The root of -log2 of `uniform(word)`. The logarithm's relative error stays small as that nears 1.
HWY_INLINE Chains radii_of(const WordChains& words) {
  // sqrt(2) u = 2^exponent * (sqrt(2) + x), with the last factor between 1 and 2.
  constexpr float kRoot = std::numbers::sqrt2_v<float>;
  constexpr float kRatio[] = {0.00911321975f, -0.0206866118f, 0.0311096111f, -0.0507523612f,
                              0.0900599098f,  -0.170032043f,  0.360676394f,  -1.02013939f};
  Chains x, exponent;
  for (int i = 0; i < kChains; ++i) {
    const Floats scaled =
        hn::MulAdd(hn::ConvertTo(df, words[i]), hn::Set(df, kRoot * 0x1p-32f), hn::Set(df, kRoot * 0x1p-33f));
#if HWY_TARGET == HWY_AVX3
    exponent[i] = {_mm512_maskz_getexp_ps(0xffff, scaled.raw)};
    const Floats mantissa{_mm512_maskz_getmant_ps(0xffff, scaled.raw, _MM_MANT_NORM_1_2, _MM_MANT_SIGN_src)};
#else
    const auto above = hn::Sub(hn::BitCast(di, scaled), hn::BitCast(di, hn::Set(df, 1)));
    exponent[i] = hn::ConvertTo(df, hn::ShiftRight<23>(above));
    const Floats mantissa = hn::OrAnd(hn::Set(df, 1), scaled, hn::BitCast(df, hn::Set(di, 0x7fffff)));
#endif
    x[i] = hn::Sub(mantissa, hn::Set(df, kRoot));
  }
  const Chains ratio = polynomial(x, kRatio);
  for (int i = 0; i < kChains; ++i) x[i] = hn::Sqrt(hn::MulSub(ratio[i], x[i], exponent[i]));
  return x;
}

/// Each radius times the sine and the cosine of 2 pi turn / 2^32.
HWY_INLINE void resolve(const Chains& radii, const WordChains& turns, Chains& sines, Chains& cosines) {
  constexpr float kOdd[] = {0.000151678532f, -0.0046741575f, 0.0796899269f, -0.645963761f, 1.57079632f};
  constexpr float kEven[] = {0.000858190619f, -0.0208106275f, 0.253650745f, -1.23369821f, 0.999999953f};
  // The angle is within a half turn of 0, and its size falls short of a right angle by x of them.
  Chains x, square;
  for (int i = 0; i < kChains; ++i) {
    const Floats angle = hn::ConvertTo(df, hn::BitCast(di, turns[i]));
    x[i] = hn::MulAdd(hn::Abs(angle), hn::Set(df, -0x1p-30f), hn::Set(df, 1));
    square[i] = hn::Mul(x[i], x[i]);
  }
  const Chains odd = polynomial(square, kOdd);
  const Chains even = polynomial(square, kEven);
  for (int i = 0; i < kChains; ++i) {
    sines[i] = hn::Mul(hn::CopySignToAbs(radii[i], hn::BitCast(df, turns[i])), even[i]);
    cosines[i] = hn::Mul(hn::Mul(radii[i], x[i]), odd[i]);
  }
}

}  // namespace fairspeed::montecarlo::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
