// Wide keys are mostly told apart by their first few bytes, so the radix sort may leave out the rest. A
// sample says how many bytes make a prefix that few different keys share. After the passes on those, `settle`
// orders each run of one prefix by comparing its keys.
//
// The sample can miss a small dense cluster. If that leaves a run too long to order so, the sort starts again
// on every byte.
#pragma once

#include <algorithm>

#include "common/core/random.hpp"
#include "gpu/sort/census.cuh"
#include "gpu/sort/records.cuh"

namespace fairspeed::sort {

using Wide = std::uint64_t;

constexpr int kSampleBits = 12;
constexpr int kSamples = 1 << kSampleBits;
constexpr int kPrefixThreads = 256;
constexpr int kSettledItems = 4;
/// `settle` counts as a last pass in `Census::places`.
constexpr unsigned kSettleBit = 1u << kPlaces<Wide>;
/// Settling costs almost a pass, so it must save this many.
constexpr int kLeastLeftOut = 2;
/// Each key of a run up to this long finds its own position.
constexpr int kShortRun = 32;
/// A longer run that is out of order is listed, and a block orders it.
constexpr int kLongestRun = 1024;
constexpr int kMostListed = 4096;

/// Zero at the start of a sort.
struct Prefixes {
  std::uint32_t telling_bits;  ///< The fewest leading bits that tell all different sampled keys apart.
  std::uint32_t repeats;       ///< Sampled keys that equal another.
  std::uint32_t varying;       ///< `Census::places` for a sort on every byte.
  std::uint32_t shift;         ///< The bits that the passes leave out.
  std::uint32_t listed;        ///< Above kMostListed if the sort must start again.
  std::uint32_t runs[kMostListed][2];
};

/// A grid of kSamples / kPrefixThreads blocks each way compares every two sampled keys.
static __global__ void __launch_bounds__(kPrefixThreads)
    compare_sample(const Wide* keys, Index n, KeyOrder<Wide> order, Prefixes* prefixes) {
  __shared__ Wide others[kPrefixThreads];
  __shared__ std::uint32_t positions[kPrefixThreads];
  if (blockIdx.x > blockIdx.y) return;
  const auto drawn = [&](Index block) {
    return static_cast<std::uint32_t>(__umul64hi(Random::mix(block * kPrefixThreads + threadIdx.x), n));
  };
  const std::uint32_t position = drawn(blockIdx.x);
  const Wide own = order.place(keys[position]);
  positions[threadIdx.x] = drawn(blockIdx.y);
  others[threadIdx.x] = order.place(keys[positions[threadIdx.x]]);
  __syncthreads();

  // One less than the least difference, so that equal keys wrap round and do not count.
  Wide closest = ~Wide{0};
  bool repeated = false;
  for (int k = 0; k < kPrefixThreads; ++k) {
    closest = std::min(closest, (own ^ others[k]) - 1);
    repeated |= own == others[k] && position != positions[k];
  }
  unsigned bits = closest == ~Wide{0} ? 0 : __clzll(closest + 1) + 1;
  for (int step = 1; step < kWarp; step *= 2) bits = std::max(bits, __shfl_xor_sync(kAllLanes, bits, step));
  const int repeats = __popc(__ballot_sync(kAllLanes, repeated));
  if (threadIdx.x % kWarp != 0) return;
  atomicMax(&prefixes->telling_bits, bits);
  if (repeats > 0) atomicAdd(&prefixes->repeats, repeats);
}

/// One thread, after `plan_passes`. Plans the passes on a prefix, or none if that would not pay.
static __global__ void choose_prefix(Index n, Census<Wide>* census, Prefixes* prefixes) {
  // The closest two of the sample are as close as a key is to the nearest of as many keys as it has pairs.
  const int more_keys = std::max(64 - __clzll(n) - (2 * kSampleBits - 1), 0);
  // Keys that repeat often make long runs, which no two of them should share.
  constexpr unsigned kManyRepeats = 16;
  const int bits = prefixes->telling_bits + more_keys + (prefixes->repeats >= kManyRepeats ? 10 : 0);
  const int left_out = std::max(64 - bits, 0) / 8;
  prefixes->varying = census->places;
  const unsigned kept = census->places >> left_out << left_out;
  const bool pays = kept != 0 && __popc(census->places ^ kept) >= kLeastLeftOut;
  census->places = pays ? kept | kSettleBit : 0;
  prefixes->shift = pays ? 8 * left_out : 0;
}

/// Records in the order of their prefixes.
template <class Record>
struct ByPrefix {
  std::uint32_t* words;
  Index n;
  Coded<Target<Wide>, KeyOrder<Wide>> output;
  Prefixes* prefixes;

