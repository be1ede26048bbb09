// A scan is limited by memory bandwidth if it reads and writes each element once, and if no tile waits long
// for the total before it. So tiles are large, which makes them few, and one look back covers many of them.
// Each block prefetches a later tile, so that memory works on while it waits.
//
// A tile stays in registers. A warp reads rows of 16-byte vectors, as a copy would, and scans each row with
// shuffles. Only the warps' totals go through shared memory.
#include <type_traits>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/prefetch.cuh"
#include "gpu/runtime/streaming.hpp"
#include "gpu/runtime/wide.cuh"
#include "gpu/scan/look_back.cuh"
#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {
namespace {

constexpr int kThreads = 256;
constexpr int kRows = 8;     ///< Vectors for each thread.
constexpr int kWindows = 3;  ///< A look back covers this many times 32 tiles.
constexpr int kWarps = kThreads / kWarp;

/// On a multiprocessor; this caps the registers, of which 64-bit integer additions need more.
template <class T>
constexpr int kBlocksAtOnce = std::is_integral_v<T> ? 3 : 4;
template <class T>
constexpr int kRowLength = kWarp * cuda::Wide<T>::kCount;
template <class T>
constexpr int kTile = kWarps * kRows * kRowLength<T>;

/// Turns a warp's rows into their prefix sums, and returns the last.
template <class T>
__device__ T scan_rows(cuda::Wide<T> (&rows)[kRows]) {
  constexpr int kCount = cuda::Wide<T>::kCount;
  const int lane = threadIdx.x % kWarp;
  T total = 0;
#pragma unroll
  for (auto& row : rows) {
#pragma unroll
    for (int e = 1; e < kCount; ++e) row.at[e] += row.at[e - 1];
    T through = row.at[kCount - 1];
#pragma unroll
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const T lower = __shfl_up_sync(kAllLanes, through, distance);
      if (lane >= distance) through += lower;
    }
    // A subtraction would save this shuffle, but lose a small sum that a large element follows.
    const T lower = __shfl_up_sync(kAllLanes, through, 1);
    const T before = lane > 0 ? total + lower : total;
#pragma unroll
    for (int e = 0; e < kCount; ++e) row.at[e] += before;
    total += __shfl_sync(kAllLanes, through, kWarp - 1);
  }
  return total;
}

/// `x` and `sums` start at the tile, which has `size` elements.
template <bool kFull, class T>
__device__ void scan_tile(const T* __restrict__ x, T* __restrict__ sums, int size,
                          const Board<Total<T>>& board) {
  using Vector = cuda::Wide<T>;
  const int warp = threadIdx.x / kWarp;
  const int first = warp * kRows * kRowLength<T> + threadIdx.x % kWarp * Vector::kCount;
  Vector rows[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const int at = first + row * kRowLength<T>;
    if constexpr (kFull) {
      rows[row] = *reinterpret_cast<const Vector*>(x + at);
    } else {
#pragma unroll
      for (int e = 0; e < Vector::kCount; ++e) rows[row].at[e] = at + e < size ? x[at + e] : 0;
    }
  }

  __shared__ T of_warp[kWarps];
  __shared__ T before_tile;
  const T own = scan_rows(rows);
  if (threadIdx.x % kWarp == 0) of_warp[warp] = own;
  __syncthreads();
  // The first warp has nothing before it in the tile, so it adds up all of it.
  T before = 0;
#pragma unroll
  for (int other = 0; other < kWarps; ++other) before += other < warp || warp == 0 ? of_warp[other] : 0;
  if (warp == 0) {
    const Total<T> earlier = board.template exchange<kWindows>(blockIdx.x, before);
    if (threadIdx.x == 0) before_tile = static_cast<T>(earlier);
    before = 0;
  }
  __syncthreads();
  before += before_tile;

#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const int at = first + row * kRowLength<T>;
#pragma unroll
    for (int e = 0; e < Vector::kCount; ++e) {
      rows[row].at[e] += before;
      if (!kFull && at + e < size) sums[at + e] = rows[row].at[e];
    }
    if constexpr (kFull) *reinterpret_cast<Vector*>(sums + at) = rows[row];
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce<T>)
    scan_tiles(const T* __restrict__ x, Index n, T* __restrict__ sums, const Board<Total<T>> board,
               Index ahead) {
  const Index first = Index{blockIdx.x} * kTile<T>;
  if (first + ahead + kTile<T> <= n) cuda::prefetch(x + first + ahead, kTile<T>);
  if (first + kTile<T> <= n) {
    scan_tile<true>(x + first, sums + first, kTile<T>, board);
  } else {
    scan_tile<false>(x + first, sums + first, static_cast<int>(n - first), board);
  }
}

template <class T>
class Tuned {
 public:
  Tuned(const Scan& problem, const Scan::Buffers& /*constants*/, Context& context)
      : notices_(ceil_div(problem.n, kTile<T>), context),
        ahead_(round_up(cuda::prefetch_bytes() / sizeof(T), kTile<T>)) {}

  void run(const Scan& problem, const Scan::Buffers& buffers, Context& context) {
    scan_tiles<T><<<notices_.size(), kThreads, 0, cuda::stream(context)>>>(
        buffers.x.as<T>().data(), problem.n, buffers.sums.as<T>().data(),
        {notices_.data(), notices_.next_stamp()}, ahead_);
  }

 private:
  reduce::Notices notices_;
  Index ahead_;
};

FAIRSPEED_CONTENDER(Scan, "cuda/tuned", Tier::tuned, for_types<Tuned, Scan::Elements>);

}  // namespace
}  // namespace fairspeed::scan
