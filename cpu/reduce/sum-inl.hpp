// One core's sum of an array. It is limited by how many reads of memory the core keeps in flight. The
// hardware's prefetcher runs only a little way ahead on each page, so the loop walks a block of neighbouring
// pages side by side. Memory delivers those faster than pages that lie far apart. Near the end of a block it
// asks for the head of each next page, so that the hardware is under way there in time.
#if defined(FAIRSPEED_CPU_REDUCE_SUM) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_REDUCE_SUM
#undef FAIRSPEED_CPU_REDUCE_SUM
#else
#define FAIRSPEED_CPU_REDUCE_SUM
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/reduce/series.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::reduce::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kParts = 8;
inline constexpr Index kBlockBytes = kParts * kPageBytes;

/// `x` starts on a cache line.
template <class T>
HWY_NOINLINE Total<T> sum_of(const T* x, Index count) {
  constexpr hn::ScalableTag<T> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  constexpr Index kTurn = 4 * kLineBytes / sizeof(T);
  constexpr Index kPage = kPageBytes / sizeof(T);
  constexpr Index kHead = 2 * kTurn;

  const T* const end = x + count;
  Total<T> total = 0;
  // The lanes are emptied into the total after each block, which keeps their roundings few.
  while (end - x >= kParts * kTurn) {
    const Index length = std::min(kPage, (end - x) / (kParts * kTurn) * kTurn);
    hn::Vec<decltype(d)> sums[kParts];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (Index step = 0; step < length; step += kTurn) {
      const bool starts_next = step >= kPage - kHead && end - x > kParts * kPage;
#pragma GCC unroll 16
      for (int part = 0; part < kParts; ++part) {
        if (starts_next) prefetch_to_l2(x + (kParts + part) * kPage + step - (kPage - kHead), kTurn);
        for (Index i = 0; i < kTurn; i += kLanes)
          sums[part] = hn::Add(sums[part], hn::Load(d, x + part * length + step + i));
      }
    }
    for (int part = 1; part < kParts; ++part) sums[0] = hn::Add(sums[0], sums[part]);
    total += hn::GetLane(hn::SumOfLanes(d, sums[0]));
    x += kParts * length;
  }
  auto rest = hn::Zero(d);
  for (; end - x >= kLanes; x += kLanes) rest = hn::Add(rest, hn::Load(d, x));
  total += hn::GetLane(hn::SumOfLanes(d, rest));
  for (; x < end; ++x) total += *x;
  return total;
}

}  // namespace fairspeed::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
