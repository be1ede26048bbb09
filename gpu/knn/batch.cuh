// The queries that are searched together, and the layout of the product's factors.
#pragma once

#include <cmath>
#include <cstdint>

#include "gpu/reduce/grid_sum.cuh"
#include "workloads/knn/kernels/filter.hpp"

namespace fairspeed::knn {

/// Rows in tiles of `width`, each of which holds `depth` rows of coordinates from the centre. Coordinates
/// past the last are zero.
struct Tiles {
  float* coordinates;
  float* lengths;  ///< Squared, and shrunk by the margin. Infinite past the last row.
  int width;
  int depth;
};

struct Batch {
  const float* queries;
  int count;
  Tiles tiles;  ///< Times -2.

  /// A point passes if its length less twice the product is below this. No point passes past the last query.
  float* limits;
  unsigned* passed;          ///< How many have done so since the query was last settled.
  std::uint32_t* positions;  ///< The first `capacity` of them, for each query.
  int capacity;

  int k;
  float* distances;  ///< The outputs, which hold the nearest so far.
  std::uint32_t* neighbours;
};

inline constexpr int kPackThreads = 256;
inline constexpr int kPackRows = kPackThreads / reduce::kWarp;

/// A warp writes one row of `tiles`, from `row` unless that is null.
__device__ inline void pack_row(const float* row, Index index, const Points& points, const float* centre,
                                float scale, const Tiles& tiles) {
  float* const column =
      tiles.coordinates + index / tiles.width * tiles.width * tiles.depth + index % tiles.width;
  float length = 0;
  for (int d = threadIdx.x % reduce::kWarp; d < tiles.depth; d += reduce::kWarp) {
    const float value = row != nullptr && d < points.dim ? row[d] - centre[d] : 0;
    column[d * tiles.width] = scale * value;
    length += value * value;
  }
  length = reduce::warp_sum(length);
  if (threadIdx.x % reduce::kWarp == 0) {
    tiles.lengths[index] = row != nullptr ? (1 - points.margin()) * length : INFINITY;
  }
}

__global__ static void find_centre(const Points points, float* centre) {
  const Index d = Index{blockIdx.x} * kPackThreads + threadIdx.x;
  if (d < points.dim) centre[d] = points.centre(d);
}

__global__ static void pack_points(const Points points, const float* centre, const Tiles tiles) {
  const Index position = Index{blockIdx.x} * kPackRows + threadIdx.x / reduce::kWarp;
  pack_row(position < points.n ? points.row(points.id_at(position)) : nullptr, position, points, centre, 1,
           tiles);
}

__global__ static void pack_queries(const Points points, const float* centre, const Batch batch) {
  const Index query = Index{blockIdx.x} * kPackRows + threadIdx.x / reduce::kWarp;
  pack_row(query < batch.count ? batch.queries + query * points.dim : nullptr, query, points, centre, -2,
           batch.tiles);
  if (threadIdx.x % reduce::kWarp == 0) batch.limits[query] = -INFINITY;
}

}  // namespace fairspeed::knn
