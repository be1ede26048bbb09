// A warp marches a small patch of rays through the bricks together, and jumps where all of them are in empty
// space. What remains is limited by the L1 cache's rate of scattered reads and by instruction issue, once
// each thread has several samples in flight to cover the misses.
//
// The texture units are not used: their interpolation weights have 8 bits, which is not the problem's f32.
#include <array>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/raycast/kernels/march.hpp"

namespace fairspeed::raycast {
namespace {

/// A warp is 8 by 4 pixels, and a block is four of them, one below another. Its rays share their bricks in
/// L1, and it is small enough that little of it idles behind its longest ray.
constexpr int kTileWidth = 8;
constexpr int kTileHeight = 16;
constexpr int kTileThreads = kTileWidth * kTileHeight;
/// Samples in flight in a thread. Each takes about 13 registers.
constexpr int kBatch = 3;
/// Allows 64 registers. Left to itself, the compiler saves some by loading one sample after another.
constexpr int kResidentTiles = 8;
constexpr int kBuildThreads = 128;

struct Warp {
  static constexpr unsigned kAll = 0xffffffff;

  __device__ static bool any(bool holds) { return __any_sync(kAll, holds); }

  __device__ static float least(float k) {
#if __CUDA_ARCH__ >= 800
    // Sample numbers are positive, so they are ordered like their bits.
    return __int_as_float(__reduce_min_sync(kAll, __float_as_int(k)));
#else
    for (int distance = 16; distance > 0; distance /= 2) k = fminf(k, __shfl_xor_sync(kAll, k, distance));
    return k;
#endif
  }
};

__global__ void __launch_bounds__(kTileThreads, kResidentTiles)
    cast_tiles(const Scene scene, const Bricks bricks, const __grid_constant__ Ramps ramps) {
  const int x = blockIdx.x * kTileWidth + threadIdx.x;
  const int y = blockIdx.y * kTileHeight + threadIdx.y;
  // Lanes past the edge repeat its pixels, since the whole warp must vote.
  const Ray ray = ray_through(scene, min(x, scene.width - 1), min(y, scene.height - 1));
  const Colour light = march<kBatch, Warp>(bricks, ramps, ray);
  if (x < scene.width && y < scene.height) scene.pixel(x, y) = light;
}

__global__ void find_visible(const Scene scene, const Bricks bricks, std::int32_t* visible) {
  const int brick = blockIdx.x * kBuildThreads + threadIdx.x;
  if (brick < bricks.total()) visible[brick] = bricks.is_visible(scene, brick);
}

__global__ void store_visible(const Scene scene, const Bricks bricks, Edge* edges) {
  const int brick = blockIdx.x * kBuildThreads + threadIdx.x;
  if (brick < bricks.total()) bricks.store(scene, brick, edges);
}

template <class T>
void copy(T* to, const T* from, Index count, cudaStream_t stream) {
  cuda::check(cudaMemcpyAsync(to, from, count * sizeof *to, cudaMemcpyDefault, stream), "cudaMemcpyAsync");
  cuda::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
}

class Tuned {
 public:
  Tuned(const Raycast& problem, const Raycast::Buffers& constants, Context& context)
      : bricks_(Scene(problem, constants).size), map_(context.allocate<std::int32_t>(bricks_.total())) {
    const Scene scene(problem, constants);
    const cudaStream_t stream = cuda::stream(context);
    const auto blocks = static_cast<unsigned>(ceil_div(bricks_.total(), kBuildThreads));
    find_visible<<<blocks, kBuildThreads, 0, stream>>>(scene, bricks_, map_.data());
    cuda::check(cudaGetLastError(), "finding the visible bricks");

    std::vector<std::int32_t> entries(map_.size());
    copy(entries.data(), map_.data(), map_.size(), stream);
    edges_ = context.allocate<Edge>(bricks_.plan(entries, Bricks::kEdges));
    copy(map_.data(), entries.data(), map_.size(), stream);

    bricks_.map = map_.data();
    bricks_.edges = edges_.data();
    store_visible<<<blocks, kBuildThreads, 0, stream>>>(scene, bricks_, edges_.data());
    cuda::check(cudaGetLastError(), "storing the visible bricks");

    std::array<Colour, kKnots> transfer;
    copy(transfer.data(), scene.transfer, kKnots, stream);
    Scene on_host = scene;
    on_host.transfer = transfer.data();
    ramps_ = Ramps::of(on_host);
  }

  void run(const Raycast& problem, const Raycast::Buffers& buffers, Context& context) const {
    const dim3 grid(ceil_div(problem.width, kTileWidth), ceil_div(problem.height, kTileHeight));
    cast_tiles<<<grid, dim3(kTileWidth, kTileHeight), 0, cuda::stream(context)>>>(Scene(problem, buffers),
                                                                                  bricks_, ramps_);
  }

 private:
  Bricks bricks_;
  Ramps ramps_;
  Scratch<std::int32_t> map_;
  Scratch<Edge> edges_;
};

FAIRSPEED_CONTENDER(Raycast, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::raycast
