// Twiddle factors for the CPU contenders. The verifier has its own.
#pragma once

#include <complex>
#include <numbers>

#include "common/core/numbers.hpp"

namespace fairspeed::fft {

/// exp(-2 pi i power / order), where `order` is a power of two. Whole quarter turns are exact, and the angle
/// that is left is small enough for float64 to hold to within half a rounding.
template <class T>
std::complex<T> root_of_unity(Index power, Index order) {
  const Index quarters = (4 * power + order / 2) / order;
  const double rest = static_cast<double>(4 * power - quarters * order) / static_cast<double>(order);
  std::complex<double> root = std::polar(1.0, -std::numbers::pi / 2 * rest);
  for (Index i = 0; i < quarters % 4; ++i) root = {root.imag(), -root.real()};
  return std::complex<T>(root);
}

}  // namespace fairspeed::fft
