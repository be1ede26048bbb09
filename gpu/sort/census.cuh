// One read of the keys counts all of their bytes, which tells every pass where each digit's keys start.
#pragma once

#include <cstdint>

#include "common/core/numbers.hpp"

namespace fairspeed::sort {

constexpr int kDigits = 256;
constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;
constexpr int kCensusThreads = 1024;
template <class Word>
constexpr int kPlaces = sizeof(Word);

/// Zero at the start of a sort.
template <class Word>
struct Census {
  std::uint32_t starts[kPlaces<Word>][kDigits];  ///< Counts, until `plan_passes` has run.
  std::uint32_t tiles_begun[kPlaces<Word>];
  std::uint32_t places;      ///< A bit for each byte that needs a pass.
  std::uint32_t disordered;  ///< Unless `move_presorted` sets this, the sort is done.
};

__device__ inline std::uint32_t digit_of(std::uint32_t key, int place) {
  constexpr unsigned kZeroExtend = 0x4440;
  return __byte_perm(key, 0, kZeroExtend + place);
}

__device__ inline std::uint32_t digit_of(std::uint64_t key, int place) {
  return __byte_perm(static_cast<std::uint32_t>(key), key >> 32, place) % kDigits;
}

/// The sum of `value` over this lane and those below it.
__device__ inline std::uint32_t sum_up_to_lane(std::uint32_t value) {
  for (int step = 1; step < kWarp; step *= 2) {
    const std::uint32_t below = __shfl_up_sync(kAllLanes, value, step);
    if (threadIdx.x % kWarp >= step) value += below;
  }
  return value;
}

/// Each lane has a bank of counters to itself, for one of the places. Lanes take turns at the banks, in such
/// a way that no two ever meet, whatever the keys.
template <class Word, class Order>
__global__ void __launch_bounds__(kCensusThreads)
    take_census(const Word* keys, Index n, Order order, Census<Word>* census) {
  constexpr int kCopies = kWarp / kPlaces<Word>;
  struct alignas(uint4) Several {
    Word keys[sizeof(uint4) / sizeof(Word)];
  };
  constexpr int kSeveral = sizeof(Several) / sizeof(Word);
  __shared__ std::uint32_t counts[kDigits][kWarp];
  const bool disordered = census->disordered != 0;
  for (int i = threadIdx.x; i < kDigits * kWarp; i += kCensusThreads) counts[i / kWarp][i % kWarp] = 0;
  if (!disordered) return;
  __syncthreads();

  const auto count = [&](Word key) {
    for (int turn = 0; turn < kPlaces<Word>; ++turn) {
      const int bank = (threadIdx.x + turn * kCopies) % kWarp;
      atomicAdd(&counts[digit_of(order.place(key), bank / kCopies)][bank], 1);
    }
  };
  const Index thread = Index{blockIdx.x} * kCensusThreads + threadIdx.x;
  for (Index i = thread; i < n / kSeveral; i += Index{gridDim.x} * kCensusThreads) {
    const uint4 loaded = __ldg(reinterpret_cast<const uint4*>(keys) + i);
    Several several;
    memcpy(&several, &loaded, sizeof several);
    for (const Word key : several.keys) count(key);
  }
  if (thread < n % kSeveral) count(keys[n - 1 - thread]);
  __syncthreads();

  const int place = threadIdx.x % kPlaces<Word>;
  for (int digit = threadIdx.x / kPlaces<Word>; digit < kDigits; digit += kCensusThreads / kPlaces<Word>) {
    std::uint32_t total = 0;
    for (int copy = 0; copy < kCopies; ++copy)
      total += counts[digit][place * kCopies + (copy + digit) % kCopies];
    if (total > 0) atomicAdd(&census->starts[place][digit], total);
  }
}

/// One block, with a warp for each place. A byte that is the same in all keys needs no pass.
template <class Word>
__global__ void plan_passes(Index n, Census<Word>* census) {
  const int place = threadIdx.x / kWarp;
  const int lane = threadIdx.x % kWarp;
  std::uint32_t counts[kDigits / kWarp];
  std::uint32_t* const starts = census->starts[place] + lane * (kDigits / kWarp);
  std::uint32_t total = 0;
  bool holds_all = false;
  for (int i = 0; i < kDigits / kWarp; ++i) {
    counts[i] = starts[i];
    total += counts[i];
    holds_all |= counts[i] == n;
  }
  std::uint32_t start = sum_up_to_lane(total) - total;
  for (int i = 0; i < kDigits / kWarp; ++i) {
    starts[i] = start;
    start += counts[i];
  }
  const bool varies = !__any_sync(kAllLanes, holds_all);
  if (lane == 0 && varies && census->disordered != 0) atomicOr(&census->places, 1u << place);
}

}  // namespace fairspeed::sort
