// Kernels that transform tiles of adjacent columns: for the passes of a long row, and for the other axes.
#pragma once

#include "gpu/fft/kernel_set.hpp"
#include "gpu/fft/tile.cuh"

namespace fairspeed::fft {

/// Where the block's first column is, in matrices of 2^width_bits columns that lie one after another.
template <class T>
struct Columns {
  __device__ explicit Columns(int width_bits) {
    const Index index = Index{blockIdx.x} * T::kCount;
    column = index & ((1U << width_bits) - 1);
    matrix = (index - column) * T::kLength;
  }
  Index matrix;
  unsigned column;
};

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_columns_to_rows(const typename T::Point* in, typename T::Point* out, Pass pass) {
  const Columns<T> tile(pass.left_bits);
  const Seat from = T::across();
  const Seat to = T::along();
  in += tile.matrix + (from.first << pass.left_bits) + tile.column + from.transform;
  const unsigned stride = T::kTeam << pass.left_bits;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = in[i * stride];
  T::template transform<true>(v, from, to);

  // Swapping the digits of the two later passes lets both work in place.
  const unsigned column = tile.column + to.transform;
  const int last_bits = pass.left_bits - pass.next_bits;
  const unsigned row = (column & ((1U << last_bits) - 1)) << pass.next_bits | column >> last_bits;
  out += tile.matrix + row * T::kLength + to.first;
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) out[i * T::kTeam] = v[i];
}

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_columns(const typename T::Point* /*in*/, typename T::Point* out, Pass pass) {
  const Columns<T> tile(pass.done_bits);
  const Seat seat = T::across();
  const unsigned column = tile.column + seat.transform;
  out += tile.matrix + (seat.first << pass.done_bits) + column;
  const unsigned stride = T::kTeam << pass.done_bits;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = out[i * stride];
  twiddle<T::kHeldBits, false>(v, column * seat.first, column * T::kTeam, pass.done_bits + T::kBits);
  T::template transform<true>(v, seat, seat);
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) out[i * stride] = v[i];
}

/// One pass of Stockham's algorithm along an axis whose points are `pass.width` apart, which may be any
/// number. Columns are counted through all the matrices, so a tile is full however narrow they are. An axis's
/// last pass writes where it read, and so may work in place.
template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_axis(const typename T::Point* in, typename T::Point* out, Pass pass) {
  const Seat seat = T::across();
  const Index column = Index{blockIdx.x} * T::kCount + seat.transform;
  const auto place = [&](Index width) {
    return column + (column / width * (T::kLength - 1) + seat.first) * width;
  };
  const Index out_width = pass.width << pass.done_bits;
  const Index in_width = out_width << pass.left_bits;
  in += place(in_width);
  typename T::Point v[T::kHeld] = {};
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i, in += T::kTeam * in_width) {
    if (column < pass.batch) v[i] = *in;
  }
  if (pass.done_bits > 0) {
    const unsigned k = column / pass.width & ((1U << pass.done_bits) - 1);
    twiddle<T::kHeldBits, false>(v, k * seat.first, k * T::kTeam, pass.done_bits + T::kBits);
  }
  T::template transform<true>(v, seat, seat);
  if (column >= pass.batch) return;
  out += place(out_width);
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i, out += T::kTeam * out_width) *out = v[i];
}

}  // namespace fairspeed::fft
