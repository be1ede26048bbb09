#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed::sort {

/// The keys at positions [begin, end), all of which lie in [low, high].
struct Segment {
  Index begin;
  Index end;
  std::uint32_t low;
  std::uint32_t high;

  Index size() const { return end - begin; }
  /// How many bits are left to sort by.
  int width() const { return static_cast<int>(std::bit_width(high - low)); }
};

/// Cuts a segment's range of keys into at most 2^bits equal buckets.
class Digit {
 public:
  Digit(const Segment& segment, int bits)
      : low_(segment.low), high_(segment.high), shift_(std::max(segment.width() - bits, 0)) {}

  std::uint32_t operator()(std::uint32_t key) const { return (key - low_) >> shift_; }
  Index buckets() const { return Index{(*this)(high_)} + 1; }

  /// A bucket's segment, given where its keys went.
  Segment segment(Index bucket, Index begin, Index end) const {
    const Index low = low_ + (bucket << shift_);
    const Index high = std::min<Index>(low + (Index{1} << shift_) - 1, high_);
    return {begin, end, static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(high)};
  }

 private:
  std::uint32_t low_;
  std::uint32_t high_;
  int shift_;
};

/// Cuts the same range into at most 2^bits buckets, as many for each power of two above its low end. `bits`
/// is at least 6.
class LogDigit {
 public:
  LogDigit(const Segment& segment, int bits) : low_(segment.low), high_(segment.high), mantissa_(bits - 5) {}

  std::uint32_t operator()(std::uint32_t key) const {
    const std::uint32_t offset = key - low_;
    const int shift = 31 - mantissa_ - std::countl_zero(offset | 1u << mantissa_);
    return (shift << mantissa_) + (offset >> shift);
  }
  Index buckets() const { return Index{(*this)(high_)} + 1; }

  Segment segment(Index bucket, Index begin, Index end) const {
    const Index high = std::min<Index>(least_key(bucket + 1) - 1, high_);
    return {begin, end, static_cast<std::uint32_t>(least_key(bucket)), static_cast<std::uint32_t>(high)};
  }

 private:
  Index least_key(Index bucket) const {
    const Index shift = std::max<Index>((bucket >> mantissa_) - 1, 0);
    return low_ + ((bucket - (shift << mantissa_)) << shift);
  }

  std::uint32_t low_;
  std::uint32_t high_;
  int mantissa_;
};

/// How many of a few hundred of a segment's keys, evenly spaced, fall in the fullest bucket.
template <class Cut>
int fullest_bucket(const std::uint32_t* keys, const Segment& segment, const Cut& digit) {
  constexpr Index kSamples = 256;
  std::vector<int> counts(digit.buckets());
  for (Index i = 0; i < kSamples; ++i) ++counts[digit(keys[segment.begin + i * segment.size() / kSamples])];
  return std::ranges::max(counts);
}

/// The fewest bits that cut `size` evenly spread keys into buckets of at most `bucket_keys`.
inline int bits_to_cut(Index size, Index bucket_keys) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((size - 1) / bucket_keys)));
}

}  // namespace fairspeed::sort
