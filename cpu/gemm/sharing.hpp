// How threads share the rows of a product's blocks, so that a slow core delays nobody.
#pragma once

#include <atomic>
#include <span>

#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::gemm {

/// The first row of a block that no thread has taken. Each has its own cache line.
struct alignas(kLineBytes) Cursor {
  std::atomic<Index> row = 0;
};

/// The block that a thread should help with, or -1. Near ties go to the first from `start`, so that threads
/// which finish together spread out.
inline Index block_to_join(std::span<const Cursor> cursors, Index rows, Index to_beat, Index start) {
  Index best = -1;
  for (Index step = 0; step < std::ssize(cursors); ++step) {
    const Index i = (start + step) % std::ssize(cursors);
    const Index left = rows - cursors[i].row.load(std::memory_order_relaxed);
    if (left <= to_beat) continue;
    best = i;
    to_beat = left + left / 2;
  }
  return best;
}

}  // namespace fairspeed::gemm
