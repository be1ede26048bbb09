// Plans a radix table on the host, from a sample of the keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/search/kernels/radix_table.hpp"

namespace fairspeed::search {

/// A sample is the first key, and every one this far after it.
constexpr Index sample_stride(Index n) { return std::max<Index>(n >> 20, 1); }

template <class Word>
struct Directory {
  int depth = 0;
  std::vector<Range<Word>> ranges;  ///< See RadixTable.
  Index first_leaf = 0;
  Index buckets = 0;
  double unsettled = 0;  ///< An estimate of the share of the keys that their buckets have no room for.

  /// The table, once the device has `ranges` and room for the buckets.
  RadixTable<Word> table(const Word* keys, Index n, const Range<Word>* stored, Bucket* room) const {
    return {keys, n, ranges[0], depth, stored, first_leaf, std::ssize(ranges) - first_leaf, room};
  }
};

/// The directory that makes a query cheapest.
template <class Word>
Directory<Word> plan_directory(std::span<const Word> sample, Index n);

}  // namespace fairspeed::search
