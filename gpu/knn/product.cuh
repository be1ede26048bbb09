// The matrix product that filters the points. Each thread keeps a rectangle of sums in registers and adds
// outer products to it. Both factors are laid out in tiles, so a slab of either is one straight copy to
// shared memory, and the copies run on from one tile of points into the next.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "gpu/knn/batch.cuh"

namespace fairspeed::knn {

inline constexpr int kTilePoints = 128;
inline constexpr int kFilterThreads = 128;

/// A thread's queries, and the depth and number of the slabs in shared memory.
template <int ThreadQueries, int Depth, int Stages, int BlocksAtOnce>
struct Tiling {
  static constexpr int kThreadQueries = ThreadQueries;
  static constexpr int kQueries = 8 * ThreadQueries;
  static constexpr int kDepth = Depth;
  static constexpr int kStages = Stages;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;  ///< On a multiprocessor; this caps the registers.
};

template <int kCount>
struct alignas(kCount * sizeof(float)) Floats {
  float at[kCount];
};

template <class P>
struct alignas(16) Slab {
  float queries[P::kDepth * P::kQueries];
  float points[P::kDepth * kTilePoints];
};

template <int kCount>
__device__ void copy_async(float (&to)[kCount], const float* from) {
#pragma unroll
  for (int first = 0; first < kCount; first += 4 * kFilterThreads) {
    const int i = first + 4 * threadIdx.x;
    if (kCount % (4 * kFilterThreads) == 0 || i < kCount) __pipeline_memcpy_async(to + i, from + i, 16);
  }
}

/// One thread's pairs: runs of 4 points, and of up to 4 queries, spread evenly over the tile.
template <class P>
class ThreadPairs {
 public:
  __device__ ThreadPairs(const Batch& batch, int first_query) : first_query_(first_query) {
#pragma unroll
    for (int i = 0; i < kQueries; ++i) limits_[i] = batch.limits[first_query + query(i)];
  }

  /// Asks for the lengths of a tile's points, well before `start` needs them.
  __device__ void fetch(const float* lengths) {
#pragma unroll
    for (int j = 0; j < kPoints; j += 4)
      lengths_[j / 4] = *reinterpret_cast<const Floats<4>*>(lengths + point(j));
  }

  __device__ void start() {
#pragma unroll
    for (int i = 0; i < kQueries; ++i) {
#pragma unroll
      for (int j = 0; j < kPoints; ++j) sums_[i][j] = lengths_[j / 4].at[j % 4];
    }
  }

  /// A step may be read before the one before it is multiplied.
  __device__ void read(const Slab<P>& slab, int step) {
#pragma unroll
    for (int i = 0; i < kQueries; i += kRun) {
      queries_[step % 2][i / kRun] =
          *reinterpret_cast<const Floats<kRun>*>(&slab.queries[step * P::kQueries + query(i)]);
    }
#pragma unroll
    for (int j = 0; j < kPoints; j += 4) {
      points_[step % 2][j / 4] =
          *reinterpret_cast<const Floats<4>*>(&slab.points[step * kTilePoints + point(j)]);
    }
  }

  /// In zigzag order each multiply-add shares a factor with the last, which saves a read of a register bank.
  __device__ void multiply(int step) {
#pragma unroll
    for (int j = 0; j < kPoints; ++j) {
#pragma unroll
      for (int along = 0; along < kQueries; ++along) {
        const int i = j % 2 == 0 ? along : kQueries - 1 - along;
        sums_[i][j] += queries_[step % 2][i / kRun].at[i % kRun] * points_[step % 2][j / 4].at[j % 4];
      }
    }
  }

  /// Lists the points that pass.
  __device__ void report(const Batch& batch, Index first_point) const {
    std::uint64_t passed = 0;
#pragma unroll
    for (int i = 0; i < kQueries; ++i) {
      float least = sums_[i][0];
#pragma unroll
      for (int j = 1; j < kPoints; ++j) least = fminf(least, sums_[i][j]);
      if (!__any_sync(reduce::kAllLanes, least < limits_[i])) continue;
#pragma unroll
      for (int j = 0; j < kPoints; ++j)
        passed |= std::uint64_t{sums_[i][j] < limits_[i]} << (i * kPoints + j);
    }
    for (; passed != 0; passed &= passed - 1) {
      const int pair = __ffsll(passed) - 1;
      const int owner = first_query_ + query(pair / kPoints);
      const unsigned place = atomicAdd(batch.passed + owner, 1);
      if (place < batch.capacity) {
        batch.positions[Index{owner} * batch.capacity + place] = first_point + point(pair % kPoints);
      }
    }
  }

