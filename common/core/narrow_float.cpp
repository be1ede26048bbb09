#include "common/core/narrow_float.hpp"

#include <algorithm>
#include <cmath>

namespace fairspeed {
namespace {

constexpr int kSignBit = 0x8000;

template <int kFractionBits>
struct Format {
  static constexpr int kOne = 1 << kFractionBits;
  static constexpr int kInfinity = kSignBit - kOne;
  /// Of the least normal number, and of the subnormal ones.
  static constexpr int kLeastExponent = 2 - (1 << (14 - kFractionBits));
};

}  // namespace

// A normal number's leading 1 adds one to the exponent's field, so a fraction that rounds up carries into it.
template <int kFractionBits>
NarrowFloat<kFractionBits>::NarrowFloat(double value) {
  using F = Format<kFractionBits>;
  double pattern = F::kInfinity + (std::isnan(value) ? F::kOne >> 1 : 0);
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), F::kLeastExponent);
    const double fraction = std::nearbyint(std::ldexp(std::abs(value), kFractionBits - exponent));
    pattern = std::min((exponent - F::kLeastExponent) * F::kOne + fraction, pattern);
  }
  bits = static_cast<int>(pattern) | (std::signbit(value) ? kSignBit : 0);
}

template <int kFractionBits>
NarrowFloat<kFractionBits>::operator double() const {
  using F = Format<kFractionBits>;
  const int pattern = bits & ~kSignBit;
  const int steps = std::max(pattern / F::kOne - 1, 0);
  double size = std::ldexp(pattern - steps * F::kOne, F::kLeastExponent + steps - kFractionBits);
  if (pattern >= F::kInfinity) size = pattern == F::kInfinity ? INFINITY : NAN;
  return (bits & kSignBit) != 0 ? -size : size;
}

template struct NarrowFloat<10>;
template struct NarrowFloat<7>;

}  // namespace fairspeed
