// The support map of a group of pairs, one in each lane. Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_GROUP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_GROUP_INL
#undef FAIRSPEED_GJK_GROUP_INL
#else
#define FAIRSPEED_GJK_GROUP_INL
#endif

#include <algorithm>
#include <bit>

#include "cpu/gjk/search-inl.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

/// A Vec whose lanes can be read and written one by one.
struct alignas(64) Lanes {
  float x[kLanes], y[kLanes], z[kLanes];

  HWY_INLINE Vec load() const { return {hn::Load(kTag, x), hn::Load(kTag, y), hn::Load(kTag, z)}; }
  HWY_INLINE void store(const Vec& v) {
    hn::Store(v.x, kTag, x), hn::Store(v.y, kTag, y), hn::Store(v.z, kTag, z);
  }
  HWY_INLINE scalar::Vec get(Index lane) const { return {x[lane], y[lane], z[lane]}; }
  HWY_INLINE void set(Index lane, const scalar::Vec& v) { x[lane] = v.x, y[lane] = v.y, z[lane] = v.z; }
};

/// The same for a Basis.
struct BasisLanes {
  Lanes x, y, z;

  HWY_INLINE Basis load() const { return {x.load(), y.load(), z.load()}; }
  HWY_INLINE void store(const Basis& m) { x.store(m.x), y.store(m.y), z.store(m.z); }
  HWY_INLINE scalar::Basis get(int lane) const { return {x.get(lane), y.get(lane), z.get(lane)}; }
  HWY_INLINE void set(int lane, const scalar::Basis& m) {
    x.set(lane, m.x), y.set(lane, m.y), z.set(lane, m.z);
  }
};

template <class Visit>
HWY_INLINE void for_each_lane(std::uint32_t lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

/// Fetches hulls into the L2 cache half of one at a time, so that the misses are spread over a group's work.
class Prefetcher {
 public:
  Prefetcher(const PackedHulls& packed, const std::uint32_t* numbers) : packed_(packed), numbers_(numbers) {}

  /// The hulls of these pairs are wanted next, in place of any that have not come yet.
  void want(Index begin, Index end) { half_ = 4 * begin, end_ = 4 * end; }

  /// `floats` is a hull's, which lets the compiler unroll the loop where it knows them.
  HWY_INLINE void advance(int floats) {
    if (half_ >= end_) return;
    const int lines = std::min<int>(ceil_div(floats, 2 * kBlock), kMostLines);
    prefetch_to_l2(packed_[numbers_[half_ >> 1]] + (half_ & 1) * lines * kBlock, Index{lines} * kBlock);
    ++half_;
  }

 private:
  /// Lines to prefetch at once. The hardware follows larger hulls by itself.
  static constexpr int kMostLines = 12;

  const PackedHulls& packed_;
  const std::uint32_t* numbers_;
  Index half_ = 0, end_ = 0;
};

/// The greater of each two neighbouring lanes: those of `first`, and then those of `second`.
HWY_INLINE Real halve(Real first, Real second) {
  return hn::Max(hn::ConcatEven(kTag, second, first), hn::ConcatOdd(kTag, second, first));
}

/// The greatest of each `kCount` neighbouring lanes of that many vectors.
template <int kCount>
HWY_INLINE Real fold(const Real* vectors) {
  if constexpr (kCount == 1) {
    return *vectors;
  } else {
    return halve(fold<kCount / 2>(vectors), fold<kCount / 2>(vectors + kCount / 2));
  }
}

/// The hulls of a group of pairs. A Corner's vertex is the bits of its place in the packed hull.
struct GroupHulls {
  GroupHulls(const PackedHulls& packed, Prefetcher& prefetcher)
      : floats(packed.floats()), ahead(prefetcher) {}

  int floats;
  Prefetcher& ahead;
  const float* hull[2][kLanes] = {};
  BasisLanes basis[2] = {};
  Lanes offset = {};
  Lanes found[2] = {};  ///< A finished pair keeps its last vertices.
  alignas(64) std::int32_t places[2][kLanes] = {};
  Real heights[kLanes] = {};  ///< Of both of a pair's `Summits`, halved.

  /// The stages are loops of their own, which shortens each pair's chain of latencies, and all pairs share
  /// the shuffles that find their greatest heights. `kBlocks` is a hull's, or 0 for any.
  template <int kBlocks>
  HWY_NOINLINE void search(const Lanes (&local)[2], std::uint32_t active) {
    const int length = kBlocks > 0 ? kBlocks * 3 * kBlock : floats;
    Summits summits[kLanes][2];
    for_each_lane(active, [&](Index lane) HWY_ATTR {
      ahead.advance(length);
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side)
        summits[lane][side].find(hull[side][lane], length, spread(local[side].get(lane)));
      heights[lane] = halve(summits[lane][0].height, summits[lane][1].height);
    });
    alignas(64) float tops[2 * kLanes];
    hn::Store(fold<kLanes / 2>(heights), kTag, tops);
    hn::Store(fold<kLanes / 2>(heights + kLanes / 2), kTag, tops + kLanes);
    for_each_lane(active, [&](Index lane) HWY_ATTR {
#pragma GCC unroll 2
      for (int side = 0; side < 2; ++side) {
        const Index place = summits[lane][side].place_of(splat(tops[2 * lane + side]));
        places[side][lane] = static_cast<std::int32_t>(place);
        found[side].set(lane, vertex_at(hull[side][lane] + place));
      }
    });
  }

  /// A small hull's loop is so short that counting it is a large share of the work.
  HWY_INLINE void search(const Lanes (&local)[2], std::uint32_t active) {
    switch (floats / (3 * kBlock)) {
      case 1:
        return search<1>(local, active);
      case 2:
        return search<2>(local, active);
      case 3:
        return search<3>(local, active);
      case 4:
        return search<4>(local, active);
      default:
        return search<0>(local, active);
    }
  }

  HWY_INLINE Corner lowest(const Vec& direction, Mask active) {
    Lanes local[2];
    local[0].store(apply_transposed(basis[0].load(), direction * splat(-1)));
    local[1].store(apply_transposed(basis[1].load(), direction));
    search(local, bits_of(active));
    return {apply(basis[0].load(), found[0].load()) - apply(basis[1].load(), found[1].load()) + offset.load(),
            hn::BitCast(kTag, hn::Load(IndexTag(), places[0]))};
  }

  HWY_INLINE Vec vertex(Real bits) const {
    alignas(64) std::int32_t at[kLanes];
    hn::Store(hn::BitCast(IndexTag(), bits), IndexTag(), at);
    Lanes points;
    for (int lane = 0; lane < kLanes; ++lane) points.set(lane, vertex_at(hull[0][lane] + at[lane]));
    return points.load();
  }
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
