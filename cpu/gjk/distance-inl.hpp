// The distances of two groups of pairs, one pair in each lane. Included once for each SIMD target.
//
// A step costs nearly the same however few of its lanes are at work, and the slowest pair of a group takes
// twice the steps of the mean. So each group goes on until half of its pairs are finished, and the rest of
// both then share one vector.
#if defined(FAIRSPEED_GJK_DISTANCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_DISTANCE_INL
#undef FAIRSPEED_GJK_DISTANCE_INL
#else
#define FAIRSPEED_GJK_DISTANCE_INL
#endif

#include "cpu/gjk/group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

/// Gives each lane the value of another.
struct Shuffle {
  alignas(64) std::int32_t from[kLanes] = {};

  HWY_INLINE Real operator()(Real a) const {
    return hn::TableLookupLanes(a, hn::SetTableIndices(kTag, from));
  }
  HWY_INLINE Vec operator()(const Vec& a) const { return {(*this)(a.x), (*this)(a.y), (*this)(a.z)}; }
  HWY_INLINE Corner operator()(const Corner& a) const { return {(*this)(a.point), (*this)(a.vertex)}; }
  HWY_INLINE Simplex operator()(const Simplex& s) const {
    const Shuffle& of = *this;
    return {of(s.a), of(s.b), of(s.c), of(s.d), of(s.size), of(s.facing), of(s.nearest)};
  }
};

/// `grow`, where the old simplex is a point.
HWY_INLINE Simplex grow_point(const Simplex& old, const Corner& fresh) {
  const Vec& a = fresh.point;
  const Mask along = dot(a, old.a.point - a) < splat(0);
  const Vec edge = unit_of(old.a.point - a);
  const Vec nearest = select(along, cross(edge, cross(a, edge)), a);
  return {fresh, old.a, old.a, old.a, select(along, splat(2), splat(1)), splat(0), nearest};
}

/// As `descend`, but it can pause.
struct Walkers {
  GroupHulls hulls;
  Descent descent;

  template <Simplex (&kGrow)(const Simplex&, const Corner&)>
  HWY_INLINE void step() {
    auto& [simplex, active] = descent;
    const Corner fresh = hulls.lowest(simplex.nearest, active);
    const Real square = dot(simplex.nearest, simplex.nearest);
    active = active && dot(simplex.nearest, simplex.a.point - fresh.point) > splat(kGap) * root(square);
    if (!any(active)) return;
    simplex = select(active, kGrow(simplex, fresh), simplex);
    active = active && dot(simplex.nearest, simplex.nearest) > splat(kGap * kGap);
  }

  HWY_INLINE void start() {
    const Corner first = hulls.lowest(hulls.offset.load(), splat(1) > splat(0));
    descent = {{first, first, first, first, splat(1), splat(0), first.point},
               dot(first.point, first.point) > splat(kGap * kGap)};
    step<grow_point>();
  }

  HWY_INLINE int unfinished() const { return static_cast<int>(hn::CountTrue(kTag, descent.unfinished)); }

  /// Until no more than `left` pairs are unfinished, or they seem to cycle.
  HWY_NOINLINE void walk(int left) {
    for (int steps = 0; steps < kMostSteps && unfinished() > left; ++steps) step<grow>();
  }
};

class DistanceFinder {
 public:
  DistanceFinder(const Depths& batch, const PackedHulls& packed, Prefetcher& ahead)
      : batch_(batch),
        packed_(packed),
        groups_{{{{packed, ahead}}}, {{{packed, ahead}}}},
        rest_{{packed, ahead}} {}

  /// Two groups of larger hulls would push each other out of the L1 cache, and gain little.
  Index pairs_at_once() const { return batch_.vertices <= 128 ? 2 * kLanes : kLanes; }

  void solve(Index begin, Index end) {
    const Index middle = std::min(begin + kLanes, end);
    start(groups_[0], begin, middle);
    if (middle == end) {
      groups_[0].walk(0);
    } else {
      groups_[0].walk(kLanes / 2);
      start(groups_[1], middle, end);
      groups_[1].walk(kLanes / 2);
      if (groups_[0].unfinished() + groups_[1].unfinished() <= kLanes) walk_together();
      finish(groups_[1], middle, end);
    }
    finish(groups_[0], begin, middle);
  }

 private:
  struct Group : Walkers {
    Vec place;
    Real extent;
  };

