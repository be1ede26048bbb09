// Evenly spread keys need not be counted before they are moved. Each run's share of each bucket, a piece,
// gets the most room that chance may fill, and a bucket's pieces are joined when it is sorted.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/sort/policy.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

template <class Key>
Columns<Key> advanced(Columns<Key> columns, Index count) {
  return {columns.keys + count, columns.payload != nullptr ? columns.payload + count : nullptr};
}

/// A bucket's pieces lie side by side, in the order of their runs.
class Pieces {
 public:
  /// The room that all the pieces of `n` keys may take.
  static Index most_room(Index n) { return n < kLeastStreamedKeys ? n : n + n / 3; }

  Pieces(Index runs, Index run_keys, Index buckets)
      : runs_(runs), buckets_(buckets), counts_(runs * buckets) {
    // The buckets at the two ends reach past the keys.
    const double mean = static_cast<double>(run_keys) / (static_cast<double>(buckets - 1) * 0.99);
    room_ = round_up(static_cast<Index>(mean + kDeviations * std::sqrt(mean)), kMostStagedKeys);
  }

  Index room() const { return room_; }
  Index bucket_room() const { return runs_ * room_; }
  Index start(Index bucket, Index run) const { return bucket * bucket_room() + run * room_; }
  /// For each bucket.
  std::span<std::uint32_t> counts(Index run) { return std::span(counts_).subspan(run * buckets_, buckets_); }

  /// Where each bucket starts among the sorted keys.
  std::vector<Index> places() const {
    std::vector<Index> sizes(buckets_);
    for (Index run = 0; run < runs_; ++run) {
      for (Index b = 0; b < buckets_; ++b) sizes[b] += counts_[run * buckets_ + b];
    }
    std::exclusive_scan(sizes.begin(), sizes.end(), sizes.begin(), Index{0});
    return sizes;
  }

  /// Copies a bucket without its gaps, and returns its size.
  template <class Word>
  Index join(Index bucket, Source<Word> from, Target<Word> to) const {
    Index size = 0;
    for (Index run = 0; run < runs_; ++run) {
      const Index count = counts_[run * buckets_ + bucket];
      std::copy_n(from.keys + start(bucket, run), count, to.keys + size);
      if (from.payload != nullptr) std::copy_n(from.payload + start(bucket, run), count, to.payload + size);
      size += count;
    }
    return size;
  }

 private:
  static constexpr double kDeviations = 5.5;

  Index runs_;
  Index buckets_;
  Index room_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace fairspeed::sort
