// A block has a small box of points, which most atoms are far from. Each of its warps holds all those points,
// and takes a share of the atoms. It sorts them by their kind, 32 at a time, so that each kind has a loop of
// its own.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/coulomb/columns.cuh"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::coulomb {
namespace {

constexpr int kWarp = 32;
constexpr int kMostWarps = 8;
/// Fewer atoms are not worth another warp's sums.
constexpr Index kLeastShare = 128;
/// Lanes fill strips of this many columns, row by row, which keeps a box small at any size of the grid.
constexpr int kStrip = 8;
/// Below this, a charge's reciprocal could overflow a square.
constexpr float kLeastFarCharge = 0x1p-40f;

/// Where the columns with this index start, when a plane is cut into pieces of `rows` rows.
__device__ int2 place_of(int index, int n, int rows) {
  const int in_strip = kStrip * ceil_div(n, rows);
  const int left = index / in_strip * kStrip;
  const int width = min(kStrip, n - left);
  return {left + index % in_strip % width, index % in_strip / width * rows};
}

struct Box {
  int3 low;
  int3 high;

  /// Grows to hold the boxes of all lanes, which have the same planes.
  __device__ void join_warp() {
    for (int other = 1; other < kWarp; other *= 2) {
      const auto theirs = [&](int value) { return __shfl_xor_sync(~0u, value, other); };
      low = {min(low.x, theirs(low.x)), min(low.y, theirs(low.y)), low.z};
      high = {max(high.x, theirs(high.x)), max(high.y, theirs(high.y)), high.z};
    }
  }

  __device__ Kind kind_of(Atom atom) const {
    const auto gap = [](float at, float from, float to) { return fmaxf(fmaxf(from - at, at - to), 0); };
    const float3 apart{gap(atom.x, low.x, high.x), gap(atom.y, low.y, high.y), gap(atom.z, low.z, high.z)};
    const float square = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
    if (square < kFar * kFar || fabsf(atom.charge) < kLeastFarCharge) return Kind::near;
    return atom.charge > 0 ? Kind::far_positive : Kind::far_negative;
  }
};

/// Adds the atoms of the warp's first `count` lanes.
template <int kRows, int kPlanes>
__device__ void add_atoms(Atom atom, int count, const Box& box, Columns<kRows, kPlanes>& own) {
  __shared__ Source<kPlanes> tiles[kMostWarps][kWarp];
  Source<kPlanes>* tile = tiles[threadIdx.y];
  const Kind kind = threadIdx.x < count ? box.kind_of(atom) : Kind::near;
  const unsigned positive = __ballot_sync(~0u, kind == Kind::far_positive);
  const unsigned far = __ballot_sync(~0u, kind != Kind::near);
  const unsigned before = (1u << threadIdx.x) - 1;
  const int slot = kind == Kind::far_positive   ? __popc(positive & before)
                   : kind == Kind::far_negative ? __popc(positive | (far & before))
                                                : __popc(far | before);
  __syncwarp();
  tile[slot] = Source<kPlanes>::of(atom, kind, box.low.z);
  __syncwarp();
#pragma unroll 64 / (kRows * kPlanes)
  for (int i = 0; i < __popc(positive); ++i) own.template add<Kind::far_positive>(tile[i]);
#pragma unroll 64 / (kRows * kPlanes)
  for (int i = __popc(positive); i < __popc(far); ++i) own.template add<Kind::far_negative>(tile[i]);
#pragma unroll 32 / (kRows * kPlanes)
  for (int i = __popc(far); i < count; ++i) own.template add<Kind::near>(tile[i]);
}

/// The first warp gets the sums of all.
template <int kRows, int kPlanes>
__device__ void join_warps(float (&sums)[kRows][kPlanes]) {
  __shared__ float passed[kRows * kPlanes][kWarp];
  for (int warp = 1; warp < blockDim.y; ++warp) {
    if (threadIdx.y == warp) {
      for (int i = 0; i < kRows * kPlanes; ++i) passed[i][threadIdx.x] = sums[i / kPlanes][i % kPlanes];
    }
    __syncthreads();
    if (threadIdx.y == 0) {
      for (int i = 0; i < kRows * kPlanes; ++i) sums[i / kPlanes][i % kPlanes] += passed[i][threadIdx.x];
    }
    __syncthreads();
  }
}

/// The grid's second dimension counts slabs of `kPlanes`, and a block's counts its warps.
template <int kRows, int kPlanes>
__global__ void __launch_bounds__(kMostWarps* kWarp, 2) sum_boxes(const Field field) {
  const int n = field.n;
  const int atoms = field.count;
  const int lane = threadIdx.x;
  const int pieces = n * ceil_div(n, kRows);
  const int piece = blockIdx.x * kWarp + lane;
  const int bottom = blockIdx.y * kPlanes;
  const int2 at = place_of(min(piece, pieces - 1), n, kRows);
  Box box{{at.x, at.y, bottom}, {at.x, at.y + kRows - 1, bottom + kPlanes - 1}};
  box.join_warp();

  Columns<kRows, kPlanes> own{static_cast<float>(at.x), static_cast<float>(at.y)};
  const auto fetch = [&](int first) { return field.atoms[min(first + lane, atoms - 1)]; };
  const int stride = kWarp * blockDim.y;
  Atom next = fetch(threadIdx.y * kWarp);
  for (int first = threadIdx.y * kWarp; first < atoms; first += stride) {
    const Atom atom = next;
    next = fetch(first + stride);
    add_atoms(atom, min(atoms - first, kWarp), box, own);
  }

  join_warps(own.sums);
  if (threadIdx.y > 0 || piece >= pieces) return;
#pragma unroll
  for (int i = 0; i < kRows * kPlanes; ++i) {
    const int row = i % kRows;
    const int z = i / kRows;
    if (at.y + row < n && bottom + z < field.planes)
      field.potential[(Index{bottom + z} * n + at.y + row) * n + at.x] = own.sums[row][z] * own.unit(z);
  }
}

template <int kRows, int kPlanes>
dim3 boxes_of(const Coulomb& problem) {
  return dim3(ceil_div(problem.n * ceil_div(problem.n, kRows), kWarp), ceil_div(problem.planes, kPlanes));
}

class Tuned {
 public:
  /// Boxes are large where that leaves a block for each multiprocessor.
  Tuned(const Coulomb& problem, const Coulomb::Buffers& /*constants*/, Context& /*context*/)
      : boxes_(boxes_of<2, 16>(problem)),
        threads_(kWarp, std::clamp<Index>(problem.atoms / kLeastShare, 1, kMostWarps)) {
    if (Index{boxes_.x} * boxes_.y >= cuda::attribute(cudaDevAttrMultiProcessorCount)) return;
    kernel_ = sum_boxes<1, 8>;
    boxes_ = boxes_of<1, 8>(problem);
  }

  void run(const Coulomb& /*problem*/, const Coulomb::Buffers& buffers, Context& context) const {
    kernel_<<<boxes_, threads_, 0, cuda::stream(context)>>>(buffers.field());
  }

 private:
  void (*kernel_)(Field) = sum_boxes<2, 16>;
  dim3 boxes_;
  dim3 threads_;
};

FAIRSPEED_CONTENDER(Coulomb, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::coulomb