  /// The hardware loses track of these short streams among the hulls. The numbers of hulls are needed before
  /// the hulls themselves.
  HWY_INLINE void fetch(Index first) const {
    prefetch_to_l1(batch_.pose + 2 * kPoseFloats * first, 2 * kPoseFloats * kLanes);
    prefetch_to_l1(batch_.hull + 2 * (first + pairs_at_once()), 2 * kLanes);
    prefetch_to_l2(batch_.distance + first, kLanes);
    prefetch_to_l2(batch_.witness + 6 * first, 6 * kLanes);
    if (batch_.depth == nullptr) return;
    prefetch_to_l2(batch_.depth + first, kLanes);
    prefetch_to_l2(batch_.direction + 3 * first, 3 * kLanes);
  }

  /// Spare lanes repeat the last pair.
  HWY_NOINLINE void start(Group& group, Index begin, Index end) const {
    fetch(begin + pairs_at_once());
    GroupHulls& hulls = group.hulls;
    alignas(64) float radii[kLanes];
    alignas(64) std::int32_t rows[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) {
      const int row = static_cast<int>(std::min<Index>(lane, end - begin - 1));
      const std::uint32_t* pair = batch_.hull + 2 * (begin + row);
      hulls.hull[0][lane] = packed_[pair[0]];
      hulls.hull[1][lane] = packed_[pair[1]];
      radii[lane] = batch_.radius[pair[0]] + batch_.radius[pair[1]];
      rows[lane] = 2 * kPoseFloats * row;
    }
    const auto column = [&](int i) HWY_ATTR {
      return hn::GatherIndex(kTag, batch_.pose + 2 * kPoseFloats * begin + i, hn::Load(IndexTag(), rows));
    };
    const auto columns = [&](int i) HWY_ATTR { return Vec{column(i), column(i + 1), column(i + 2)}; };
    group.place = columns(kTranslation);
    const Vec offset = group.place - columns(kPoseFloats + kTranslation);
    group.extent = extent_of(hn::Load(kTag, radii), offset);
    const Real scale = splat(1) / group.extent;
    hulls.basis[0].store(basis_of(columns(0), column(3), scale));
    hulls.basis[1].store(basis_of(columns(kPoseFloats), column(kPoseFloats + 3), scale));
    hulls.offset.store(offset * scale);
    group.start();
  }

  HWY_NOINLINE void walk_together() {
    Shuffle in[2], out[2];
    int taken = 0;
    Mask from_first{};
    for (int g = 0; g < 2; ++g) {
      from_first = hn::FirstN(kTag, taken);
      for_each_lane(bits_of(groups_[g].descent.unfinished), [&](int lane) HWY_ATTR {
        for (int side = 0; side < 2; ++side)
          rest_.hulls.hull[side][taken] = groups_[g].hulls.hull[side][lane];
        in[g].from[taken] = lane;
        out[g].from[lane] = taken++;
      });
    }
    const auto join = [&](const auto& first, const auto& second)
                          HWY_ATTR { return select(from_first, in[0](first), in[1](second)); };
    const GroupHulls& first = groups_[0].hulls;
    const GroupHulls& second = groups_[1].hulls;
    for (int side = 0; side < 2; ++side) {
      const Basis a = first.basis[side].load();
      const Basis b = second.basis[side].load();
      rest_.hulls.basis[side].store({join(a.x, b.x), join(a.y, b.y), join(a.z, b.z)});
    }
    rest_.hulls.offset.store(join(first.offset.load(), second.offset.load()));
    rest_.descent = {join(groups_[0].descent.simplex, groups_[1].descent.simplex), hn::FirstN(kTag, taken)};
    rest_.walk(0);
    const Real unfinished = select(rest_.descent.unfinished, splat(1), splat(0));
    for (int g = 0; g < 2; ++g) {
      auto& [simplex, moved] = groups_[g].descent;
      simplex = select(moved, out[g](rest_.descent.simplex), simplex);
      moved = moved && out[g](unfinished) > splat(0);
    }
  }

  HWY_NOINLINE void finish(const Group& group, Index begin, Index end) const {
    const Answer answer =
        answer_of(group.descent, group.hulls, group.hulls.basis[0].load(), group.place, group.extent);
    alignas(64) float distance[kLanes];
    Lanes a;
    Lanes b;
    hn::Store(answer.distance, kTag, distance);
    a.store(answer.on_first);
    b.store(answer.on_second);
    const std::uint32_t doubtful = bits_of(answer.doubtful);
    for (Index i = 0; i < end - begin; ++i)
      scalar::finish({distance[i], a.get(i), b.get(i), (doubtful >> i & 1) != 0}, batch_, begin + i);
  }

  const Depths& batch_;
  const PackedHulls& packed_;
  Group groups_[2];
  Walkers rest_;
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
