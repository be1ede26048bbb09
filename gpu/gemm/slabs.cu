// f32 and f64. A large product is limited by instruction issue: every cycle that issues anything but a
// multiply-add is lost. So each thread keeps a square of sums in registers and adds outer products to it,
// which takes one 16-byte read of shared memory for 16 multiply-adds.
//
// A block computes one tile of C. Its factors come through shared memory a slab at a time, by asynchronous
// copies that run ahead, and from there to registers one step ahead. In f64 the steps run on the tensor
// cores, whose double-precision arithmetic is IEEE's. In f32 they do not, since that would be TF32.
#include <type_traits>

#include "gpu/gemm/slab.cuh"
#include "gpu/gemm/thread_tile.cuh"

namespace fairspeed::gemm {
namespace {

/// A block's tile of C, a thread's share of it, and the depth and number of the slabs in shared memory.
template <class T, int Rows, int Columns, int ThreadSide, int Depth, int Stages, int BlocksAtOnce,
          int ThreadRows = ThreadSide>
struct Tiling {
  using Element = T;
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  static constexpr int kThreadRows = ThreadRows;
  static constexpr int kThreadColumns = ThreadSide;
  static constexpr int kDepth = Depth;
  static constexpr int kStages = Stages;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;  ///< On a multiprocessor; this caps the registers.
};

// Blocks of four warps, so that others work while one waits at its barrier. The unrolled steps of a slab must
// fit the instruction cache.
template <class T>
using Large = std::conditional_t<std::is_same_v<T, float>, Tiling<float, 64, 128, 8, 16, 2, 3>,
                                 Tiling<double, 64, 128, 8, 8, 4, 2>>;
/// For products with too few large tiles to keep every multiprocessor busy.
template <class T>
using Small = Tiling<T, 32, 64, 4, 16, 3, 4>;
template <class T>
using Slim = Tiling<T, 64, 32, 4, 16, 3, 4>;
/// For a batch of small products, or a small C with a long k.
template <class T>
using Square = Tiling<T, 64, 64, 8, 64 / sizeof(T), 3, 4>;
/// For a B of few columns, and for an A of few rows. These wait for memory, so they keep more of it in
/// flight.
template <class T>
using Narrow = Tiling<T, 128, 16, 4, 128 / sizeof(T), 2, 4>;
template <class T>
using Flat = std::conditional_t<std::is_same_v<T, float>, Tiling<float, 16, 128, 4, 16, 4, 4>,
                                Tiling<double, 16, 128, 8, 8, 4, 4, 2>>;

/// A block's work on one tile of C, with `P::kStages` slabs of shared memory. `kWidth` must divide n, and
/// `kAlong` k.
template <class P, int kWidth, int kAlong>
__device__ __forceinline__ void multiply_tile(const Product<typename P::Element>& p, Index a_stride,
                                              Index first_row, Index first_column) {
  extern __shared__ float4 shared[];
  auto* const slabs = reinterpret_cast<Slab<P>*>(shared);

  SlabCopier<P, kWidth, kAlong> copier(p, a_stride, first_row, first_column);
  ThreadTile<P> tile;
  int left = ceil_div(p.k, P::kDepth);
  copier.template copy_next<true>(slabs[0]);
  __pipeline_commit();
#pragma unroll
  for (int stage = 1; stage < P::kStages - 1; ++stage) {
    if (stage < left) copier.copy_next(slabs[stage]);
    __pipeline_commit();
  }
  __pipeline_wait_prior(P::kStages - 2);
  __syncthreads();
  tile.read(slabs[0], 0);

  int current = 0;
  int spare = P::kStages - 1;
#pragma unroll 1
  for (; left > 0; --left) {
#pragma unroll
    for (int step = 0; step < tile.kSteps; ++step) {
      // The last step's factors are in registers by now, so its work hides the first read of the next slab.
      if (step == tile.kSteps - 1) {
        __pipeline_wait_prior(P::kStages - 2);
        __syncthreads();
        spare = current;
        current = current == P::kStages - 1 ? 0 : current + 1;
      }
      tile.read(slabs[current], (step + 1) % tile.kSteps);
      if (step == 0) {
        if (left >= P::kStages) copier.copy_next(slabs[spare]);
        __pipeline_commit();
      }
      tile.multiply(step);
    }
  }
  tile.template write<kWidth>(p, first_row, first_column);
}

/// For one product with all of k, whose pointers and sizes then need no registers.
template <class P, int kWidth, int kAlong>
__global__ void __launch_bounds__(kThreads<P>, P::kBlocksAtOnce)
    multiply_tiles(const Product<typename P::Element> p, const Cuts /*cuts*/) {
  // Tiles go down a band before they go across, so that those in flight share their factors in L2.
  constexpr unsigned kBand = 16;
  const unsigned down = ceil_div(p.m, P::kRows);
  const unsigned across = ceil_div(p.n, P::kColumns);
  const unsigned top = blockIdx.x / across / kBand * kBand;
  const unsigned height = min(kBand, down - top);
  const unsigned within = blockIdx.x - top * across;
  const Index first_row = Index{top + within % height} * P::kRows;
  const Index first_column = Index{within / height} * P::kColumns;
  multiply_tile<P, kWidth, kAlong>(p, p.k, first_row, first_column);
}

template <class P, int kWidth, int kAlong, class T = typename P::Element>
__global__ void __launch_bounds__(kThreads<P>, P::kBlocksAtOnce)
    multiply_tasks(const Product<T> all, const Cuts cuts) {
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  multiply_tile<P, kWidth, kAlong>(
      {p.m, p.n, task.depth, p.a + task.first_l, p.b + task.first_l * p.n, all.c + task.output}, p.k,
      task.first_row, task.first_column);
}

/// Whether both factors can be loaded 16 bytes at a time, as far as the tiling would do so.
template <class P>
bool is_aligned(const Sizes& sizes) {
  constexpr int kWidest = 16 / sizeof(typename P::Element);
  return sizes.n % kWidest == 0 && (Slab<P>::kTransposed || sizes.k % kWidest == 0);
}

template <class P, class T = typename P::Element>
Method<T> with_tiling(const Sizes& sizes, StepCycles in_f32, StepCycles in_f64) {
  constexpr int kWidest = 16 / sizeof(T);
  constexpr int kSharedBytes = P::kStages * sizeof(Slab<P>);
  static_assert(kSharedBytes <= kMostSharedBytes);
  constexpr int kLongest = Slab<P>::kTransposed ? 1 : kWidest;
  const bool aligned = is_aligned<P>(sizes);
  void (*kernel)(Product<T>, Cuts) = multiply_tasks<P, 1, 1>;
  if (sizes.n % kWidest == 0) kernel = multiply_tasks<P, kWidest, 1>;
  if (aligned) kernel = multiply_tasks<P, kWidest, kLongest>;
  const int resident = cuda::prepare_kernel(kernel, kThreads<P>, kSharedBytes);
  const PricedCuts priced =
      cut(sizes, {P::kRows, P::kColumns, P::kDepth, sizeof(T) == 4 ? in_f32 : in_f64, resident}, sizeof(T));
  if constexpr (std::is_same_v<P, Large<T>>) {
    if (aligned && sizes.batch * priced.cuts.parts == 1) {
      kernel = multiply_tiles<P, kWidest, kLongest>;
      cuda::allow_shared_bytes(kernel, kSharedBytes);
    }
  }
  return in_blocks(kernel, priced, kThreads<P>, kSharedBytes);
}

}  // namespace

template <class T>
Method<T> with_slabs(const Sizes& sizes) {
  const double narrow_step = is_aligned<Narrow<T>>(sizes) ? 850 : 1170;
  return cheapest({with_tiling<Large<T>>(sizes, {1230, 880}, {500, 370}),
                   with_tiling<Square<T>>(sizes, {630, 1170}, {230, 700}),
                   with_tiling<Small<T>>(sizes, {380, 460}, {370, 580}),
                   with_tiling<Slim<T>>(sizes, {430, 480}, {460, 520}),
                   with_tiling<Narrow<T>>(sizes, {narrow_step, 1240}, {610, 1300}),
                   with_tiling<Flat<T>>(sizes, {490, 270}, {300, 330})});
}

template Method<float> with_slabs(const Sizes&);
template Method<double> with_slabs(const Sizes&);

}  // namespace fairspeed::gemm
