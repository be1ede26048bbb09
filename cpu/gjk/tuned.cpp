// GJK alternates a search over each hull's vertices with a simplex step full of hard-to-predict choices.
//
// The two are vectorised along different axes. The simplex step has a pair in each lane and no branch. The
// search has a vertex in each lane, from hulls stored as blocks of x, y and z, and visits only the unfinished
// pairs. A group's hulls stay in the L1 cache for all of its steps, while the next group's are prefetched.
// What remains is the arithmetic of the search, and the rate at which hulls arrive from the outer caches.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "cpu/gjk/polytope_memory.hpp"
#include "cpu/runtime/prefetch.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gjk/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/gjk/depth-inl.hpp"
#include "cpu/gjk/group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {
namespace {

/// Pairs times vertices in a task: enough to hide its first group, whose hulls are not prefetched.
constexpr Index kGrain = 1 << 16;

/// The hardware loses track of these short streams among the hulls. The numbers of hulls are needed a group
/// before the hulls themselves.
HWY_INLINE void fetch_group(const Depths& batch, Index first) {
  prefetch_to_l1(batch.pose + 2 * kPoseFloats * first, 2 * kPoseFloats * kLanes);
  prefetch_to_l1(batch.hull + 2 * (first + kLanes), 2 * kLanes);
  prefetch_to_l2(batch.distance + first, kLanes);
  prefetch_to_l2(batch.witness + 6 * first, 6 * kLanes);
  if (batch.depth == nullptr) return;
  prefetch_to_l2(batch.depth + first, kLanes);
  prefetch_to_l2(batch.direction + 3 * first, 3 * kLanes);
}

/// Solves the next vector of pairs before `end`. Spare lanes repeat the last pair.
void solve_group(const Depths& batch, const PackedHulls& packed, Index first, Index end) {
  const int count = static_cast<int>(std::min<Index>(kLanes, end - first));
  const Index next = first + count;
  const Index next_end = std::min(next + kLanes, end);
  GroupHulls hulls;
  hulls.floats = packed.floats();
  hulls.ahead.queue(packed, batch.hull + 2 * next, static_cast<int>(2 * (next_end - next)));
  fetch_group(batch, next);

  alignas(64) float radii[kLanes];
  alignas(64) std::int32_t rows[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) {
    const int row = std::min(lane, count - 1);
    const std::uint32_t* pair = batch.hull + 2 * (first + row);
    hulls.hull[0][lane] = packed[pair[0]];
    hulls.hull[1][lane] = packed[pair[1]];
    radii[lane] = batch.radius[pair[0]] + batch.radius[pair[1]];
    rows[lane] = 2 * kPoseFloats * row;
  }
  const auto column = [&](int i) HWY_ATTR {
    return hn::GatherIndex(kTag, batch.pose + 2 * kPoseFloats * first + i, hn::Load(IndexTag(), rows));
  };
  const auto columns = [&](int i) HWY_ATTR { return Vec{column(i), column(i + 1), column(i + 2)}; };
  const Vec place = columns(kTranslation);
  const Vec offset = place - columns(kPoseFloats + kTranslation);
  const Real extent = extent_of(hn::Load(kTag, radii), offset);
  const Real scale = splat(1) / extent;
  hulls.basis[0].store(basis_of(columns(0), column(3), scale));
  hulls.basis[1].store(basis_of(columns(kPoseFloats), column(kPoseFloats + 3), scale));
  hulls.offset.store(offset * scale);

  const Descent descent = descend(hulls, hulls.offset.load());
  const Answer answer = answer_of(descent, hulls, hulls.basis[0].load(), place, extent);
  alignas(64) float distance[kLanes];
  Lanes a;
  Lanes b;
  hn::Store(answer.distance, kTag, distance);
  a.store(answer.on_first);
  b.store(answer.on_second);
  const std::uint32_t doubtful = bits_of(answer.doubtful);

  for (int i = 0; i < count; ++i) {
    scalar::finish(
        {distance[i], {a.x[i], a.y[i], a.z[i]}, {b.x[i], b.y[i], b.z[i]}, (doubtful >> i & 1) != 0}, batch,
        first + i);
  }
}

/// Depths are found right after a group's distances, while its hulls are in the L1 cache.
void solve_all(const Depths& batch, const PackedHulls& packed, const PolytopeMemory& memory) {
  const Index share = ceil_div(batch.pairs, 4 * thread_count());
  const Index grain = round_up(std::min(ceil_div(kGrain, batch.vertices), share), kLanes);
  parallel_for(batch.pairs, grain, [&](Index begin, Index end) HWY_ATTR {
    DepthFinder finder(batch, packed, memory);
    for (Index first = begin; first < end; first += kLanes) {
      solve_group(batch, packed, first, end);
      if (batch.depth != nullptr) finder.add(first, std::min(first + kLanes, end));
    }
    finder.finish();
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
