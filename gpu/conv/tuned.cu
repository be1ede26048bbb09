// A small filter is limited by memory bandwidth, and a large one by arithmetic.
//
// A block copies its tile and halo to shared memory with all of its loads in flight at once, clamping as it
// goes, so that edges and odd widths need no other path. A thread then sums a small square of pixels in
// registers from 16-byte reads. The weights are kernel arguments, which an instruction reads at no cost.
//
// Under a small filter, few blocks run at once, and they prefetch the image in the order of memory.
#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "common/core/typed_contender.hpp"
#include "gpu/conv/tiling.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/prefetch.cuh"
#include "gpu/runtime/streaming.hpp"
#include "workloads/conv/conv.hpp"

namespace fairspeed::conv {
namespace {

constexpr int kLanes = 32;
constexpr int kColumns = 4;  ///< Of a thread: one 16-byte access.
constexpr int kTileWidth = kLanes * kColumns;
/// Up to this radius the whole window is unrolled, and a thread's rows share what they read.
constexpr int kUnrolledRadius = 4;
/// Up to this radius memory is the limit, so a multiprocessor takes only the blocks that keep up with it.
constexpr int kStreamedRadius = 2;
constexpr int kBlockBytesPerCycle = 3;
constexpr int kLeastResident = 4;
/// Where memory and instructions are both near their limits, more rows spend less on addresses.
template <int kRadius>
constexpr int kRows = (kRadius > kStreamedRadius && kRadius <= kUnrolledRadius) ? 6 : 4;  ///< Of a thread.
template <int kRadius>
constexpr int kWarps = kRadius <= kUnrolledRadius ? 4 : 8;
/// A tile is tall enough that a small halo adds little, and the widest still fits in 48 KiB.
template <int kRadius>
constexpr int kTileHeight = kWarps<kRadius> * kRows<kRadius>;
static_assert(2 * Conv::kLargestRadius <= kLanes, "one load of a warp fetches both halos of a row");

template <int kRadius>
struct Weights {
  float at[2 * kRadius + 1][2 * kRadius + 1];
};

template <int kRadius>
constexpr int kReads = ceil_div(kColumns + 2 * kRadius, kColumns);  ///< Of a thread, from each row.
template <int kRadius>
using Tile = float[kTileHeight<kRadius> + 2 * kRadius][kTileWidth + (kReads<kRadius> - 1) * kColumns];

/// Each block prefetches `pixels` of the image, `ahead` of its own share.
struct Pace {
  int pixels = 0;
  int ahead = 0;
  int spare_bytes = 0;  ///< Of shared memory.
};

/// A load costs little more than one instruction, since each column and each row is clamped only once.
template <int kRadius, int kHeight, int kPitch>
__device__ void load_tile(const Tiling& tiling, int left, int top, const float* image,
                          float (&tile)[kHeight][kPitch]) {
  constexpr int kStep = kWarps<kRadius>;
  constexpr int kTurns = ceil_div(kHeight, kStep);
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  const int halo = lane < kRadius ? lane : lane + kTileWidth;
  const bool has_halo = lane < 2 * kRadius;
  const auto has_row = [&](int turn) { return (turn + 1) * kStep <= kHeight || warp < kHeight % kStep; };
  const char* columns[kColumns + 1];
#pragma unroll
  for (int i = 0; i <= kColumns; ++i) {
    const int x = left + (i < kColumns ? i * kLanes + lane : halo - kRadius);
    columns[i] = reinterpret_cast<const char*>(image + tiling.column(x));
  }
  const unsigned row_bytes = tiling.width * sizeof(float);

  float loaded[kTurns][kColumns + 1];
  // The last turn goes first, or the compiler would put its loads under one condition with its stores.
#pragma unroll
  for (int turn = kTurns - 1; turn >= 0; --turn) {
    if (!has_row(turn)) continue;
    const unsigned y = tiling.row(top - kRadius + turn * kStep + warp);
#pragma unroll
    for (int i = 0; i <= kColumns; ++i) {
      if (i < kColumns || has_halo)
        loaded[turn][i] = __ldg(reinterpret_cast<const float*>(columns[i] + std::size_t{y} * row_bytes));
    }
  }
#pragma unroll
  for (int turn = 0; turn < kTurns; ++turn) {
    if (!has_row(turn)) continue;
    float* const row = tile[turn * kStep + warp];
#pragma unroll
    for (int i = 0; i < kColumns; ++i) row[kRadius + i * kLanes + lane] = loaded[turn][i];
    if (has_halo) row[halo] = loaded[turn][kColumns];
  }
}

__device__ void store_aligned(const float (&sums)[kColumns], float* to) {
  *reinterpret_cast<float4*>(to) = {sums[0], sums[1], sums[2], sums[3]};
}

__device__ void store(const float (&sums)[kColumns], int count, float* to) {
  if (count >= kColumns && reinterpret_cast<std::uintptr_t>(to) % sizeof(float4) == 0)
    return store_aligned(sums, to);
#pragma unroll
  for (int i = 0; i < kColumns; ++i) {
    if (i < count) to[i] = sums[i];
  }
}

template <int kRadius>
__global__ __launch_bounds__(kLanes* kWarps<kRadius>) void filter(
    Tiling tiling, const float* image, const __grid_constant__ Weights<kRadius> weights, float* filtered,
    Pace pace) {
  constexpr int kSide = 2 * kRadius + 1;
  __shared__ alignas(float4) Tile<kRadius> tile;
  const int left = tiling.left();
  const int top = tiling.top();
  if constexpr (kRadius <= kStreamedRadius) {
    const Index first = Index{blockIdx.x} * pace.pixels + pace.ahead;
    if (first + pace.pixels <= Index{tiling.width} * tiling.height)
      cuda::prefetch(image + first, pace.pixels);
  }
  load_tile<kRadius>(tiling, left, top, image, tile);
  __syncthreads();

  const int x = threadIdx.x * kColumns;
  const int y = threadIdx.y * kRows<kRadius>;
  float sums[kRows<kRadius>][kColumns] = {};
#pragma unroll(kRadius <= kUnrolledRadius ? kSide : 1)
  for (int dy = 0; dy < kSide; ++dy) {
#pragma unroll
    for (int row = 0; row < kRows<kRadius>; ++row) {
      alignas(float4) float pixels[kReads<kRadius> * kColumns];
#pragma unroll
      for (int i = 0; i < kReads<kRadius>; ++i) {
        reinterpret_cast<float4*>(pixels)[i] = reinterpret_cast<const float4*>(&tile[y + row + dy][x])[i];
      }
#pragma unroll
      for (int dx = 0; dx < kSide; ++dx) {
#pragma unroll
        for (int i = 0; i < kColumns; ++i) sums[row][i] += weights.at[dy][dx] * pixels[dx + i];
      }
    }
  }

  const int columns = tiling.width - left - x;
  const int rows = tiling.height - top - y;
  float* const to = filtered + Index{top + y} * tiling.width + left + x;
  if (tiling.width % kColumns == 0 && columns > 0 && rows >= kRows<kRadius>) {
#pragma unroll
    for (int row = 0; row < kRows<kRadius>; ++row) store_aligned(sums[row], to + row * tiling.width);
    return;
  }
#pragma unroll
  for (int row = 0; row < kRows<kRadius>; ++row) {
    if (row < rows) store(sums[row], columns, to + row * tiling.width);
  }
}

/// None for an image that L2 holds, or whose rows of tiles are longer than the prefetch may lead.
template <int kRadius>
Pace pace_for(const Tiling& tiling) {
  const Index row_bytes = tiling.width * Index{sizeof(float)};
  if (kRadius > kStreamedRadius || row_bytes * tiling.height <= cuda::attribute(cudaDevAttrL2CacheSize) ||
      row_bytes * tiling.tile_height > cuda::prefetch_bytes())
    return {};
  const int resident = std::max<int>(cuda::memory_bytes_per_cycle() / kBlockBytesPerCycle, kLeastResident);
  return {.pixels = static_cast<int>(tiling.tile_height * tiling.width / tiling.across),
          .ahead = static_cast<int>(cuda::prefetch_bytes() / sizeof(float)),
          .spare_bytes = std::max<int>(cuda::shared_bytes_to_admit(resident) - sizeof(Tile<kRadius>), 0)};
}

using Launch = std::function<void(const Conv::Buffers&, cudaStream_t)>;

template <int kRadius>
Launch set_up(const Conv& problem, const Conv::Buffers& constants, Queue& queue) {
  Weights<kRadius> weights;
  queue.download(&weights, constants.weights.view());
  queue.finish();
  const Tiling tiling(problem, kTileWidth, kTileHeight<kRadius>);
  const Pace pace = pace_for<kRadius>(tiling);
  return [=](const Conv::Buffers& buffers, cudaStream_t stream) {
    filter<kRadius><<<tiling.blocks(), dim3(kLanes, kWarps<kRadius>), pace.spare_bytes, stream>>>(
        tiling, buffers.image.data(), weights, buffers.filtered.data(), pace);
  };
}

template <int... kRadii>
constexpr auto set_ups(std::integer_sequence<int, kRadii...>) {
  return std::array{set_up<kRadii>...};
}

class Tuned {
 public:
  Tuned(const Conv& problem, const Conv::Buffers& constants, Context& context) {
    static constexpr auto kSetUps = set_ups(std::make_integer_sequence<int, Conv::kLargestRadius + 1>());
    launch_ = kSetUps[problem.radius](problem, constants, context.queue());
  }

  void run(const Conv& /*problem*/, const Conv::Buffers& buffers, Context& context) const {
    launch_(buffers, cuda::stream(context));
  }

 private:
  Launch launch_;
};

FAIRSPEED_CONTENDER(Conv, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::conv
