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

/// `Path::follow(walk, key, path)` gives the payoffs of one path.
template <class Path>
__global__ void __launch_bounds__(kThreads) price_blocks(const Walk walk, const std::uint32_t* key_words,
                                                         Index paths, float* european, float* asian) {
  const Key key{key_words[0], key_words[1]};
  const Index first = blockIdx.x * kBlockPaths;
  const int count = static_cast<int>(paths - first < kBlockPaths ? paths - first : kBlockPaths);
  Payoffs sums;
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kThreads) {
    const Payoffs payoffs = Path::follow(walk, key, static_cast<std::uint32_t>(first) + i);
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

template <class Path>
void launch(const Walk& walk, const MonteCarlo& problem, const MonteCarlo::Buffers& buffers,
            Context& context) {
  price_blocks<Path><<<problem.blocks(), kThreads, 0, cuda::stream(context)>>>(
      walk, buffers.key.data(), problem.paths, buffers.european.data(), buffers.asian.data());
}

/// A path whose `walk` is in base 2. `draw(group)` gives a float4 of normal draws, and is called in order.
template <class Draw>
__device__ Payoffs follow_in_base_2(const Walk& walk, Draw draw) {
  float log_price = 0;
  float price = 1;
  float total = 0;
  const auto step = [&](float z) {
    log_price += fmaf(walk.spread, z, walk.drift);
    price = cuda::bare_exp2(log_price);
    total += price;
  };
  const std::uint32_t groups = walk.steps / kGroupSteps;
#pragma unroll 4
  for (std::uint32_t group = 0; group < groups; ++group) {
    const float4 z = draw(group);
    step(z.x);
    step(z.y);
    step(z.z);
    step(z.w);
  }
  if (const int left = walk.steps % kGroupSteps; left > 0) {
    const float4 z = draw(groups);
    step(z.x);
    if (left > 1) step(z.y);
    if (left > 2) step(z.z);
  }
  return walk.payoffs(price, total);
}

}  // namespace fairspeed::montecarlo
