// Products in which each element of the larger factor is used only a few times. They are limited by memory,
// so these kernels read it straight into registers, with many loads in flight.
#include <cuda_fp16.h>

#include <bit>
#include <limits>

#include "gpu/gemm/tasks.cuh"
#include "workloads/gemm/kernels/textbook.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kThreads = 256;
/// Loads that a thread has in flight.
constexpr int kInFlight = 8;
constexpr int kMostRows = 4;
/// Threads side by side along a row of B. Those under them take later rows.
constexpr int kMostAcross = 32;
/// A multiprocessor's share of memory's bandwidth, and memory's latency.
constexpr double kBytesPerCycle = 14;
constexpr double kLatency = 1200;

/// Elements in one load, if the rows allow it.
template <class T>
constexpr int kWidest = std::min<int>(16 / sizeof(T), 8);

/// What one load brings. Narrow elements stay packed until they are used, so that no load waits for the last.
template <class T, int kWidth>
struct Piece {
  static constexpr int kInWord = kWidth > 1 && sizeof(T) < 4 ? 4 / sizeof(T) : 1;

  __device__ Sum<T> operator[](int e) const {
    const auto word = words.at[e / kInWord];
    if constexpr (kInWord == 1) {
      return widen(word);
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

/// Each thread sums multiples of `kWidth` columns of B, for all of A's few rows.
template <class T, int kRows, int kWidth>
__global__ void __launch_bounds__(kThreads, kRows == 1 ? 3 : 2)
    sum_rows(const Product<T> all, const Cuts cuts) {
  __shared__ Sum<T> shared[kWidth][kThreads];
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int across = cuts.tile_columns / kWidth;
  const int down = kThreads / across;
  const Index column = task.first_column + threadIdx.x % across * kWidth;
  const int depth = column < p.n ? task.depth : 0;
  const T* const a = p.a + task.first_l;
  const T* const b = p.b + task.first_l * p.n + column;

  Sum<T> sums[kRows][kWidth] = {};
  for (int first = threadIdx.x / across; first < depth; first += kInFlight * down) {
    // Loads past the end repeat the last, and count for nothing.
    Piece<T, kWidth> rows[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      rows[i] = *reinterpret_cast<const Piece<T, kWidth>*>(b + min(first + i * down, depth - 1) * p.n);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int l = first + i * down;
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const Sum<T> loaded = widen(a[min(Index{r}, p.m - 1) * p.k + min(l, depth - 1)]);
        const Sum<T> factor = l < depth ? loaded : 0;
#pragma unroll
        for (int e = 0; e < kWidth; ++e) sums[r][e] += factor * rows[i][e];
      }
    }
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
template <class T, int kWidth>
__global__ void __launch_bounds__(kThreads, 3) dot_rows(const Product<T> all, const Cuts cuts) {
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int team = kThreads / cuts.tile_rows;
  const Index row = task.first_row + threadIdx.x / team;
  const int pieces = row < p.m ? task.depth / kWidth : 0;
  const auto* const a = reinterpret_cast<const Piece<T, kWidth>*>(p.a + row * p.k + task.first_l);
  const auto* const b = reinterpret_cast<const Piece<T, kWidth>*>(p.b + task.first_l);

  Sum<T> sum = 0;
  for (int first = threadIdx.x % team; first < pieces; first += kInFlight * team) {
    Piece<T, kWidth> own[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) own[i] = a[min(first + i * team, pieces - 1)];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Piece<T, kWidth> common = b[min(first + i * team, pieces - 1)];
      Sum<T> terms = 0;
#pragma unroll
      for (int e = 0; e < kWidth; ++e) terms += own[i][e] * common[e];
      sum += first + i * team < pieces ? terms : 0;
    }
  }
  for (int apart = 1; apart < team; apart *= 2) sum += __shfl_xor_sync(~0U, sum, apart);
  if (row < p.m && threadIdx.x % team == 0) all.c[task.output + row] = sum;
}

/// A thread for each entry, where any tile would be mostly empty. The factors come through L1.
template <class T>
__global__ void __launch_bounds__(kThreads) sum_entries(const Product<T> all) {
  const unsigned entry = blockIdx.x * kThreads + threadIdx.x;
  const unsigned row = entry / static_cast<unsigned>(all.n);
  const unsigned item = row / static_cast<unsigned>(all.m);
  if (item < all.batch) compute_entry(all.item(item), row - item * all.m, entry - row * all.n);
}

bool is_tiny(const Sizes& sizes) {
  const bool thin = sizes.m * sizes.n <= 256 || std::min(sizes.m, sizes.n) <= 8;
  return thin && sizes.k <= 16 && sizes.batch * sizes.m * sizes.n <= std::numeric_limits<int>::max();
}

template <class T>
Method<T> with_kernel(void (*kernel)(Product<T>, Cuts), const Sizes& sizes, int rows, int columns, int depth,
                      int width) {
  const double step = 1.0 * kThreads * kInFlight * width * sizeof(T) / kBytesPerCycle;
  const auto [cuts, cycles] =
      cut(sizes, {rows, columns, depth, step, kLatency, cuda::prepare_kernel(kernel, kThreads, 0)},
          sizeof(Sum<T>));
  return {cuts, cycles, [kernel, cuts = cuts](Context& /*context*/) {
            return [=](const Product<T>& p, cudaStream_t stream) {
              kernel<<<cuts.tasks(), kThreads, 0, stream>>>(p, cuts);
            };
          }};
}

int threads_for(Index pieces, int most) { return std::bit_ceil<unsigned>(std::min<Index>(pieces, most)); }

template <class T, int kWidth>
Method<T> with_width(const Sizes& sizes) {
  if (sizes.n == 1) {
    const int team = threads_for(ceil_div(sizes.k, kWidth * 2), 32);
    return with_kernel<T>(dot_rows<T, kWidth>, sizes, kThreads / team, 1, kInFlight * team * kWidth, kWidth);
  }
  const int across = threads_for(sizes.n / kWidth, kMostAcross);
  return with_kernel<T>(sizes.m == 1 ? sum_rows<T, 1, kWidth> : sum_rows<T, kMostRows, kWidth>, sizes,
                        kMostRows, across * kWidth, kInFlight * kThreads / across, kWidth);
}

}  // namespace

bool suits_streams(const Sizes& sizes) { return sizes.m <= kMostRows || sizes.n == 1 || is_tiny(sizes); }

template <class T>
Method<T> with_streams(const Sizes& sizes) {
  if (is_tiny(sizes)) {
    const Cuts whole{.parts = 1};
    return {whole, 0, [](Context& /*context*/) {
              return [](const Product<T>& p, cudaStream_t stream) {
                sum_entries<<<ceil_div(p.batch * p.m * p.n, kThreads), kThreads, 0, stream>>>(p);
              };
            }};
  }
  const Index row = sizes.n == 1 ? sizes.k : sizes.n;
  return row % kWidest<T> == 0 ? with_width<T, kWidest<T>>(sizes) : with_width<T, 1>(sizes);
}

template Method<float> with_streams(const Sizes&);
template Method<double> with_streams(const Sizes&);
template Method<BFloat16> with_streams(const Sizes&);
template Method<Float16> with_streams(const Sizes&);
template Method<std::int8_t> with_streams(const Sizes&);

}  // namespace fairspeed::gemm
