// Narrow types on Hopper, where a large product is limited by the tensor cores if L2 keeps up with them.
//
// Blocks stay on their multiprocessors and take task after task. In each, one thread keeps a ring of stages
// full through the copy engine, and runs on into the next task while groups of warps finish this one. The
// largest tiles go to a cluster of two blocks, which fetch half of B each and send it to both.
#include "gpu/runtime/wgmma.cuh"

#include "gpu/gemm/patch.cuh"
#include "gpu/gemm/transposer.hpp"
#include "gpu/runtime/tma.cuh"

namespace fairspeed::gemm {
namespace {

namespace wgmma = cuda::wgmma;

/// A box of B is 64 columns by 128 bytes of depth, whichever way its rows run.
constexpr int kBoxColumns = 64;

/// Each of a block's groups of warps has 64 rows of its tile.
template <int Groups, int Columns, int Stages, int Cluster, int BlocksAtOnce>
struct Tiling {
  static constexpr int kRows = Groups * wgmma::kRows;
  static constexpr int kColumns = Columns;
  static constexpr int kStages = Stages;
  static constexpr int kCluster = Cluster;
  static constexpr int kBlocksAtOnce = BlocksAtOnce;
  /// The largest tiles leave no registers for writing through a `Patch`.
  static constexpr bool kPatches = Columns <= 128;

  static constexpr int kMultiplying = Groups * wgmma::kGroupThreads;
  static constexpr int kThreads = kMultiplying + 32;
  static constexpr int kLeftBytes = kRows * wgmma::kRowBytes;
  static constexpr int kStageBytes = kLeftBytes + Columns * wgmma::kRowBytes;
  static constexpr int kSharedBytes = kStages * kStageBytes + wgmma::kAlignment;
};

using Large = Tiling<2, 256, 4, 2, 1>;
using Medium = Tiling<2, 128, 6, 1, 1>;
using Small = Tiling<1, 64, 4, 1, 3>;

template <class T>
constexpr int kDepth = wgmma::kRowBytes / sizeof(T);

#if FAIRSPEED_WGMMA
template <class T, class P>
class Pipeline {
 public:
  using Ring = cuda::Ring<P::kStages, P::kCluster>;

  __device__ Pipeline(Ring& ring, unsigned stages) : ring_(ring), stages_(stages) {}

  __device__ void load(const CUtensorMap& a, const CUtensorMap& b, const Task& task) {
    constexpr int kOwnBoxes = P::kColumns / kBoxColumns / P::kCluster;
    const int end = task.first_l + task.depth;
    for (int l = task.first_l; l < end; l += kDepth<T>, turn_.advance()) {
      cuda::AsyncBarrier& landed = ring_.claim(turn_, P::kStageBytes);
      cuda::load_box(stage(), a, l, task.first_row, task.item, landed);
#pragma unroll
      for (int i = 0; i < kOwnBoxes; ++i) {
        const int box = blockIdx.x % P::kCluster * kOwnBoxes + i;
        const int column = task.first_column + box * kBoxColumns;
        cuda::load_box<P::kCluster>(stage() + P::kLeftBytes + box * kBoxBytes, b, kAcross ? column : l,
                                    kAcross ? l : column, task.item, landed);
      }
    }
  }

  __device__ void multiply(Sum<T> (&sums)[P::kColumns / 2], int group, const Task& task) {
    const int steps = ceil_div(task.depth, kDepth<T>);
    int previous = 0;
    wgmma::pin(sums);
#pragma unroll 1
    for (int step = 0; step < steps; ++step, turn_.advance()) {
      const unsigned a = stage() + group * wgmma::kRows * wgmma::kRowBytes;
      const unsigned b = stage() + P::kLeftBytes;
      ring_.await(turn_);
      wgmma::begin();
#pragma unroll
      for (int i = 0; i < wgmma::kRowBytes / wgmma::kStepBytes; ++i) {
        wgmma::multiply<T, kAcross ? wgmma::Along::across : wgmma::Along::depth>(
            sums, wgmma::describe_along(a, i),
            kAcross ? wgmma::describe_across(b, kBoxBytes, i) : wgmma::describe_along(b, i),
            step > 0 || i > 0);
      }
      wgmma::commit();
      // This stage's products keep the tensor cores busy while the last stage is handed back.
      wgmma::wait<1>();
      if (step > 0) ring_.release(previous);
      previous = turn_.stage;
    }
    wgmma::wait<0>();
    wgmma::pin(sums);
    ring_.release(previous);
  }

