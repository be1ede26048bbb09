// Kernels that take whole rows, or whole planes, through one block's registers: one trip through memory.
//
// A real row is transformed as a complex one of half its length, with the even points as real parts and the
// odd as imaginary. A last step takes the two spectra apart and joins them.
#pragma once

#include "gpu/fft/kernel_set.hpp"
#include "gpu/fft/outlet.cuh"
#include "gpu/fft/tile.cuh"
#include "gpu/runtime/prefetch.cuh"

namespace fairspeed::fft {

/// Leaves out the last tile, which may be short.
template <class T>
__device__ void prefetch_tile(const typename T::Point* in, const Pass& pass) {
  constexpr int kPoints = T::kCount * T::kLength;
  if (const Index tile = Index{blockIdx.x} + pass.ahead; tile + 1 < gridDim.x)
    cuda::prefetch(in + tile * kPoints, kPoints);
}

template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_rows(const typename T::Point* in, typename T::Point* out, Pass pass) {
  const Seat seat = T::along();
  const Index row = Index{blockIdx.x} * T::kCount + seat.transform;
  const Index start = min(row, pass.batch - 1) * T::kLength + seat.first;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = in[start + i * T::kTeam];
  prefetch_tile<T>(in, pass);
  if constexpr (T::kBits > 0) T::template transform<false>(v, seat, seat);
  if (row >= pass.batch) return;
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) out[start + i * T::kTeam] = v[i];
}

/// Z[k] and Z[m - k] of a packed row, as the spectra of the row's even and odd points.
template <class P>
struct Halves {
  __device__ Halves(P low, P high)
      : even{(low.x + high.x) / 2, (low.y - high.y) / 2}, odd{(low.y + high.y) / 2, (high.x - low.x) / 2} {}

  /// Writes X[k] and X[m - k], once `odd` has its twiddle factor.
  __device__ static void store(P even, P odd, P* low, P* high) {
    *low = {even.x + odd.x, even.y + odd.y};
    *high = {even.x - odd.x, odd.y - even.y};
  }

  P even;
  P odd;
};

/// A larger tile would take too much of L1. Double precision has less to gain, as a point is half a sector.
template <class T>
constexpr bool kWorthGathering = T::kCount * T::kLength <= (sizeof(typename T::Real) == 4 ? 4096 : 1024);

/// The upper half of each packed spectrum goes through shared memory to the threads that hold its mirror.
template <class T>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_real_rows(const typename T::Point* in, typename T::Point* out, Pass pass) {
  using P = typename T::Point;
  constexpr int kPairs = T::kHeld / 2;
  constexpr int kHalf = T::kLength / 2;
  constexpr int kBins = T::kLength + 1;
  const Seat seat = T::along();
  const Index row = Index{blockIdx.x} * T::kCount + seat.transform;
  const Index start = min(row, pass.batch - 1) * T::kLength + seat.first;
  P v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) v[i] = in[start + i * T::kTeam];
  prefetch_tile<T>(in, pass);
  T::template transform<false>(v, seat, seat);

  auto* upper = T::shared() + seat.transform * T::pitch(false);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    upper[seat.first + i * T::kTeam] = v[kPairs + i].x;
    upper[seat.first + i * T::kTeam + kHalf] = v[kPairs + i].y;
  }
  __syncthreads();
  const Index first_row = Index{blockIdx.x} * T::kCount;
  const Outlet<P, T::kCount * kBins, kWorthGathering<T>> outlet(out + first_row * kBins);
  if (!outlet.kGathers && row >= pass.batch) return;
  out = outlet.points() + seat.transform * kBins;
  if (seat.first == 0) out[kHalf] = {v[kPairs].x, -v[kPairs].y};
  P odd[kPairs];
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    const int mirror = kHalf - seat.first - i * T::kTeam;
    const Halves<P> halves(v[i], i == 0 && seat.first == 0 ? v[0] : P{upper[mirror], upper[mirror + kHalf]});
    v[i] = halves.even;
    odd[i] = halves.odd;
  }
  twiddle<T::kHeldBits - 1, false>(odd, seat.first, T::kTeam, T::kBits + 1);
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    const int k = seat.first + i * T::kTeam;
    Halves<P>::store(v[i], odd[i], out + k, out + T::kLength - k);
  }
  outlet.flush(min(pass.batch - first_row, Index{T::kCount}) * kBins);
}

