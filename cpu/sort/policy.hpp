// The tuned CPU sort's constants.
#pragma once

#include "common/core/numbers.hpp"
#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::sort {

/// A pass through memory aims at buckets of this many keys, which fit in L2 beside their scattered copy.
constexpr Index kBucketKeys = 1 << 16;
/// Larger buckets go through memory again.
constexpr Index kMostCachedKeys = 3 << 16;
/// The widest digit of a pass through memory: its staging lines must stay in L2.
constexpr int kMostMemoryBits = 11;
/// The narrowest: enough buckets to share among the threads.
constexpr int kLeastMemoryBits = 7;
/// No digit is wider; this is enough to cut the largest cached bucket into leaves.
constexpr int kMostBits = 12;
/// A logarithmic digit costs more to compute, so it must make a sample's fullest bucket this much smaller.
constexpr int kLogDigitGain = 4;
/// Keys staged for a bucket between writes, each of which costs a mispredicted branch. Powers of two.
constexpr Index kMostStagedKeys = 128;
/// Fewer are staged where all buckets together would need more 32-bit words than this, a share of L2.
constexpr Index kStagingWords = 1 << 17;
static_assert(kStagingWords <= kMostCachedKeys, "both use the same memory");
/// A pass through memory gives each thread this many runs of keys, to even out their speeds.
constexpr Index kRunsPerThread = 2;
/// Shorter runs would write little but partial lines.
constexpr Index kLeastRunKeys = 1 << 14;
/// A leaf is at most this many vectors, which leaves half of AVX2's registers for temporaries.
constexpr int kLeafVectors = 8;
/// Digits are chosen so that the mean leaf is at most this many vectors, and chance seldom overfills one.
constexpr int kMeanLeafVectors = 5;
/// Digits are computed this many at a time, with SIMD.
constexpr Index kDigitBatch = 128;
/// How many keys ahead the line that a key will go to is fetched into L1. A multiple of every vector's
/// length.
constexpr Index kSlotsAhead = 32;
/// How many keys ahead the input is fetched into L2; the hardware's own prefetcher stops at every page.
constexpr Index kInputAhead = 2048;
/// A thread takes up to this many neighbouring buckets, and fetches the next while it sorts one.
constexpr Index kBucketsPerTask = 4;
/// Keys in a cache line, and in the widest vector.
constexpr Index kLineKeys = kLineBytes / sizeof(std::uint32_t);

}  // namespace fairspeed::sort
