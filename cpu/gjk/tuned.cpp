// GJK alternates a search over each hull's vertices with a simplex step full of hard-to-predict choices.
//
// The two are vectorised along different axes. The simplex step has a pair in each lane and no branch. The
// search has a vertex in each lane, from hulls stored as blocks of x, y and z, and visits only the unfinished
// pairs. A group's hulls stay in the L1 cache for all of its steps, while the next group's are prefetched.
// What remains is the arithmetic of the search, and the rate at which hulls arrive from the outer caches.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/gjk/polytope_memory.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gjk/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/gjk/depth-inl.hpp"
#include "cpu/gjk/distance-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {
namespace {

/// Pairs times vertices in a task: enough to hide its first group, whose hulls are not prefetched.
constexpr Index kGrain = 1 << 16;

/// Depths are found right after a group's distances, while its hulls are in the L1 cache.
void solve_all(const Depths& batch, const PackedHulls& packed, const PolytopeMemory& memory) {
  const Index share = ceil_div(batch.pairs, 4 * thread_count());
  const Index grain = round_up(std::min(ceil_div(kGrain, batch.vertices), share), kLanes);
  parallel_for(batch.pairs, grain, [&](Index begin, Index end) HWY_ATTR {
    Prefetcher ahead(packed, batch.hull);
    DistanceFinder distances(batch, packed, ahead);
    DepthFinder depths(batch, packed, memory, ahead);
    const Index stride = distances.pairs_at_once();
    for (Index first = begin; first < end; first += stride) {
      const Index next = std::min(first + stride, end);
      ahead.want(next, std::min(next + stride, end));
      distances.solve(first, next);
      if (batch.depth != nullptr) depths.add(first, next);
    }
    depths.finish();
  });
}

}  // namespace
}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::gjk {
namespace {

HWY_EXPORT(solve_all);

class Tuned {
 public:
  Tuned(const Gjk& problem, const Gjk::Buffers& constants, Context& context)
      : packed_(problem, constants.points.data(), context), memory_(problem, context) {}

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(solve_all)({problem, buffers}, packed_, memory_);
  }

 private:
  PackedHulls packed_;
  PolytopeMemory memory_;
};

FAIRSPEED_CONTENDER(Gjk, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::gjk
#endif  // HWY_ONCE
