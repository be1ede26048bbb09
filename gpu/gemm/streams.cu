// Products in which each element of the larger factor is used only a few times. They are limited by memory,
// so these kernels read it straight into registers, with many loads in flight.
#include <cuda_fp16.h>

#include <bit>

#include "gpu/gemm/tasks.cuh"
#include "gpu/runtime/wide.cuh"
#include "workloads/gemm/kernels/widen.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kThreads = 256;
constexpr int kStreamedRows = 4;
/// Loads that a thread has in flight.
constexpr int kInFlight = 8;
/// The same where blocks are few and long, so that each must keep more of the memory busy.
constexpr int kManyInFlight = 16;
/// Threads side by side along a row of B; those under them take later rows. The fewer make more blocks, which
/// may spare cutting k.
constexpr int kManyAcross = 32;
constexpr int kFewAcross = 8;
constexpr StepCycles kOneRowCycles{400, 1250};
constexpr StepCycles kOneRowManyLoadsCycles{800, 1600};
constexpr StepCycles kFewRowsCycles{900, 1850};
constexpr StepCycles kOneColumnCycles{700, 2000};

// A piece is a thread's neighbouring elements of a row. `load` gives zeros for all but the first `count`.
// `load_once` is for a `count` above 0, and for memory that is not read again.

/// One load, for rows that are a multiple of its width. Narrow elements stay packed until they are used, so
/// that no load waits for the last.
template <class T>
struct Packed {
  static constexpr int kWidth = std::min<int>(16 / sizeof(T), 8);
  static constexpr int kInWord = sizeof(T) < 4 ? 4 / sizeof(T) : 1;

  __device__ static Packed load(const T* from, int count) {
    Packed piece{};
    if (count > 0) piece = *reinterpret_cast<const Packed*>(from);
    return piece;
  }

  __device__ static Packed load_once(const T* from, int /*count*/) {
    return cuda::load_once(reinterpret_cast<const Packed*>(from));
  }

  __device__ Sum<T> operator[](int e) const {
    const auto word = words.at[e / kInWord];
    if constexpr (kInWord == 1) {
      return word;
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      return __uint_as_float(e % 2 == 0 ? word << 16 : word & 0xffff0000);
    } else if constexpr (std::is_same_v<T, Float16>) {
      return __half2float(__ushort_as_half(word >> e % 2 * 16));
    } else {
      return static_cast<int>(word << (24 - e % 4 * 8)) >> 24;
    }
  }

  Vector<std::conditional_t<kInWord == 1, T, unsigned>, kWidth / kInWord> words;
};

/// A load for each element, for any other rows.
template <class T>
struct Loose {
  static constexpr int kWidth = std::min<int>(16 / sizeof(T), 4);

  __device__ static Loose load(const T* from, int count) {
    Loose piece;
#pragma unroll
    for (int e = 0; e < kWidth; ++e) piece.elements[e] = e < count ? from[e] : T{};
    return piece;
  }

  __device__ static Loose load_once(const T* from, int count) { return load(from, count); }

  __device__ Sum<T> operator[](int e) const { return widen(elements[e]); }

  T elements[kWidth];
};

/// Each thread sums multiples of one piece of B's rows, for all of A's few rows.
template <class T, int kRows, int kLoads, class Piece>
__global__ void __launch_bounds__(kThreads, kRows == 1 && kLoads == kInFlight ? 3 : 2)
    sum_rows(const Product<T> all, const Cuts cuts) {
  constexpr int kWidth = Piece::kWidth;
  __shared__ Sum<T> shared[kWidth][kThreads];
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int across = cuts.tile_columns / kWidth;
  const int down = kThreads / across;
  const Index column = task.first_column + threadIdx.x % across * kWidth;
  const int depth = column < p.n ? task.depth : 0;
  const int width = min(p.n - column, Index{kWidth});
  const T* const a = p.a + task.first_l;
  const T* const b = p.b + task.first_l * p.n + column;

  Sum<T> sums[kRows][kWidth] = {};
  const auto add = [&](const Piece& piece, int l) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const Sum<T> factor = widen(a[min(Index{r}, p.m - 1) * p.k + l]);
#pragma unroll
      for (int e = 0; e < kWidth; ++e) sums[r][e] += factor * piece[e];
    }
  };
  int first = threadIdx.x / across;
  // Loads that have no conditions are issued sooner. Several rows of i8 leave no registers for them.
  constexpr bool kHasRoom = kRows == 1 || sizeof(T) > 1;
  for (const T* from = b + first * p.n; kHasRoom && first + (kLoads - 1) * down < depth;
       first += kLoads * down) {
    Piece rows[kLoads];
#pragma unroll
    for (int i = 0; i < kLoads; ++i, from += down * p.n) rows[i] = Piece::load_once(from, width);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) add(rows[i], first + i * down);
  }
  for (; first < depth; first += kInFlight * down) {
    Piece rows[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int l = first + i * down;
      rows[i] = Piece::load(b + l * p.n, l < depth ? width : 0);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) add(rows[i], min(first + i * down, depth - 1));
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    if (r >= p.m) break;
    if (r > 0) __syncthreads();
#pragma unroll
    for (int e = 0; e < kWidth; ++e) {
      for (int apart = across; apart < 32; apart *= 2) sums[r][e] += __shfl_xor_sync(~0U, sums[r][e], apart);
      shared[e][threadIdx.x] = sums[r][e];
    }
    __syncthreads();
    if (threadIdx.x < cuts.tile_columns && task.first_column + threadIdx.x < p.n) {
      Sum<T> sum = 0;
      for (int warp = 0; warp < kThreads; warp += 32)
        sum += shared[threadIdx.x % kWidth][warp + threadIdx.x / kWidth];
      all.c[task.output + r * p.n + task.first_column + threadIdx.x] = sum;
    }
  }
}

