// Two steps in one pass over memory. A block climbs a column of the lattice, plane by plane. It takes the
// first step for a tile and one cell around it, streams the results sideways through shared memory, and holds
// them in registers until the planes above have brought the rest of each cell's values for the second step.
#pragma once

#include "gpu/lbm/cell.cuh"

namespace fairspeed::lbm {

/// With the cells around it, a tile all but fills a block of 512 threads.
inline constexpr int kTileWidth = 32;
inline constexpr int kTileHeight = 13;
inline constexpr int kOuterWidth = kTileWidth + 2;
inline constexpr int kOuterCells = kOuterWidth * (kTileHeight + 2);
inline constexpr int kColumnThreads = round_up(kOuterCells, 32);
/// One loads while the other computes.
inline constexpr int kColumnsPerSm = 2;

/// A column is `depth` planes high.
static __global__ void __launch_bounds__(kColumnThreads, kColumnsPerSm)
    take_two_steps(const float* __restrict__ from, float* __restrict__ to, int n, int depth, float omega) {
  __shared__ float between[kDirections][kColumnThreads];
  const Index area = n * n;
  const int left = blockIdx.x * kTileWidth;
  const int top = blockIdx.y * kTileHeight;
  const int bottom = blockIdx.z * depth;

  const int outer = min(threadIdx.x, kOuterCells - 1);
  const int outer_x = (left + outer % kOuterWidth + n - 1) % n;
  const int outer_y = (top + outer / kOuterWidth + n - 1) % n;
  const auto take_first_step = [&](int z) {
    float f[kDirections];
#pragma unroll
    for (int q = 0; q < kDirections; ++q) {
      const Direction c = direction(q);
      const float* plane = from + (q * n + upwind(z, c.z, n)) * area;
      f[q] = __ldg(plane + static_cast<unsigned>(upwind(outer_y, c.y, n) * n + upwind(outer_x, c.x, n)));
    }
    collide(f, omega);
    __syncthreads();
#pragma unroll
    for (int q = 0; q < kDirections; ++q) between[q][threadIdx.x] = f[q];
    __syncthreads();
  };

  const int x = threadIdx.x % kTileWidth;
  const int y = threadIdx.x / kTileWidth;
  const bool inner = y < kTileHeight && left + x < n && top + y < n;
  const auto arriving = [&](int q) {
    return between[q][(y + 1 - direction(q).y) * kOuterWidth + x + 1 - direction(q).x];
  };
  // What has reached the cell below the latest plane, and what is on its way to the cell after that.
  float second[kDirections] = {};
  float rising[kDirections] = {};

  const int last = min(bottom + depth, n);
  for (int z = bottom - 1; z <= last; ++z) {
    take_first_step((z + n) % n);
    if (!inner) continue;

    if (z > bottom) {
#pragma unroll
      for (int q = 0; q < kDirections; ++q) {
        if (direction(q).z < 0) second[q] = arriving(q);
      }
      collide(second, omega);
#pragma unroll
      for (int q = 0; q < kDirections; ++q)
        (to + (q * n + z - 1) * area)[static_cast<unsigned>((top + y) * n + left + x)] = second[q];
    }
#pragma unroll
    for (int q = 0; q < kDirections; ++q) {
      if (direction(q).z == 0) second[q] = arriving(q);
      if (direction(q).z > 0) second[q] = rising[q], rising[q] = arriving(q);
    }
  }
}

}  // namespace fairspeed::lbm
