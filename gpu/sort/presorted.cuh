// Keys that already ascend or descend are checked and moved in one pass. On most others, every block stops at
// its first tile.
#pragma once

#include "gpu/sort/census.cuh"
#include "workloads/sort/kernels/key_order.hpp"
#include "workloads/sort/kernels/reversal.hpp"

namespace fairspeed::sort {

constexpr int kPresortedThreads = 512;
constexpr int kPresortedItems = 4;

template <class Word, class Order>
__global__ void __launch_bounds__(kPresortedThreads)
    move_presorted(Source<Word> from, Target<Word> to, Index n, Order order,
                   volatile std::uint32_t* disordered) {
  constexpr Index kTileKeys = kPresortedThreads * kPresortedItems;
  const auto place_at = [&](Index i) { return order.place(__ldg(from.keys + i)); };
  // The first and the last key tell which of the two orders is possible.
  const bool descending = place_at(0) > place_at(n - 1);

  for (Index begin = blockIdx.x * kTileKeys; begin < n; begin += gridDim.x * kTileKeys) {
    const auto position = [&](int item) { return begin + item * kPresortedThreads + threadIdx.x; };
    bool wrong = threadIdx.x == 0 && *disordered != 0;
    Word keys[kPresortedItems];
#pragma unroll
    for (int item = 0; item < kPresortedItems; ++item) {
      keys[item] = __ldg(from.keys + std::min(position(item), n - 1));
      const Word next = place_at(std::min(position(item) + 1, n - 1));
      wrong |= descending ? order.place(keys[item]) < next : order.place(keys[item]) > next;
    }
    if (__syncthreads_or(wrong)) {
      if (threadIdx.x == 0) *disordered = 1;
      return;
    }
    std::uint32_t payload[kPresortedItems] = {};
    if (to.payload != nullptr) {
#pragma unroll
      for (int item = 0; item < kPresortedItems; ++item)
        payload[item] = from.payload_at(std::min(position(item), n - 1));
    }
#pragma unroll
    for (int item = 0; item < kPresortedItems; ++item) {
      Index i = position(item);
      if (i >= n) break;
      if (descending) i = to.payload != nullptr ? reversed_position(i, n, place_at) : n - 1 - i;
      if (i < 0) {
        *disordered = 1;
        break;
      }
      to.keys[i] = keys[item];
      if (to.payload != nullptr) to.payload[i] = payload[item];
    }
  }
}

}  // namespace fairspeed::sort
