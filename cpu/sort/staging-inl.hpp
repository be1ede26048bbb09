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
#include <cstring>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/sort/batch-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::sort::HWY_NAMESPACE {

/// A staged key and its payload lie side by side, each in a `Word`, so that moving them touches one line.
template <class Word, bool kPairs>
class Staging {
 public:
  /// Bucket b's keys go to `to` from position `starts[b]` on, if they are no more than `room`. `memory` has
  /// kStagingBytes.
  Staging(const Digit<Word>& digit, std::uint32_t* starts, Index room, Target<Word> to, void* memory)
      : digit_(digit),
        starts_(starts),
        room_(room),
        to_(to),
        records_(static_cast<Word*>(memory)),
        staged_(std::min<Index>(kMostStagedKeys,
                                std::bit_floor(kStagingBytes / kRecordBytes / digit.buckets()))) {
    for (Index b = 0; b < digit.buckets(); ++b) {
      next_[b] = b * staged_ + (starts[b] & (staged_ - 1));
      blocks_[b] = starts[b] & ~(staged_ - 1);
    }
  }

  /// Call it once. It says whether all keys had room, and then leaves each bucket's count in `starts`.
  HWY_NOINLINE bool move(const KeyOrder<Word>& order, const Source<Word> from, Segment run) {
    // Copies, which the compiler knows that no store can change.
    const std::uint32_t mask = staged_ - 1;
    Word* const records = records_;
    Batch<Word, kSlotsAhead> batch;
    std::uint32_t positions[kBatchKeys];
    for (Index first = run.begin; fits_ && batch.read(order, digit_, from.keys, first, run.end);
         first += kBatchKeys) {
      const Word* const keys = from.keys + first;
      const std::uint32_t* const payload = from.payload != nullptr ? from.payload + first : positions;
      if (kPairs && from.payload == nullptr)
        std::iota(positions, positions + kBatchKeys, static_cast<std::uint32_t>(first));
      batch.for_each(
          from, kInputBytesAhead / sizeof(Word),
          [&]<std::size_t kCount>(Index i, const std::array<Index, kCount>& buckets) HWY_ATTR {
#pragma GCC unroll 16
            for (std::size_t k = 0; k < kCount; ++k) {
              prefetch_to_l1(records + kWords * next_[batch.buckets[i + k + kSlotsAhead]]);
              const std::uint32_t slot = next_[buckets[k]]++;
              put(records + kWords * slot, keys + i + k, payload + i + k);
              if (HWY_UNLIKELY(((slot + 1) & mask) == 0)) write_block(buckets[k]);
            }
          },
          [&](Index i) HWY_ATTR {
            const Index bucket = batch.buckets[i];
            const std::uint32_t slot = next_[bucket];
            if ((slot & mask) + kLineKeys > mask) return false;
            for (Index k = 0; k < kLineKeys; ++k)
              put(records + kWords * (slot + k), keys + i + k, payload + i + k);
            next_[bucket] += kLineKeys;
            return true;
          });
    }
    for (Index b = 0; b < digit_.buckets() && has_room(b, next_[b] & mask); ++b) {
      write_part(b, next_[b] & mask);
      starts_[b] = blocks_[b] + (next_[b] & mask) - starts_[b];
    }
    hwy::FlushStream();
    return fits_;
  }

 private:
  using Keys = hn::Repartition<Word, Words>;
  static constexpr Index kKeyLanes = hn::MaxLanes(Keys());
  static constexpr Index kWords = kPairs ? 2 : 1;
  static constexpr std::size_t kRecordBytes = kWords * sizeof(Word);
  static_assert(kStagingBytes / kRecordBytes / kMostMemoryBuckets >= kLineKeys);

  static HWY_INLINE void put(Word* record, const Word* key, const std::uint32_t* payload) {
    if constexpr (kPairs && sizeof(Word) == sizeof *payload) {
      static_assert(std::endian::native == std::endian::little);
      const std::uint64_t both = *key | std::uint64_t{*payload} << 32;
      std::memcpy(record, &both, sizeof both);
    } else {
      record[0] = *key;
      if constexpr (kPairs) record[1] = *payload;
    }
  }

  static HWY_INLINE hn::Vec<Keys> keys_at(const Word* records) {
    const auto first = hn::Load(Keys(), records);
    return kPairs ? hn::ConcatEven(Keys(), hn::Load(Keys(), records + kKeyLanes), first) : first;
  }

  static HWY_INLINE Vector payloads_at(const Word* records) {
    const auto odd = [](const Word* words) HWY_ATTR {
      return hn::BitCast(Words(),
                         hn::ConcatOdd(Keys(), hn::Load(Keys(), words + kKeyLanes), hn::Load(Keys(), words)));
    };
    return kKeyLanes == kLanes ? odd(records) : hn::ConcatEven(Words(), odd(records + kLanes), odd(records));
  }

  HWY_INLINE bool has_room(Index bucket, Index filled) {
    return fits_ &= blocks_[bucket] + filled - starts_[bucket] <= room_;
  }

  HWY_NOINLINE void write_block(Index bucket) {
    const Index block = blocks_[bucket];
    const Index staged = staged_;
    next_[bucket] = bucket * staged;
    if (HWY_UNLIKELY(!has_room(bucket, staged))) return;
    if (HWY_UNLIKELY(block < starts_[bucket])) {
      write_part(bucket, staged);
    } else {
      // One column at a time, so that each line is complete before the next is begun.
      const Target<Word> to = to_;
      const Word* const records = records_ + kWords * bucket * staged;
      for (Index i = 0; i < staged; i += kKeyLanes) {
        hn::Stream(keys_at(records + kWords * i), Keys(), to.keys + block + i);
      }
      for (Index i = 0; kPairs && i < staged; i += kLanes) {
        hn::Stream(payloads_at(records + kWords * i), Words(), to.payload + block + i);
      }
    }
    blocks_[bucket] += staged;
  }

  /// For the first and last block of a bucket, which other runs write to as well.
  HWY_NOINLINE void write_part(Index bucket, Index filled) const {
    const Index block = blocks_[bucket];
    const Word* const records = records_ + kWords * bucket * staged_;
    for (Index i = std::max<Index>(starts_[bucket] - block, 0); i < filled; ++i) {
      to_.keys[block + i] = records[kWords * i];
      if constexpr (kPairs) to_.payload[block + i] = static_cast<std::uint32_t>(records[kWords * i + 1]);
    }
  }

  const Digit<Word>& digit_;
  std::uint32_t* starts_;
  Index room_;
  bool fits_ = true;
  Target<Word> to_;
  Word* records_;
  Index staged_;                              ///< Slots for each bucket.
  std::uint32_t next_[kMostMemoryBuckets];    ///< Each bucket's next slot in `records_`.
  std::uint32_t blocks_[kMostMemoryBuckets];  ///< The aligned position that each bucket's slots stand for.
};

}  // namespace fairspeed::sort::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
