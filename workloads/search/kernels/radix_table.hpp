// A short cut past the tree, shared by the tuned CPU and CUDA contenders. The keys' range is cut into equal
// buckets, so a query's top bits say which cache line to read. That line holds the rank of the bucket's start
// and the next 30 keys, as 16-bit offsets from that start.
//
// The line settles the query unless all 30 keys are less than it. That is rare where keys are spread about
// evenly (hashes, identifiers, times) and common inside clusters, whose queries go on to the tree.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "common/core/numbers.hpp"
#include "workloads/search/kernels/binary_search.hpp"

namespace fairspeed::search {

struct alignas(64) Bucket {
  static constexpr int kKeys = 30;

  std::uint16_t offsets[kKeys];  ///< Ascending. A key that is too far away, or absent, has the largest.
  std::uint32_t rank;
};
static_assert(sizeof(Bucket) == 64);

/// A view of memory on the device that searches it.
class RadixTable {
 public:
  /// `keys` are sorted. `key_at(i)` reads one of them on the host. `queries` is how many a call answers.
  template <class KeyAt>
  RadixTable(const std::uint32_t* keys, Index n, KeyAt key_at, Index queries = 0)
      : keys_(keys), n_(n), low_(key_at(n / kTrimOneIn)), span_(key_at(n - 1 - n / kTrimOneIn) - low_) {
    while (shift_ > 0 && buckets() * kMeanKeys < n) --shift_;
    // Keys too sparse to fill buckets are also few, so their tree stays in cache. Unless the queries are
    // enough to bring the table in too, one bucket will do.
    if (buckets() * kSparseKeys > std::max(n, queries)) span_ = 0;
  }

  /// The table needs this many buckets.
  Index buckets() const { return Index{span_ >> shift_} + 1; }
  void store_in(Bucket* buckets) { buckets_ = buckets; }

  /// For a kernel that cannot call the functions below: the lowest key covered, the span, and a bucket's
  /// bits.
  std::array<std::uint32_t, 3> geometry() const { return {low_, span_, static_cast<std::uint32_t>(shift_)}; }

  /// Fills the buckets [begin, end).
  FAIRSPEED_HOST_DEVICE void build(Index begin, Index end) const {
    Index rank = 0;
    int owned = Bucket::kKeys;
    for (Index index = begin; index < end; ++index) {
      const std::uint32_t start = low_ + static_cast<std::uint32_t>(index << shift_);
      // A bucket with room to spare shows where the next one starts.
      rank = owned < Bucket::kKeys ? rank + owned : binary_search(keys_, n_, start);
      owned = fill(buckets_[index], start, rank);
    }
  }

  /// Safe to read for any query, even one outside the table.
  FAIRSPEED_HOST_DEVICE const Bucket& bucket(std::uint32_t query) const {
    return buckets_[std::min(query - low_, span_) >> shift_];
  }

  /// What to compare the bucket's offsets with.
  FAIRSPEED_HOST_DEVICE std::uint16_t offset(std::uint32_t query) const {
    return static_cast<std::uint16_t>((query - low_) & ((1u << shift_) - 1));
  }

  /// Whether the query's rank is its bucket's plus `less`, the number of offsets that are less than its own.
  FAIRSPEED_HOST_DEVICE bool settles(std::uint32_t query, std::uint32_t less) const {
    return query - low_ <= span_ && less < Bucket::kKeys;
  }

 private:
  /// Returns how many of the stored keys lie in the bucket's own range.
  FAIRSPEED_HOST_DEVICE int fill(Bucket& bucket, std::uint32_t start, Index rank) const {
    Bucket filled;
    filled.rank = static_cast<std::uint32_t>(rank);
    int owned = 0;
    for (int slot = 0; slot < Bucket::kKeys; ++slot) {
      const std::uint32_t offset = rank + slot < n_ ? keys_[rank + slot] - start : ~0u;
      filled.offsets[slot] = static_cast<std::uint16_t>(offset < kNeverLess ? offset : kNeverLess);
      owned += offset >> shift_ == 0;
    }
    bucket = filled;
    return owned;
  }

  /// The most keys in an average bucket; chance alone seldom makes that 30.
  static constexpr Index kMeanKeys = 20;
  /// Below this average, a table would be several times the size of the tree.
  static constexpr Index kSparseKeys = 4;
  /// This share of the keys is left out at each end, so that outliers and sentinels do not stretch the range.
  static constexpr Index kTrimOneIn = 1 << 14;
  static constexpr std::uint32_t kNeverLess = 0xffff;

  const std::uint32_t* keys_;
  Bucket* buckets_ = nullptr;
  Index n_;
  std::uint32_t low_;  ///< The table covers [low_, low_ + span_].
  std::uint32_t span_;
  int shift_ = 16;  ///< A bucket covers 2^shift_ values; an offset has 16 bits.
};

}  // namespace fairspeed::search
