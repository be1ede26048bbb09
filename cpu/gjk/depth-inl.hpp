// The depths of overlapping pairs. A step of one pair is a long chain of short vector loops, each of which
// waits for the last one's stores. So several pairs are in flight, and take each part of a step in turn.
// They share one search, with a pair in each lane. Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_DEPTH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_DEPTH_INL
#undef FAIRSPEED_GJK_DEPTH_INL
#else
#define FAIRSPEED_GJK_DEPTH_INL
#endif

#include "cpu/gjk/group-inl.hpp"
#include "cpu/gjk/polytope-inl.hpp"
#include "cpu/gjk/polytope_memory.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

/// The support map of one pair, for its second try.
struct PairHulls {
  const float* first;
  const float* second;
  int floats;
  scalar::Basis first_basis, second_basis;
  scalar::Vec offset;

  scalar::Corner lowest(const scalar::Vec& direction, bool /*active*/) const {
    const int a = highest(first, floats, spread(apply_transposed(first_basis, direction * -1)));
    const int b = highest(second, floats, spread(apply_transposed(second_basis, direction)));
    return {apply(first_basis, vertex_at(first + a)) - apply(second_basis, vertex_at(second + b)) + offset,
            number_of(a)};
  }
  scalar::Vec vertex(float number) const {
    const int index = static_cast<int>(number);
    return vertex_at(first + index / kBlock * 3 * kBlock + index % kBlock);
  }

  static float number_of(int place) {
    const int number = place / (3 * kBlock) * kBlock + place % kBlock;
    return static_cast<float>(number);
  }
};

class DepthFinder {
 public:
  DepthFinder(const Depths& batch, const PackedHulls& packed, const PolytopeMemory& memory, Prefetcher& ahead)
      : batch_(batch), packed_(packed), memory_(memory), hulls_(packed, ahead) {}

  /// Takes on up to 32 pairs whose distances are there.
  void add(Index begin, Index end) {
    std::uint32_t overlapping = 0;
    for (Index pair = begin; pair < end; ++pair) {
      scalar::store_apart(batch_, pair);
      overlapping |= (batch_.distance[pair] == 0 ? 1U : 0U) << (pair - begin);
    }
    for (; overlapping != 0; overlapping &= overlapping - 1) {
      while (busy_ == (1U << kFlights) - 1) step();
      launch(begin + __builtin_ctz(overlapping));
    }
  }

  void finish() {
    while (busy_ != 0) step();
  }

 private:
  /// As many as leave their hulls and polytopes in the L1 cache.
  static constexpr int kFlights = std::min(12, kLanes);

  struct Flight {
    Index pair;
    scalar::Frame frame;
    scalar::Expansion search;
    VectorPolytope polytope;
  };

  /// A first hull, for Corners from `GroupHulls`.
  struct FirstHull {
    const float* packed;

    scalar::Vec vertex(float bits) const { return vertex_at(packed + std::bit_cast<std::int32_t>(bits)); }
  };

  void launch(Index pair) {
    const int lane = std::countr_one(busy_);
    busy_ |= 1U << lane;
    Flight& flight = flights_[lane];
    flight.pair = pair;
    flight.frame = scalar::frame_of(batch_, pair);
    for (int side = 0; side < 2; ++side) {
      hulls_.hull[side][lane] = packed_[batch_.hull[2 * pair + side]];
      hulls_.basis[side].set(lane, scalar::basis_of(batch_, 2 * pair + side, flight.frame.scale));
    }
    hulls_.offset.set(lane, flight.frame.offset);
    flight.search = scalar::Expansion::from(flight.frame.offset);
    directions_.set(lane, flight.search.direction);
  }

  HWY_NOINLINE HWY_FLATTEN void land(int lane, scalar::Overlap overlap) {
    const Flight& flight = flights_[lane];
    const scalar::Basis basis = hulls_.basis[0].get(lane);
    if (overlap.doubtful) {
      const PairHulls hulls{hulls_.hull[0][lane],      hulls_.hull[1][lane], hulls_.floats, basis,
                            hulls_.basis[1].get(lane), flight.frame.offset};
      overlap = memory_.expand_again(hulls, flight.frame);
    }
    store(overlap, batch_, flight.pair, flight.frame, basis);
    busy_ &= ~(1U << lane);
    seeded_ &= busy_;
  }

  HWY_NOINLINE HWY_FLATTEN void step() {
    const Vec direction = directions_.load();
    const Vec point = hulls_.lowest(direction * splat(-1), mask_of(busy_)).point;
    Lanes points;
    points.store(point);
    const auto fresh = [&](int lane) HWY_ATTR {
      return scalar::Corner{points.get(lane), std::bit_cast<float>(hulls_.places[0][lane])};
    };
    // Most steps only add a corner, and take no branch to find that out.
    const Real reach = dot(direction, point);
    const std::uint32_t growing =
        seeded_ & bits_of(reach > splat(kGap) && reach - hn::Load(kTag, distances_) > splat(kGap));
    for_each_lane(growing, [&](int lane) HWY_ATTR { flights_[lane].polytope.open(fresh(lane)); });
    for_each_lane(busy_ & ~growing, [&](int lane) HWY_ATTR {
      Flight& flight = flights_[lane];
      scalar::Overlap overlap;
      if (flight.search.ends_with(fresh(lane), FirstHull{hulls_.hull[0][lane]}, flight.polytope, overlap))
        return land(lane, overlap);
      directions_.set(lane, flight.search.direction);
      seeded_ |= (flight.search.corners == 4 ? 1U : 0U) << lane;
    });
    for_each_lane(growing, [&](int lane) HWY_ATTR {
      if (!flights_[lane].polytope.close()) land(lane, {.doubtful = true});
    });
    for_each_lane(seeded_, [&](int lane) HWY_ATTR { flights_[lane].polytope.settle(); });
    for_each_lane(seeded_, [&](int lane) HWY_ATTR {
      Flight& flight = flights_[lane];
      flight.search.aim(flight.polytope);
      directions_.set(lane, flight.search.direction);
      distances_[lane] = flight.search.distance;
    });
  }

  const Depths& batch_;
  const PackedHulls& packed_;
  const PolytopeMemory& memory_;
  std::uint32_t busy_ = 0;
  std::uint32_t seeded_ = 0;  ///< The flights that have a polytope.
  GroupHulls hulls_;
  Lanes directions_{};
  alignas(64) float distances_[kLanes] = {};
  Flight flights_[kFlights];
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