 private:
  static constexpr bool kAcross = sizeof(T) == 2;
  static constexpr int kBoxBytes = kBoxColumns * wgmma::kRowBytes;

  __device__ unsigned stage() const { return stages_ + turn_.stage * P::kStageBytes; }

  Ring& ring_;
  const unsigned stages_;
  cuda::Turn<P::kStages> turn_;
};

template <class P, class S, int kCount>
__device__ void write(const S (&sums)[kCount], Patch<S>& patch, S* c, const Sizes& sizes, const Task& task) {
  const int own = threadIdx.x % 4 * 2;
  const int width = sizes.n - task.first_column;
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    const Index top = task.first_row + threadIdx.x / 32 * 16 + 8 * h;
    const auto pair = [&](int j) { return Vector<S, 2>{sums[j / 2 + 2 * h], sums[j / 2 + 2 * h + 1]}; };
    if (top >= sizes.m) return;
    if (P::kPatches && Patch<S>::needed_for(sizes)) {
#pragma unroll
      for (int left = 0; left < 2 * kCount; left += patch.kColumns) {
        if (left >= width) break;
#pragma unroll
        for (int j = 0; j < patch.kColumns; j += 8) patch.put(j + own, pair(left + j));
        patch.write(c, sizes, top, task.first_column + left);
      }
    } else {
      // Neighbouring lanes swap pairs, so that each has four entries in a row. That halves the requests to
      // L2.
      const Index row = top + threadIdx.x % 32 / 4;
      const bool odd = threadIdx.x % 2 == 1;
      const int first = odd ? own + 6 : own;
      S* const to = c + row * sizes.n + task.first_column + first;
#pragma unroll
      for (int j = 0; j < 2 * kCount; j += 16) {
        Vector<S, 4> four;
#pragma unroll
        for (int e = 0; e < 2; ++e) {
          const S swapped = __shfl_xor_sync(~0U, odd ? pair(j).at[e] : pair(j + 8).at[e], 1);
          four.at[e] = odd ? swapped : pair(j).at[e];
          four.at[e + 2] = odd ? pair(j + 8).at[e] : swapped;
        }
        if (row < sizes.m && j + first < width) *reinterpret_cast<Vector<S, 4>*>(to + j) = four;
      }
    }
  }
}
#endif

template <class T, class P>
__global__ void __launch_bounds__(P::kThreads, P::kBlocksAtOnce)
    multiply_with_groups(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                         Sum<T>* c, const Cuts cuts) {
#if FAIRSPEED_WGMMA
  extern __shared__ uint4 shared[];
  __shared__ typename Pipeline<T, P>::Ring ring;
  __shared__ Patch<Sum<T>> patches[P::kMultiplying / 32];
  if (threadIdx.x == 0) ring.start(P::kMultiplying / 32);
  cuda::publish_barriers<P::kCluster>();

  Pipeline<T, P> pipeline(ring, wgmma::aligned(cuda::shared_address(shared)));
  const auto for_each_task = [&](auto work) {
    const unsigned tasks = cuts.tasks();
    for (unsigned number = blockIdx.x / P::kCluster; number < tasks; number += gridDim.x / P::kCluster) {
      Task task = cuts.task(number);
      task.first_row += blockIdx.x % P::kCluster * P::kRows;
      work(task);
    }
  };
  if (const int group = wgmma::own_group(); group < P::kRows / wgmma::kRows) {
    Sum<T> sums[P::kColumns / 2] = {};
    for_each_task([&](const Task& task) {
      pipeline.multiply(sums, group, task);
      write<P>(sums, patches[threadIdx.x / 32], c + task.output, cuts.sizes, task);
    });
  } else if (threadIdx.x == P::kMultiplying) {
    for_each_task([&](const Task& task) { pipeline.load(a, b, task); });
  }
  // A block's barriers must outlive the other's arrivals at them.
  if (P::kCluster > 1) cuda::sync_cluster();
#endif
}

template <class T, class P>
class Launcher {
 public:
  Launcher(Context& context, const Cuts& cuts, int resident)
      : cuts_(cuts),
        left_(context, cuts.sizes.batch, cuts.sizes.m, cuts.sizes.k, sizeof(T)),
        right_(right_for(context, cuts.sizes)),
        clusters_(resident * cuda::attribute(cudaDevAttrMultiProcessorCount) / P::kCluster) {
    if constexpr (P::kCluster > 1) {
      const cudaLaunchConfig_t all = configure(nullptr);
      cuda::check(cudaOccupancyMaxActiveClusters(&clusters_, multiply_with_groups<T, P>, &all),
                  "cudaOccupancyMaxActiveClusters");
    }
    clusters_ = std::clamp<Index>(clusters_, 1, cuts.tasks());
  }

