// The kernel for every axis but the last, which transforms tiles of adjacent columns.
#pragma once

#include "gpu/fft/kernel_set.hpp"
#include "gpu/fft/tile.cuh"

namespace fairspeed::fft {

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
