// A block measures the points that passed one query's filter, merges them with its nearest so far, and sets
// its new limit.
#pragma once

#include "gpu/knn/batch.cuh"

namespace fairspeed::knn {

inline constexpr int kSettleThreads = 256;
/// Lanes that measure one point. They read a 32-byte sector at a time.
inline constexpr int kTeam = 8;
inline constexpr int kSlots = 2 * Knn::kMostNeighbours;

/// A distance above its point. Distances are not negative, so keys sort as they do.
using Key = unsigned long long;
inline constexpr Key kNoPoint = ~Key{0};

__device__ inline Key key_of(float distance, std::uint32_t id) {
  return Key{__float_as_uint(distance)} << 32 | id;
}
__device__ inline float distance_of(Key key) { return __uint_as_float(key >> 32); }

/// For whole warps. Every lane of a team gets its point's squared distance.
__device__ inline float measure(const float* __restrict__ point, const float* __restrict__ query, int dim) {
  float sum = 0;
#pragma unroll 8
  for (int d = threadIdx.x % kTeam; d < dim; d += kTeam) sum += (point[d] - query[d]) * (point[d] - query[d]);
#pragma unroll
  for (int distance = kTeam / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(reduce::kAllLanes, sum, distance);
  }
  return sum;
}

/// Batcher's bitonic sort, in the form whose comparisons all point one way. So it needs no padding.
__device__ inline void sort(Key* keys, int count) {
  for (int size = 2; size < 2 * count; size *= 2) {
    for (int half = size / 2; half > 0; half /= 2) {
      for (int pair = threadIdx.x;; pair += kSettleThreads) {
        const int low = 2 * pair - (pair & (half - 1));
        const int high = 2 * half == size ? low ^ (size - 1) : low + half;
        if (low >= count) break;
        if (high >= count) continue;
        const Key a = keys[low];
        const Key b = keys[high];
        keys[low] = min(a, b);
        keys[high] = max(a, b);
      }
      __syncthreads();
    }
  }
}

/// The filter has seen the positions [begin, end). If more passed than its list holds, as when many points
/// tie, all of those are measured. So are they in the first round, which has no filter.
__global__ static void __launch_bounds__(kSettleThreads)
    settle(const Points points, const Batch batch, Index begin, Index end) {
  __shared__ Key keys[kSlots];
  __shared__ int filled;
  const Index query = blockIdx.x;
  const int k = batch.k;
  float* const distances = batch.distances + query * k;
  std::uint32_t* const neighbours = batch.neighbours + query * k;
  const std::uint32_t* const listed = batch.positions + query * batch.capacity;
  const bool takes_all = begin == 0 || batch.passed[query] > batch.capacity;
  const Index count = takes_all ? end - begin : batch.passed[query];

  for (int j = threadIdx.x; j < k; j += kSettleThreads) {
    keys[j] = begin == 0 ? kNoPoint : key_of(distances[j], neighbours[j]);
  }
  for (Index first = 0; first < count; first += kSlots - k) {
    if (threadIdx.x == 0) filled = k;
    __syncthreads();
    const Key farthest = keys[k - 1];
    const Index last = min(first + kSlots - k, count) - 1;
    for (Index turn = first; turn <= last; turn += kSettleThreads / kTeam) {
      const Index i = turn + threadIdx.x / kTeam;
      const std::uint32_t id = points.id_at(takes_all ? begin + min(i, last) : listed[min(i, last)]);
      const Key key = key_of(measure(points.row(id), batch.queries + query * points.dim, points.dim), id);
      if (i <= last && threadIdx.x % kTeam == 0 && key < farthest) keys[atomicAdd(&filled, 1)] = key;
    }
    __syncthreads();
    const int size = filled;
    __syncthreads();
    if (size > k) sort(keys, size);
  }
  __syncthreads();

  for (int j = threadIdx.x; j < k; j += kSettleThreads) {
    distances[j] = distance_of(keys[j]);
    neighbours[j] = static_cast<std::uint32_t>(keys[j]);
  }
  if (threadIdx.x != 0) return;
  batch.limits[query] = distance_of(keys[k - 1]) - batch.tiles.lengths[query];
  batch.passed[query] = 0;
}

}  // namespace fairspeed::knn
