// Narrow types on the tensor cores of any card. Four warps share a tile of C. Its factors come through
// several stages of shared memory by asynchronous copies, and from there to registers as whole matrices.
#include "gpu/runtime/mma.cuh"

#include "gpu/gemm/patch.cuh"
#include "gpu/runtime/padded.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kThreads = 128;
constexpr int kStepBytes = 32;

/// A block's tile of C, how many of its warps stand above one another, and the depth and number of its
/// stages.
template <int Rows, int Columns, int WarpsDown, int DepthBytes, int Stages>
struct Tiling {
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  static constexpr int kWarpsAcross = kThreads / 32 / WarpsDown;
  static constexpr int kWarpRows = Rows / WarpsDown;
  static constexpr int kWarpColumns = Columns / kWarpsAcross;
  static constexpr int kDepthBytes = DepthBytes;
  static constexpr int kStages = Stages;
};

using Large = Tiling<128, 128, 2, 64, 4>;
using Small = Tiling<64, 64, 2, 128, 3>;
using Flat = Tiling<16, 128, 1, 128, 3>;
/// For a B of few columns. A row of so few bytes of i8 could not be swizzled.
using Tall = Tiling<128, 32, 4, 128, 3>;
using Slim = Tiling<64, 32, 4, 128, 3>;

template <class T, class P>
struct Stage {
  static constexpr int kDepth = P::kDepthBytes / sizeof(T);
  cuda::SwizzledTile<P::kRows, P::kDepthBytes> a;
  cuda::SwizzledTile<kDepth, P::kColumns * sizeof(T)> b;
};

/// A warp's sums. B's rows run across, so it is transposed as it is loaded, which works on 16 bits at a time.
/// For bytes that leaves a lane with two neighbouring columns of rows 2t, 2t + 1, 2t + 8 and 2t + 9. So a
/// stage holds rows 4t to 4t + 3 of B there, and one product takes the even columns and another the odd ones.
template <class T, class P>
class WarpTile {
 public:
  __device__ static int source_row(int row) {
    return sizeof(T) == 2 ? row : (row & ~14) | (row & 6) << 1 | (row & 8) >> 2;
  }

  __device__ void multiply(const Stage<T, P>& stage) {
#pragma unroll
    for (int step = 0; step < P::kDepthBytes / kStepBytes; ++step) {
      unsigned a[kDown][4];
#pragma unroll
      for (int i = 0; i < kDown; ++i) cuda::load_square<false>(a[i], stage.a, top_ + 16 * i, 2 * step);
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        unsigned b[4];
        load_columns(b, stage, step, left_ + 16 * j);
#pragma unroll
        for (int i = 0; i < kDown; ++i) {
          cuda::mma<T>(sums_[i][j][0], a[i], b[0], b[1]);
          cuda::mma<T>(sums_[i][j][1], a[i], b[2], b[3]);
        }
      }
    }
  }

  __device__ void write(Patch<Sum<T>>& patch, Sum<T>* c, const Sizes& sizes, const Task& task) const {
    const int t = threadIdx.x % 4;
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        const int left = j % 2 * 16;
        const Sum<T>* const first = sums_[i / 2][j][0] + i % 2 * 2;
        const Sum<T>* const second = sums_[i / 2][j][1] + i % 2 * 2;
        if constexpr (sizeof(T) == 1) {
          patch.template put<4>(left + 4 * t, {first[0], second[0], first[1], second[1]});
        } else {
          patch.template put<2>(left + 2 * t, {first[0], first[1]});
          patch.template put<2>(left + 2 * t + 8, {second[0], second[1]});
        }
        if (j % 2 == 1)
          patch.write(c, sizes, task.first_row + top_ + 8 * i, task.first_column + left_ + j / 2 * 32);
      }
    }
  }

 private:
  static constexpr int kDown = P::kWarpRows / 16;
  static constexpr int kAcross = P::kWarpColumns / 16;

  /// Sixteen columns, as the right factors of two products.
  __device__ static void load_columns(unsigned (&b)[4], const Stage<T, P>& stage, int step, int column) {
    if constexpr (sizeof(T) == 2) {
      cuda::load_square<true>(b, stage.b, 16 * step, column / 8);
    } else {
      unsigned pairs[4];
      cuda::load_matrices<true>(pairs, stage.b.at(32 * step + threadIdx.x % 32, column / 16));
#pragma unroll
      for (int i = 0; i < 4; ++i)
        b[i] = __byte_perm(pairs[i % 2 * 2], pairs[i % 2 * 2 + 1], i < 2 ? 0x6420 : 0x7531);
    }
  }

  const int top_ = threadIdx.x / 32 / P::kWarpsAcross * P::kWarpRows;
  const int left_ = threadIdx.x / 32 % P::kWarpsAcross * P::kWarpColumns;
  Sum<T> sums_[kDown][kAcross][2][4] = {};
};

