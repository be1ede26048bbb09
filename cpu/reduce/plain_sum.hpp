#pragma once

#include <algorithm>
#include <array>

#include "cpu/runtime/cache_line.hpp"
#include "workloads/reduce/series.hpp"

namespace fairspeed::reduce {

/// The body for oneTBB's algorithms, which leave vectorising to their caller. The compiler turns the sums
/// side by side into vectors, and none of them grows long.
template <class T>
Total<T> plain_sum(const T* x, Index count) {
  constexpr Index kSideBySide = kLineBytes / sizeof(T);
  constexpr Index kBlock = 256 * kSideBySide;
  const Index whole = count / kSideBySide * kSideBySide;
  Total<T> total = 0;
  for (Index block = 0; block < whole; block += kBlock) {
    std::array<T, kSideBySide> sums{};
    for (Index i = block; i < std::min(block + kBlock, whole); i += kSideBySide) {
      for (Index j = 0; j < kSideBySide; ++j) sums[j] += x[i + j];
    }
    for (const T sum : sums) total += sum;
  }
  for (Index i = whole; i < count; ++i) total += x[i];
  return total;
}

}  // namespace fairspeed::reduce
