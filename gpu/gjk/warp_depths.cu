// Few pairs overlap, and each of those takes its own number of steps. So a warp looks over a run of pairs,
// and then all its lanes take the overlapping ones in turn: a lane to a vertex, to a face, and to an edge of
// the rim. The polytope lies in shared memory. Instruction issue limits it.
#include <algorithm>

#include "gpu/gjk/warp.cuh"
#include "gpu/gjk/warp_depths.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

/// Small blocks free their memory soon after their slowest warp ends.
constexpr int kWarps = 2;
constexpr int kBlocksPerSm = 10;
/// Runs are shortened until each multiprocessor has this many warps to take, which evens out their work.
constexpr int kLeastWarpsPerSm = 128;
/// Enough for all but a few pairs, since finer hulls take more steps. A corner takes 104 bytes.
constexpr int kLeastCorners = 64;
constexpr int kMostCorners = 192;
constexpr int kVerticesPerCorner = 4;

__global__ void __launch_bounds__(kWarps* Warp::kSize, kBlocksPerSm)
    expand_in_warps(const Depths batch, int pairs_per_warp, int corners) {
  extern __shared__ Plane shared[];
  const int warp = threadIdx.x / Warp::kSize;
  Polytope<Warp> polytope(shared + warp * (Polytope<Warp>::bytes(corners) / sizeof(Plane)), corners);
  const Index first = (Index{blockIdx.x} * kWarps + warp) * pairs_per_warp;
  const bool has_pair = Warp::lane() < pairs_per_warp && first + Warp::lane() < batch.pairs;
  const bool overlaps = has_pair && batch.distance[first + Warp::lane()] == 0;
  if (has_pair && !overlaps) store_apart(batch, first + Warp::lane());
  for (unsigned lanes = __ballot_sync(Warp::kAll, overlaps); lanes != 0; lanes &= lanes - 1) {
    const Index pair = first + __ffs(lanes) - 1;
    const Frame frame = frame_of(batch, pair);
    const WarpHulls hulls(scanned_hulls(batch, pair, frame));
    const Overlap overlap = expand(hulls, polytope, frame.offset);
    if (Warp::lane() > 0) continue;
    if (overlap.doubtful) {
      batch.depth[pair] = kUnfinished;
    } else {
      store(overlap, batch, pair, frame, hulls.first_basis());
    }
  }
}

}  // namespace

WarpDepths::WarpDepths(const Gjk& problem, const Context& context)
    : corners_(std::clamp<Index>(problem.vertices / kVerticesPerCorner, kLeastCorners, kMostCorners)),
      pairs_per_warp_(std::clamp<Index>(
          problem.pairs / (kLeastWarpsPerSm * cuda::attribute(cudaDevAttrMultiProcessorCount)), 1,
          Warp::kSize)),
      second_try_(problem, context) {}

void WarpDepths::run(const Depths& batch, const Context& context) const {
  static_assert(kWarps * Polytope<Warp>::bytes(kMostCorners) <= 48 << 10);
  expand_in_warps<<<ceil_div(batch.pairs, kWarps * pairs_per_warp_), kWarps * Warp::kSize,
                    kWarps * Polytope<Warp>::bytes(corners_), cuda::stream(context)>>>(batch, pairs_per_warp_,
                                                                                       corners_);
  second_try_.run(batch, context);
}

}  // namespace fairspeed::gjk
