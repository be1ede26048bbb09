// One step is limited by memory bandwidth, so a pass takes several, as in Nguyen et al.'s "3.5-D blocking
// optimization for stencil computations on modern CPUs and GPUs" (SC 2010). Tiles are independent: each works
// out its own halo. walk.cuh has the kernel, and this file chooses the passes and their tiles.
#include <algorithm>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/stencil/walk.cuh"

namespace fairspeed::stencil {
namespace {

// The planes of four levels take half of a multiprocessor's registers, and their seams all of sm_75's 64 KiB
// of shared memory. The shorter passes are for the steps that are left over.
template <class T>
using FourSteps = Tiling<T, 4, 4, 8, 1>;
template <class T>
using TwoSteps = Tiling<T, 2, 2, 8, 2>;
template <class T>
using OneStep = Tiling<T, 1, 2, 8, 3>;

/// Where f32 is more than this many times as fast as f64, arithmetic limits f64, and a halo only adds to it.
constexpr int kWeakDoubles = 8;

template <class T>
struct Launch {
  void (*kernel)(Grid, int, const T*, T*);
  dim3 blocks;
  int threads;
  int shared_bytes;
  int depth;  ///< Of a tile.
};

template <class P, class T = typename P::Element>
Launch<T> plan_tiling(const Grid& grid) {
  Launch<T> launch{.kernel = walk_tiles<P>,
                   .blocks = dim3(ceil_div(grid.width, P::kWidth), ceil_div(grid.height, P::kHeight)),
                   .threads = P::kThreads,
                   .shared_bytes = 2 * sizeof(typename P::Seams)};
  cuda::allow_shared_bytes(launch.kernel, launch.shared_bytes);

  // Shallower tiles fill the card's last wave better, but each has a halo in z.
  const Index at_once = Index{P::kBlocksAtOnce} * cuda::attribute(cudaDevAttrMultiProcessorCount);
  const auto cost = [&](Index depth) {
    const Index tiles = Index{launch.blocks.x} * launch.blocks.y * ceil_div(grid.depth, depth);
    return ceil_div(tiles, at_once) * (depth + 2 * P::kSteps + 2);
  };
  launch.depth = 1;
  for (Index depth = 2; depth <= grid.depth; ++depth) {
    if (cost(depth) <= cost(launch.depth)) launch.depth = depth;
  }
  launch.blocks.z = ceil_div(grid.depth, launch.depth);
  return launch;
}

template <class T>
std::vector<Launch<T>> plan(const Stencil& problem) {
  std::vector<Launch<T>> launches;
  Index left = problem.steps;
  const auto take = [&]<class P>(P) {
    if (left >= P::kSteps) launches.insert(launches.end(), left / P::kSteps, plan_tiling<P>(problem.grid()));
    left %= P::kSteps;
  };
  if (sizeof(T) == sizeof(float) ||
      cuda::attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= kWeakDoubles) {
    take(FourSteps<T>());
  }
  take(TwoSteps<T>());
  take(OneStep<T>());
  return launches;
}

template <class T>
class Tuned {
 public:
  Tuned(const Stencil& problem, const Stencil::Buffers& /*constants*/, Context& context)
      : launches_(plan<T>(problem)), passes_(problem, std::ssize(launches_), context) {}

  void run(const Stencil& problem, const Stencil::Buffers& buffers, Context& context) const {
    passes_.run(buffers, [&](Index pass, const T* from, T* to) {
      const Launch<T>& launch = launches_[pass];
      launch.kernel<<<launch.blocks, launch.threads, launch.shared_bytes, cuda::stream(context)>>>(
          problem.grid(), launch.depth, from, to);
    });
  }

 private:
  std::vector<Launch<T>> launches_;
  Passes<T> passes_;
};

FAIRSPEED_CONTENDER(Stencil, "cuda/tuned", Tier::tuned, for_types<Tuned, Reals>);

}  // namespace
}  // namespace fairspeed::stencil
