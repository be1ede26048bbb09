// Generators and verifiers convert hundreds of millions of values, so these work on the bits of a double and
// call no library.
#include "common/core/narrow_float.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fairspeed {
namespace {

constexpr int kSignBit = 0x8000;
constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

template <int kFractionBits>
struct Format {
  static constexpr int kOne = 1 << kFractionBits;
  static constexpr int kInfinity = kSignBit - kOne;
  /// Of the least normal number, and of the subnormal ones.
  static constexpr int kLeastExponent = 2 - (1 << (14 - kFractionBits));
};

double two_to_the(int exponent) {
  return std::bit_cast<double>(std::int64_t{exponent + kDoubleBias} << kDoubleFractionBits);
}

}  // namespace

// A normal number's leading 1 adds one to the exponent's field, so a fraction that rounds up carries into it.
template <int kFractionBits>
NarrowFloat<kFractionBits>::NarrowFloat(double value) {
  using F = Format<kFractionBits>;
  int pattern = F::kInfinity + (std::isnan(value) ? F::kOne >> 1 : 0);
  if (std::isfinite(value)) {
    const double size = std::abs(value);
    const auto field = static_cast<int>(std::bit_cast<std::int64_t>(size) >> kDoubleFractionBits);
    const int exponent = std::max(field - kDoubleBias, F::kLeastExponent);
    // Adding 2^52 leaves the nearest integer in the low bits.
    const double shifted = size * two_to_the(kFractionBits - exponent) + two_to_the(kDoubleFractionBits);
    const auto fraction = static_cast<int>(std::bit_cast<std::int64_t>(shifted));
    pattern = std::min((exponent - F::kLeastExponent) * F::kOne + fraction, pattern);
  }
  bits = pattern | (std::signbit(value) ? kSignBit : 0);
}

template <int kFractionBits>
NarrowFloat<kFractionBits>::operator double() const {
  using F = Format<kFractionBits>;
  const int pattern = bits & ~kSignBit;
  const int steps = std::max(pattern / F::kOne - 1, 0);
  double size = (pattern - steps * F::kOne) * two_to_the(F::kLeastExponent + steps - kFractionBits);
  if (pattern >= F::kInfinity) size = pattern == F::kInfinity ? INFINITY : NAN;
  return std::copysign(size, static_cast<std::int16_t>(bits));
}

template struct NarrowFloat<10>;
template struct NarrowFloat<7>;

}  // namespace fairspeed
