// A large product is limited by instruction issue: every cycle that issues anything but a multiply-add is
// lost. So each thread keeps a square of sums in registers and adds outer products to it, which takes one
// 16-byte read of shared memory for 16 multiply-adds.
//
// A block computes one tile of C. Its factors come through shared memory a slab at a time, by asynchronous
// copies that run ahead, and from there to registers one step ahead. In f64 the steps run on the tensor
// cores, whose double-precision arithmetic is IEEE's. In f32 they do not, since that would be TF32.
#include <type_traits>

#include "common/core/typed_contender.hpp"
#include "gpu/gemm/slab.cuh"
#include "gpu/gemm/thread_tile.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

/// A block's tile of C, a thread's share of it, and the depth and number of the slabs in shared memory.
template <class T, int Rows, int Columns, int ThreadSide, int Depth, int Stages, int BlocksAtOnce>
struct Tiling {
  using Element = T;
  static constexpr int kRows = Rows;
  static constexpr int kColumns = Columns;
  static constexpr int kThreadRows = ThreadSide;
  static constexpr int kThreadColumns = ThreadSide;
  static constexpr int kDepth = Depth;
  static constexpr int kStages = Stages;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;  ///< On a multiprocessor; this caps the registers.
};

// Blocks of four warps, so that others work while one waits at its barrier. The unrolled steps of a slab must
// fit the instruction cache, and all slabs sm_75's 64 KiB of shared memory.
template <class T>
using Large = std::conditional_t<std::is_same_v<T, float>, Tiling<float, 64, 128, 8, 16, 2, 3>,
                                 Tiling<double, 64, 128, 8, 8, 4, 2>>;
/// For products with too few large tiles to keep every multiprocessor busy.
template <class T>
using Small = Tiling<T, 32, 64, 4, 16, 3, 4>;
/// The rate of small tiles over that of large ones, on a full card.
constexpr double kSmallSpeed = 0.75;

/// A block for each tile of C, with `P::kStages` slabs of shared memory. `kWidth` must divide n.
template <class P, int kWidth>
__global__ void __launch_bounds__(kThreads<P>, P::kBlocksAtOnce)
    multiply_tiles(const Product<typename P::Element> p) {
  extern __shared__ float4 shared[];
  auto* const slabs = reinterpret_cast<Slab<P>*>(shared);

  // Tiles go down a band before they go across, so that those in flight share their factors in L2.
  constexpr unsigned kBand = 16;
  const unsigned down = ceil_div(p.m, P::kRows);
  const unsigned across = ceil_div(p.n, P::kColumns);
  const unsigned top = blockIdx.x / across / kBand * kBand;
  const unsigned height = min(kBand, down - top);
  const unsigned within = blockIdx.x - top * across;
  const Index first_row = Index{top + within % height} * P::kRows;
  const Index first_column = Index{within / height} * P::kColumns;

  SlabCopier<P, kWidth> copier(p, first_row, first_column);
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

template <class T>
struct Launch {
  void (*kernel)(Product<T>) = nullptr;
  Index tiles = 0;
  int threads = 0;
  int shared_bytes = 0;
  double cost = 0;  ///< Entries of C that the busiest multiprocessor computes.
};

template <class P, class T = typename P::Element>
Launch<T> plan_tiling(const Gemm& problem) {
  constexpr int kWidest = 16 / sizeof(T);
  const Index tiles = ceil_div(problem.m, P::kRows) * ceil_div(problem.n, P::kColumns);
  const Index waves = ceil_div(tiles, cuda::attribute(cudaDevAttrMultiProcessorCount));
  return {.kernel = problem.n % kWidest == 0 ? multiply_tiles<P, kWidest> : multiply_tiles<P, 1>,
          .tiles = tiles,
          .threads = kThreads<P>,
          .shared_bytes = P::kStages * sizeof(Slab<P>),
          .cost = static_cast<double>(waves) * P::kRows * P::kColumns};
}

template <class T>
Launch<T> plan(const Gemm& problem) {
  const Launch<T> large = plan_tiling<Large<T>>(problem);
  const Launch<T> small = plan_tiling<Small<T>>(problem);
  const Launch<T>& best = large.cost <= small.cost / kSmallSpeed ? large : small;
  cuda::check(
      cudaFuncSetAttribute(best.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, best.shared_bytes),
      "cudaFuncSetAttribute");
  return best;
}

template <class T>
class Tuned {
 public:
  Tuned(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& /*context*/)
      : launch_(plan<T>(problem)) {}

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) const {
    launch_.kernel<<<launch_.tiles, launch_.threads, launch_.shared_bytes, cuda::stream(context)>>>(
        problem.product<T>(buffers));
  }

 private:
  Launch<T> launch_;
};

FAIRSPEED_CONTENDER(Gemm, "cuda/tuned", Tier::tuned, for_types<Tuned, Reals>);

}  // namespace
}  // namespace fairspeed::gemm
