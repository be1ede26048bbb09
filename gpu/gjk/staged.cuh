// GJK with two lanes for each pair, for hulls that are just too large for one lane's registers. Every lane of
// a team repeats the simplex step, so the smallest team wastes least. A warp copies its hulls to shared
// memory, from where a lane reads what it cannot hold, and each step's winner.
#pragma once

#include <cuda_pipeline.h>

#include "gpu/gjk/branchless.cuh"
#include "gpu/gjk/quad.cuh"

namespace fairspeed::gjk::scalar {

/// One lane's hull. The second hull's basis is negated, so that both lanes run the same code.
class StagedHulls {
 public:
  static constexpr int kQuads = 16;
  static constexpr int kWords = 3 * kQuads;
  /// Odd, so that the lanes' hulls start in different banks.
  static constexpr int kStride = kWords + 1;

  __device__ StagedHulls(const float4* hull, const Basis& basis, const Vec& offset)
      : hull_(hull), basis_(basis), offset_(offset) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held_[i] = quad_at(3 * i);
  }

  /// Every lane of the warp must call this.
  __device__ Corner lowest(const Vec& direction) const {
    const Vec local = apply_transposed(basis_, direction);
    // Or the compiler would try to hold the other quads too.
    asm volatile("" : : : "memory");
    int place = 0;
    float least = held_[0].least_height(local);
#pragma unroll
    for (int i = 1; i < kQuads; ++i) {
      const float height = (i < kHeld ? held_[i] : quad_at(3 * i)).least_height(local);
      place = height < least ? 3 * i : place;
      least = fminf(least, height);
    }
    const Corner best = quad_at(place).lowest(local, place);
    return {join(apply(basis_, best.point), 1) + offset_, best.vertex};
  }

  __device__ Vec vertex(float bits) const {
    const float* x = reinterpret_cast<const float*>(hull_) + __float_as_int(bits);
    return {x[0], x[4], x[8]};
  }

 private:
  /// Shared memory has room for few warps, so each can have the most registers.
  static constexpr int kHeld = 12;

  __device__ Quad quad_at(int place) const { return {hull_[place], hull_[place + 1], hull_[place + 2]}; }

  const float4* hull_;
  Basis basis_;
  Vec offset_;
  Quad held_[kHeld];
};

/// As `descend`. The first step is apart, since little of it is left once its simplex is known to be a point.
__device__ inline Descent descend_in_warp(const StagedHulls& hulls, const Vec& offset) {
  const Corner first = hulls.lowest(offset);
  Simplex simplex{first, first, first, first, 1, 0, first.point};
  bool active = true;
  const auto step = [&] {
    const float square = dot(simplex.nearest, simplex.nearest);
    active &= square > kGap * kGap;
    if (!__any_sync(kWholeWarp, active)) return false;
    const Corner fresh = hulls.lowest(simplex.nearest);
    active &= dot(simplex.nearest, simplex.a.point - fresh.point) * branchless::inverse_root(square) > kGap;
    if (active) simplex = branchless::grow(simplex, fresh);
    return true;
  };
  step();
#pragma unroll 1
  for (int steps = 1; steps < kMostSteps && step(); ++steps) {
  }
  return {simplex, active};
}

inline constexpr int kStagedThreads = 32;

/// A block is one warp. Each hull is packed for one lane, in `StagedHulls::kQuads` tiles.
static __global__ void __launch_bounds__(kStagedThreads)
    solve_staged(const Batch batch, const float4* packed, int /*tiles*/) {
  constexpr int kHalfWarp = kStagedThreads / 2;
  __shared__ float4 stage[kStagedThreads * StagedHulls::kStride];
  const int lane = threadIdx.x;
  const Index thread = Index{blockIdx.x} * kStagedThreads + lane;
  // Spare lanes repeat the last pair, since whole warps take part in the shuffles.
  const Index pair = min(thread / 2, batch.pairs - 1);
  const int side = lane % 2;
  const std::uint32_t hull = batch.hull[2 * pair + side];
  // Each half of the warp copies its lanes' hulls, one after another.
#pragma unroll
  for (int i = 0; i < kHalfWarp; ++i) {
    const float4* from = packed + lane % kHalfWarp +
                         std::uint64_t{__shfl_sync(kWholeWarp, hull, i, kHalfWarp)} * StagedHulls::kWords;
    float4* to = stage + lane % kHalfWarp + (lane / kHalfWarp * kHalfWarp + i) * StagedHulls::kStride;
#pragma unroll
    for (int word = 0; word < StagedHulls::kWords; word += kHalfWarp)
      __pipeline_memcpy_async(to + word, from + word, sizeof(float4));
  }
  __pipeline_commit();
  const Frame frame = frame_of(batch, pair);
  const Basis basis = basis_of(batch, 2 * pair + side, side == 0 ? frame.scale : -frame.scale);
  __pipeline_wait_prior(0);
  __syncwarp();
  const StagedHulls hulls(stage + lane * StagedHulls::kStride, basis, frame.offset);
  const Descent descent = descend_in_warp(hulls, frame.offset);
  if (thread == 2 * pair) finish(answer_of(descent, hulls, basis, frame.place, frame.extent), batch, pair);
}

}  // namespace fairspeed::gjk::scalar
