// A thread block's transforms: Stockham's algorithm, with the points in registers. Shared memory only carries
// them from thread to thread between stages, real parts first, which halves the space that it needs.
#pragma once

#include "gpu/fft/butterfly.cuh"

namespace fairspeed::fft {

/// Which points a thread holds: `first`, `first + kTeam`, ... of one of the tile's transforms.
struct Seat {
  int transform;
  int first;
};

/// kCount transforms of 2^kBits points, of which each thread holds 2^kHeldBits.
template <class Real_, int kBits_, int kHeldBits_, int kCount_>
struct Tile {
  using Real = Real_;
  using Point = PointOf<Real>;
  static constexpr int kBits = kBits_;
  static constexpr int kHeldBits = kHeldBits_;
  static constexpr int kCount = kCount_;
  static constexpr int kLength = 1 << kBits;
  static constexpr int kHeld = 1 << kHeldBits;
  static constexpr int kTeam = kLength / kHeld;
  static constexpr int kThreads = kTeam * kCount;
  static constexpr int kHeldRegisters = kHeld * sizeof(Point) / 4;
  /// What leaves a thread enough of the 65536 registers not to spill: 128 if points take 64, and 80 if 32.
  static constexpr int kBlocksPerSm = (kHeldRegisters == 64   ? 512
                                       : kHeldRegisters == 32 ? 768
                                                              : 1024) /
                                      kThreads;
  /// Words in one sweep of shared memory's banks, where a word is one `Real`.
  static constexpr int kBanks = 128 / sizeof(Real);

  __device__ __forceinline__ static Real* shared() {
    if constexpr (std::is_same_v<Real, float>) {
      extern __shared__ float floats[];
      return floats;
    } else {
      extern __shared__ double doubles[];
      return doubles;
    }
  }

  /// Neighbouring threads hold neighbouring points, as rows in memory need.
  __device__ static Seat along() { return {int(threadIdx.x) / kTeam, int(threadIdx.x) % kTeam}; }
  /// Neighbouring threads hold neighbouring transforms, as columns in memory need.
  __device__ static Seat across() { return {int(threadIdx.x) % kCount, int(threadIdx.x) / kCount}; }

  /// A word of padding after each sweep spreads a stage's strided writes over the banks. The padded place of
  /// a sum is the sum of the places if the terms share no bits, so offsets become constants.
  __host__ __device__ static constexpr int padded(int point) { return point + point / kBanks; }

  /// Words from one transform to the next, such that those in one warp fall in different banks.
  __host__ __device__ static constexpr int pitch(bool columns) {
    const int skew = columns ? (kCount < kBanks ? kBanks / kCount : 1) : kTeam % kBanks;
    return padded(kLength) + (skew - padded(kLength) % kBanks + kBanks) % kBanks;
  }
  static constexpr int shared_bytes(bool columns) { return kCount * pitch(columns) * sizeof(Real); }

  /// Transforms the points that the block's threads hold in `v`. They come in at seat `from` and leave at
  /// seat `to`. The first stage takes the odd radix, since it needs no twiddle factors.
  template <bool kColumns, int kDoneBits = 0>
  __device__ __forceinline__ static void transform(Point (&v)[kHeld], Seat from, Seat to) {
    constexpr int kRadixBits = kDoneBits == 0 ? (kBits - 1) % kHeldBits + 1 : kHeldBits;
    constexpr int kRadix = 1 << kRadixBits;
    constexpr int kButterflies = kHeld / kRadix;
    constexpr int kDone = 1 << kDoneBits;

    const int k = from.first % kDone;
    if constexpr (kDoneBits > 0) twiddle<kHeldBits, true>(v, 0, k, kDoneBits + kRadixBits);
    Point sums[kHeld];
#pragma unroll
    for (int b = 0; b < kButterflies; ++b) butterfly<kRadix, kButterflies>(v + b, sums + b * kRadix);

    if constexpr (kDoneBits + kRadixBits == kBits) {
#pragma unroll
      for (int i = 0; i < kHeld; ++i) v[i] = sums[i];
    } else {
      Real* write = shared() + (from.transform * pitch(kColumns) + padded((from.first - k) * kRadix + k));
      const Real* read = shared() + (to.transform * pitch(kColumns) + padded(to.first));
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        if (kDoneBits > 0 || part > 0) __syncthreads();
#pragma unroll
        for (int i = 0; i < kHeld; ++i) {
          write[padded(i / kRadix * kRadix * kTeam + i % kRadix * kDone)] = part == 0 ? sums[i].x : sums[i].y;
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < kHeld; ++i) (part == 0 ? v[i].x : v[i].y) = read[padded(i * kTeam)];
      }
      transform<kColumns, kDoneBits + kRadixBits>(v, to, to);
    }
  }
};

}  // namespace fairspeed::fft