  __device__ Record at(Index i) const { return record_at(records_at<Record>(words, n), i); }
  __device__ Wide place_at(Index i) const { return place_of(at(i), output.order); }

  /// Where record `i` belongs in its run [begin, end).
  __device__ Index position(Index i, Index begin, Index end) const {
    const Wide place = place_at(i);
    Index found = begin;
    for (Index k = begin; k < end; ++k) found += (k < i ? place_at(k) <= place : place_at(k) < place) ? 1 : 0;
    return found;
  }

  /// The same without knowing the run, or `i` itself if that is long. Lists a long run that is out of order.
  __device__ Index position(Index i, int shift) const {
    const Wide place = place_at(i);
    const auto in_run = [&](Index k) { return k >= 0 && k < n && (place_at(k) ^ place) >> shift == 0; };
    Index begin = i;
    Index end = i + 1;
    const auto widen = [&](int limit) {
      while (end - begin <= limit && in_run(begin - 1)) --begin;
      while (end - begin <= limit && in_run(end)) ++end;
      return end - begin <= limit;
    };
    if (!in_run(i - kShortRun) && !in_run(i + kShortRun) && widen(kShortRun)) return position(i, begin, end);
    if (!in_run(i - 1) || place_at(i - 1) <= place) return i;
    // Only the first fall of a run lists it.
    for (Index k = i - 1; i - k <= kLongestRun && in_run(k - 1); --k) {
      if (place_at(k - 1) > place_at(k)) return i;
    }
    if (!widen(kLongestRun)) {
      atomicMax(&prefixes->listed, kMostListed + 1);
    } else if (const std::uint32_t entry = atomicAdd(&prefixes->listed, 1); entry < kMostListed) {
      prefixes->runs[entry][0] = begin;
      prefixes->runs[entry][1] = end;
    }
    return i;
  }
};

template <class Record>
__global__ void __launch_bounds__(kPrefixThreads) settle(const __grid_constant__ ByPrefix<Record> sorted) {
  constexpr Index kTileKeys = kPrefixThreads * kSettledItems;
  const int shift = sorted.prefixes->shift;
  if (shift == 0) return;
  const Index last = sorted.n - 1;
  for (Index begin = blockIdx.x * kTileKeys + threadIdx.x; begin <= last; begin += gridDim.x * kTileKeys) {
    Record records[kSettledItems];
    bool alone[kSettledItems];
#pragma unroll
    for (int item = 0; item < kSettledItems; ++item) {
      const Index i = std::min(begin + item * kPrefixThreads, last);
      records[item] = sorted.at(i);
      const Wide place = place_of(records[item], sorted.output.order);
      const Wide before = sorted.place_at(std::max<Index>(i - 1, 0));
      const Wide after = sorted.place_at(std::min(i + 1, last));
      alone[item] = std::min(place ^ before, place ^ after) >> shift != 0;
    }
#pragma unroll
    for (int item = 0; item < kSettledItems; ++item) {
      const Index i = begin + item * kPrefixThreads;
      if (i <= last) store(records[item], sorted.output, alone[item] ? i : sorted.position(i, shift));
    }
  }
}

/// Orders the listed runs. If that cannot finish the sort, or no prefix was chosen, it readies the census and
/// the `count` published words for a sort on every byte.
template <class Record>
__global__ void __launch_bounds__(kPrefixThreads)
    finish_or_restart(const __grid_constant__ ByPrefix<Record> sorted, Census<Wide>* census,
                      std::uint32_t* published, Index count) {
  const std::uint32_t listed = sorted.prefixes->listed;
  const bool restarts = listed > kMostListed;
  const Index thread = Index{blockIdx.x} * kPrefixThreads + threadIdx.x;
  if (thread == 0) census->places = restarts || sorted.prefixes->shift == 0 ? sorted.prefixes->varying : 0;
  if (thread < kPlaces<Wide>) census->tiles_begun[thread] = 0;
  if (restarts) {
    for (Index i = thread; i < count; i += Index{gridDim.x} * kPrefixThreads) published[i] = 0;
    return;
  }
  for (std::uint32_t entry = blockIdx.x; entry < listed; entry += gridDim.x) {
    const Index begin = sorted.prefixes->runs[entry][0];
    const Index end = sorted.prefixes->runs[entry][1];
    for (Index i = begin + threadIdx.x; i < end; i += kPrefixThreads) {
      store(sorted.at(i), sorted.output, sorted.position(i, begin, end));
    }
  }
}

}  // namespace fairspeed::sort
