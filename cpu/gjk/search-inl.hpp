// Vectors of floats for the GJK iteration, and the search over a packed hull with a vertex in each lane.
// Included once for each SIMD target.
#if defined(FAIRSPEED_GJK_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_GJK_SEARCH_INL
#undef FAIRSPEED_GJK_SEARCH_INL
#else
#define FAIRSPEED_GJK_SEARCH_INL
#endif

#include <hwy/highway.h>

#include "cpu/gjk/packed_hulls.hpp"
#include "workloads/gjk/kernels/scalar.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gjk::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kBlock = PackedHulls::kBlock;

using Tag = hn::CappedTag<float, kBlock>;
using IndexTag = hn::RebindToSigned<Tag>;
using Real = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;

constexpr Tag kTag;
constexpr int kLanes = hn::MaxLanes(kTag);

HWY_INLINE Real splat(float value) { return hn::Set(kTag, value); }
HWY_INLINE Real select(Mask mask, Real yes, Real no) { return hn::IfThenElse(mask, yes, no); }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(kTag, mask); }
HWY_INLINE Real root(Real value) { return hn::Sqrt(value); }
HWY_INLINE Real inverse_root(Real value) { return splat(1) / hn::Sqrt(value); }
#if HWY_TARGET == HWY_AVX3
// As integers, masks are combined by scalar units, which are idle, and not by the vector units.
HWY_INLINE Mask operator&&(Mask a, Mask b) { return {static_cast<__mmask16>(a.raw & b.raw)}; }
HWY_INLINE Mask operator||(Mask a, Mask b) { return {static_cast<__mmask16>(a.raw | b.raw)}; }
HWY_INLINE Mask operator!(Mask a) { return {static_cast<__mmask16>(~a.raw)}; }
#else
HWY_INLINE Mask operator&&(Mask a, Mask b) { return hn::And(a, b); }
HWY_INLINE Mask operator||(Mask a, Mask b) { return hn::Or(a, b); }
HWY_INLINE Mask operator!(Mask a) { return hn::Not(a); }
#endif

#include "workloads/gjk/kernels/iteration-inl.hpp"

HWY_INLINE std::uint32_t bits_of(Mask mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(kTag, mask, bytes);
  return bytes[0] | bytes[1] << 8;
}

HWY_INLINE Mask mask_of(std::uint64_t bits) {
  return hn::LoadMaskBits(kTag, reinterpret_cast<const std::uint8_t*>(&bits));
}

HWY_INLINE Vec spread(const scalar::Vec& v) { return {splat(v.x), splat(v.y), splat(v.z)}; }
HWY_INLINE scalar::Vec vertex_at(const float* packed) {
  return {packed[0], packed[kBlock], packed[2 * kBlock]};
}

/// Of the vertices in each lane of a packed hull, the one that lies furthest along a direction.
struct Summits {
  Real height;
  alignas(sizeof(Real)) std::int32_t vector[kLanes];  ///< Where in the hull its vector starts.

  HWY_INLINE void find(const float* hull, int floats, const Vec& direction) {
    const auto heights = [&](int at) HWY_ATTR {
      const float* x = hull + at;
      return dot({hn::Load(kTag, x), hn::Load(kTag, x + kBlock), hn::Load(kTag, x + 2 * kBlock)}, direction);
    };
    Real most = heights(0);
    auto where = hn::Zero(IndexTag());
    const auto consider = [&](int at) HWY_ATTR {
      const Real next = heights(at);
      where = hn::IfThenElse(hn::RebindMask(IndexTag(), next > most), hn::Set(IndexTag(), at), where);
      most = hn::Max(most, next);
    };
    for (int i = kLanes; i < kBlock; i += kLanes) consider(i);
    for (int block = 3 * kBlock; block < floats; block += 3 * kBlock) {
      for (int i = 0; i < kBlock; i += kLanes) consider(block + i);
    }
    height = most;
    hn::Store(where, IndexTag(), vector);
  }

  /// Where in the hull a vertex is that has the greatest height, `top`.
  HWY_INLINE int place_of(Real top) const {
    const std::size_t lane = hn::FindKnownFirstTrue(kTag, height == top);
    return vector[lane] + static_cast<int>(lane);
  }
};

/// Where in a packed hull the vertex is that lies furthest along a direction.
HWY_INLINE int highest(const float* hull, int floats, const Vec& direction) {
  Summits summits;
  summits.find(hull, floats, direction);
  return summits.place_of(hn::MaxOfLanes(kTag, summits.height));
}

}  // namespace fairspeed::gjk::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
