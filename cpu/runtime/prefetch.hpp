// Requests for cache lines ahead of their use. An address need not be valid.
#pragma once

#include <cstddef>

#include "cpu/runtime/cache_line.hpp"

namespace fairspeed {

// GCC drops a call to a function that only prefetches, unless the function seems to have an effect.
[[gnu::always_inline]] inline void prefetch_to_l1(const void* line) {
  __builtin_prefetch(line);
  asm volatile("");
}

template <class T>
[[gnu::always_inline]] inline void prefetch_to_l1(const T* first, Index count) {
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  for (Index i = 0; i < count * Index{sizeof(T)}; i += kLineBytes) prefetch_to_l1(bytes + i);
}

/// L2 keeps about three times as many misses in flight as L1, and has room for the lines to wait.
[[gnu::always_inline]] inline void prefetch_to_l2(const void* line) {
  __builtin_prefetch(line, 0, 2);
  asm volatile("");
}

template <class T>
[[gnu::always_inline]] inline void prefetch_to_l2(const T* first, Index count) {
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  for (Index i = 0; i < count * Index{sizeof(T)}; i += kLineBytes) prefetch_to_l2(bytes + i);
}

}  // namespace fairspeed
