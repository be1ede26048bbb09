// The collision of a vector of cells.
#if defined(FAIRSPEED_LBM_COLLIDE) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_LBM_COLLIDE
#undef FAIRSPEED_LBM_COLLIDE
#else
#define FAIRSPEED_LBM_COLLIDE
#endif

#include <hwy/highway.h>

#include "workloads/lbm/lattice.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::lbm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;

inline constexpr Index kLanes = hn::MaxLanes(Tag());

/// Adds `sign` times `value`, where the sign is known at compile time once loops are unrolled.
HWY_INLINE void add_signed(Vector& sum, int sign, Vector value) {
  if (sign > 0) sum = hn::Add(sum, value);
  if (sign < 0) sum = hn::Sub(sum, value);
}

/// Opposite directions share their terms.
HWY_INLINE void collide(Vector (&f)[kDirections], float omega) {
  const Tag d;
  const Vector nothing = hn::Set(d, -0.0f);  // Adding to it, unlike to +0, folds away.
  Vector density = f[0], jx = nothing, jy = nothing, jz = nothing;
#pragma GCC unroll 9
  for (int q = 1; q < kDirections; q += 2) {
    density = hn::Add(density, hn::Add(f[q], f[q + 1]));
    const Vector net = hn::Sub(f[q], f[q + 1]);
    add_signed(jx, direction(q).x, net);
    add_signed(jy, direction(q).y, net);
    add_signed(jz, direction(q).z, net);
  }
  const Vector spread = hn::Div(hn::Set(d, 1.5f), density);
  const Vector squared = hn::MulAdd(jx, jx, hn::MulAdd(jy, jy, hn::Mul(jz, jz)));
  const Vector base = hn::NegMulAdd(spread, squared, density);
  const Vector curve = hn::Mul(hn::Set(d, 3), spread);
  const Vector keep = hn::Set(d, 1 - omega);
  f[0] = hn::MulAdd(keep, f[0], hn::Mul(hn::Set(d, omega * weight<float>(0)), base));
#pragma GCC unroll 9
  for (int q = 1; q < kDirections; q += 2) {
    Vector along = nothing;
    add_signed(along, direction(q).x, jx);
    add_signed(along, direction(q).y, jy);
    add_signed(along, direction(q).z, jz);
    const float share = omega * weight<float>(q);
    const Vector even = hn::Mul(hn::Set(d, share), hn::MulAdd(hn::Mul(curve, along), along, base));
    const Vector slope = hn::Set(d, 3 * share);
    f[q] = hn::MulAdd(keep, f[q], hn::MulAdd(slope, along, even));
    f[q + 1] = hn::MulAdd(keep, f[q + 1], hn::NegMulAdd(slope, along, even));
  }
}

}  // namespace fairspeed::lbm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
