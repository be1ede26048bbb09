// The depths of overlapping pairs. A step of one pair is a long chain of short vector loops, each of which
// waits for the last one's stores. So several pairs are in flight, and take each part of a step in turn.
// Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_DEPTH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_DEPTH_INL
#undef FAIRSPEED_GJK_DEPTH_INL
#else
#define FAIRSPEED_GJK_DEPTH_INL
#endif

#include "cpu/gjk/polytope-inl.hpp"
#include "cpu/gjk/polytope_memory.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

/// The support map of one pair.
struct PairHulls {
  const float* first;
  const float* second;
  int floats;
  scalar::Basis first_basis, second_basis;
  scalar::Vec offset;

  scalar::Corner lowest(const scalar::Vec& direction, bool /*active*/) const {
    const int a = highest(first, floats, spread(apply_transposed(first_basis, direction * -1)));
    const int b = highest(second, floats, spread(apply_transposed(second_basis, direction)));
    return {apply(first_basis, at(first + a)) - apply(second_basis, at(second + b)) + offset, number_of(a)};
  }
  scalar::Vec vertex(float number) const {
    const int index = static_cast<int>(number);
    return at(first + index / kBlock * 3 * kBlock + index % kBlock);
  }

  static float number_of(int place) {
    const int number = place / (3 * kBlock) * kBlock + place % kBlock;
    return static_cast<float>(number);
  }
  static scalar::Vec at(const float* packed) { return {packed[0], packed[kBlock], packed[2 * kBlock]}; }
};

class DepthFinder {
 public:
  DepthFinder(const Depths& batch, const PackedHulls& packed, const PolytopeMemory& memory)
      : batch_(batch), packed_(packed), memory_(memory) {}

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
  static constexpr int kFlights = 8;

  struct Flight {
    Index pair;
    scalar::Frame frame;
    PairHulls hulls;
    scalar::Expansion search;
    scalar::Corner fresh;
    VectorPolytope polytope;
  };

  void launch(Index pair) {
    const int free = __builtin_ctz(~busy_);
    busy_ |= 1U << free;
    Flight& flight = flights_[free];
    flight.pair = pair;
    flight.frame = scalar::frame_of(batch_, pair);
    flight.hulls = {packed_[batch_.hull[2 * pair]],
                    packed_[batch_.hull[2 * pair + 1]],
                    packed_.floats(),
                    scalar::basis_of(batch_, 2 * pair, flight.frame.scale),
                    scalar::basis_of(batch_, 2 * pair + 1, flight.frame.scale),
                    flight.frame.offset};
    flight.search = scalar::Expansion::from(flight.frame.offset);
  }

  template <class Part>
  HWY_INLINE void for_each_busy(const Part& part) {
    for (std::uint32_t left = busy_; left != 0; left &= left - 1) part(flights_[__builtin_ctz(left)]);
  }

  HWY_NOINLINE HWY_FLATTEN void step() {
    for_each_busy([](Flight& f) HWY_ATTR { f.fresh = f.hulls.lowest(f.search.direction * -1, true); });
    for_each_busy([&](Flight& f) HWY_ATTR {
      scalar::Overlap overlap;
      if (!f.search.ends_with(f.fresh, f.hulls, f.polytope, overlap)) return;
      store(overlap.doubtful ? memory_.expand_again(f.hulls, f.frame) : overlap, batch_, f.pair, f.frame,
            f.hulls.first_basis);
      busy_ &= ~(1U << (&f - flights_));
    });
    for_each_busy([](Flight& f) HWY_ATTR { f.polytope.settle(); });
    for_each_busy([](Flight& f) HWY_ATTR { f.search.aim(f.polytope); });
  }

  const Depths& batch_;
  const PackedHulls& packed_;
  const PolytopeMemory& memory_;
  std::uint32_t busy_ = 0;
  Flight flights_[kFlights];
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
