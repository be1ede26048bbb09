// A power of two is transformed by splitting x^n - 1 into factors, level by level. Any other length becomes
// a convolution with a chirp (Bluestein, 1970).
#include "workloads/fft/reference.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "common/core/parallel.hpp"

namespace fairspeed::fft {
namespace {

constexpr Index kGrain = 1 << 14;

/// exp(-i pi numerator / denominator)
template <class Real>
std::complex<Real> half_turns(Index numerator, Index denominator) {
  return std::polar(
      Real{1}, -std::numbers::pi_v<Real> * static_cast<Real>(numerator) / static_cast<Real>(denominator));
}

Index mirrored(Index index, Index count) {
  Index mirror = 0;
  for (Index bit = 1; bit < count; bit *= 2, index /= 2) mirror = 2 * mirror + (index & 1);
  return mirror;
}

Index padded_length(std::uint64_t n) { return std::has_single_bit(n) ? n : std::bit_ceil(2 * n - 1); }

}  // namespace

template <class Real>
Reference<Real>::Reference(Index n) : n_(n), padded_(padded_length(n)), roots_(padded_ / 2) {
  const Index half = padded_ / 2;
  // An index's high and low bits give a factor each, which spares most of the sines.
  const Index low = std::min(half, kGrain);
  for (Index i = 0; i < low; ++i) roots_[i] = half_turns<Real>(mirrored(i, half), half);
  parallel_for(half, kGrain, [&](Index begin, Index end) {
    const std::complex<Real> high = half_turns<Real>(mirrored(begin, half), half);
    for (Index i = std::max(begin, low); i < end; ++i) roots_[i] = high * roots_[i - begin];
  });
  if (padded_ == n) return;
  chirp_.resize(n);
  filter_.resize(padded_);
  for (Index j = 0; j < n; ++j) {
    chirp_[j] = half_turns<Real>(j * j % (2 * n), n);
    filter_[j] = filter_[(padded_ - j) % padded_] = std::conj(chirp_[j]);
  }
  transform_power_of_two(filter_);
}

template <class Real>
auto Reference<Real>::transform(Values values) const -> Values {
  values.resize(padded_);
  if (chirp_.empty()) {
    transform_power_of_two(values);
    return values;
  }
  for (Index j = 0; j < n_; ++j) values[j] *= chirp_[j];
  transform_power_of_two(values);
  // Between two conjugations, the forward transform is the inverse.
  for (Index k = 0; k < padded_; ++k) values[k] = std::conj(values[k] * filter_[k]);
  transform_power_of_two(values);
  values.resize(n_);
  for (Index k = 0; k < n_; ++k) values[k] = std::conj(values[k]) * chirp_[k] / static_cast<Real>(padded_);
  return values;
}

template <class Real>
void Reference<Real>::transform_power_of_two(Values& values) const {
  for (int level = std::countr_zero(values.size()) - 1; level >= 0; --level) {
    const Index gap = Index{1} << level;
    parallel_for(padded_ / 2, kGrain, [&](Index begin, Index end) {
      for (Index pair = begin; pair < end; ++pair) {
        const Index factor = pair >> level;
        const Index low = pair + factor * gap;
        const std::complex<Real> product = values[low + gap] * roots_[factor];
        values[low + gap] = values[low] - product;
        values[low] += product;
      }
    });
  }
  parallel_for(padded_, kGrain, [&](Index begin, Index end) {
    for (Index k = begin, mirror = mirrored(k, padded_); k < end; ++k) {
      if (k < mirror) std::swap(values[k], values[mirror]);
      // Adding one flips the trailing ones and the zero above them.
      mirror ^= padded_ - (padded_ >> (std::countr_one(static_cast<std::uint64_t>(k)) + 1));
    }
  });
}

template class Reference<double>;
template class Reference<long double>;

}  // namespace fairspeed::fft
