// Walking over keys: their digits are computed a batch at a time with SIMD, and then used one by one.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_BATCH) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_BATCH
#undef FAIRSPEED_SORT_BATCH
#else
#define FAIRSPEED_SORT_BATCH
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "cpu/sort/digit-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// Keeps the compiler from gathering values into a vector only to take them out again.
HWY_INLINE Index scalar(Index value) {
  asm("" : "+r"(value));
  return value;
}

/// Consecutive keys with their digits.
template <class Word, Index kAhead = 0>
struct Batch {
  static constexpr Index kRoom = kBatchKeys + kAhead;

  HWY_ALIGN std::uint32_t fractions[kRoom] = {};
  /// Past `size`, those of the kAhead keys that come next, or else of any keys, for prefetching.
  HWY_ALIGN std::uint32_t buckets[kRoom] = {};
  HWY_ALIGN Word buffer[kRoom];
  const Word* places = nullptr;
  Index begin = 0;
  Index size = 0;

  /// Moves on to the keys from `first`, and says whether any come before `end`.
  HWY_INLINE bool read(const KeyOrder<Word>& order, const Digit<Word>& digit, const Word* keys, Index first,
                       Index end) {
    if (first >= end) return false;
    begin = first;
    size = std::min(kBatchKeys, end - first);
    const Index count = std::min(kRoom, end - first);
    places = places_of(order, keys + first, count, buffer);
    digit.fractions(places, count, fractions);
    const int shift = digit.shift();
    const Vector last = hn::Set(Words(), digit.buckets() - 1);
    for (Index i = 0; i < count; i += kLanes) {
      const Vector bucket = hn::ShiftRightSame(hn::Load(Words(), fractions + i), shift);
      hn::Store(hn::Min(bucket, last), Words(), buckets + i);
    }
    return true;
  }

  /// Calls `group(i, buckets)` for the keys in order, with the buckets of a few keys from `i` on. A load may
  /// wait until the addresses of all earlier stores are known, so a group should load all it can before it
  /// stores.
  ///
  /// In ordered keys each would wait for the one before. So where kLineKeys in a row share a bucket,
  /// `line(i)` may take them all, and says whether it did. Unless `fetched` is null, its keys `ahead` of
  /// these are prefetched.
  template <class Group, class Line>
  HWY_INLINE void for_each(Source<Word> fetched, Index ahead, Group group, Line line) const {
    const Index count = size;
    const Index coming = begin + ahead;
    Index i = 0;
    for (; i + kLineKeys <= count; i += kLineKeys) {
      if (fetched.keys != nullptr) fetch<kLineKeys>(fetched, coming + i);
      if (is_one_bucket(i) && line(i)) continue;
#pragma GCC unroll 16
      for (Index first = i; first < i + kLineKeys; first += kGroupKeys) {
        std::array<Index, kGroupKeys> own;
#pragma GCC unroll 16
        for (Index k = 0; k < kGroupKeys; ++k) own[k] = scalar(buckets[first + k]);
        group(first, own);
      }
    }
    for (; i < count; ++i) group(i, std::array<Index, 1>{buckets[i]});
  }

 private:
  HWY_INLINE bool is_one_bucket(Index first) const {
    const Words d;
    auto same = hn::Eq(hn::Load(d, buckets + first), hn::Set(d, buckets[first]));
    for (Index i = kLanes; i < kLineKeys; i += kLanes) {
      same = hn::And(same, hn::Eq(hn::Load(d, buckets + first + i), hn::Set(d, buckets[first])));
    }
    return hn::AllTrue(d, same);
  }
};

/// Sets `counts` to how many of a segment's keys each bucket gets.
template <class Word>
HWY_NOINLINE void count_digits(const KeyOrder<Word>& order, const Digit<Word>& digit, const Word* keys,
                               Segment segment, std::uint32_t* counts) {
  // Alternate keys have counters of their own, so that in skewed keys each waits less for the last.
  std::uint32_t others[kMostBuckets];
  std::fill_n(counts, digit.buckets(), 0);
  std::fill_n(others, digit.buckets(), 0);
  Batch<Word> batch;
  for (Index first = segment.begin; batch.read(order, digit, keys, first, segment.end); first += kBatchKeys) {
    batch.for_each(
        {keys}, kInputBytesAhead / sizeof(Word),
        [&]<std::size_t kCount>(Index /*first*/, const std::array<Index, kCount>& buckets) HWY_ATTR {
#pragma GCC unroll 16
          for (std::size_t k = 0; k < kCount; ++k) ++(k % 2 == 0 ? counts : others)[buckets[k]];
        },
        [&](Index i) HWY_ATTR {
          counts[batch.buckets[i]] += kLineKeys;
          return true;
        });
  }
  for (Index b = 0; b < digit.buckets(); ++b) counts[b] += others[b];
}

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