/// Unless `kPadded`, the rows of the factors may have any length.
template <class T, class P, bool kPadded>
__global__ void __launch_bounds__(kThreads, 2)
    multiply_with_warps(const cuda::Padded a, const cuda::Padded b, Sum<T>* c, const Cuts cuts) {
  extern __shared__ uint4 shared[];
  auto* const stages = reinterpret_cast<Stage<T, P>*>(shared);
  constexpr int kDepth = Stage<T, P>::kDepth;
  constexpr int kUnit = kPadded ? cuda::kChunkBytes : sizeof(T);
  const Task task = cuts.task(blockIdx.x);
  const int steps = ceil_div(task.depth, kDepth);
  const auto copy = [&](int step) {
    const Index l = task.first_l + step * kDepth;
    const Index along = l * sizeof(T);
    const Index across = task.first_column * sizeof(T);
    Stage<T, P>& stage = stages[step % P::kStages];
    if (step < steps) {
      stage.a.template fill<kThreads, kUnit>(a.row(task.item, task.first_row) + along, a.pitch,
                                             a.rows - task.first_row, a.pitch - along);
      stage.b.template fill<kThreads, kUnit>(b.row(task.item, l) + across, b.pitch, b.rows - l,
                                             b.pitch - across,
                                             [](int row) { return WarpTile<T, P>::source_row(row); });
    }
    __pipeline_commit();
  };

  WarpTile<T, P> tile;
#pragma unroll 1
  for (int step = 0; step < P::kStages - 1; ++step) copy(step);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(P::kStages - 2);
    __syncthreads();
    copy(step + P::kStages - 1);
    tile.multiply(stages[step % P::kStages]);
  }
  __syncthreads();
  tile.write(reinterpret_cast<Patch<Sum<T>>*>(shared)[threadIdx.x / 32], c + task.output, cuts.sizes, task);
}

template <class T, class P, bool kPadded = true>
Method<T> with_tiling(const Sizes& sizes, StepCycles step) {
  constexpr int kSharedBytes = P::kStages * sizeof(Stage<T, P>);
  static_assert(kSharedBytes <= kMostSharedBytes);
  const int resident = cuda::prepare_kernel(multiply_with_warps<T, P, kPadded>, kThreads, kSharedBytes);
  const auto [cuts, cycles] =
      cut(sizes, {P::kRows, P::kColumns, Stage<T, P>::kDepth, step, resident}, sizeof(T));
  return {cuts, cycles + (kPadded ? padding_cycles(sizes, sizeof(T)) : 0),
          [sizes, cuts = cuts](Context& context) {
            constexpr int kMultiple = kPadded ? cuda::kChunkBytes : 1;
            const cuda::Padder left(context, sizes.batch, sizes.m, sizes.k, sizeof(T), kMultiple);
            const cuda::Padder right(context, sizes.batch, sizes.k, sizes.n, sizeof(T), kMultiple);
            return [=](const Product<T>& p, cudaStream_t stream) {
              const cuda::Padded a = left.pad(p.a, stream);
              const cuda::Padded b = right.pad(p.b, stream);
              multiply_with_warps<T, P, kPadded>
                  <<<cuts.tasks(), kThreads, kSharedBytes, stream>>>(a, b, p.c, cuts);
            };
          }};
}

}  // namespace

template <class T>
Method<T> with_mma(const Sizes& sizes) {
  Method<T> best =
      cheapest({with_tiling<T, Large>(sizes, {450, 870}), with_tiling<T, Small>(sizes, {390, 630}),
                with_tiling<T, Flat>(sizes, {360, 600})});
  // Gathering takes a load for each element, but spares the launches that pad.
  const bool gathers = padding_cycles(sizes, sizeof(T)) > 0;
  if (gathers) {
    constexpr StepCycles kGathering = sizeof(T) == 1 ? StepCycles{2300, 4700} : StepCycles{900, 2400};
    best = cheapest({best, with_tiling<T, Small, false>(sizes, kGathering),
                     with_tiling<T, Flat, false>(sizes, kGathering)});
  }
  if constexpr (sizeof(T) == 2) {
    if (sizes.n > Tall::kColumns) return best;
    best = cheapest({best, with_tiling<T, Tall>(sizes, {350, 500})});
    if (gathers) best = cheapest({best, with_tiling<T, Slim, false>(sizes, {450, 1200})});
  }
  return best;
}

template Method<BFloat16> with_mma(const Sizes&);
template Method<Float16> with_mma(const Sizes&);
template Method<std::int8_t> with_mma(const Sizes&);

}  // namespace fairspeed::gemm
