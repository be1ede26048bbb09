// The verifier's own Fourier transform, for any length, in a type that is wider than the contenders'.
#pragma once

#include <complex>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed::fft {

/// `Real` is double or long double.
template <class Real>
class Reference {
 public:
  using Values = std::vector<std::complex<Real>>;

  explicit Reference(Index n);

  /// The forward transform of `n` points. Threads may call it at once.
  Values transform(Values values) const;

 private:
  void transform_power_of_two(Values& values) const;

  Index n_;
  Index padded_;   ///< The power of two that is transformed.
  Values roots_;   ///< The first half of its roots of unity, in bit-reversed order.
  Values chirp_;   ///< Empty where `n` is a power of two.
  Values filter_;  ///< The transform of the chirp's conjugate.
};

}  // namespace fairspeed::fft
