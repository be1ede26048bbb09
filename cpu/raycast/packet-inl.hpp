// A packet of rays in the bricks, one in each SIMD lane: `ray_through` and `BrickRay`, on vectors.
#if defined(FAIRSPEED_RAYCAST_PACKET) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_RAYCAST_PACKET
#undef FAIRSPEED_RAYCAST_PACKET
#else
#define FAIRSPEED_RAYCAST_PACKET
#endif

#include <hwy/highway.h>

#include "workloads/raycast/kernels/bricks.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::raycast::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> df;
inline constexpr hn::ScalableTag<std::int32_t> di;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;

inline constexpr int kLanes = hn::MaxLanes(df);
/// As square as can be, so that the rays stay in the same bricks.
inline constexpr int kPacketWidth = kLanes >= 8 ? 4 : 2;
inline constexpr int kPacketHeight = kLanes / kPacketWidth;

HWY_INLINE Floats mix(Floats from, Floats to, Floats part) {
  return hn::MulAdd(part, hn::Sub(to, from), from);
}

/// For numbers that are not negative, and so need no rounding down.
HWY_INLINE Ints whole(Floats x) {
#if HWY_MAJOR > 1 || HWY_MINOR >= 2
  return hn::ConvertInRangeTo(di, x);
#else
  return hn::ConvertTo(di, x);
#endif
}

HWY_INLINE float least(Mask among, Floats values) {
  return hn::GetLane(hn::MinOfLanes(df, hn::IfThenElse(among, values, hn::Set(df, kNever))));
}

HWY_INLINE float greatest(Mask among, Floats values) { return -least(among, hn::Neg(values)); }

struct Place {
  Floats at[3];
  Ints cell[3];
  Ints entry;
};

class Packet {
 public:
  /// The rays of the pixels from (x, y) on. Those past the edge of the picture miss.
  HWY_INLINE Packet(const Scene& scene, const Bricks& bricks, int x, int y) : bricks_(bricks) {
    const Ints lane = hn::Iota(di, 0);
    const Floats u =
        across(hn::Add(hn::Set(di, x), hn::And(lane, hn::Set(di, kPacketWidth - 1))), scene.width);
    const Floats v = across(hn::Add(hn::Set(di, y), hn::ShiftRight<kPacketWidth / 2>(lane)), scene.height);
    Floats square = hn::Zero(df);
    for (int a = 0; a < 3; ++a) {
      step[a] = hn::MulAdd(v, camera(scene, kDown, a),
                           hn::MulAdd(u, camera(scene, kRight, a), camera(scene, kForward, a)));
      square = hn::MulAdd(step[a], step[a], square);
    }
    const Floats one = hn::Set(df, 1);
    const Floats scale = hn::Div(one, hn::Sqrt(square));

    Floats enters = hn::Zero(df);
    Floats leaves = hn::Set(df, kNever);
    for (int a = 0; a < 3; ++a) {
      const Floats exact = hn::Mul(hn::Mul(step[a], scale), camera(scene, kStride, a));
      const Floats tiny = hn::Set(df, kLeastStep);
      step[a] = hn::IfThenElse(hn::Lt(hn::Abs(exact), tiny), tiny, exact);
      per_voxel_[a] = hn::Div(one, step[a]);
      const Floats eye = camera(scene, kEye, a);
      const Floats low = hn::Mul(hn::Sub(hn::Set(df, -1), eye), per_voxel_[a]);
      const Floats high =
          hn::Mul(hn::Sub(hn::Set(df, static_cast<float>(scene.size[a])), eye), per_voxel_[a]);
      enters = hn::Max(enters, hn::Min(low, high));
      leaves = hn::Min(leaves, hn::Max(low, high));
    }

    hits = hn::And(hn::Lt(enters, leaves), hn::Lt(hn::Max(u, v), one));
    first = hn::IfThenElseZero(hits, hn::Sub(hn::Floor(enters), one));
    last = hn::IfThenElseZero(hits, hn::Add(hn::Ceil(leaves), one));
    // A ray that misses stays in the grid's first cell.
    for (int a = 0; a < 3; ++a) {
      origin[a] = hn::IfThenElseZero(hits, hn::Add(camera(scene, kEye, a), hn::Set(df, Bricks::kMargin)));
    }
  }

