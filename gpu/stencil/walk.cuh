// A block walks a tile along z, and keeps the last two planes of each time level in registers. A plane that
// arrives from memory is all that the first level lacks for one update, whose result is all that the second
// lacks, and so on. Neighbours in x come by shuffles, and in y from the thread's own rows. Only a warp's
// first and last rows go through shared memory, for one barrier a plane however many levels there are.
#pragma once

#include "gpu/runtime/wide.cuh"
#include "workloads/stencil/kernels/passes.hpp"

namespace fairspeed::stencil {

/// The steps of a pass, a thread's rows, and a block's warps, each of which spans the tile's width.
template <class T, int Steps, int Rows, int Warps, int BlocksAtOnce>
struct Tiling {
  using Element = T;
  using Vector = cuda::Wide<T>;
  static constexpr int kSteps = Steps;
  static constexpr int kRows = Rows;
  static constexpr int kWarps = Warps;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;  ///< On a multiprocessor; this caps the registers.

  static constexpr int kThreads = 32 * Warps;
  static constexpr int kSideHalo = round_up(Steps, Vector::kCount);
  /// Of a tile without its halo.
  static constexpr int kWidth = 32 * Vector::kCount - 2 * kSideHalo;
  static constexpr int kHeight = Warps * Rows - 2 * Steps;

  /// The first and last rows of each warp at each level. A block has two, which take turns.
  struct Seams {
    Vector rows[Steps][Warps][2][32];
  };
};

/// One thread's cells in a plane.
template <class P>
struct Patch {
  typename P::Vector rows[P::kRows];
};

/// Where a thread's patch lies in the grid and its mirror images.
template <class P, class T = typename P::Element>
class Place {
 public:
  __device__ explicit Place(const Grid& grid)
      : width_(grid.width),
        x_(blockIdx.x * P::kWidth - P::kSideHalo + threadIdx.x % 32 * kCount),
        is_aligned_(width_ % kCount == 0) {
#pragma unroll
    for (int e = 0; e < kCount; ++e) columns_[e] = mirrored(x_ + e, width_);
    const int within = threadIdx.x % 32 * kCount - P::kSideHalo;
#pragma unroll
    for (int r = 0; r < P::kRows; ++r) {
      const int down = threadIdx.x / 32 * P::kRows + r - P::kSteps;
      const int y = blockIdx.y * P::kHeight + down;
      rows_[r] = mirrored(y, grid.height) * width_;
      const bool is_own = within >= 0 && within < P::kWidth && down >= 0 && down < P::kHeight;
      written_ |= (is_own && x_ < width_ && y < grid.height ? 1 : 0) << r;
    }
  }

  /// `orient` must follow, once the values are needed.
  __device__ Patch<P> load(const T* __restrict__ plane) const {
    Patch<P> patch;
    if (is_aligned_) {
      const int first = min(columns_[0], columns_[kCount - 1]);
#pragma unroll
      for (int r = 0; r < P::kRows; ++r)
        patch.rows[r] = *reinterpret_cast<const Vector*>(plane + rows_[r] + first);
    } else {
#pragma unroll
      for (int r = 0; r < P::kRows; ++r) {
#pragma unroll
        for (int e = 0; e < kCount; ++e) patch.rows[r].at[e] = plane[rows_[r] + columns_[e]];
      }
    }
    return patch;
  }

  /// A vector from a mirror image was loaded back to front.
  __device__ Patch<P> orient(const Patch<P>& loaded) const {
    const bool reversed = is_aligned_ && columns_[0] > columns_[1];
    Patch<P> patch;
#pragma unroll
    for (int r = 0; r < P::kRows; ++r) {
#pragma unroll
      for (int e = 0; e < kCount; ++e) {
        patch.rows[r].at[e] = reversed ? loaded.rows[r].at[kCount - 1 - e] : loaded.rows[r].at[e];
      }
    }
    return patch;
  }