/// For a B of one column. Up to a warp of threads share each row of A.
template <class T, class Piece>
__global__ void __launch_bounds__(kThreads, 3) dot_rows(const Product<T> all, const Cuts cuts) {
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int team = kThreads / cuts.tile_rows;
  const Index row = task.first_row + threadIdx.x / team;
  const int depth = row < p.m ? task.depth : 0;
  const int stride = team * Piece::kWidth;
  const T* const a = p.a + row * p.k + task.first_l;
  const T* const b = p.b + task.first_l;

  Sum<T> sum = 0;
  for (int first = threadIdx.x % team * Piece::kWidth; first < depth; first += kInFlight * stride) {
    Piece own[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      own[i] = Piece::load(a + first + i * stride, depth - first - i * stride);
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Piece common = Piece::load(b + first + i * stride, depth - first - i * stride);
      Sum<T> terms = 0;
#pragma unroll
      for (int e = 0; e < Piece::kWidth; ++e) terms += own[i][e] * common[e];
      sum += terms;
    }
  }
  for (int apart = 1; apart < team; apart *= 2) sum += __shfl_xor_sync(~0U, sum, apart);
  if (row < p.m && threadIdx.x % team == 0) all.c[task.output + row] = sum;
}

template <class T>
Method<T> with_kernel(void (*kernel)(Product<T>, Cuts), const Sizes& sizes, int rows, int columns, int depth,
                      StepCycles step) {
  const int resident = cuda::prepare_kernel(kernel, kThreads, 0);
  return in_blocks(kernel, cut(sizes, {rows, columns, depth, step, resident}, sizeof(T)), kThreads);
}

int threads_for(Index pieces, int most) { return std::bit_ceil<unsigned>(std::min<Index>(pieces, most)); }

template <class T, class Piece>
Method<T> with_pieces(const Sizes& sizes) {
  constexpr int kWidth = Piece::kWidth;
  if (sizes.n == 1) {
    const int team = threads_for(ceil_div(sizes.k, kWidth * kInFlight), 32);
    return with_kernel<T>(dot_rows<T, Piece>, sizes, kThreads / team, 1, kInFlight * team * kWidth,
                          kOneColumnCycles);
  }
  const auto with_across = [&](int most) {
    const int across = threads_for(ceil_div(sizes.n, kWidth), most);
    const auto with_loads = [&](auto kernel, int loads, StepCycles step) {
      return with_kernel<T>(kernel, sizes, kStreamedRows, across * kWidth, loads * kThreads / across, step);
    };
    if (sizes.m > 1)
      return with_loads(sum_rows<T, kStreamedRows, kInFlight, Piece>, kInFlight, kFewRowsCycles);
    return cheapest(
        {with_loads(sum_rows<T, 1, kInFlight, Piece>, kInFlight, kOneRowCycles),
         with_loads(sum_rows<T, 1, kManyInFlight, Piece>, kManyInFlight, kOneRowManyLoadsCycles)});
  };
  return cheapest({with_across(kManyAcross), with_across(kFewAcross)});
}

}  // namespace

template <class T>
Method<T> with_streams(const Sizes& sizes) {
  if (sizes.m > kStreamedRows && sizes.n > 1) return {.cycles = INFINITY};
  const Index row = sizes.n == 1 ? sizes.k : sizes.n;
  return row % Packed<T>::kWidth == 0 ? with_pieces<T, Packed<T>>(sizes) : with_pieces<T, Loose<T>>(sizes);
}

template Method<float> with_streams(const Sizes&);
template Method<double> with_streams(const Sizes&);
template Method<BFloat16> with_streams(const Sizes&);
template Method<Float16> with_streams(const Sizes&);
template Method<std::int8_t> with_streams(const Sizes&);

}  // namespace fairspeed::gemm
