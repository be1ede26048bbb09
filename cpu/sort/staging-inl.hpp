// Moves a run of keys to their buckets in main memory. Keys gather in a few cache lines for each bucket, and
// full lines leave by streaming stores, so that memory sees only whole lines and never has to read them
// first.

// Included once for each SIMD target.
#if defined(FAIRSPEED_SORT_STAGING) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SORT_STAGING
#undef FAIRSPEED_SORT_STAGING
#else
#define FAIRSPEED_SORT_STAGING
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/sort/policy.hpp"
#include "cpu/sort/records-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

template <bool kPairs, class Cut>
class Staging {
 public:
  /// Bucket b's keys go to `to` from position `starts[b]` on. `records` has room for kMostStagedKeys
  /// a bucket, or for kStagingWords.
  Staging(Cut digit, const std::uint32_t* starts, Target to, Records<kPairs> records)
      : digit_(digit),
        starts_(starts),
        to_(to),
        records_(records),
        staged_(std::min<Index>(kMostStagedKeys, std::bit_floor<std::uint64_t>(
                                                     kStagingWords / records.kWords / digit.buckets()))) {
    for (Index b = 0; b < digit.buckets(); ++b) {
      next_[b] = b * staged_ + (starts[b] & (staged_ - 1));
      blocks_[b] = starts[b] & ~(staged_ - 1);
    }
  }

  /// Moves the positions [begin, end). Call it once.
  HWY_NOINLINE void move(const Source from, Index begin, Index end) {
    const std::uint32_t mask = staged_ - 1;
    // A copy of `records_`, which the compiler knows that no store can change.
    for_each_digit(from, begin, end, digit_,
                   [this, from, mask, records = records_](Index position, Index bucket, Index later)
                       HWY_ATTR {
                         __builtin_prefetch(records.at(next_[later]));
                         const std::uint32_t slot = next_[bucket]++;
                         records.put(slot, from, position);
                         if (HWY_UNLIKELY(((slot + 1) & mask) == 0)) write_block(bucket);
                       });
    for (Index b = 0; b < digit_.buckets(); ++b) write_part(b, next_[b] & mask);
    hwy::FlushStream();
  }

 private:
  HWY_NOINLINE void write_block(Index bucket) {
    const Index block = blocks_[bucket];
    const Index staged = staged_;
    const Index first = bucket * staged;
    if (HWY_UNLIKELY(block < starts_[bucket])) {
      write_part(bucket, staged_);
    } else {
      // One column at a time, so that each line is complete before the next is begun.
      const Target to = to_;
      const Records<kPairs> records = records_;
      for (Index i = 0; i < staged; i += kLanes)
        hn::Stream(records.keys(first + i), Words(), to.keys + block + i);
      for (Index i = 0; kPairs && i < staged; i += kLanes) {
        hn::Stream(records.payloads(first + i), Words(), to.payload + block + i);
      }
    }
    blocks_[bucket] += staged_;
    next_[bucket] = first;
  }

  /// For the first and last block of a bucket, which other runs write to as well.
  HWY_NOINLINE void write_part(Index bucket, Index filled) const {
    const Index block = blocks_[bucket];
    const Index skipped = std::max<Index>(starts_[bucket] - block, 0);
    records_.copy(bucket * staged_ + skipped, filled - skipped, to_, block + skipped);
  }

  Cut digit_;
  const std::uint32_t* starts_;
  Target to_;
  Records<kPairs> records_;
  Index staged_;                                ///< Slots for each bucket.
  std::uint32_t next_[1 << kMostMemoryBits];    ///< Each bucket's next slot in `records_`.
  std::uint32_t blocks_[1 << kMostMemoryBits];  ///< The aligned position that each bucket's slots stand for.
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
