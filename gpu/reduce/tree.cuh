// The textbook's sum: each block adds its share in a tree in shared memory, and the blocks' sums go through
// the same kernel until one is left.
#pragma once

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::reduce {

inline constexpr int kTreeThreads = 256;

template <class T>
__global__ void add_in_trees(const T* x, Index n, T* of_block) {
  __shared__ T tree[kTreeThreads];
  const Index i = Index{blockIdx.x} * kTreeThreads + threadIdx.x;
  tree[threadIdx.x] = i < n ? x[i] : 0;
  for (int half = kTreeThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) tree[threadIdx.x] += tree[threadIdx.x + half];
  }
  if (threadIdx.x == 0) of_block[blockIdx.x] = tree[0];
}

template <class T>
class TreeSum {
 public:
  TreeSum(Index n, Context& context) : n_(n), levels_(context.allocate<T>(2 * ceil_div(n, kTreeThreads))) {}

  void add(const T* x, T* result, Context& context) const {
    T* level = levels_.data();
    Index n = n_;
    do {
      const Index blocks = ceil_div(n, kTreeThreads);
      add_in_trees<<<blocks, kTreeThreads, 0, cuda::stream(context)>>>(x, n, blocks == 1 ? result : level);
      x = level;
      level += blocks;
      n = blocks;
    } while (n > 1);
  }

 private:
  Index n_;
  Scratch<T> levels_;
};

}  // namespace fairspeed::reduce