  /// Leaves out the halo.
  __device__ void store(const Patch<P>& patch, T* __restrict__ plane) const {
#pragma unroll
    for (int r = 0; r < P::kRows; ++r) {
      if ((written_ >> r & 1) == 0) continue;
      T* const to = plane + rows_[r] + x_;
      if (is_aligned_) {
        *reinterpret_cast<Vector*>(to) = patch.rows[r];
      } else {
#pragma unroll
        for (int e = 0; e < kCount; ++e) {
          if (x_ + e < width_) to[e] = patch.rows[r].at[e];
        }
      }
    }
  }

 private:
  using Vector = typename P::Vector;
  static constexpr int kCount = Vector::kCount;

  int width_;
  int x_;
  bool is_aligned_;
  int columns_[kCount];
  int rows_[P::kRows];  ///< Offsets in a plane.
  int written_ = 0;     ///< A bit for each row.
};

/// The next values of `centre`. At the tile's rim they are wrong, by one cell more with each level.
template <class P, class Vector = typename P::Vector, class T = typename P::Element>
__device__ Patch<P> update(const Patch<P>& behind, const Patch<P>& centre, const Patch<P>& ahead,
                           const Vector& above, const Vector& below) {
  constexpr int kLast = Vector::kCount - 1;
  Patch<P> next;
#pragma unroll
  for (int r = 0; r < P::kRows; ++r) {
    const Vector& own = centre.rows[r];
    const Vector& up = r == 0 ? above : centre.rows[r == 0 ? 0 : r - 1];
    const Vector& down = r == P::kRows - 1 ? below : centre.rows[r == P::kRows - 1 ? r : r + 1];
    const T left = __shfl_up_sync(~0U, own.at[kLast], 1);
    const T right = __shfl_down_sync(~0U, own.at[0], 1);
#pragma unroll
    for (int e = 0; e <= kLast; ++e) {
      const T beside = (e == 0 ? left : own.at[e == 0 ? 0 : e - 1]) +
                       (e == kLast ? right : own.at[e == kLast ? e : e + 1]);
      next.rows[r].at[e] =
          blend(own.at[e], beside + (up.at[e] + down.at[e]) + behind.rows[r].at[e] + ahead.rows[r].at[e]);
    }
  }
  return next;
}

/// A block for each tile, of `depth` planes.
template <class P, class T = typename P::Element>
__global__ void __launch_bounds__(P::kThreads, P::kBlocksAtOnce)
    walk_tiles(const Grid grid, int depth, const T* __restrict__ from, T* __restrict__ to) {
  extern __shared__ float4 shared[];
  auto* const seams = reinterpret_cast<typename P::Seams*>(shared);
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const Place<P> place(grid);
  const int first = blockIdx.z * depth;
  const int end = min(first + depth, static_cast<int>(grid.depth));
  const auto load = [&](int z) { return place.load(from + grid.row(mirrored(z, grid.depth), 0)); };

  Patch<P> planes[2][P::kSteps] = {};
#pragma unroll
  for (int level = 0; level < P::kSteps; ++level) {
    seams[0].rows[level][warp][0][lane] = seams[0].rows[level][warp][1][lane] = {};
  }
  Patch<P> coming = load(first - P::kSteps);
  // Two planes a turn, so that the roles of the registers are known to the compiler.
#pragma unroll 1
  for (int pair = first - P::kSteps; pair < end + P::kSteps; pair += 2) {
#pragma unroll
    for (int turn = 0; turn < 2; ++turn) {
      const int z = pair + turn;
      Patch<P> values = place.orient(coming);
      coming = load(z + 1);
      __syncthreads();
#pragma unroll
      for (int level = 0; level < P::kSteps; ++level) {
        const auto& known = seams[turn].rows[level];
        const Patch<P> next =
            update(planes[1 - turn][level], planes[turn][level], values, known[max(warp - 1, 0)][1][lane],
                   known[min(warp + 1, P::kWarps - 1)][0][lane]);
        seams[1 - turn].rows[level][warp][0][lane] = values.rows[0];
        seams[1 - turn].rows[level][warp][1][lane] = values.rows[P::kRows - 1];
        planes[1 - turn][level] = values;
        values = next;
      }
      if (z - P::kSteps >= first && z - P::kSteps < end) place.store(values, to + grid.row(z - P::kSteps, 0));
    }
  }
}

}  // namespace fairspeed::stencil
