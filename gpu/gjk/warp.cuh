// A warp as a team that works on one overlapping pair.
#pragma once

#include "workloads/gjk/kernels/depth.hpp"

namespace fairspeed::gjk {

/// See `Alone` for the contracts.
struct Warp {
  static constexpr int kSize = 32;
  static constexpr unsigned kAll = 0xffffffff;

  __device__ static int lane() { return threadIdx.x % kSize; }
  __device__ static void sync() { __syncwarp(); }

  __device__ static int count_up(bool chosen, int& count) {
    const unsigned lanes = __ballot_sync(kAll, chosen);
    const int rank = count + __popc(lanes & ((1U << lane()) - 1));
    count += __popc(lanes);
    return rank;
  }

  template <class Real>
  __device__ static int lane_of_least(Real value) {
    return __ffs(__ballot_sync(kAll, is_least(value))) - 1;
  }

  template <class Real>
  __device__ static int of_least(Real value, int number) {
    return __shfl_sync(kAll, number, lane_of_least(value));
  }

 private:
  template <class Real>
  __device__ static bool is_least(Real value) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Real) == sizeof(int)) {
      const int bits = __float_as_int(value);
      const int ordered = bits ^ (bits >> 31 & 0x7fffffff);
      return ordered == __reduce_min_sync(kAll, ordered);
    }
#endif
    Real least = value;
#pragma unroll
    for (int distance = 1; distance < kSize; distance *= 2)
      least = fmin(least, __shfl_xor_sync(kAll, least, distance));
    return value == least;
  }
};

/// The support map, with a vertex in each lane. The first of each hull stay in registers.
class WarpHulls {
 public:
  __device__ explicit WarpHulls(const scalar::ScannedHulls& hulls) : hulls_(hulls) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      first_[i] = scalar::load(hulls.first + 3 * held_number(i));
      second_[i] = scalar::load(hulls.second + 3 * held_number(i));
    }
  }

  __device__ scalar::Corner lowest(const scalar::Vec& direction, bool /*active*/) const {
    return hulls_.corner(
        lowest_of(hulls_.first, first_, apply_transposed(hulls_.first_basis, direction)),
        lowest_of(hulls_.second, second_, apply_transposed(hulls_.second_basis, direction * -1)));
  }

  __device__ scalar::Vec vertex(float number) const { return hulls_.vertex(number); }
  __device__ const scalar::Basis& first_basis() const { return hulls_.first_basis; }

 private:
  static constexpr int kHeld = 2;

  __device__ int held_number(int i) const { return min(i * Warp::kSize + Warp::lane(), hulls_.vertices - 1); }

  __device__ int lowest_of(const float* points, const scalar::Vec (&held)[kHeld],
                           const scalar::Vec& direction) const {
    float least = INFINITY;
    int found = 0;
    const auto consider = [&](const scalar::Vec& point, int number) {
      const float height = dot(point, direction);
      if (height < least) least = height, found = number;
    };
#pragma unroll
    for (int i = 0; i < kHeld; ++i) consider(held[i], held_number(i));
#pragma unroll 4
    for (int i = kHeld * Warp::kSize + Warp::lane(); i < hulls_.vertices; i += Warp::kSize) {
      consider(scalar::load(points + 3 * i), i);
    }
    return Warp::of_least(least, found);
  }

  scalar::ScannedHulls hulls_;
  scalar::Vec first_[kHeld];
  scalar::Vec second_[kHeld];
};

}  // namespace fairspeed::gjk
