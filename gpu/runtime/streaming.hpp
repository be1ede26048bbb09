// For kernels that are limited by memory. It does best when the whole card works on a few neighbouring pages,
// so they run few blocks at once, which prefetch for later ones.
#pragma once

#include "gpu/runtime/cuda.hpp"

namespace fairspeed::cuda {

/// How far ahead a stream is best prefetched: a small share of L2, since lines that wait longer are pushed
/// out.
inline Index prefetch_bytes() { return attribute(cudaDevAttrL2CacheSize) / 16; }

/// A multiprocessor's share of what the memory can move.
inline double memory_bytes_per_cycle() {
  const double transfers = 2.0 * attribute(cudaDevAttrMemoryClockRate) / attribute(cudaDevAttrClockRate);
  return transfers * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8 /
         attribute(cudaDevAttrMultiProcessorCount);
}

/// The shared memory of a block that keeps more than that many off a multiprocessor.
inline int shared_bytes_to_admit(int blocks) {
  return attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / (blocks + 1) + 1024;
}

}  // namespace fairspeed::cuda
