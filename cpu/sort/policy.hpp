// The tuned CPU sort's constants.
#pragma once

#include "common/core/numbers.hpp"
#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::sort {

/// A pass through memory aims at buckets whose keys take about this much, which fit in L2 beside their
/// leaves.
constexpr Index kBucketBytes = 3 << 17;
/// Larger buckets go through memory again.
constexpr Index kMostCachedKeys = 3 << 16;
/// Room for a copy of one, from any place in a cache line.
constexpr Index kJoinedKeys = kMostCachedKeys + 64;
/// The most buckets of a pass through memory: its staging lines must stay in L2.
constexpr Index kMostMemoryBuckets = 1 << 11;
/// The fewest: enough to share among the threads.
constexpr Index kLeastMemoryBuckets = 1 << 7;
/// No digit has more; these are enough to cut the largest cached bucket into leaves.
constexpr Index kMostBuckets = 1 << 12;
/// The most keys that are sampled to even out a digit, and to tell whether it needs that.
constexpr Index kMostSamples = 4096;
constexpr Index kTestedSamples = 256;
/// Fewer keys do not repay the table that evens out a digit.
constexpr Index kLeastEvenedKeys = 1024;
/// An evened digit has at least half this many buckets, so that none spans the range from end to end.
constexpr Index kLeastEvenedBuckets = 128;
/// Keys staged for a bucket between writes, each of which costs a mispredicted branch. A power of two.
constexpr Index kMostStagedKeys = 128;
/// Fewer are staged where all buckets together would need more than this share of L2.
constexpr Index kStagingBytes = 1 << 19;
/// A pass through memory gives each thread this many runs of keys, to even out their speeds.
constexpr Index kRunsPerThread = 2;
/// Shorter runs would write little but partial lines.
constexpr Index kLeastRunKeys = 1 << 14;
/// A smaller output may stay in cache, so it is not written by streaming stores.
constexpr Index kLeastStreamedKeys = 1 << 21;
/// A leaf is at most this many vectors, which leaves half of AVX2's registers for temporaries.
constexpr int kLeafVectors = 8;
/// A leaf that is too large for that may have this many such parts.
constexpr int kLargeLeafParts = 8;
/// Bare 32-bit keys that fill up to this many vectors are sorted by a network alone. So are uneven keys of
/// any kind that the network takes, up to as many as the next would hold.
constexpr Index kNetworkVectors = 512;
constexpr Index kUnevenNetworkVectors = 2048;
/// The buffers of up to this many keys are prefetched at the start.
constexpr Index kMostFetchedKeys = 1 << 15;
/// Bare keys with up to this many values are counted, at one comparison for each key and value.
constexpr Index kMostCountedValues = 32;
/// Digits are chosen so that the mean leaf is at most this many vectors, and chance seldom overfills one.
constexpr int kMeanLeafVectors = 5;
/// Sorted tags are turned into keys when this many are ready.
constexpr Index kGatheredKeys = 128;
/// Digits are computed this many at a time, with SIMD.
constexpr Index kBatchKeys = 256;
/// Keys that get their slots before any of them is stored. More would not stay in registers.
constexpr Index kGroupKeys = 8;
/// How many keys ahead the line that a key will go to is fetched into L1.
constexpr Index kSlotsAhead = 32;
/// How far ahead the input is fetched into L2; the hardware's own prefetcher stops at every page.
constexpr Index kInputBytesAhead = 8192;
/// A thread takes up to this many neighbouring buckets, and fetches the next while it sorts one.
constexpr Index kBucketsPerTask = 8;
/// 32-bit words in a cache line, and in the widest vector.
constexpr Index kLineKeys = kLineBytes / sizeof(std::uint32_t);

}  // namespace fairspeed::sort
