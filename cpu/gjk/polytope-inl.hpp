// A polytope with a face in each lane. Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_POLYTOPE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_POLYTOPE_INL
#undef FAIRSPEED_GJK_POLYTOPE_INL
#else
#define FAIRSPEED_GJK_POLYTOPE_INL
#endif

#include <bit>

#include "cpu/gjk/search-inl.hpp"
#include "workloads/gjk/kernels/depth.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

HWY_INLINE Vec spread(const scalar::Vec& v) { return {splat(v.x), splat(v.y), splat(v.z)}; }

/// One step of Newton's method finishes x86's estimate of the root, in half the time of a root and a
/// division.
HWY_INLINE Vec quick_unit_of(const Vec& v) {
  if constexpr (!HWY_ARCH_X86) return unit_of(v);
  const Real square = dot(v, v) + splat(kTiny);
  const Real guess = hn::ApproximateReciprocalSqrt(square);
  return v * (guess * (splat(1.5f) - square * guess * (splat(0.5f) * guess)));
}

/// As scalar::Polytope, with each field in an array of its own. New faces go on the end, a vector at a time,
/// and removed ones stay behind, far away. They count only after `settle`.
class VectorPolytope {
 public:
  using Lanes = Alone;

  void start(const scalar::Corner& a, const scalar::Corner& b, const scalar::Corner& c,
             const scalar::Corner& d) {
    corner_count_ = 0;
    for (const scalar::Corner& corner : {a, b, c, d}) push(corner);
    for (int face = 0; face < 4; ++face) words_[face] = word_of(first_triangle(face));
    faces_ = 0;
    end_ = 4;
  }

  int faces() const { return faces_; }
  scalar::Plane plane(int face) const { return {{nx_[face], ny_[face], nz_[face]}, distance_[face]}; }
  Triangle triangle(int face) const {
    return {words_[face] & 0xff, words_[face] >> 8 & 0xff, words_[face] >> 16 & 0xff};
  }
  scalar::Corner corner(int number) const { return {{x_[number], y_[number], z_[number]}, vertex_[number]}; }

  int nearest() const {
    Real least = splat(scalar::kFarAway);
    auto where = hn::Zero(kIndexTag);
    for (int first = 0; first < faces_; first += kLanes) {
      const Real distance = hn::Load(kTag, distance_ + first);
      where = hn::IfThenElse(hn::RebindMask(kIndexTag, distance < least), hn::Set(kIndexTag, first), where);
      least = hn::Min(least, distance);
    }
    alignas(64) std::int32_t firsts[kLanes];
    hn::Store(where, kIndexTag, firsts);
    const auto lane = static_cast<int>(hn::FindKnownFirstTrue(kTag, least == hn::MinOfLanes(kTag, least)));
    return firsts[lane] + lane;
  }

  bool add(const scalar::Corner& fresh) {
    if (corner_count_ == kMostCorners) return false;
    const int tip = push(fresh);
    const Vec point = spread(fresh.point);
    int gone = 0;
    for (int first = 0; first < faces_; first += kLanes) {
      const Vec normal{hn::Load(kTag, nx_ + first), hn::Load(kTag, ny_ + first), hn::Load(kTag, nz_ + first)};
      const Real distance = hn::Load(kTag, distance_ + first);
      const Mask sees = dot(normal, point) - distance > splat(scalar::kFlush);
      hn::Store(select(sees, splat(scalar::kFarAway), distance), kTag, distance_ + first);
      const auto chosen = hn::RebindMask(kIndexTag, sees);
      hn::StoreU(hn::Compress(hn::Load(kIndexTag, words_ + first), chosen), kIndexTag, removed_ + gone);
      gone += static_cast<int>(hn::CountTrue(kTag, sees));
    }
    if (faces_ + 3 * gone > kMostFaces) return false;
    const int made = list_rim(gone, tip);
    if (made < 3 || made > gone + 2) return false;
    end_ = faces_ + made;
    return true;
  }

  /// Works out the planes of the new faces. Lanes past the last face have no normal, and are far away.
  void settle() {
    if (faces_ == end_) return;
    for (; faces_ < end_; faces_ += kLanes) {
      const Mask wanted = hn::FirstN(kTag, end_ - faces_);
      const auto words =
          hn::IfThenElseZero(hn::RebindMask(kIndexTag, wanted), hn::LoadU(kIndexTag, words_ + faces_));
      const Vec a = points_of<0>(words);
      const Real magnify = splat(scalar::kMagnify);
      const Vec normal =
          quick_unit_of(normal_of((points_of<1>(words) - a) * magnify, (points_of<2>(words) - a) * magnify));
      store_planes(faces_, normal, dot(normal, a));
    }
    faces_ = end_;
    store_planes(end_, {splat(0), splat(0), splat(0)}, splat(scalar::kFarAway));
  }

