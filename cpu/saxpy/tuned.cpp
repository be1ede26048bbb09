// SAXPY is limited by how many reads of memory a core keeps in flight.
//
// The hardware's prefetcher runs only a little way ahead on each page, so the loop walks several parts of a
// piece at once, and asks for each line early. The stores are ordinary ones: a line of y has just been read,
// so a streaming store would save no traffic.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/saxpy/saxpy.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/saxpy/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::saxpy::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr Index kParts = 4;
/// Short arrays are cut in multiples of this, so that every thread has work. Parts that were a power of two
/// apart would contend for the same sets of the caches.
constexpr Index kShortestPiece = kParts * 73 * kLineFloats;
/// Floats in a task: long enough for the prefetchers, short enough to balance.
constexpr Index kLongestPiece = 59 * kShortestPiece;
constexpr Index kAhead = 16 * kLineFloats;

void add_piece(const float* x, float* y, Index count) {
  constexpr hn::ScalableTag<float> d;
  constexpr Index kLanes = hn::MaxLanes(d);
  const auto a = hn::Set(d, Saxpy::a);
  const Index length = count / (kParts * kLineFloats) * kLineFloats;
  for (Index step = 0; step < length; step += kLineFloats) {
    for (Index part = 0; part < kParts; ++part) {
      const Index line = part * length + step;
      if (step + kAhead < length) {
        prefetch_to_l2(x + line + kAhead);
        prefetch_to_l2(y + line + kAhead);
      }
      for (Index i = line; i < line + kLineFloats; i += kLanes)
        hn::Store(hn::MulAdd(a, hn::Load(d, x + i), hn::Load(d, y + i)), d, y + i);
    }
  }
  for (Index i = kParts * length; i < count; ++i) y[i] += Saxpy::a * x[i];
}

void add_all(const Saxpy::Buffers& buffers) {
  const Index share = round_up(ceil_div(buffers.y.size(), Index{2} * thread_count()), kShortestPiece);
  parallel_for(buffers.y.size(), std::clamp(share, kShortestPiece, kLongestPiece),
               [&](Index begin, Index end) { add_piece(&buffers.x[begin], &buffers.y[begin], end - begin); });
}

}  // namespace
}  // namespace fairspeed::saxpy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::saxpy {
namespace {

HWY_EXPORT(add_all);

void run(const Saxpy& /*problem*/, const Saxpy::Buffers& buffers, Context& /*context*/) {
  HWY_DYNAMIC_DISPATCH(add_all)(buffers);
}

FAIRSPEED_CONTENDER(Saxpy, "cpu/tuned", Tier::tuned, run);

}  // namespace
}  // namespace fairspeed::saxpy
#endif  // HWY_ONCE
