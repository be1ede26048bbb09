// A block for each query. Its warps take turns over the keys, each with a running softmax, and its lanes
// share each row. The scores of a long sequence would not fit anywhere.
#include "common/core/typed_contender.hpp"
#include "gpu/attention/merge.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/attention/attention.hpp"

namespace fairspeed::attention {
namespace {

constexpr int kWarps = 8;
constexpr int kHeld = kMostDim / 32;

__global__ void attend_each(const Heads all, float scale) {
  __shared__ Weighing weighings[kWarps];
  __shared__ float shared_sums[kWarps][kMostDim];
  const Heads h = all.head(blockIdx.x / all.queries);
  const Index query = blockIdx.x % all.queries;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  Weighing own{kNoScore, 0};
  float sums[kHeld] = {};
  for (Index j = warp; j < h.keys_seen(query); j += kWarps) {
    float score = 0;
    for (int c = lane; c < h.dim; c += 32) score += widen(h.q[query * h.dim + c]) * widen(h.k[j * h.dim + c]);
    for (int apart = 1; apart < 32; apart *= 2) score += __shfl_xor_sync(~0U, score, apart);
    const float top = max(own.top, score * scale);
    const float shrink = exp2f(own.top - top);
    const float weight = exp2f(score * scale - top);
    own = {top, own.total * shrink + weight};
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      if (lane + 32 * i < h.dim) sums[i] = sums[i] * shrink + weight * widen(h.v[j * h.dim + lane + 32 * i]);
    }
  }
  if (lane == 0) weighings[warp] = own;
#pragma unroll
  for (int i = 0; i < kHeld; ++i) shared_sums[warp][lane + 32 * i] = sums[i];
  __syncthreads();
  if (threadIdx.x < h.dim) {
    h.out[query * h.dim + threadIdx.x] =
        merge_column(weighings, &shared_sums[0][threadIdx.x], kWarps, kMostDim);
  }
}

void run(const Attention& problem, const Attention::Buffers& buffers, Context& context) {
  static_assert(kWarps * 32 >= kMostDim);
  attend_each<<<problem.heads * problem.queries, kWarps * 32, 0, cuda::stream(context)>>>(
      problem.bind(buffers), score_scale(problem.dim));
}

FAIRSPEED_CONTENDER(Attention, "cuda/naive", Tier::naive, run);

}  // namespace
}  // namespace fairspeed::attention
