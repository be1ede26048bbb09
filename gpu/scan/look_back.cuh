// How a tile learns the total of all tiles before it, while they are still at work (Merrill and Garland,
// "Single-pass parallel prefix scan with decoupled look-back", 2016).
#pragma once

#include <cstdint>

#include "gpu/reduce/grid_sum.cuh"
#include "gpu/reduce/notice.cuh"

namespace fairspeed::scan {

using reduce::kAllLanes;
using reduce::kWarp;
using reduce::Notice;

/// Blocks must start in order.
template <class T>
struct Board {
  Notice* notices;
  std::uint32_t own_sum;  ///< The stamp of a tile's own sum, from `Notices::next_stamp`.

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
  __device__ void publish(int tile, std::uint32_t stamp, T sum) const {
    if (threadIdx.x % kWarp == 0) notices[tile].post(stamp, sum);
  }

  /// Before the first tile stands a running total of zero.
  __device__ Notice peek(int tile) const {
    const std::uint64_t nothing = std::uint64_t{running_total()} << 32;
    return tile >= 0 ? notices[tile].peek() : Notice{{nothing, nothing}};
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
        if ((complete & ((1U << lane) - 1)) == 0) total += notice.sum<T>();
        if (complete != 0) return reduce::warp_sum(total);
      }
    }
  }
};

}  // namespace fairspeed::scan
