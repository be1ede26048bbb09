// For any card: four warps, which keep their queries in registers and share blocks of keys and values. The
// values arrive while the keys are scored, and the next keys while the values are summed.
#include "gpu/runtime/mma.cuh"

#include "gpu/attention/rows.cuh"

namespace fairspeed::attention {
namespace {

constexpr int kThreads = 128;
constexpr int kQueries = kThreads / 32 * 16;

/// Rows are padded with zeros to `Dim`.
template <int Dim, int Keys, int BlocksAtOnce>
struct Tiling {
  static constexpr int kDim = Dim;
  static constexpr int kKeys = Keys;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;  ///< On a multiprocessor; this caps the registers.
};

template <class P>
union Shared {
  cuda::SwizzledTile<kQueries, 2 * P::kDim> queries;
  struct {
    cuda::SwizzledTile<P::kKeys, 2 * P::kDim> keys;
    cuda::SwizzledTile<P::kKeys, 2 * P::kDim> values;
  } block;
};

__device__ void await_copies() {
  __pipeline_wait_prior(0);
  __syncthreads();
}

template <class P>
__global__ void __launch_bounds__(kThreads, P::kBlocksAtOnce)
    attend_with_warps(const __grid_constant__ Job job) {
  __shared__ Shared<P> shared;
  const Task<kQueries, P::kKeys> task(job);
  const auto copy = [&](auto& tile, const cuda::Padded& from, int first) {
    tile.template fill<kThreads>(from.row(task.head, first), from.pitch, from.rows - first, from.pitch);
    __pipeline_commit();
  };
  const int warp_row = threadIdx.x / 32 * 16;
  const bool has_queries = task.first_query + warp_row < job.heads.queries;

  unsigned queries[P::kDim / 16][4];
  copy(shared.queries, job.q, task.first_query);
  await_copies();
#pragma unroll
  for (int l = 0; l < P::kDim / 16; ++l)
    cuda::load_square<false>(queries[l], shared.queries, warp_row, 2 * l);
  __syncthreads();
  copy(shared.block.keys, job.k, task.first_key);

  Rows rows(job, task.first_query + warp_row);
  float sums[P::kDim / 2] = {};
#pragma unroll 1
  for (int step = 0; step < task.steps; ++step) {
    const int first_key = task.first_key + step * P::kKeys;
    float scores[P::kKeys / 2] = {};
    await_copies();
    copy(shared.block.values, job.v, first_key);
    if (has_queries) {
#pragma unroll
      for (int l = 0; l < P::kDim / 16; ++l) {
#pragma unroll
        for (int j = 0; j < P::kKeys; j += 16) {
          unsigned keys[4];
          cuda::load_square<false>(keys, shared.block.keys, j, 2 * l);
          cuda::mma<BFloat16>(scores + j / 2, queries[l], keys[0], keys[2]);
          cuda::mma<BFloat16>(scores + j / 2 + 4, queries[l], keys[1], keys[3]);
        }
      }
    }
    await_copies();
    if (step + 1 < task.steps) copy(shared.block.keys, job.k, first_key + P::kKeys);
    if (!has_queries) continue;
    step < task.whole_steps ? rows.weigh<false>(scores, first_key) : rows.weigh<true>(scores, first_key);
    rows.rescale(sums);
#pragma unroll
    for (int j = 0; j < P::kKeys; j += 16) {
      unsigned weights[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) weights[i] = pack(scores[j / 2 + 2 * i], scores[j / 2 + 2 * i + 1]);
#pragma unroll
      for (int c = 0; c < P::kDim; c += 16) {
        unsigned values[4];
        cuda::load_square<true>(values, shared.block.values, j, c / 8);
        cuda::mma<BFloat16>(sums + c / 2, weights, values[0], values[1]);
        cuda::mma<BFloat16>(sums + c / 2 + 4, weights, values[2], values[3]);
      }
    }
  }
  if (has_queries) rows.write(sums, task.head, task.part);
}

template <class P>
Kernel with_tiling() {
  return {kQueries, P::kKeys, cuda::prepare_kernel(attend_with_warps<P>, kThreads, 0),
          [](const Job& job, unsigned blocks, cudaStream_t stream) {
            attend_with_warps<P><<<blocks, kThreads, 0, stream>>>(job);
          }};
}

}  // namespace

Kernel with_mma(Index dim) {
  if (dim <= 64) return with_tiling<Tiling<64, 64, 4>>();
  return dim <= 128 ? with_tiling<Tiling<128, 64, 2>>() : with_tiling<Tiling<256, 32, 2>>();
}

}  // namespace fairspeed::attention
