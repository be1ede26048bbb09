// Few pairs overlap, and each of those takes its own number of steps. So a warp looks over a run of pairs,
// and then all its lanes take the overlapping ones in turn: a lane to a vertex, to a face, and to an edge of
// the rim. The polytope lies in shared memory. Instruction issue limits it.
#include <algorithm>

#include "gpu/gjk/warp_depths.hpp"
#include "gpu/gjk/warp_polytope.cuh"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

/// Runs are shortened until each multiprocessor has this many warps to take, which evens out their work.
constexpr int kLeastWarpsPerSm = 128;

/// The support map of hulls that fit in a warp's registers. They are posed once, so a step turns nothing.
class PosedHulls {
 public:
  static constexpr int kMostVertices = 2 * Warp::kSize;

  __device__ explicit PosedHulls(const ScannedHulls& hulls) : points_(hulls.first), offset_(hulls.offset) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int number = min(i * Warp::kSize + Warp::lane(), hulls.vertices - 1);
      first_[i] = {apply(hulls.first_basis, load(hulls.first + 3 * number)), __int_as_float(number)};
      second_[i] = {apply(hulls.second_basis, load(hulls.second + 3 * number)) * -1};
    }
  }

  /// The Corner's vertex is the bits of its number.
  __device__ Corner lowest(const Vec& direction, bool /*active*/) const {
    const Corner first = lowest_of(first_, direction);
    return {first.point + lowest_of(second_, direction).point + offset_, first.vertex};
  }

  __device__ Vec vertex(float bits) const { return load(points_ + 3 * __float_as_int(bits)); }

 private:
  __device__ static Corner lowest_of(const Corner (&held)[2], const Vec& direction) {
    const float heights[] = {dot(held[0].point, direction), dot(held[1].point, direction)};
    const Corner own = select(heights[1] < heights[0], held[1], held[0]);
    const int lane = Warp::lane_of_least(fminf(heights[0], heights[1]));
    const auto share = [&](float value) { return __shfl_sync(Warp::kAll, value, lane); };
    return {{share(own.point.x), share(own.point.y), share(own.point.z)}, share(own.vertex)};
  }

  const float* points_;
  Vec offset_;
  Corner first_[2];
  Corner second_[2];  ///< Negated.
};

/// As `expand`, with the first four steps apart, so that the loop carries none of their state.
template <class Hulls, class Faces>
__device__ Overlap expand_after_seeding(const Hulls& hulls, Faces& polytope, const Vec& offset) {
  Expansion search = Expansion::from(offset);
  Overlap overlap;
  const auto ends = [&] {
    return search.ends_with(hulls.lowest(search.direction * -1, true), hulls, polytope, overlap);
  };
#pragma unroll
  for (int corner = 0; corner < 4; ++corner) {
    if (ends()) return overlap;
  }
  do search.aim(polytope);
  while (!ends());
  return overlap;
}

/// A block is one warp, so that it frees its memory as soon as it ends.
template <class Hulls, int kCorners>
__global__ void __launch_bounds__(Warp::kSize) expand_in_warps(const Depths batch, int pairs_per_warp) {
  __shared__ typename WarpPolytope<kCorners>::Memory memory;
  WarpPolytope<kCorners> polytope(memory);
  const Index first = Index{blockIdx.x} * pairs_per_warp;
  const bool has_pair = Warp::lane() < pairs_per_warp && first + Warp::lane() < batch.pairs;
  const bool overlaps = has_pair && batch.distance[first + Warp::lane()] == 0;
  if (has_pair && !overlaps) store_apart(batch, first + Warp::lane());
  for (unsigned lanes = __ballot_sync(Warp::kAll, overlaps); lanes != 0; lanes &= lanes - 1) {
    const Index pair = first + __ffs(lanes) - 1;
    const Frame frame = frame_of(batch, pair);
    const ScannedHulls scanned = scanned_hulls(batch, pair, frame);
    const Overlap overlap = expand_after_seeding(Hulls(scanned), polytope, frame.offset);
    if (Warp::lane() > 0) continue;
    if (overlap.doubtful) {
      batch.depth[pair] = kUnfinished;
    } else {
      store(overlap, batch, pair, frame, scanned.first_basis);
    }
  }
}

/// Finer hulls take more steps. These corners are enough for all but a few pairs.
auto* kernel_for(Index vertices) {
  if (vertices <= PosedHulls::kMostVertices) return expand_in_warps<PosedHulls, 64>;
  if (vertices <= 256) return expand_in_warps<WarpHulls, 64>;
  return vertices <= 512 ? expand_in_warps<WarpHulls, 128> : expand_in_warps<WarpHulls, 192>;
}

}  // namespace

WarpDepths::WarpDepths(const Gjk& problem, const Context& context)
    : kernel_(kernel_for(problem.vertices)),
      pairs_per_warp_(std::clamp<Index>(
          problem.pairs / (kLeastWarpsPerSm * cuda::attribute(cudaDevAttrMultiProcessorCount)), 1,
          Warp::kSize)),
      second_try_(problem, context) {}

void WarpDepths::run(const Depths& batch, const Context& context) const {
  kernel_<<<ceil_div(batch.pairs, pairs_per_warp_), Warp::kSize, 0, cuda::stream(context)>>>(batch,
                                                                                             pairs_per_warp_);
  second_try_.run(batch, context);
}

}  // namespace fairspeed::gjk
