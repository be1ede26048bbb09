// Tensor cores leave each lane with a few neighbouring entries of C. Written from there, rows that do not
// start on a sector of memory would take many writes of part of one, which are slow.
#pragma once

#include "gpu/gemm/tasks.cuh"

namespace fairspeed::gemm {

/// A warp's buffer in shared memory, through which it writes 8 rows of C by 32 columns, a row at a time.
template <class S>
class Patch {
 public:
  static constexpr int kRows = 8;
  static constexpr int kColumns = 32;

  __host__ __device__ static bool needed_for(const Sizes& sizes) { return sizes.n % (32 / sizeof(S)) != 0; }

  /// Lanes 4g to 4g + 3 fill row g.
  template <int kCount>
  __device__ void put(int column, const Vector<S, kCount>& entries) {
    *reinterpret_cast<Vector<S, kCount>*>(&rows_[threadIdx.x % 32 / 4][column]) = entries;
  }

  /// Leaves out what is past an edge.
  __device__ void write(S* c, const Sizes& sizes, Index first_row, Index first_column) const {
    const int lane = threadIdx.x % 32;
    const int height = first_column + lane < sizes.n ? min(sizes.m - first_row, Index{kRows}) : 0;
    S* to = c + first_row * sizes.n + first_column + lane;
    __syncwarp();
#pragma unroll
    for (int r = 0; r < kRows; ++r, to += sizes.n) {
      const S entry = rows_[r][lane];
      if (r < height) *to = entry;
    }
    __syncwarp();
  }

 private:
  /// The padding puts neighbouring rows in different banks.
  alignas(16) S rows_[kRows][kColumns + 8];
};

}  // namespace fairspeed::gemm