  /// Before its first sample and after its last, a ray waits at those, where the field is 0.
  HWY_INLINE Place locate(float k) const {
    const Floats held = hn::Min(hn::Max(hn::Set(df, k), first), last);
    Place place;
    for (int a = 0; a < 3; ++a) {
      place.at[a] = hn::MulAdd(held, step[a], origin[a]);
      place.cell[a] = whole(place.at[a]);
    }
    Ints brick = hn::ShiftRight<Bricks::kShift>(place.cell[2]);
    for (int a = 1; a >= 0; --a) {
      brick = hn::Add(hn::Mul(brick, hn::Set(di, bricks_.count[a])),
                      hn::ShiftRight<Bricks::kShift>(place.cell[a]));
    }
    place.entry = hn::GatherIndex(di, bricks_.map, brick);
    return place;
  }

  /// The first sample past the cube of empty bricks around `place`.
  HWY_INLINE Floats leave(const Place& place) const {
    const Ints half = hn::Set(di, Bricks::kCells / 2);
    const Floats reach = hn::ConvertTo(df, hn::Add(hn::ShiftLeft<Bricks::kShift>(place.entry), half));
    Floats k = hn::Set(df, kNever);
    for (int a = 0; a < 3; ++a) {
      const Floats centre =
          hn::ConvertTo(df, hn::Add(hn::And(place.cell[a], hn::Set(di, -Bricks::kCells)), half));
      const Floats face = hn::Add(centre, hn::CopySign(reach, per_voxel_[a]));
      k = hn::Min(k, hn::Mul(hn::Sub(face, origin[a]), per_voxel_[a]));
    }
    return hn::Ceil(k);
  }

  /// 0 in the lanes that are not `visible`. A gather costs by the element, so each element is a pair of
  /// voxels along x; the even lanes and the odd lanes take turns.
  HWY_INLINE Floats field(const Place& place, Mask visible) const {
    static_assert(Bricks::kRow == Bricks::kCells + 1);
    const Ints mask = hn::Set(di, Bricks::kCells - 1);
    Ints within = hn::And(place.cell[2], mask);
    for (int a = 1; a >= 0; --a) {
      within = hn::Add(hn::ShiftLeft<Bricks::kShift>(within), hn::Add(within, hn::And(place.cell[a], mask)));
    }
    const Ints offset = hn::IfThenElseZero(hn::RebindMask(di, visible), hn::Add(place.entry, within));
    Floats part[3];
    for (int a = 0; a < 3; ++a) part[a] = hn::Sub(place.at[a], hn::ConvertTo(df, place.cell[a]));

    const auto both = hn::BitCast(dl, offset);
    const Floats even =
        edges(hn::And(both, hn::Set(dl, 0xffffffff)), hn::DupEven(part[1]), hn::DupEven(part[2]));
    const Floats odd = edges(hn::BitCast(dl, hn::ShiftRight<32>(hn::BitCast(dul, both))), hn::DupOdd(part[1]),
                             hn::DupOdd(part[2]));
    return mix(hn::OddEven(hn::DupEven(odd), even), hn::OddEven(odd, hn::DupOdd(even)), part[0]);
  }

  Mask hits;
  Floats first;
  Floats last;
  Floats origin[3];
  Floats step[3];

 private:
  static constexpr hn::ScalableTag<std::int64_t> dl{};
  static constexpr hn::ScalableTag<std::uint64_t> dul{};
  using Longs = hn::Vec<hn::ScalableTag<std::int64_t>>;

  static HWY_INLINE Floats camera(const Scene& scene, CameraRow row, int axis) {
    return hn::Set(df, scene.camera[3 * row + axis]);
  }

  /// From -1 to 1 across the picture.
  static HWY_INLINE Floats across(Ints pixel, int pixels) {
    const Ints twice = hn::Add(hn::Add(pixel, pixel), hn::Set(di, 1 - pixels));
    return hn::Div(hn::ConvertTo(df, twice), hn::Set(df, static_cast<float>(pixels)));
  }

  HWY_INLINE Floats pairs(Longs bytes, int corner) const {
    return hn::BitCast(
        df, hn::GatherOffset(dl, reinterpret_cast<const std::int64_t*>(bricks_.voxels + corner), bytes));
  }

  /// Both ends of each cell along x, interpolated in y and z.
  HWY_INLINE Floats edges(Longs offset, Floats y, Floats z) const {
    const Longs bytes = hn::ShiftLeft<2>(offset);
    return mix(mix(pairs(bytes, 0), pairs(bytes, Bricks::kRow), y),
               mix(pairs(bytes, Bricks::kPlane), pairs(bytes, Bricks::kPlane + Bricks::kRow), y), z);
  }

  Bricks bricks_;
  Floats per_voxel_[3];
};

}  // namespace fairspeed::raycast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
