// Sums over a warp, a block and a whole grid.
#pragma once

#include "gpu/reduce/notice.cuh"

namespace fairspeed::reduce {

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = ~0U;

/// Every lane gets the sum.
template <class T>
__device__ T warp_sum(T value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

/// Thread 0 gets the sum. A barrier must come between two calls.
template <int kThreads, class T>
__device__ T block_sum(T value) {
  __shared__ T of_warp[kThreads / kWarp];
  value = warp_sum(value);
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  if (threadIdx.x >= kWarp) return value;
  return warp_sum(threadIdx.x < kThreads / kWarp ? of_warp[threadIdx.x] : T{0});
}

/// One block in this many collects the sums of those before it, back to the last that did.
inline constexpr unsigned kCollected = 4096;

/// This thread's share of those sums.
template <int kThreads, class T>
__device__ T add_earlier(const Notice* notices, std::uint32_t stamp) {
  constexpr int kInFlight = 4;
  T sum = 0;
  for (unsigned first = blockIdx.x - min(blockIdx.x, kCollected) + threadIdx.x; first < blockIdx.x;
       first += kInFlight * kThreads) {
    Notice seen[kInFlight];
    const auto peek = [&](int i) { return notices[min(first + i * kThreads, blockIdx.x - 1)].peek(); };
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) seen[i] = peek(i);
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * kThreads >= blockIdx.x) break;
      while (seen[i].stamp() != stamp) seen[i] = peek(i);
      sum += seen[i].sum<T>();
    }
  }
  return sum;
}

/// Every thread of the grid calls this once, with a notice for each block. The blocks' sums are added up as
/// they come, in an order that is always the same.
template <int kThreads, class T, class Result>
__device__ void grid_sum(T value, Notice* notices, std::uint32_t stamp, Result* result) {
  const unsigned later_blocks = gridDim.x - 1 - blockIdx.x;
  if (later_blocks % kCollected == 0) value += add_earlier<kThreads, T>(notices, stamp);
  value = block_sum<kThreads>(value);
  if (threadIdx.x > 0) return;
  if (later_blocks == 0) {
    *result = static_cast<Result>(value);
  } else {
    notices[blockIdx.x].post(stamp, value);
  }
}

}  // namespace fairspeed::reduce
