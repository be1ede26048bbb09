// The 16-bit floats as they lie in memory. Kernels cast them to their device's own types; the conversions
// here are for generators and verifiers.
#pragma once

#include <cstdint>

namespace fairspeed {

/// A sign bit, then an exponent, then `kFractionBits` of fraction, as in IEEE 754.
template <int kFractionBits>
struct NarrowFloat {
  /// The distance from 1 to the next value.
  static constexpr double kEpsilon = 1.0 / (1 << kFractionBits);

  NarrowFloat() = default;
  /// Rounds to the nearest value, and a tie to the even one.
  explicit NarrowFloat(double value);
  /// Exact.
  explicit operator double() const;
  explicit operator float() const { return static_cast<float>(static_cast<double>(*this)); }

  std::uint16_t bits;
};

using Float16 = NarrowFloat<10>;
using BFloat16 = NarrowFloat<7>;

}  // namespace fairspeed
