// A polytope with a face in each lane. Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_POLYTOPE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_POLYTOPE_INL
#undef FAIRSPEED_GJK_POLYTOPE_INL
#else
#define FAIRSPEED_GJK_POLYTOPE_INL
#endif

#include <algorithm>
#include <bit>

#include "cpu/gjk/search-inl.hpp"
#include "workloads/gjk/kernels/depth.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

/// One step of Newton's method finishes x86's estimate of the root, in half the time of a root and a
/// division.
HWY_INLINE Vec quick_unit_of(const Vec& v) {
  if constexpr (!HWY_ARCH_X86) return unit_of(v);
  const Real square = dot(v, v) + splat(kTiny);
  const Real guess = hn::ApproximateReciprocalSqrt(square);
  return v * (guess * (splat(1.5f) - square * guess * (splat(0.5f) * guess)));
}

/// Lanes of two vectors, numbered through both.
HWY_INLINE Real look_up(Real first, Real second, hn::Vec<IndexTag> at) {
#if HWY_MAJOR > 1 || HWY_MINOR >= 1
  return hn::TwoTablesLookupLanes(kTag, first, second, hn::IndicesFromVec(kTag, at));
#else
  const auto last_lane = hn::Set(IndexTag(), kLanes - 1);
  const auto lanes = hn::IndicesFromVec(kTag, hn::And(at, last_lane));
  return select(hn::RebindMask(kTag, at > last_lane), hn::TableLookupLanes(second, lanes),
                hn::TableLookupLanes(first, lanes));
#endif
}

