// A B of very few columns and a long k. Square tiles would be nearly empty, so a block takes a few rows of A
// and its threads lie along k. Each keeps a sum for every entry of those rows of C, and they add up at the
// end.
#include "gpu/gemm/tasks.cuh"
#include "workloads/gemm/kernels/widen.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kMostWarps = 8;
/// What a warp's loads of one step cost: for each row of A, and for each byte that B's loads span.
constexpr double kCyclesPerRow = 4.8;
constexpr double kCyclesPerByte = 0.1;
constexpr double kLoneCycles = 1050;

template <class T, int Columns>
struct Tiling {
  static constexpr int kColumns = Columns;
  /// The sums take up to 64 registers.
  static constexpr int kRows = std::min<int>(8, 256 / (Columns * sizeof(Sum<T>)));
  static constexpr int kEntries = kRows * kColumns;
  /// Steps along k whose loads a thread has in flight.
  static constexpr int kInFlight = std::min<int>(Columns < 8 ? 4 : 2, 64 / (kRows * sizeof(T)));
};

/// Adds up each of `kCount` values over a warp, and stores the sums. In each round a lane gives half of its
/// values to another, and takes over that one's share of the other half.
template <int kCount, int kApart = 16, class S>
__device__ void store_warp_sums(S* values, S* to) {
  if constexpr (kApart == 0) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) to[i] = values[i];
  } else if constexpr (kCount == 1) {
    values[0] += __shfl_xor_sync(~0U, values[0], kApart);
    if ((threadIdx.x & kApart) == 0) store_warp_sums<1, kApart / 2>(values, to);
  } else {
    constexpr int kHalf = kCount / 2;
    const bool upper = (threadIdx.x & kApart) != 0;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const S given = upper ? values[i] : values[kHalf + i];
      values[i] = (upper ? values[kHalf + i] : values[i]) + __shfl_xor_sync(~0U, given, kApart);
    }
    store_warp_sums<kHalf, kApart / 2>(values, upper ? to + kHalf : to);
  }
}

template <class T, class P>
__global__ void __launch_bounds__(32 * kMostWarps, 2) sum_along_k(const Product<T> all, const Cuts cuts) {
  __shared__ Sum<T> of_warps[kMostWarps][P::kEntries];
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int rows = min(p.m - task.first_row, Index{P::kRows});
  const int columns = p.n;
  const int depth = task.depth;
  const T* const a = p.a + task.first_row * p.k + task.first_l;
  const T* const b = p.b + task.first_l * columns;

  Sum<T> sums[P::kEntries] = {};
  for (int first = threadIdx.x; first < depth; first += P::kInFlight * blockDim.x) {
    T left[P::kInFlight][P::kRows];
#pragma unroll
    for (int i = 0; i < P::kInFlight; ++i) {
      const int l = first + i * blockDim.x;
#pragma unroll
      for (int r = 0; r < P::kRows; ++r) left[i][r] = l < depth && r < rows ? a[r * p.k + l] : T{};
    }
#pragma unroll
    for (int i = 0; i < P::kInFlight; ++i) {
      const int l = first + i * blockDim.x;
#pragma unroll
      for (int j = 0; j < P::kColumns; ++j) {
        const Sum<T> right = widen(l < depth && j < columns ? b[Index{l} * columns + j] : T{});
#pragma unroll
        for (int r = 0; r < P::kRows; ++r) sums[r * P::kColumns + j] += widen(left[i][r]) * right;
      }
    }
  }
  store_warp_sums<P::kEntries>(sums, of_warps[threadIdx.x / 32]);
  __syncthreads();
  for (int entry = threadIdx.x; entry < rows * columns; entry += blockDim.x) {
    Sum<T> sum = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp)
      sum += of_warps[warp][entry / columns * P::kColumns + entry % columns];
    all.c[task.output + task.first_row * columns + entry] = sum;
  }
}

template <class T, class P>
Method<T> with_tiling(const Sizes& sizes) {
  const double loading = kCyclesPerRow * P::kRows + kCyclesPerByte * sizes.n * sizes.n * sizeof(Sum<T>);
  const auto with_warps = [&](int warps) -> Method<T> {
    const int threads = 32 * warps;
    const StepCycles step{warps * P::kInFlight * loading, kLoneCycles};
    const int resident = cuda::prepare_kernel(sum_along_k<T, P>, threads, 0);
    return in_blocks<T>(
        sum_along_k<T, P>,
        cut(sizes, {P::kRows, P::kColumns, P::kInFlight * threads, step, resident}, sizeof(T)), threads);
  };
  return cheapest({with_warps(1), with_warps(2), with_warps(4), with_warps(kMostWarps)});
}

}  // namespace

template <class T>
Method<T> with_columns(const Sizes& sizes) {
  if (sizes.n > 8) return {.cycles = INFINITY};
  return sizes.n > 4   ? with_tiling<T, Tiling<T, 8>>(sizes)
         : sizes.n > 2 ? with_tiling<T, Tiling<T, 4>>(sizes)
                       : with_tiling<T, Tiling<T, 2>>(sizes);
}

template Method<float> with_columns(const Sizes&);
template Method<double> with_columns(const Sizes&);
template Method<BFloat16> with_columns(const Sizes&);
template Method<Float16> with_columns(const Sizes&);
template Method<std::int8_t> with_columns(const Sizes&);

}  // namespace fairspeed::gemm
