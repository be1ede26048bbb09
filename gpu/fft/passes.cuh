// The passes of a long row, each of which transforms tiles of adjacent columns.
#pragma once

#include "gpu/fft/kernel_set.hpp"
#include "gpu/fft/tile.cuh"

namespace fairspeed::fft {

/// Where a tile's first column is, in matrices of 2^width_bits columns that lie one after another.
template <class T>
struct Columns {
  __device__ Columns(unsigned tile, int width_bits) {
    const Index index = Index{tile} * T::kCount;
    column = index & ((1U << width_bits) - 1);
    matrix = (index - column) * T::kLength;
  }
  Index matrix;
  unsigned column;
};

/// With kPaired, here and below, the signal and the spectrum stream past L2, to leave it to what lies
/// between.
template <class T, bool kPaired>
__device__ __forceinline__ void first_pass(const typename T::Point* in, typename T::Point* out,
                                           unsigned number, const Pass& pass) {
  const Columns<T> tile(number, pass.left_bits);
  const Seat from = T::across();
  const Seat to = T::along();
  in += tile.matrix + (from.first << pass.left_bits) + tile.column + from.transform;
  const unsigned stride = T::kTeam << pass.left_bits;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = kPaired ? __ldcs(in + i * stride) : in[i * stride];
  T::template transform<true>(v, from, to);

  // Swapping the digits of the two later passes lets both work in place.
  const unsigned column = tile.column + to.transform;
  const int last_bits = pass.left_bits - pass.next_bits;
  const unsigned row = (column & ((1U << last_bits) - 1)) << pass.next_bits | column >> last_bits;
  out += tile.matrix + row * T::kLength + to.first;
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) out[i * T::kTeam] = v[i];
}

template <class T, bool kPaired>
__device__ __forceinline__ void later_pass(typename T::Point* out, unsigned number, int done_bits) {
  const Columns<T> tile(number, done_bits);
  const Seat seat = T::across();
  const unsigned column = tile.column + seat.transform;
  out += tile.matrix + (seat.first << done_bits) + column;
  const unsigned stride = T::kTeam << done_bits;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = kPaired ? __ldcg(out + i * stride) : out[i * stride];
  twiddle<T::kHeldBits, false>(v, column * seat.first, column * T::kTeam, done_bits + T::kBits);
  T::template transform<true>(v, seat, seat);
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) kPaired ? __stcs(out + i * stride, v[i]) : void(out[i * stride] = v[i]);
}

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_columns_to_rows(const typename T::Point* in, typename T::Point* out, Pass pass) {
  first_pass<T, false>(in, out, blockIdx.x, pass);
}

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_columns(const typename T::Point* /*in*/, typename T::Point* out, Pass pass) {
  later_pass<T, false>(out, blockIdx.x, pass.done_bits);
}

/// Both passes in one launch, so that the second finds its row in L2. The first takes `pass.lead` tiles, and
/// then the two take turns. Blocks must start in order.
template <class First, class Second>
__global__ void __launch_bounds__(First::kThreads, First::kBlocksPerSm)
    transform_in_two_passes(const typename First::Point* in, typename First::Point* out, Pass pass) {
  static_assert(First::kThreads == Second::kThreads && First::kHeld == Second::kHeld);
  constexpr unsigned kRowTiles = Second::kLength / First::kCount;
  const unsigned tiles = gridDim.x / 2;
  const unsigned turn = blockIdx.x - pass.lead;
  const bool leads = blockIdx.x < pass.lead;
  const bool trails = blockIdx.x >= gridDim.x - pass.lead;
  if (leads || (!trails && turn % 2 == 0)) {
    const unsigned tile = leads ? blockIdx.x : pass.lead + turn / 2;
    first_pass<First, true>(in, out, tile, {.left_bits = Second::kBits, .next_bits = Second::kBits});
    __syncthreads();
    if (threadIdx.x > 0) return;
    __threadfence();
    atomicAdd(pass.arrivals + tile / kRowTiles, 1);
  } else {
    const unsigned tile = trails ? blockIdx.x - tiles : turn / 2;
    if (threadIdx.x == 0) {
      unsigned* const arrivals = pass.arrivals + tile / kRowTiles;
      for (unsigned seen = 0; seen < kRowTiles;)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
      // The row's last tile wraps the count round to 0.
      atomicInc(arrivals, 2 * kRowTiles - 1);
    }
    __syncthreads();
    later_pass<Second, true>(out, tile, First::kBits);
  }
}

}  // namespace fairspeed::fft
