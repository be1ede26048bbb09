#include <algorithm>

#include "gpu/gjk/second_try.hpp"
#include "gpu/gjk/warp.cuh"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

constexpr int kWarpsPerSm = 16;
constexpr Index kMostBytes = Index{256} << 20;

/// A block is one warp. Neighbouring pairs go to different warps, since a mesh's pairs tend to fail together.
__global__ void __launch_bounds__(Warp::kSize)
    expand_unfinished(const Depths batch, std::byte* memory, int corners) {
  memory += blockIdx.x * wide::Polytope<Warp>::bytes(corners);
  const Index stride = gridDim.x;
  for (Index first = blockIdx.x; first < batch.pairs; first += stride * Warp::kSize) {
    const Index mine = first + stride * Warp::lane();
    for (unsigned lanes = __ballot_sync(Warp::kAll, mine < batch.pairs && batch.depth[mine] == kUnfinished);
         lanes != 0; lanes &= lanes - 1) {
      const Index pair = first + stride * (__ffs(lanes) - 1);
      const Frame frame = frame_of(batch, pair);
      const WarpHulls hulls(scanned_hulls(batch, pair, frame));
      const Overlap overlap = expand_again<Warp>(hulls, frame, memory, corners);
      if (Warp::lane() == 0) store(overlap, batch, pair, frame, hulls.first_basis());
    }
  }
}

}  // namespace

SecondTry::SecondTry(const Gjk& problem, const Context& context) : corners_(most_corners(problem.vertices)) {
  const Index bytes = wide::Polytope<Warp>::bytes(corners_);
  warps_ = std::min({problem.pairs, Index{kWarpsPerSm} * cuda::attribute(cudaDevAttrMultiProcessorCount),
                     ceil_div(kMostBytes, bytes)});
  if (problem.wants_depth()) memory_ = context.allocate<std::byte>(warps_ * bytes);
}

void SecondTry::run(const Depths& batch, const Context& context) const {
  expand_unfinished<<<warps_, Warp::kSize, 0, cuda::stream(context)>>>(batch, memory_.data(), corners_);
}

}  // namespace fairspeed::gjk
