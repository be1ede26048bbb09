// The GJK iteration once more, with a `Mask` whose && and || evaluate both sides. Some pair in a warp needs
// each side anyway, so the branches that `bool` asks for are pure cost.
#pragma once

#include "gpu/runtime/special.cuh"
#include "workloads/gjk/kernels/scalar.hpp"

namespace fairspeed::gjk::branchless {

using Real = float;
using scalar::root;
using scalar::splat;

struct Mask {
  FAIRSPEED_GJK_INLINE Mask(bool value = false) : holds(value) {}  // NOLINT(google-explicit-constructor)
  bool holds;
};

FAIRSPEED_GJK_INLINE Mask operator&&(Mask a, Mask b) { return a.holds & b.holds; }
FAIRSPEED_GJK_INLINE Mask operator||(Mask a, Mask b) { return a.holds | b.holds; }
FAIRSPEED_GJK_INLINE Mask operator!(Mask a) { return !a.holds; }
FAIRSPEED_GJK_INLINE Real select(Mask mask, Real yes, Real no) { return mask.holds ? yes : no; }
FAIRSPEED_GJK_INLINE bool any(Mask mask) { return mask.holds; }

/// What `rsqrtf` does to a normal number. The iteration takes the root of no other.
FAIRSPEED_GJK_INLINE Real inverse_root(Real value) {
#ifdef __CUDA_ARCH__
  return cuda::bare_inverse_root(value);
#else
  return scalar::inverse_root(value);
#endif
}

#include "workloads/gjk/kernels/iteration-inl.hpp"

/// `grow`, in the types that the rest of a kernel has.
__device__ inline scalar::Simplex grow(const scalar::Simplex& old, const scalar::Corner& fresh) {
  return __builtin_bit_cast(scalar::Simplex,
                            grow(__builtin_bit_cast(Simplex, old), __builtin_bit_cast(Corner, fresh)));
}

}  // namespace fairspeed::gjk::branchless