  void operator()(const Product<T>& p, cudaStream_t stream) {
    const CUtensorMap a = cuda::map_boxes(left_.pad(p.a, stream), P::kRows);
    const CUtensorMap b = cuda::map_boxes(prepare(right_, p.b, stream), kBoxColumns);
    const cudaLaunchConfig_t config = configure(stream);
    cuda::check(cudaLaunchKernelEx(&config, multiply_with_groups<T, P>, a, b, p.c, cuts_),
                "cudaLaunchKernelEx");
  }

 private:
  using Right = std::conditional_t<sizeof(T) == 1, Transposer, cuda::Padder>;

  static Right right_for(Context& context, const Sizes& sizes) {
    if constexpr (sizeof(T) == 1) {
      return {context, sizes};
    } else {
      return {context, sizes.batch, sizes.k, sizes.n, sizeof(T)};
    }
  }
  static cuda::Padded prepare(const Right& right, const T* b, cudaStream_t stream) {
    if constexpr (sizeof(T) == 1) {
      return right.transpose(b, stream);
    } else {
      return right.pad(b, stream);
    }
  }

  cudaLaunchConfig_t configure(cudaStream_t stream) {
    cluster_.id = cudaLaunchAttributeClusterDimension;
    cluster_.val.clusterDim = {P::kCluster, 1, 1};
    return {dim3(clusters_ * P::kCluster),
            dim3(P::kThreads),
            P::kSharedBytes,
            stream,
            &cluster_,
            P::kCluster > 1};
  }

  Cuts cuts_;
  cuda::Padder left_;
  Right right_;
  int clusters_;
  cudaLaunchAttribute cluster_{};
};

template <class T, class P>
Method<T> with_tiling(const Sizes& sizes, StepCycles step) {
  if (!P::kPatches && Patch<Sum<T>>::needed_for(sizes)) return {.cycles = INFINITY};
  const int resident = cuda::prepare_kernel(multiply_with_groups<T, P>, P::kThreads, P::kSharedBytes);
  const auto [cuts, cycles] =
      cut(sizes, {P::kCluster * P::kRows, P::kColumns, kDepth<T>, step, resident, P::kCluster}, sizeof(T));
  const double transposing = sizeof(T) == 1 ? copying_cycles(sizes.batch * sizes.k * sizes.n) : 0;
  return {cuts, cycles + padding_cycles(sizes, sizeof(T)) + transposing,
          [resident, cuts = cuts](Context& context) { return Launcher<T, P>(context, cuts, resident); }};
}

}  // namespace

template <class T>
Method<T> with_wgmma(const Sizes& sizes) {
  return cheapest({with_tiling<T, Large>(sizes, {820, 850}), with_tiling<T, Medium>(sizes, {400, 500}),
                   with_tiling<T, Small>(sizes, {340, 340})});
}

template Method<BFloat16> with_wgmma(const Sizes&);
template Method<Float16> with_wgmma(const Sizes&);
template Method<std::int8_t> with_wgmma(const Sizes&);

}  // namespace fairspeed::gemm
