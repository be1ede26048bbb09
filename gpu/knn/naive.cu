// The textbook search, with a block for each query. Its threads each measure a point, and one of them puts
// those that are near enough into the query's sorted list.
#include <cmath>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/knn/kernels/textbook.hpp"
#include "workloads/knn/knn.hpp"

namespace fairspeed::knn {
namespace {

constexpr int kThreads = 256;

__global__ void search(const float* points, Index n, Index dim, const float* queries, Index k,
                       float* distances, std::uint32_t* neighbours) {
  __shared__ float nearest[Knn::kMostNeighbours];
  __shared__ std::uint32_t ids[Knn::kMostNeighbours];
  __shared__ float measured[kThreads];
  for (Index j = threadIdx.x; j < k; j += kThreads) nearest[j] = INFINITY;
  __syncthreads();
  for (Index first = 0; first < n; first += kThreads) {
    const Index id = first + threadIdx.x;
    const float distance =
        id < n ? squared_distance(points + id * dim, queries + blockIdx.x * dim, dim) : INFINITY;
    measured[threadIdx.x] = distance;
    if (!__syncthreads_or(distance < nearest[k - 1])) continue;
    if (threadIdx.x == 0) {
      for (int i = 0; i < kThreads; ++i) insert(measured[i], first + i, nearest, ids, k);
    }
    __syncthreads();
  }
  for (Index j = threadIdx.x; j < k; j += kThreads) {
    distances[blockIdx.x * k + j] = nearest[j];
    neighbours[blockIdx.x * k + j] = ids[j];
  }
}

void run(const Knn& problem, const Knn::Buffers& buffers, Context& context) {
  search<<<problem.queries, kThreads, 0, cuda::stream(context)>>>(
      buffers.points.data(), problem.n, problem.dim, buffers.queries.data(), problem.k,
      buffers.distances.data(), buffers.neighbours.data());
}

FAIRSPEED_CONTENDER(Knn, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::knn
