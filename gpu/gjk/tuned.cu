// GJK reads both hulls of a pair at each of its few steps, and the hull set fits only in the L2 cache. So a
// team of lanes loads its pair's hulls once, into registers: half of the team holds each hull, and shuffles
// join their findings. Every lane of a team then takes the same simplex step.
//
// What remains is instruction issue, so teams are as small as the registers allow. Hulls too large for half a
// warp's registers have the rest of their vertices read from the caches at each step. Those of 33 to
// 64 vertices go to `solve_staged` where shared memory has room.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/gjk/quad.cuh"
#include "gpu/gjk/staged.cuh"
#include "gpu/gjk/warp_depths.hpp"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::gjk {
namespace {

using namespace scalar;

/// Small blocks free their registers soon after their slowest pair ends.
constexpr int kThreads = 64;
/// Blocks on a multiprocessor: 168 registers a thread, of which the vertices take up to 96.
constexpr int kBlocks = 6;
/// Lanes that share a hull, at most.
constexpr int kHalfWarp = 16;
/// With room for fewer of its warps on a multiprocessor, `solve_staged` cannot keep that busy.
constexpr int kLeastStagedWarps = 6;

__global__ void pack(const float* points, int vertices, int row_floats, int hull_floats, Index count,
                     float* packed) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= count) return;
  const int row = i % hull_floats / row_floats;
  const int vertex = min(row / 3 * row_floats + static_cast<int>(i % row_floats), vertices - 1);
  packed[i] = points[(i / hull_floats * vertices + vertex) * 3 + row % 3];
}

/// One lane's share of a pair: `kHeld` quads of a hull that `kLanes` lanes share. The second hull's basis is
/// negated, so that both halves of a team run the same code.
template <int kLanes, int kHeld>
class TeamHulls {
 public:
  __device__ TeamHulls(const float4* hull, int tiles, const Basis& basis, const Vec& offset)
      : hull_(hull), tiles_(tiles), basis_(basis), offset_(offset) {
#pragma unroll
    for (int tile = 0; tile < kHeld; ++tile) held_[tile] = quad_at(own_place(tile));
  }

  /// Every lane of the warp must call this.
  __device__ Corner lowest(const Vec& direction, bool active) const {
    const Vec local = apply_transposed(basis_, direction);
    const int place = lowest_quad(local, active);
    // Registers cannot be indexed, so the winner is read again.
    const Corner best = quad_at(place).lowest(local, place);
    return {join(apply(basis_, best.point), kLanes) + offset_, best.vertex};
  }

  __device__ Vec vertex(float bits) const {
    const float* x = reinterpret_cast<const float*>(hull_) + __float_as_int(bits);
    return {__ldg(x), __ldg(x + 4 * kLanes), __ldg(x + 8 * kLanes)};
  }

  __device__ static bool any(bool active) { return __any_sync(kWholeWarp, active); }

 private:
  __device__ static int own_place(int tile) { return 3 * kLanes * tile + threadIdx.x % kLanes; }

  __device__ Quad quad_at(int place) const {
    return {__ldg(hull_ + place), __ldg(hull_ + place + kLanes), __ldg(hull_ + place + 2 * kLanes)};
  }

  __device__ int lowest_quad(const Vec& direction, bool active) const {
    float least = INFINITY;
    int least_tile = 0;
    const auto consider = [&](const Quad& quad, int tile) {
      const float height = quad.least_height(direction);
      if (height < least) least = height, least_tile = tile;
    };
#pragma unroll
    for (int tile = 0; tile < kHeld; ++tile) consider(held_[tile], tile);
    if (kLanes == kHalfWarp && active) {
#pragma unroll 2
      for (int tile = kHeld; tile < tiles_; ++tile) consider(quad_at(own_place(tile)), tile);
    }
    int place = own_place(least_tile);
#pragma unroll
    for (int distance = 1; distance < kLanes; distance *= 2) {
      const float height = __shfl_xor_sync(kWholeWarp, least, distance);
      const int other = __shfl_xor_sync(kWholeWarp, place, distance);
      if (height < least || (height == least && other < place)) least = height, place = other;
    }
    return place;
  }

  const float4* hull_;
  int tiles_;
  Basis basis_;
  Vec offset_;
  Quad held_[kHeld];
};

template <int kLanes, int kHeld>
__global__ void __launch_bounds__(kThreads, kBlocks)
    solve_in_teams(const Batch batch, const float4* packed, int tiles) {
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  // Spare lanes repeat the last pair, since whole warps take part in the shuffles.
  const Index pair = min(thread / (2 * kLanes), batch.pairs - 1);
  const int side = threadIdx.x / kLanes % 2;
  const Frame frame = frame_of(batch, pair);
  const Basis basis = basis_of(batch, 2 * pair + side, side == 0 ? frame.scale : -frame.scale);
  const float4* hull = packed + Index{batch.hull[2 * pair + side]} * (3 * kLanes * tiles);
  const TeamHulls<kLanes, kHeld> hulls(hull, tiles, basis, frame.offset);
  const Descent descent = descend(hulls, frame.offset);
  if (thread == 2 * kLanes * pair) {
    finish(answer_of(descent, hulls, basis, frame.place, frame.extent), batch, pair);
  }
}

struct Team {
  int lanes;
  int least_tiles;
  int threads;
  void (*kernel)(Batch, const float4*, int);
};

template <int kLanes, int kHeld>
Team team() {
  return {kLanes, kHeld, kThreads, solve_in_teams<kLanes, kHeld>};
}

/// The smallest that holds a hull, or else the largest.
Team team_for(Index vertices) {
  const Team staged{1, StagedHulls::kQuads, kStagedThreads, solve_staged};
  const bool has_room = cuda::prepare_kernel(solve_staged, kStagedThreads, 0) >= kLeastStagedWarps;
  for (const Team& one : {team<1, 2>(), team<1, 4>(), team<1, 8>(), has_room ? staged : team<2, 8>(),
                          team<4, 8>(), team<8, 8>()}) {
    if (vertices <= 4 * one.lanes * one.least_tiles) return one;
  }
  return team<kHalfWarp, 8>();
}

class Tuned {
 public:
  Tuned(const Gjk& problem, const Gjk::Buffers& constants, Context& context)
      : team_(team_for(problem.vertices)),
        tiles_(std::max<int>(team_.least_tiles, ceil_div(problem.vertices, 4 * team_.lanes))),
        packed_(context.allocate<float4>(problem.hulls * tiles_ * 3 * team_.lanes)),
        depths_(problem, context) {
    const Index floats = 4 * packed_.size();
    pack<<<ceil_div(floats, kThreads), kThreads, 0, cuda::stream(context)>>>(
        constants.points.data(), problem.vertices, 4 * team_.lanes, floats / problem.hulls, floats,
        reinterpret_cast<float*>(packed_.data()));
    cuda::check(cudaGetLastError(), "packing the hulls");
  }

  void run(const Gjk& problem, const Gjk::Buffers& buffers, Context& context) const {
    const Index blocks = ceil_div(2 * team_.lanes * problem.pairs, team_.threads);
    team_.kernel<<<blocks, team_.threads, 0, cuda::stream(context)>>>({problem, buffers}, packed_.data(),
                                                                      tiles_);
    if (problem.wants_depth()) depths_.run({problem, buffers}, context);
  }

 private:
  Team team_;
  int tiles_;
  Scratch<float4> packed_;
  WarpDepths depths_;
};

FAIRSPEED_CONTENDER(Gjk, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::gjk
