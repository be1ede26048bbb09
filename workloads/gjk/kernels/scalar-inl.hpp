// The GJK iteration for a plain `Real`. Include it inside a namespace that defines that type.

using Mask = bool;

FAIRSPEED_GJK_INLINE Real splat(float value) { return value; }
FAIRSPEED_GJK_INLINE Real select(Mask mask, Real yes, Real no) { return mask ? yes : no; }
FAIRSPEED_GJK_INLINE bool any(Mask mask) { return mask; }
FAIRSPEED_GJK_INLINE Real root(Real value) { return std::sqrt(value); }
FAIRSPEED_GJK_INLINE Real inverse_root(Real value) {
#ifdef __CUDA_ARCH__
  return rsqrt(value);
#else
  return 1 / std::sqrt(value);
#endif
}

#include "workloads/gjk/kernels/iteration-inl.hpp"