constexpr int kUntangleThreads = 256;
constexpr int kUntanglePairBits = 2;

/// The same last step as a pass of its own, for packed rows of 2^done_bits points.
template <class P>
__global__ void __launch_bounds__(kUntangleThreads) untangle_rows(const P* in, P* out, Pass pass) {
  constexpr int kPairs = 1 << kUntanglePairBits;
  const unsigned m = 1U << pass.done_bits;
  const Index pair = Index{blockIdx.x} * (kUntangleThreads * kPairs) + threadIdx.x;
  const Index row = pair >> (pass.done_bits - 1);
  const unsigned first = pair & (m / 2 - 1);
  in += row * m;
  out += row * (m + 1);
  P even[kPairs];
  P odd[kPairs];
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    const unsigned k = first + i * kUntangleThreads;
    const Halves<P> halves(in[k], in[(m - k) & (m - 1)]);
    even[i] = halves.even;
    odd[i] = halves.odd;
  }
  twiddle<kUntanglePairBits, false>(odd, first, kUntangleThreads, pass.done_bits + 1);
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    const unsigned k = first + i * kUntangleThreads;
    Halves<P>::store(even[i], odd[i], out + k, out + m - k);
  }
  if (first == 0) out[m / 2] = {in[m / 2].x, -in[m / 2].y};
}

/// Real rows of one or two points, which are too short to pack.
template <class P, int kLength>
__global__ void __launch_bounds__(kUntangleThreads) transform_tiny_real_rows(const P* in, P* out, Pass pass) {
  const Index row = Index{blockIdx.x} * kUntangleThreads + threadIdx.x;
  if (row >= pass.batch) return;
  if constexpr (kLength == 1) {
    out[row] = {reinterpret_cast<const decltype(P::x)*>(in)[row], 0};
  } else {
    const P x = in[row];
    out[2 * row] = {x.x + x.y, 0};
    out[2 * row + 1] = {x.x - x.y, 0};
  }
}

/// Square planes: the tile's transforms are first their rows, and then their columns. A real plane is taken
/// as a complex one, since the arithmetic costs less than a second trip through memory would.
template <class T, bool kReal>
__global__ void __launch_bounds__(T::kThreads, T::kBlocksPerSm)
    transform_planes(const typename T::Point* in, typename T::Point* out, Pass pass) {
  static_assert(T::kCount % T::kLength == 0);
  constexpr int kBins = kReal ? T::kLength / 2 + 1 : T::kLength;
  const Index first_row = Index{blockIdx.x} * T::kCount;
  const Seat along = T::along();
  const Index start = min(first_row + along.transform, pass.batch - 1) * T::kLength + along.first;
  typename T::Point v[T::kHeld];
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) {
    const Index at = start + i * T::kTeam;
    if constexpr (kReal) {
      v[i] = {reinterpret_cast<const typename T::Real*>(in)[at], 0};
    } else {
      v[i] = in[at];
    }
  }
  T::template transform<false>(v, along, along);

  const Seat across = T::across();
  const int column = across.transform % T::kLength;
  const int row = across.transform - column + across.first;
  auto* write = T::shared() + along.transform * T::pitch(false) + along.first;
  const auto* read = T::shared() + row * T::pitch(false) + column;
#pragma unroll
  for (int part = 0; part < 2; ++part) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < T::kHeld; ++i) write[i * T::kTeam] = part == 0 ? v[i].x : v[i].y;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < T::kHeld; ++i) (part == 0 ? v[i].x : v[i].y) = read[i * T::kTeam * T::pitch(false)];
  }
  __syncthreads();
  T::template transform<true>(v, across, across);
  if (first_row + row >= pass.batch || column >= kBins) return;
  out += (first_row + row) * kBins + column;
#pragma unroll
  for (int i = 0; i < T::kHeld; ++i) out[i * T::kTeam * kBins] = v[i];
}

}  // namespace fairspeed::fft
