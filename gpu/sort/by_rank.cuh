// A few thousand keys are sorted in less time than the launches of a radix sort take, by comparing each with
// all the others: a key goes after as many as come before it. A block ranks one warp's worth of keys.
#pragma once

#include "gpu/sort/census.cuh"
#include "workloads/sort/kernels/key_order.hpp"

namespace fairspeed::sort {

constexpr int kRankThreads = 512;

/// Shared memory holds every key's place.
template <class Word>
constexpr Index rank_shared_bytes(Index n) {
  return round_up(n, kWarp) * sizeof(Word);
}

/// Whether the comparisons of 32 bits, shared among the multiprocessors, take less than those launches.
template <class Word>
constexpr bool is_ranked_sooner(Index n, int multiprocessors) {
  constexpr Index kMostSharedBytes = 47 << 10;
  constexpr Index kMostComparisons = 1 << 20;
  return rank_shared_bytes<Word>(n) <= kMostSharedBytes &&
         n * n * Index{sizeof(Word) / 4} <= kMostComparisons * multiprocessors;
}

template <class Word>
__global__ void __launch_bounds__(kRankThreads)
    sort_by_rank(Source<Word> from, Target<Word> to, int n, KeyOrder<Word> order) {
  struct alignas(uint4) Group {
    Word places[kWarp];
  };
  extern __shared__ uint4 shared_memory[];
  __shared__ std::uint32_t ranks[kWarp];
  Group* const groups = reinterpret_cast<Group*>(shared_memory);
  const int lane = threadIdx.x % kWarp;
  const int own_group = blockIdx.x;
  const int own = own_group * kWarp + lane;

  // The padding comes after every key.
#pragma unroll 8
  for (int i = threadIdx.x; i < gridDim.x * kWarp; i += kRankThreads) {
    groups[i / kWarp].places[lane] = i < n ? order.place(__ldg(from.keys + i)) : ~Word{0};
  }
  const bool writes = threadIdx.x < kWarp && own < n;
  const Word key = writes ? from.keys[own] : 0;
  const std::uint32_t payload = writes ? from.payload_at(own) : 0;
  if (threadIdx.x < kWarp) ranks[lane] = 0;
  __syncthreads();

  const Word place = groups[own_group].places[lane];
  std::uint32_t rank = 0;
  for (int group = threadIdx.x / kWarp; group < gridDim.x; group += kRankThreads / kWarp) {
    const auto count = [&](auto comes_before) {
#pragma unroll
      for (int k = 0; k < kWarp; ++k) rank += comes_before(groups[group].places[k], k) ? 1 : 0;
    };
    if (group < own_group) {
      count([&](Word other, int) { return other <= place; });
    } else if (group > own_group) {
      count([&](Word other, int) { return other < place; });
    } else {
      count([&](Word other, int k) { return other < place || (other == place && k < lane); });
    }
  }
  atomicAdd(&ranks[lane], rank);
  __syncthreads();

  if (!writes) return;
  to.keys[ranks[lane]] = key;
  if (to.payload != nullptr) to.payload[ranks[lane]] = payload;
}

}  // namespace fairspeed::sort