 private:
  static constexpr int kMostCorners = 256;
  static constexpr int kMostFaces = 5 * kMostCorners;
  static constexpr IndexTag kIndexTag{};

  int push(const scalar::Corner& corner) {
    const int number = corner_count_++;
    x_[number] = corner.point.x, y_[number] = corner.point.y, z_[number] = corner.point.z;
    vertex_[number] = corner.vertex;
    return number;
  }

  /// A byte for each corner, and the first again, so that each edge is two neighbouring bytes.
  static std::int32_t word_of(const Triangle& t) { return t.a | t.b << 8 | t.c << 16 | t.a << 24; }

  /// Writes a new face for each edge whose ends no other removed face has both of.
  int list_rim(int gone, int tip) {
    const hn::Repartition<std::uint8_t, IndexTag> tag;
    const auto* corners = reinterpret_cast<const std::uint8_t*>(removed_);
    int end = faces_;
    for (int first = 0; first < gone; first += kLanes) {
      const auto some = hn::Load(tag, corners + 4 * first);
      std::uint64_t rim = 0x7777777777777777 >> 4 * (16 - std::min(gone - first, kLanes));
      for (int other = 0; other < gone; ++other) {
        const std::uint8_t* its = corners + 4 * other;
        const auto in_other = hn::Or(hn::Or(some == hn::Set(tag, its[0]), some == hn::Set(tag, its[1])),
                                     some == hn::Set(tag, its[2]));
        std::uint64_t bits = 0;
        hn::StoreMaskBits(tag, in_other, reinterpret_cast<std::uint8_t*>(&bits));
        const std::uint64_t itself =
            other >= first && other < first + kLanes ? 0xfULL << 4 * (other - first) : 0;
        rim &= ~(bits & bits >> 1) | itself;
      }
      for (; rim != 0; rim &= rim - 1) {
        const std::uint8_t* edge = corners + 4 * first + std::countr_zero(rim);
        words_[end++] = word_of({edge[0], edge[1], tip});
      }
    }
    return end - faces_;
  }

  HWY_INLINE void store_planes(int first, const Vec& normal, Real distance) {
    hn::StoreU(normal.x, kTag, nx_ + first);
    hn::StoreU(normal.y, kTag, ny_ + first);
    hn::StoreU(normal.z, kTag, nz_ + first);
    hn::StoreU(distance, kTag, distance_ + first);
  }

  /// The corners that a vector of faces have in one place. Two vectors' worth are picked from registers.
  template <int kPlace>
  HWY_INLINE Vec points_of(hn::Vec<IndexTag> words) const {
    const auto at = hn::And(hn::ShiftRight<8 * kPlace>(words), hn::Set(kIndexTag, 0xff));
    if (corner_count_ > 2 * kLanes) {
      return {hn::GatherIndex(kTag, x_, at), hn::GatherIndex(kTag, y_, at), hn::GatherIndex(kTag, z_, at)};
    }
    const auto last_lane = hn::Set(kIndexTag, kLanes - 1);
    const auto lanes = hn::IndicesFromVec(kTag, hn::And(at, last_lane));
    const Mask later = hn::RebindMask(kTag, at > last_lane);
    const auto pick = [&](const float* parts) HWY_ATTR {
      return select(later, hn::TableLookupLanes(hn::Load(kTag, parts + kLanes), lanes),
                    hn::TableLookupLanes(hn::Load(kTag, parts), lanes));
    };
    return {pick(x_), pick(y_), pick(z_)};
  }

  alignas(64) float x_[kMostCorners], y_[kMostCorners], z_[kMostCorners], vertex_[kMostCorners];
  static constexpr int kRoom = kMostFaces + kBlock;
  alignas(64) float nx_[kRoom], ny_[kRoom], nz_[kRoom], distance_[kRoom];
  alignas(64) std::int32_t words_[kRoom], removed_[kRoom];
  int corner_count_ = 0;
  int faces_ = 0;
  int end_ = 0;  ///< Of the faces whose corners are in place.
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
