// Sums over a warp, a block and a whole grid.
#pragma once

#include "gpu/runtime/cuda.hpp"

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

/// The sum over a grid within one launch. The block that finishes last adds the others' sums, in an order
/// that is always the same.
template <class T>
struct GridSum {
  T* of_block;
  unsigned* finished;  ///< Zero between launches.

  /// Every thread of the grid calls this once.
  template <int kThreads, class Result>
  __device__ void add(T value, Result* result) const {
    value = block_sum<kThreads>(value);
    if (gridDim.x > 1) {
      bool is_last = false;
      if (threadIdx.x == 0) {
        of_block[blockIdx.x] = value;
        __threadfence();
        is_last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
      }
      if (!__syncthreads_or(is_last)) return;
      value = 0;
#pragma unroll 4
      for (unsigned block = threadIdx.x; block < gridDim.x; block += kThreads)
        value += __ldcg(of_block + block);
      value = block_sum<kThreads>(value);
    }
    if (threadIdx.x == 0) *result = static_cast<Result>(value);
  }
};

/// The memory behind a `GridSum`, and the size of its grid.
template <class T>
class GridSumMemory {
 public:
  /// The grid has a block for each of `tiles`, but no more than fill the card `waves` times with `kernel`.
  template <class Kernel>
  GridSumMemory(Kernel kernel, int threads, Index tiles, int waves, Context& context)
      : finished_(context.allocate<unsigned>(1)) {
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0),
                "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    const Index most = Index{waves} * resident * cuda::attribute(cudaDevAttrMultiProcessorCount);
    // As few blocks as give none of them more tiles than `most` would.
    of_block_ = context.allocate<T>(ceil_div(tiles, ceil_div(tiles, most)));
    cuda::check(cudaMemsetAsync(finished_.data(), 0, sizeof(unsigned), cuda::stream(context)),
                "cudaMemsetAsync");
  }

  unsigned blocks() const { return of_block_.size(); }
  GridSum<T> view() const { return {of_block_.data(), finished_.data()}; }

 private:
  Scratch<T> of_block_;
  Scratch<unsigned> finished_;
};

}  // namespace fairspeed::reduce
