// A step is limited by memory bandwidth, and the textbook kernel already moves each value once each way. So a
// large lattice takes two steps in each pass, in two_steps.cuh.
//
// A small lattice, and a step that is left over, move in vectors: a thread takes neighbouring cells, loads
// each direction as one aligned vector, and adds a single value, from a line that its warp fetches anyway,
// where streaming is along x. Steps sweep the planes up and down in turn, to start on what is left in L2.
#include <algorithm>
#include <type_traits>

#include "common/core/typed_contender.hpp"
#include "gpu/lbm/two_steps.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/lbm/kernels/textbook.hpp"

namespace fairspeed::lbm {
namespace {

constexpr int kThreads = 128;
/// Cells of a thread, where n is even. Each takes 19 registers, so more would leave fewer warps to hide
/// latency.
constexpr int kCells = 2;

template <int kWidth>
struct alignas(kWidth * sizeof(float)) Pack {
  float values[kWidth];
};

template <int kWidth>
__device__ __forceinline__ void load(const float* from, float* to) {
  using Word = std::conditional_t<kWidth == 2, float2, float>;
  const Word word = __ldg(reinterpret_cast<const Word*>(from));
  if constexpr (kWidth == 2) {
    to[0] = word.x;
    to[1] = word.y;
  } else {
    to[0] = word;
  }
}

/// `kWidth` divides n.
template <int kWidth>
__global__ void __launch_bounds__(kThreads)
    update_packs(const float* __restrict__ from, float* __restrict__ to, int n, float omega, bool downwards) {
  const int in_plane = (blockIdx.x * kThreads + threadIdx.x) * kWidth;
  if (in_plane >= n * n) return;
  const int y = in_plane / n;
  const int x = in_plane - y * n;
  const int z = downwards ? n - 1 - blockIdx.y : blockIdx.y;
  const Index area = n * n;

  float f[kWidth][kDirections];
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    const Direction c = direction(q);
    const float* row = from + (q * n + upwind(z, c.z, n)) * area + upwind(y, c.y, n) * n;
    // The pack, between its neighbours on either side, of which at most one is needed.
    float window[kWidth + 2];
    load<kWidth>(row + x, window + 1);
    if (c.x > 0) window[0] = __ldg(row + upwind(x, 1, n));
    if (c.x < 0) window[kWidth + 1] = __ldg(row + upwind(x + kWidth - 1, -1, n));
#pragma unroll
    for (int i = 0; i < kWidth; ++i) f[i][q] = window[1 + i - c.x];
  }
#pragma unroll
  for (int i = 0; i < kWidth; ++i) collide(f[i], omega);
#pragma unroll
  for (int q = 0; q < kDirections; ++q) {
    Pack<kWidth> pack;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.values[i] = f[i][q];
    *reinterpret_cast<Pack<kWidth>*>(to + (q * n + z) * area + in_plane) = pack;
  }
}

/// A column takes the first step for two planes more than its own, so a shallow one wastes too much.
constexpr Index kLeastDepth = 6;
constexpr Index kMostDepth = 32;

/// Leaves each multiprocessor at least two rounds of columns.
int column_depth(Index n) {
  const Index planes = ceil_div(n, kTileWidth) * ceil_div(n, kTileHeight) * n;
  const Index columns = 2 * kColumnsPerSm * cuda::attribute(cudaDevAttrMultiProcessorCount);
  return ceil_div(n, ceil_div(n, std::clamp<Index>(planes / columns, 1, kMostDepth)));
}

class Tuned {
 public:
  Tuned(const Lbm& problem, const Lbm::Buffers& /*constants*/, Context& context)
      : depth_(column_depth(problem.n)),
        doubles_(depth_ >= kLeastDepth ? problem.steps / 2 : 0),
        spare_(context.allocate<float>(spare_size(problem))) {}

  void run(const Lbm& problem, const Lbm::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    const auto n = static_cast<int>(problem.n);
    const auto omega = static_cast<float>(problem.omega());
    const int width = n % kCells == 0 ? kCells : 1;
    const auto take_one_step = width == 1 ? update_packs<1> : update_packs<kCells>;
    const dim3 packs(ceil_div(n * n, kThreads * width), n);
    const dim3 columns(ceil_div(n, kTileWidth), ceil_div(n, kTileHeight), ceil_div(n, depth_));
    Index pass = 0;
    ping_pong(problem.steps - doubles_, buffers, spare_.data(), [&](const float* from, float* to) {
      if (pass++ < doubles_) {
        take_two_steps<<<columns, kColumnThreads, 0, stream>>>(from, to, n, depth_, omega);
      } else {
        take_one_step<<<packs, kThreads, 0, stream>>>(from, to, n, omega, to == spare_.data());
      }
    });
  }

 private:
  int depth_;
  Index doubles_;  ///< Passes that take two steps.
  Scratch<float> spare_;
};

FAIRSPEED_CONTENDER(Lbm, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::lbm
