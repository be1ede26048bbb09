// How a tile learns how many keys of a digit the tiles before it hold, while those are still at work.
#pragma once

#include "gpu/sort/census.cuh"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

// A tile publishes a word for each digit: first 1 + its own count, and later kRunningTotal + the count of all
// tiles up to itself.
constexpr std::uint32_t kRunningTotal = 1u << 31;
static_assert(Sort::kMostKeys <= kRunningTotal);
/// Earlier tiles whose words are read at once, since each read takes as long as many tiles take to start.
constexpr int kWindow = 8;

__device__ inline void publish(std::uint32_t* word, std::uint32_t value) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(word), "r"(value));
}

__device__ inline std::uint32_t peek(const std::uint32_t* word) {
  std::uint32_t value;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}

/// How many keys of one digit the tiles before `tile` hold. `words` is that digit's word of the first tile.
__device__ inline std::uint32_t look_back(const std::uint32_t* words, int tile) {
  std::uint32_t total = 0;
  for (;; tile -= kWindow) {
    const std::uint32_t* const own = words + Index{tile} * kDigits;
    std::uint32_t seen[kWindow];
#pragma unroll
    for (int i = 0; i < kWindow; ++i) seen[i] = i < tile ? peek(own - (i + 1) * kDigits) : kRunningTotal;
#pragma unroll
    for (int i = 0; i < kWindow; ++i) {
      while (seen[i] == 0) seen[i] = peek(own - (i + 1) * kDigits);
      if (seen[i] >= kRunningTotal) return total + (seen[i] - kRunningTotal);
      total += seen[i] - 1;
    }
  }
}

}  // namespace fairspeed::sort
