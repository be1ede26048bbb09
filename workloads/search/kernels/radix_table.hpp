// A short cut past the tree, shared by the tuned contenders. A range of keys is cut into equal buckets, so a
// query's top bits say which cache line to read. That line holds the rank of the bucket's start and the next
// 30 keys, as 16-bit offsets from that start. It settles the query unless all 30 are less than it.
//
// One range serves keys that are spread about evenly, such as hashes, identifiers and times. For others a
// small directory, which stays in cache, leads from the query to a range whose buckets fit the keys there.
#pragma once

#include <algorithm>
#include <cstdint>

#include "common/core/numbers.hpp"
#include "workloads/search/kernels/binary_search.hpp"

namespace fairspeed::search {

struct alignas(64) Bucket {
  static constexpr int kKeys = 30;
  static constexpr int kOffsetBits = 16;

  std::uint16_t offsets[kKeys];  ///< Ascending. A key that is too far away, or absent, has the largest.
  std::uint32_t rank;

  /// For a slot from 0 to kKeys, the last of which gives nothing of use.
  std::uint16_t offset_at(std::uint32_t slot) const {
    return reinterpret_cast<const std::uint16_t*>(this)[slot];
  }
};
static_assert(sizeof(Bucket) == 64);

/// The values [low, low + extent], cut into parts of 2^shift. The parts are numbered from `first`, and are
/// other ranges of the directory or, after its last level, buckets.
template <class Word>
struct alignas(16) Range {
  Word low;
  Word extent;
  std::uint32_t first;
  std::uint32_t shift;

  FAIRSPEED_HOST_DEVICE Index parts() const { return static_cast<Index>(extent >> shift) + 1; }
  FAIRSPEED_HOST_DEVICE bool covers(Word query) const { return query - low <= extent; }
  /// One of its parts, even for a query that it does not cover.
  FAIRSPEED_HOST_DEVICE std::uint32_t part(Word query) const {
    const Word distance = query - low;
    return first + static_cast<std::uint32_t>((distance < extent ? distance : extent) >> shift);
  }

  /// The low bits that an offset has no room for. Where there are any, a key whose offset equals the query's
  /// may be less than the query after all.
  FAIRSPEED_HOST_DEVICE std::uint32_t dropped_bits() const {
    return shift > Bucket::kOffsetBits ? shift - Bucket::kOffsetBits : 0;
  }
  /// What to compare the bucket's offsets with.
  FAIRSPEED_HOST_DEVICE std::uint16_t offset(Word query) const {
    return static_cast<std::uint16_t>(((query - low) & ((Word{1} << shift) - 1)) >> dropped_bits());
  }
};

/// A view of memory on the device that searches it. Keys and queries are places; see sort::KeyOrder.
template <class Word>
struct RadixTable {
  const Word* keys;
  Index n;
  Range<Word> root;
  int depth;  ///< Levels of the directory.
  /// The root, and then each level. Those of the last, from `first_leaf` on, have the buckets in order.
  const Range<Word>* ranges;
  Index first_leaf;
  Index leaves;
  Bucket* buckets;

  /// The range whose buckets may settle the query.
  FAIRSPEED_HOST_DEVICE Range<Word> leaf(Word query) const {
    Range<Word> range = root;
    for (int level = 0; level < depth; ++level) range = ranges[range.part(query)];
    return range;
  }

  /// For a rank that counts only keys which are surely less than the query: whether it counts them all.
  FAIRSPEED_HOST_DEVICE bool confirms(Word query, std::uint32_t rank) const {
    return rank == n || keys[rank] >= query;
  }

  /// Fills the buckets [begin, end).
  FAIRSPEED_HOST_DEVICE void build(Index begin, Index end) const {
    const Range<Word>* range = ranges + first_leaf;
    for (Index count = leaves; count > 1; count -= count / 2) {
      if (range[count / 2].first <= begin) range += count / 2;
    }
    Index rank = 0;
    int owned = Bucket::kKeys;
    for (Index index = begin; index < end; ++index) {
      if (index == range->first + range->parts()) {
        ++range;
        owned = Bucket::kKeys;
      }
      const Word start = range->low + (static_cast<Word>(index - range->first) << range->shift);
      // A bucket with room to spare shows where the next one starts.
      rank = owned < Bucket::kKeys ? rank + owned : binary_search(keys, n, start);
      owned = fill(buckets[index], *range, start, rank);
    }
  }

 private:
  /// Returns how many of the stored keys lie in the bucket's own part of the range.
  FAIRSPEED_HOST_DEVICE int fill(Bucket& bucket, const Range<Word> range, Word start, Index rank) const {
    constexpr Word kNeverLess = 0xffff;
    Bucket filled;
    filled.rank = static_cast<std::uint32_t>(rank);
    int owned = 0;
    for (int slot = 0; slot < Bucket::kKeys; ++slot) {
      const Word distance = rank + slot < n ? keys[rank + slot] - start : ~Word{0};
      const Word offset = distance >> range.dropped_bits();
      filled.offsets[slot] = static_cast<std::uint16_t>(offset < kNeverLess ? offset : kNeverLess);
      owned += distance >> range.shift == 0;
    }
    bucket = filled;
    return owned;
  }
};

}  // namespace fairspeed::search
