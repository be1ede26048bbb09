// How a tile learns the total of all tiles before it, while they are still at work (Merrill and Garland,
// "Single-pass parallel prefix scan with decoupled look-back", 2016).
#pragma once

#include <cstdint>
#include <cstring>

#include "gpu/reduce/grid_sum.cuh"

namespace fairspeed::scan {

using reduce::kAllLanes;
using reduce::kWarp;

/// What a tile has published. Only 8 bytes are sure to be written at once, so each half of the 64-bit sum
/// lies beside a copy of the stamp, and a notice counts only if the two agree.
struct alignas(16) Notice {
  std::uint64_t halves[2];

  __device__ std::uint32_t stamp() const { return halves[0] >> 32 == halves[1] >> 32 ? halves[0] >> 32 : 0; }
};

/// Each launch has two stamps of its own, so the notices need no clearing. Blocks must start in order.
template <class T>
struct Board {
  Notice* notices;
  std::uint32_t own_sum;  ///< The stamp of a tile's own sum; even, and above 0.

  /// The stamp of the total up to a tile's end.
  __device__ std::uint32_t running_total() const { return own_sum + 1; }

  /// For one whole warp. Publishes the tile's sum, and returns the total before the tile.
  template <int kWindows>
  __device__ T exchange(int tile, T sum) const {
    T before = 0;
    if (tile > 0) {
      publish(tile, own_sum, sum);
      before = look_back<kWindows>(tile);
    }
    publish(tile, running_total(), before + sum);
    return before;
  }

 private:
  static_assert(sizeof(T) == sizeof(std::uint64_t));

  __device__ void publish(int tile, std::uint64_t stamp, T sum) const {
    std::uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    if (threadIdx.x % kWarp != 0) return;
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(notices + tile),
                 "l"(stamp << 32 | bits >> 32), "l"(stamp << 32 | (bits & 0xffffffff)));
  }

  /// Before the first tile stands a running total of zero.
  __device__ Notice peek(int tile) const {
    const std::uint64_t nothing = std::uint64_t{running_total()} << 32;
    Notice seen{{nothing, nothing}};
    if (tile >= 0) {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(seen.halves[0]), "=l"(seen.halves[1])
                   : "l"(notices + tile));
    }
    return seen;
  }

  /// Adds tiles' sums back to the nearest running total. A trip to L2 fetches `kWindows` notices a lane.
  template <int kWindows>
  __device__ T look_back(int tile) const {
    const int lane = threadIdx.x % kWarp;
    T total = 0;
    for (int nearest = tile - 1 - lane;; nearest -= kWindows * kWarp) {
      Notice seen[kWindows];
#pragma unroll
      for (int window = 0; window < kWindows; ++window) seen[window] = peek(nearest - window * kWarp);
#pragma unroll
      for (int window = 0; window < kWindows; ++window) {
        Notice& notice = seen[window];
        while (__any_sync(kAllLanes, notice.stamp() / 2 != own_sum / 2))
          notice = peek(nearest - window * kWarp);
        const unsigned complete = __ballot_sync(kAllLanes, notice.stamp() == running_total());
        const std::uint64_t bits = notice.halves[0] << 32 | (notice.halves[1] & 0xffffffff);
        T sum;
        memcpy(&sum, &bits, sizeof sum);
        if ((complete & ((1U << lane) - 1)) == 0) total += sum;
        if (complete != 0) return reduce::warp_sum(total);
      }
    }
  }
};

}  // namespace fairspeed::scan
