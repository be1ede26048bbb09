// What the passes through memory and those in cache have in common: reading keys, and moving records.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_RECORDS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_RECORDS
#undef FAIRSPEED_SORT_RECORDS
#else
#define FAIRSPEED_SORT_RECORDS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>

#include "cpu/sort/digit.hpp"
#include "cpu/sort/network-inl.hpp"
#include "cpu/sort/policy.hpp"
#include "workloads/sort/sort.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// In a thread's own memory a key and its payload lie side by side, so that moving them touches one line.
template <bool kPairs>
struct Records {
  static constexpr Index kWords = kPairs ? 2 : 1;

  std::uint32_t* words;

  HWY_INLINE std::uint32_t* at(Index slot) const { return words + slot * kWords; }

  HWY_INLINE void put(Index slot, Source from, Index position) const {
    const std::uint32_t key = from.keys[position];
    if constexpr (kPairs) {
      static_assert(std::endian::native == std::endian::little);
      const std::uint64_t both = key | std::uint64_t{from.payload[position]} << 32;
      std::memcpy(at(slot), &both, sizeof both);
    } else {
      *at(slot) = key;
    }
  }

  HWY_INLINE Vector keys(Index slot) const {
    const Words d;
    const Vector first = hn::LoadU(d, at(slot));
    return kPairs ? hn::ConcatEven(d, hn::LoadU(d, at(slot) + kLanes), first) : first;
  }

  HWY_INLINE Vector payloads(Index slot) const {
    const Words d;
    return hn::ConcatOdd(d, hn::LoadU(d, at(slot) + kLanes), hn::LoadU(d, at(slot)));
  }

  HWY_INLINE void copy(Index slot, Index count, Target to, Index position) const {
    for (Index i = 0; i < count; ++i) {
      to.keys[position + i] = at(slot + i)[0];
      if constexpr (kPairs) to.payload[position + i] = at(slot + i)[1];
    }
  }
};

/// Starts to bring kKeys positions into L2.
template <Index kKeys>
HWY_INLINE void fetch(Source from, Index position) {
  for (Index i = position; i < position + kKeys; i += kLineKeys) {
    __builtin_prefetch(from.keys + i, 0, 2);
    if (from.payload != nullptr) __builtin_prefetch(from.payload + i, 0, 2);
  }
}

/// Calls `visit(position, bucket, later)` for the positions [begin, end) in order. `later` is the bucket of a
/// key that is soon to come, for prefetching.
template <class Cut, class Visit>
HWY_INLINE void for_each_digit(const Source from, Index begin, Index end, const Cut digit, Visit visit) {
  for (; begin + kDigitBatch + kSlotsAhead <= end; begin += kDigitBatch) {
    HWY_ALIGN std::uint32_t buckets[kDigitBatch + kSlotsAhead];
    for (Index i = 0; i < kDigitBatch + kSlotsAhead; ++i) buckets[i] = digit(from.keys[begin + i]);
    const Index coming = std::min(begin + kInputAhead, end - kDigitBatch);
    for (Index line = 0; line < kDigitBatch; line += kLineKeys) {
      fetch<kLineKeys>(from, coming + line);
#pragma GCC unroll 16
      for (Index i = 0; i < kLineKeys; ++i)
        visit(begin + line + i, buckets[line + i], buckets[line + i + kSlotsAhead]);
    }
  }
  for (; begin < end; ++begin) visit(begin, digit(from.keys[begin]), 0);
}

/// Sets `counts` to how many of the keys at [begin, end) each bucket gets.
template <class Cut>
HWY_NOINLINE void count_digits(const std::uint32_t* keys, Index begin, Index end, const Cut digit,
                               std::uint32_t* counts) {
  // Alternate keys have counters of their own, so that in ordered or skewed keys each waits less for the
  // last.
  std::uint32_t others[1 << kMostBits];
  std::fill_n(counts, digit.buckets(), 0);
  std::fill_n(others, digit.buckets(), 0);
  for (; begin + kLineKeys <= end; begin += kLineKeys) {
    fetch<kLineKeys>({keys}, std::min(begin + kInputAhead, end - 1));
#pragma GCC unroll 16
    for (Index i = 0; i < kLineKeys; ++i) ++(i % 2 == 0 ? counts : others)[digit(keys[begin + i])];
  }
  for (; begin < end; ++begin) ++counts[digit(keys[begin])];
  std::transform(counts, counts + digit.buckets(), others, counts, std::plus());
}

/// The keys at [begin, end), which are at least one, with their exact bounds.
inline Segment measure(const std::uint32_t* keys, Index begin, Index end) {
  Segment exact{begin, end, keys[begin], keys[begin]};
  for (Index i = begin; i < end; ++i) {
    exact.low = std::min(exact.low, keys[i]);
    exact.high = std::max(exact.high, keys[i]);
  }
  return exact;
}

/// Whether a few keys already span half of the segment's bounds, so that measuring them all would gain
/// little.
inline bool bounds_are_tight(const std::uint32_t* keys, const Segment& segment) {
  constexpr Index kSamples = 16;
  std::uint32_t low = keys[segment.end - 1];
  std::uint32_t high = low;
  for (Index i = segment.begin; i < std::min(segment.begin + kSamples, segment.end); ++i) {
    low = std::min(low, keys[i]);
    high = std::max(high, keys[i]);
  }
  return high - low >= (segment.high - segment.low) / 2 + (segment.high - segment.low) % 2;
}

/// Copies the positions [begin, end), unless they are already there.
inline void copy_columns(Source from, Target to, Index begin, Index end) {
  if (from.keys == to.keys) return;
  std::copy(from.keys + begin, from.keys + end, to.keys + begin);
  if (from.payload != nullptr) std::copy(from.payload + begin, from.payload + end, to.payload + begin);
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
