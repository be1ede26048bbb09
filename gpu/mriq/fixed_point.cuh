// The kernel for cards with fast f64 tensor cores, which multiply voxels by samples. A constant is added to
// each phase, which leaves its fraction in the low word and its whole part in the high word, so that no range
// has to be reduced. Half of the voxels then go to the special function unit. The others look up the nearest
// of 256 points on the circle, and turn it by the rest of their phase.
#pragma once

#include <numbers>

#include "gpu/runtime/mma_f64.cuh"
#include "workloads/mriq/mriq.hpp"

namespace fairspeed::mriq::fixed_point {

inline constexpr int kThreads = 256;
/// Four lanes share these voxels, and each takes two samples in eight.
inline constexpr int kPairs = 5;
inline constexpr int kSharers = 4;
inline constexpr int kBlockVoxels = 2 * kPairs * kThreads / kSharers;
/// Samples of one pass of the unrolled loop.
inline constexpr int kRun = 16;

/// Its last place is 2^-32.
inline constexpr double kAligner = 0x1.8p20;
inline constexpr int kPoints = 256;
/// The angle of one step of the low word, between two points.
inline constexpr float kStep = 2 * std::numbers::pi_v<float> / kPoints * 0x1p-32f;

/// Each lane of half a warp has its own copy, so no reads conflict. A point's number is a byte of its
/// address.
inline constexpr int kCopies = 16;
using Circle = float2[kPoints][256 / sizeof(float2)];

struct alignas(16) Tile {
  double factors[kThreads][4];  ///< A sample's coordinates, and 1 for the aligner.
  float weights[kThreads];
};

/// Of a low word f, `slope` × f + `base` is -`kStep` / 2 × `whole` × the angle from the middle of its arc.
struct Weight {
  float whole;
  float slope = whole * (-kStep * kStep / 2);
  float base = whole * (kStep * kStep * 0x1p30f);
};

struct HardwareSum {
  static constexpr int kTurn = 1;
  float2 sum{};

  __device__ void add(double phase, Weight weight) {
    const float angle = static_cast<float>(__double2loint(phase)) * (kStep * kPoints);
    sum.x += weight.whole * __cosf(angle);
    sum.y += weight.whole * __sinf(angle);
  }
};

/// A term is its point times (1 - a² / 2 + i a), for the small angle a. That is good to 3e-7.
struct TableSum {
  static constexpr int kTurn = kPoints;
  float2 along{};   ///< Of points times 1 - a² / 2, but for a multiple of `across`.
  float2 across{};  ///< Of points times a, in a unit of its own.

  __device__ void add(double phase, Weight weight, const Circle& circle) {
    const unsigned own_copy = threadIdx.x % kCopies * sizeof(float2);
    const auto point = *reinterpret_cast<const float2*>(reinterpret_cast<const char*>(circle) +
                                                        __byte_perm(__double2hiint(phase), own_copy, 0x7704));
    const auto fraction = static_cast<float>(static_cast<unsigned>(__double2loint(phase)));
    const float side = fmaf(fraction, weight.slope, weight.base);
    const float length = fmaf(side, fraction, weight.whole);
    along = {fmaf(length, point.x, along.x), fmaf(length, point.y, along.y)};
    across = {fmaf(side, point.x, across.x), fmaf(side, point.y, across.y)};
  }

  __device__ float2 sum() const {
    return {along.x - 0x1p31f * across.x + 2 / kStep * across.y,
            along.y - 0x1p31f * across.y - 2 / kStep * across.x};
  }
};

/// Adds up the sums of the lanes that share a voxel.
__device__ inline void store(const Scan& scan, Index voxel, float2 sum) {
  for (int other = 1; other < kSharers; other *= 2)
    sum = {sum.x + __shfl_xor_sync(~0u, sum.x, other), sum.y + __shfl_xor_sync(~0u, sum.y, other)};
  if (threadIdx.x % kSharers == 0 && voxel < scan.voxels) reinterpret_cast<float2*>(scan.q)[voxel] = sum;
}

/// Its dynamic shared memory holds a `Circle`.
static __global__ void __launch_bounds__(kThreads, 2) sum_voxels(const Scan scan) {
  static_assert(kThreads == kPoints);
  extern __shared__ float2 room[];
  Circle& circle = *reinterpret_cast<Circle*>(room);
  __shared__ Tile tile;
  const int thread = threadIdx.x;
  const int sharer = thread % kSharers;
  float2 point;
  sincospif((static_cast<float>(thread) + 0.5f) * (2.0f / kPoints), &point.y, &point.x);
  for (int copy = 0; copy < kCopies; ++copy) circle[thread][(thread + copy) % kCopies] = point;

  const auto voxel = [&](int i) {
    return Index{blockIdx.x} * kBlockVoxels + i * (kThreads / kSharers) + thread / kSharers;
  };
  const auto factor = [&](int i, int turn) {
    return sharer == 3 ? kAligner : double{scan.position[3 * min(voxel(i), scan.voxels - 1) + sharer]} * turn;
  };
  double factors[kPairs][2];
#pragma unroll
  for (int pair = 0; pair < kPairs; ++pair) {
    factors[pair][0] = factor(2 * pair, HardwareSum::kTurn);
    factors[pair][1] = factor(2 * pair + 1, TableSum::kTurn);
  }

  HardwareSum by_hardware[kPairs];
  TableSum by_table[kPairs];
  const int samples = scan.samples;
  const auto fetch = [&](int first) {
    return first + thread < samples ? scan.trajectory[first + thread] : Sample{};
  };
  Sample next = fetch(0);
  for (int first = 0; first < samples; first += kThreads) {
    __syncthreads();
    reinterpret_cast<double2*>(tile.factors[thread])[0] = {next.x, next.y};
    reinterpret_cast<double2*>(tile.factors[thread])[1] = {next.z, 1};
    tile.weights[thread] = next.weight;
    next = fetch(first + kThreads);
    __syncthreads();
#pragma unroll 1
    for (int run = 0; run < min(samples - first, kThreads); run += kRun) {
#pragma unroll
      for (int eight = run; eight < run + kRun; eight += 8) {
        const double sample = tile.factors[eight + thread % 32 / kSharers][sharer];
        const float2 two = reinterpret_cast<float2*>(tile.weights + eight)[sharer];
        const Weight weights[] = {{two.x}, {two.y}};
#pragma unroll
        for (int pair = 0; pair < kPairs; ++pair) {
          double phases[2][2] = {};
          cuda::warp_multiply_add(factors[pair], sample, phases);
          for (int i = 0; i < 2; ++i) by_hardware[pair].add(phases[0][i], weights[i]);
          for (int i = 0; i < 2; ++i) by_table[pair].add(phases[1][i], weights[i], circle);
        }
      }
    }
  }
#pragma unroll
  for (int pair = 0; pair < kPairs; ++pair) {
    store(scan, voxel(2 * pair), by_hardware[pair].sum);
    store(scan, voxel(2 * pair + 1), by_table[pair].sum());
  }
}

}  // namespace fairspeed::mriq::fixed_point
