// What the CUDA contenders share: a thread block for each block of paths, and the sum of its payoffs.
#pragma once

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/special.cuh"
#include "workloads/montecarlo/kernels/path.hpp"

namespace fairspeed::montecarlo {

/// Several paths a thread make the sum cheap, and small blocks keep the last wave short.
inline constexpr int kThreads = 256;
inline constexpr int kWarp = 32;

/// Lane 0 gets the sum.
__device__ inline Payoffs warp_sum(Payoffs sums) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    sums.european += __shfl_down_sync(0xffffffff, sums.european, distance);
    sums.asian += __shfl_down_sync(0xffffffff, sums.asian, distance);
  }
  return sums;
}

/// `Paths::start(key)` is called by all threads, and gives a function from a path's number to its payoffs.
template <class Paths>
__global__ void __launch_bounds__(kThreads, 2)
    price_blocks(const Paths method, const std::uint32_t* key_words, Index paths, float* european,
                 float* asian) {
  const auto follow = method.start({key_words[0], key_words[1]});
  const Index first = blockIdx.x * kBlockPaths;
  const int count = static_cast<int>(paths - first < kBlockPaths ? paths - first : kBlockPaths);
  Payoffs sums;
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kThreads) {
    const Payoffs payoffs = follow(static_cast<std::uint32_t>(first) + i);
    sums.european += payoffs.european;
    sums.asian += payoffs.asian;
  }

  __shared__ float2 of_warp[kThreads / kWarp];
  sums = warp_sum(sums);
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = {sums.european, sums.asian};
  __syncthreads();
  if (threadIdx.x != 0) return;
  float2 total{};
  for (const float2 part : of_warp) total = {total.x + part.x, total.y + part.y};
  european[blockIdx.x] = total.x;
  asian[blockIdx.x] = total.y;
}

template <class Paths>
void launch(const Paths& method, const MonteCarlo& problem, const MonteCarlo::Buffers& buffers,
            Context& context, std::size_t shared_bytes = 0) {
  price_blocks<<<problem.blocks(), kThreads, shared_bytes, cuda::stream(context)>>>(
      method, buffers.key.data(), problem.paths, buffers.european.data(), buffers.asian.data());
}

/// Step i of a group adds `radii[i / 2]` times `sides[i]` to the logarithm of the price.
struct Moves {
  float radii[2];
  float4 sides;
};

/// A walk in base 2. The logarithm takes its drift once a group, and until then that is a factor on the
/// prices.
struct GroupedWalk : Walk {
  float growth[kGroupSteps - 1];

  explicit GroupedWalk(const Walk& walk) : Walk(walk) {
    for (int i = 0; i + 1 < kGroupSteps; ++i) growth[i] = std::exp2(drift * static_cast<float>(i + 1));
  }

  /// `draw(group)` gives its `Moves`, and is called in order.
  template <class Draw>
  __device__ Payoffs follow(Draw draw) const {
    float log_price = 0;
    float price = 1;
    float total = 0;
    const auto take = [&](const Moves& moves, int count) {
      const float sides[] = {moves.sides.x, moves.sides.y, moves.sides.z, moves.sides.w};
#pragma unroll
      for (int i = 0; i < kGroupSteps; ++i) {
        if (i == count) break;
        const bool last = i + 1 == kGroupSteps;
        log_price =
            fmaf(moves.radii[i / 2], sides[i], last ? fmaf(drift, kGroupSteps, log_price) : log_price);
        price = cuda::bare_exp2(log_price) * (last ? 1 : growth[i]);
        total += price;
      }
    };
    const std::uint32_t groups = steps / kGroupSteps;
#pragma unroll 2
    for (std::uint32_t group = 0; group < groups; ++group) take(draw(group), kGroupSteps);
    if (const int left = steps & (kGroupSteps - 1); left > 0) take(draw(groups), left);
    return payoffs(price, total);
  }
};

}  // namespace fairspeed::montecarlo
