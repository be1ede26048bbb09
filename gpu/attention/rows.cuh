// What the two tensor-core kernels share. In both, a warp has 16 queries, and a lane holds entries of two of
// them in the order that gpu/runtime/mma.cuh describes. The weights that it makes of its scores are then in
// the order of a left factor, so they never leave its registers.
#pragma once

#include <cuda_bf16.h>

#include "gpu/runtime/padded.hpp"
#include "gpu/runtime/special.cuh"
#include "workloads/attention/kernels/parts.hpp"

namespace fairspeed::attention {

struct Job {
  Heads heads;
  Parts parts;
  float scale;
  cuda::Padded q;
  cuda::Padded k;
  cuda::Padded v;
};

struct Kernel {
  int tile_queries;
  int step_keys;
  int resident;  ///< Blocks on a multiprocessor.
  void (*launch)(const Job& job, unsigned blocks, cudaStream_t stream);
};

/// For any card.
Kernel with_mma(Index dim);
/// Where `compiled_for_wgmma`.
Kernel with_wgmma(Index dim);

/// A block's tile of queries, against a part of the keys.
template <int kQueries, int kKeys>
struct Task {
  __device__ explicit Task(const Job& job) {
    const unsigned tiles = ceil_div(job.heads.queries, kQueries);
    const unsigned parts = job.parts.count;
    head = blockIdx.x / tiles / parts;
    part = blockIdx.x / tiles % parts;
    // In a causal case the last queries take longest, so they go first.
    first_query = (tiles - 1 - blockIdx.x % tiles) * kQueries;
    first_key = part * job.parts.keys;
    const int keys = min(job.parts.keys, job.heads.keys_seen(first_query + kQueries - 1) - first_key);
    steps = max((keys + kKeys - 1) / kKeys, 1);
    whole_steps = min(steps, static_cast<int>(job.heads.keys_seen(first_query) - first_key) / kKeys);
  }

  int head;
  int part;
  int first_query;
  int first_key;
  int steps;        ///< At least one, though it may find no key to see.
  int whole_steps;  ///< The leading ones, whose keys all its queries see.
};

__device__ inline unsigned pack(float low, float high) {
  const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
  return reinterpret_cast<const unsigned&>(pair);
}

template <int kCount>
__device__ void pack(const float (&weights)[2 * kCount], unsigned (&words)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) words[i] = pack(weights[2 * i], weights[2 * i + 1]);
}

/// The running softmax of a lane's two rows, which it shares with its three neighbours.
class Rows {
 public:
  __device__ Rows(const Job& job, int warp_query) : job_(job), query_(warp_query + threadIdx.x % 32 / 4) {}

  /// Turns the scores of the keys from `first_key` on into weights. Unless masked, both rows must see them
  /// all.
  template <bool kMasked, int kCount>
  __device__ void weigh(float (&scores)[kCount], int first_key) {
    if (kMasked) mask(scores, first_key);
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      float most = max(scores[2 * h], scores[2 * h + 1]);
#pragma unroll
      for (int i = 4 + 2 * h; i < kCount; i += 4) most = max(most, max(scores[i], scores[i + 1]));
      most = max(most, __shfl_xor_sync(~0U, most, 1));
      most = max(most, __shfl_xor_sync(~0U, most, 2));
      const float top = max(tops_[h], most * job_.scale);
      shrinks_[h] = cuda::bare_exp2(tops_[h] - top);
      tops_[h] = top;
      totals_[h] *= shrinks_[h];
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      scores[i] = cuda::bare_exp2(scores[i] * job_.scale - tops_[i / 2 % 2]);
      totals_[i / 2 % 2] += scores[i];
    }
  }

  /// Brings earlier sums to the scale of the last weights.
  template <int kCount>
  __device__ void rescale(float (&sums)[kCount]) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] *= shrinks_[i / 2 % 2];
  }

  template <int kCount>
  __device__ void write(const float (&sums)[kCount], int head, int part) const {
    const int dim = job_.heads.dim;
    const int column = threadIdx.x % 4 * 2;
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      float total = totals_[h] + __shfl_xor_sync(~0U, totals_[h], 1);
      total += __shfl_xor_sync(~0U, total, 2);
      if (query_ + 8 * h >= job_.heads.queries) continue;
      const Index row = head * job_.heads.queries + query_ + 8 * h;
      if (job_.parts.count > 1) {
        const Index slot = job_.parts.slot(row, part);
        if (column == 0) job_.parts.weighings[slot] = {tops_[h], total};
        float* const to = job_.parts.sums + slot * dim + column;
#pragma unroll
        for (int i = 0; i < kCount / 2; ++i) {
          const int c = i / 2 * 8 + i % 2;
          if (column + c < dim) to[c] = sums[i / 2 * 4 + 2 * h + i % 2];
        }
        continue;
      }
      const float share = __fdividef(1, total);
      BFloat16* const to = job_.heads.out + row * dim + column;
      const auto pair = [&](int c) {
        return pack(sums[c / 2 + 2 * h] * share, sums[c / 2 + 2 * h + 1] * share);
      };
      if (dim % 2 == 0) {
#pragma unroll
        for (int c = 0; c < 2 * kCount; c += 8) {
          if (column + c < dim) *reinterpret_cast<unsigned*>(to + c) = pair(c);
        }
        continue;
      }
#pragma unroll
      for (int c = 0; c < 2 * kCount; c += 8) {
        if (column + c < dim) to[c].bits = pair(c);
        if (column + c + 1 < dim) to[c + 1].bits = pair(c) >> 16;
      }
    }
  }

 private:
  template <int kCount>
  __device__ void mask(float (&scores)[kCount], int first_key) const {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const int seen = job_.heads.keys_seen(query_ + 8 * h) - first_key - threadIdx.x % 4 * 2;
#pragma unroll
      for (int i = 0; i < kCount / 2; ++i) {
        if (i / 2 * 8 + i % 2 >= seen) scores[i / 2 * 4 + 2 * h + i % 2] = -INFINITY;
      }
    }
  }

  const Job& job_;
  const int query_;
  float tops_[2] = {kNoScore, kNoScore};
  float totals_[2] = {};
  float shrinks_[2];
};

}  // namespace fairspeed::attention
