// One core's sum of an array. It is limited by how many reads of memory the core keeps in flight. The
// hardware's prefetcher runs only a little way ahead on each page, so the loop walks several parts at once,
// and asks for each line early.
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

/// `x` starts on a cache line.
template <class T>
HWY_NOINLINE Total<T> sum_of(const T* x, Index count) {
  constexpr hn::ScalableTag<T> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  constexpr Index kLine = kLineBytes / sizeof(T);
  constexpr Index kAhead = 16 * kLine;
  // The lanes are emptied into the total this often, which keeps their roundings few.
  constexpr Index kBlock = 256 * kLanes;

  const Index length = count / (kParts * kLine) * kLine;
#if HWY_ARCH_X86
  // AMD's prefetcher keeps up with these parts by itself, and is only slowed by help.
  const Index fetched = __builtin_cpu_is("amd") ? 0 : length;
#else
  const Index fetched = length;
#endif
  Total<T> total = 0;
  for (Index block = 0; block < length; block += kBlock) {
    hn::Vec<decltype(d)> sums[kParts];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (Index step = block; step < std::min(block + kBlock, length); step += kLine) {
#pragma GCC unroll 16
      for (int part = 0; part < kParts; ++part) {
        const T* line = x + part * length + step;
        if (step + kAhead < fetched) prefetch_to_l2(line + kAhead);
        for (Index i = 0; i < kLine; i += kLanes) sums[part] = hn::Add(sums[part], hn::Load(d, line + i));
      }
    }
    for (int part = 1; part < kParts; ++part) sums[0] = hn::Add(sums[0], sums[part]);
    total += hn::GetLane(hn::SumOfLanes(d, sums[0]));
  }
  for (Index i = kParts * length; i < count; ++i) total += x[i];
  return total;
}

}  // namespace fairspeed::reduce::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