 private:
  static constexpr int kQueries = P::kThreadQueries;
  static constexpr int kRun = kQueries < 4 ? kQueries : 4;
  static constexpr int kPoints = 8;

  __device__ int query(int i) const { return (i / kRun * 8 + y_) * kRun + i % kRun; }
  __device__ int point(int j) const { return (j / 4 * 16 + x_) * 4 + j % 4; }

  // A block is 8 threads down by 16 across, and a warp 4 by 8. Any four consecutive lanes form a square, so
  // they read only two vectors of either factor, which shared memory serves at twice the rate.
  const int y_ = threadIdx.x / 64 * 4 + threadIdx.x / 16 % 2 * 2 + threadIdx.x % 2;
  const int x_ = threadIdx.x / 32 % 2 * 8 + threadIdx.x / 2 % 8;
  const int first_query_;
  float limits_[kQueries];
  Floats<4> lengths_[kPoints / 4];
  Floats<kRun> queries_[2][kQueries / kRun];
  Floats<4> points_[2][kPoints / 4];
  float sums_[kQueries][kPoints];
};

/// A block takes one tile of queries past `run` of the tiles of points in [begin, end). Neighbouring blocks
/// take the same points, which therefore come from memory once.
template <class P>
__global__ void __launch_bounds__(kFilterThreads, P::kBlocksAtOnce)
    filter(const Tiles points, const Batch batch, int begin, int end, int run) {
  __shared__ Slab<P> slabs[P::kStages];
  const int query_tiles = ceil_div(batch.count, P::kQueries);
  const int first_query = blockIdx.x % query_tiles * P::kQueries;
  const int first_tile = begin + blockIdx.x / query_tiles * run;
  const int end_tile = min(first_tile + run, end);
  const int slabs_in_tile = points.depth / P::kDepth;

  const float* const queries = batch.tiles.coordinates + Index{first_query} * points.depth;
  const float* next_points = points.coordinates + Index{first_tile} * kTilePoints * points.depth;
  int next_depth = 0;
  int uncopied = (end_tile - first_tile) * slabs_in_tile;
  const auto copy_next = [&](Slab<P>& slab) {
    if (uncopied-- > 0) {
      copy_async(slab.queries, queries + next_depth * P::kQueries);
      copy_async(slab.points, next_points);
    }
    __pipeline_commit();
    next_points += P::kDepth * kTilePoints;
    next_depth = next_depth + P::kDepth == points.depth ? 0 : next_depth + P::kDepth;
  };

#pragma unroll
  for (int stage = 0; stage < P::kStages - 1; ++stage) copy_next(slabs[stage]);
  ThreadPairs<P> pairs(batch, first_query);
  pairs.fetch(points.lengths + Index{first_tile} * kTilePoints);
  __pipeline_wait_prior(P::kStages - 2);
  __syncthreads();
  pairs.read(slabs[0], 0);

  int current = 0;
  int spare = P::kStages - 1;
#pragma unroll 1
  for (int tile = first_tile; tile < end_tile; ++tile) {
    pairs.start();
    pairs.fetch(points.lengths + Index{min(tile + 1, end_tile - 1)} * kTilePoints);
#pragma unroll 1
    for (int slab = 0; slab < slabs_in_tile; ++slab) {
#pragma unroll
      for (int step = 0; step < P::kDepth; ++step) {
        // The last step's factors are in registers by now, so its work hides the first read of the next slab.
        if (step == P::kDepth - 1) {
          __pipeline_wait_prior(P::kStages - 2);
          __syncthreads();
          spare = current;
          current = current == P::kStages - 1 ? 0 : current + 1;
        }
        pairs.read(slabs[current], (step + 1) % P::kDepth);
        if (step == 0) copy_next(slabs[spare]);
        pairs.multiply(step);
      }
    }
    pairs.report(batch, Index{tile} * kTilePoints);
  }
}

}  // namespace fairspeed::knn