/// As scalar::Polytope, with each field in an array of its own. The faces that stay move up, and new ones go
/// on the end, where they count only after `settle`. A loop's length is hard to predict, so each turn takes
/// as many faces as most polytopes have.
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
    for_each_vector([&](int first) HWY_ATTR {
      const Real distance = hn::Load(kTag, distance_ + first);
      const Mask nearer = hn::FirstN(kTag, std::max(faces_ - first, 0)) && distance < least;
      where = hn::IfThenElse(hn::RebindMask(kIndexTag, nearer), hn::Set(kIndexTag, first), where);
      least = select(nearer, distance, least);
    });
    alignas(64) std::int32_t firsts[kLanes];
    hn::Store(where, kIndexTag, firsts);
    const auto lane = static_cast<int>(hn::FindKnownFirstTrue(kTag, least == hn::MinOfLanes(kTag, least)));
    return firsts[lane] + lane;
  }

  bool add(const scalar::Corner& fresh) {
    open(fresh);
    return close();
  }

  /// The first half of `add`: takes away the faces that see `fresh`.
  HWY_INLINE void open(const scalar::Corner& fresh) {
    push(fresh);
    const Vec point = spread(fresh.point);
    int kept = 0;
    int gone = 0;
    for_each_vector([&](int first) HWY_ATTR {
      const Mask exists = hn::FirstN(kTag, std::max(faces_ - first, 0));
      const auto load = [&](const float* field)
                            HWY_ATTR { return hn::IfThenElseZero(exists, hn::Load(kTag, field + first)); };
      const Vec normal{load(nx_), load(ny_), load(nz_)};
      const Real distance = load(distance_);
      const auto words = hn::Load(kIndexTag, words_ + first);
      const Mask sees = dot(normal, point) - distance > splat(scalar::kFlush);
      const Mask stays = hn::AndNot(sees, exists);
      const auto order =
          hn::IndicesFromVec(kTag, hn::Compress(hn::Iota(kIndexTag, 0), hn::RebindMask(kIndexTag, stays)));
      const auto moved = [&](Real field) HWY_ATTR { return hn::TableLookupLanes(field, order); };
      store_planes(kept, {moved(normal.x), moved(normal.y), moved(normal.z)}, moved(distance));
      hn::StoreU(hn::BitCast(kIndexTag, moved(hn::BitCast(kTag, words))), kIndexTag, words_ + kept);
      hn::StoreU(hn::Compress(words, hn::RebindMask(kIndexTag, sees)), kIndexTag, removed_ + gone);
      kept += static_cast<int>(hn::CountTrue(kTag, stays));
      gone += static_cast<int>(hn::CountTrue(kTag, sees));
    });
    std::fill_n(removed_ + gone, kQuad, -1);
    faces_ = kept;
    gone_ = gone;
  }

  /// The second half: a new face for each edge whose ends no other removed face has both of.
  HWY_INLINE bool close() {
    if (corner_count_ == kMostCorners || faces_ + 3 * gone_ > kMostFaces) return false;
    int end = faces_;
    for (int first = 0; first < gone_; first += kQuad) {
      const Bytes quad = hn::LoadDup128(kByteTag, bytes_of(removed_ + first));
      std::uint64_t shared = sharing(quad, quad) & ~kItself;
      if (gone_ > kQuad) {
        for (int other = 0; other < gone_; other += kQuad) {
          if (other != first) shared |= sharing(quad, hn::LoadDup128(kByteTag, bytes_of(removed_ + other)));
        }
      }
      shared |= shared >> 32;
      shared |= shared >> 16;
      end = list_faces(quad, ~shared & 0x7777 >> 4 * std::max(first + kQuad - gone_, 0), end);
    }
    end_ = end;
    return end - faces_ >= 3 && end - faces_ <= gone_ + 2;
  }

  /// Works out the planes of the new faces.
  HWY_INLINE void settle() {
    for (int first = faces_; first < end_; first += kLanes) {
      const Mask wanted = hn::FirstN(kTag, end_ - first);
      const auto words =
          hn::IfThenElseZero(hn::RebindMask(kIndexTag, wanted), hn::LoadU(kIndexTag, words_ + first));
      const Vec a = points_of<0>(words);
      const Real magnify = splat(scalar::kMagnify);
      const Vec normal =
          quick_unit_of(normal_of((points_of<1>(words) - a) * magnify, (points_of<2>(words) - a) * magnify));
      store_planes(first, normal, dot(normal, a));
    }
    faces_ = end_;
  }

 private:
  using ByteTag = hn::Repartition<std::uint8_t, IndexTag>;
  using Bytes = hn::Vec<ByteTag>;

  /// The last number is no corner's, and fills the last quad.
  static constexpr int kMostCorners = 256;
  static constexpr int kMostFaces = 3 * kMostCorners;
  static constexpr int kTurn = 2 * kLanes;
  static constexpr IndexTag kIndexTag{};
  static constexpr ByteTag kByteTag{};
  /// The faces whose words fill the 16 bytes within which a vector's bytes can be shuffled.
  static constexpr int kQuad = 4;
  /// The bits of `sharing` in which a face of a quad meets its own edges.
  static constexpr std::uint64_t kItself = 0xf000'0f00'00f0'000f;

  template <class Visit>
  HWY_INLINE void for_each_vector(const Visit& visit) const {
    int first = 0;
    do {
#pragma GCC unroll 4
      for (int i = 0; i < kTurn; i += kLanes) visit(first + i);
      first += kTurn;
    } while (first < faces_);
  }

  HWY_INLINE void push(const scalar::Corner& corner) {
    const int number = corner_count_++;
    x_[number] = corner.point.x, y_[number] = corner.point.y, z_[number] = corner.point.z;
    vertex_[number] = corner.vertex;
  }

  /// A byte for each corner, and the first again, so that each edge is two neighbouring bytes.
  static std::int32_t word_of(const Triangle& t) { return t.a | t.b << 8 | t.c << 16 | t.a << 24; }
  static const std::uint8_t* bytes_of(const std::int32_t* words) {
    return reinterpret_cast<const std::uint8_t*>(words);
  }

  /// Bit 16 f + e says that face f of `others` has both ends of the edge at byte e of `quad`.
  static HWY_INLINE std::uint64_t sharing(Bytes quad, Bytes others) {
    std::uint64_t all = 0;
    for (int first = 0; first < 4 * kQuad; first += kLanes) {
      const auto face = hn::And(hn::Iota(kIndexTag, first), hn::Set(kIndexTag, -4));
      const auto is_corner = [&](int corner) HWY_ATTR {
        const auto bytes = (face + hn::Set(kIndexTag, corner)) * hn::Set(kIndexTag, 0x01010101);
        return quad == hn::TableLookupBytes(others, hn::BitCast(kByteTag, bytes));
      };
      std::uint64_t bits = 0;
      hn::StoreMaskBits(kByteTag, hn::Or(hn::Or(is_corner(0), is_corner(1)), is_corner(2)),
                        reinterpret_cast<std::uint8_t*>(&bits));
      all |= bits << 4 * first;
    }
    return all & all >> 1;
  }

  /// Writes a face from each of the quad's `edges` to the newest corner at `end`, and returns the new end.
  HWY_INLINE int list_faces(Bytes quad, std::uint64_t edges, int end) {
    for (int first = 0; first < 4 * kQuad; first += kLanes) {
      // Bytes e, e + 1, none and e, in lane e.
      const auto ends =
          hn::Iota(kIndexTag, first) * hn::Set(kIndexTag, 0x01000101) + hn::Set(kIndexTag, 0x800100);
      const auto words =
          hn::Or(hn::BitCast(kIndexTag, hn::TableLookupBytesOr0(quad, hn::BitCast(kByteTag, ends))),
                 hn::Set(kIndexTag, (corner_count_ - 1) << 16));
      const std::uint64_t bits = edges >> first & ((1 << kLanes) - 1);
      hn::StoreU(hn::Compress(words, hn::RebindMask(kIndexTag, mask_of(bits))), kIndexTag, words_ + end);
      end += std::popcount(bits);
    }
    return end;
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
    const auto pick = [&](const float* parts) HWY_ATTR {
      return look_up(hn::Load(kTag, parts), hn::Load(kTag, parts + kLanes), at);
    };
    return {pick(x_), pick(y_), pick(z_)};
  }

  /// Odd numbers of lines, so that the arrays start in different sets of the cache.
  static constexpr int kCornerRoom = kMostCorners + 3 * kBlock;
  static constexpr int kRoom = kMostFaces + 5 * kBlock;
  alignas(64) float x_[kCornerRoom], y_[kCornerRoom], z_[kCornerRoom], vertex_[kCornerRoom];
  alignas(64) float nx_[kRoom], ny_[kRoom], nz_[kRoom], distance_[kRoom];
  alignas(64) std::int32_t words_[kRoom], removed_[kRoom];
  int corner_count_ = 0;
  int faces_ = 0;
  int gone_ = 0;
  int end_ = 0;  ///< Of the faces whose corners are in place.
};

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
