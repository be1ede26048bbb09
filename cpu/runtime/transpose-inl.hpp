// Transposes in registers, with vectors of at most a cache line.
#if defined(FAIRSPEED_CPU_TRANSPOSE) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_TRANSPOSE
#undef FAIRSPEED_CPU_TRANSPOSE
#else
#define FAIRSPEED_CPU_TRANSPOSE
#endif

#include <hwy/highway.h>

#include <bit>

#include "cpu/runtime/cache_line.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using LineTag = hn::CappedTag<T, kLineBytes / sizeof(T)>;

/// Moves the even elements of kCount vectors before the odd ones, kRounds times. Each round rotates the bits
/// of an element's index by one place, so log2(columns) rounds transpose a matrix.
template <class T, int kCount, int kRounds>
HWY_INLINE void unzip(hn::Vec<LineTag<T>>* v) {
  if constexpr (kRounds > 0) {
    hn::Vec<LineTag<T>> next[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 2; ++i) {
      next[i] = hn::ConcatEven(LineTag<T>(), v[2 * i + 1], v[2 * i]);
      next[kCount / 2 + i] = hn::ConcatOdd(LineTag<T>(), v[2 * i + 1], v[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) v[i] = next[i];
    unzip<T, kCount, kRounds - 1>(v);
  }
}

/// Unzips the vectors at from[0], from[from_stride], ... into to[0], to[to_stride], ...
template <int kCount, int kColumns, class T>
HWY_INLINE void transpose(const T* from, Index from_stride, T* to, Index to_stride) {
  hn::Vec<LineTag<T>> v[kCount];
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) v[i] = hn::LoadU(LineTag<T>(), from + i * from_stride);
  unzip<T, kCount, std::countr_zero(unsigned{kColumns})>(v);
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) hn::StoreU(v[i], LineTag<T>(), to + i * to_stride);
}

}  // namespace fairspeed::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
