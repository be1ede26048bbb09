// Picks a kernel for the type and the shape. Where C has too few tiles to fill the card, k is cut into parts,
// whose sums a second kernel adds in a fixed order.
#include <cmath>

#include "common/core/typed_contender.hpp"
#include "gpu/gemm/tasks.cuh"
#include "gpu/runtime/cuda_kernels.hpp"
#include "workloads/gemm/gemm.hpp"
#include "workloads/gemm/kernels/widen.hpp"

namespace fairspeed::gemm {
namespace {

/// From the start of a block to its first product, and from its last product to its end.
constexpr double kRampCycles = 2500;
constexpr double kLaunchCycles = 4000;
/// That a multiprocessor writes to L2, or reads back.
constexpr double kBytesPerCycle = 20;
/// The tiles in flight span about this many rows.
constexpr int kBandRows = 2048;
constexpr int kThreads = 256;
/// For i8, wgmma needs B transposed, which a thinner A or a smaller product does not repay.
constexpr Index kRowsWorthTransposing = 512;
constexpr double kWorkWorthTransposing = 4e9;

/// A block adds 32 entries. Its warps take turns over the parts.
template <class S>
__global__ void add_parts(const S* copies, S* c, Index entries, int parts) {
  __shared__ S sums[32][32];
  const Index entry = Index{blockIdx.x} * 32 + threadIdx.x;
  S sum = 0;
  if (entry < entries) {
#pragma unroll 4
    for (int part = threadIdx.y; part < parts; part += blockDim.y) sum += copies[part * entries + entry];
  }
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0 || entry >= entries) return;
  for (unsigned warp = 1; warp < blockDim.y; ++warp) sum += sums[warp][threadIdx.x];
  c[entry] = sum;
}

/// The same for few parts, with a thread for each entry.
template <class S>
__global__ void add_few_parts(const S* copies, S* c, Index entries, int parts) {
  const Index entry = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (entry >= entries) return;
  S sum = 0;
#pragma unroll 4
  for (int part = 0; part < parts; ++part) sum += copies[part * entries + entry];
  c[entry] = sum;
}

__global__ void widen_all(const BFloat16* from, float* to, Index count) {
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (i < count) to[i] = widen(from[i]);
}

/// For cards whose tensor cores lack bf16.
Method<BFloat16> with_widening(const Sizes& sizes) {
  const Method<float> wide = with_slabs<float>(sizes);
  return {wide.cuts, wide.cycles, [=](Context& context) -> Method<BFloat16>::Launch {
            const auto a = context.allocate<float>(sizes.batch * sizes.m * sizes.k);
            const auto b = context.allocate<float>(sizes.batch * sizes.k * sizes.n);
            return [=, launch = wide.set_up(context)](const Product<BFloat16>& p, cudaStream_t stream) {
              widen_all<<<ceil_div(a.size(), kThreads), kThreads, 0, stream>>>(p.a, a.data(), a.size());
              widen_all<<<ceil_div(b.size(), kThreads), kThreads, 0, stream>>>(p.b, b.data(), b.size());
              launch({p.m, p.n, p.k, a.data(), b.data(), p.c, p.batch}, stream);
            };
          }};
}

template <class T>
Method<T> choose(const Sizes& sizes, Context& context) {
  if (suits_streams(sizes)) return with_streams<T>(sizes);
  if constexpr (std::is_floating_point_v<T>) {
    return with_slabs<T>(sizes);
  } else {
    if constexpr (std::is_same_v<T, BFloat16>) {
      if (cuda::compiled_architecture() < 80) return with_widening(sizes);
    }
    const double work = 1.0 * sizes.batch * sizes.m * sizes.n * sizes.k;
    const bool repays = sizeof(T) == 2 || (sizes.m >= kRowsWorthTransposing && work >= kWorkWorthTransposing);
    return repays && cuda::compiled_for_wgmma(context) ? with_wgmma<T>(sizes) : with_mma<T>(sizes);
  }
}

template <class T>
class Tuned {
 public:
  Tuned(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context) {
    const Method<T> method = choose<T>(problem.sizes(), context);
    parts_ = method.cuts.parts;
    launch_ = method.set_up(context);
    if (parts_ > 1) copies_ = context.allocate<Sum<T>>(parts_ * problem.batch * problem.m * problem.n);
  }

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) const {
    constexpr int kPartsPerWarp = 8;
    cudaStream_t stream = cuda::stream(context);
    Product<T> p = problem.product<T>(buffers);
    if (parts_ == 1) return launch_(p, stream);
    Sum<T>* const c = std::exchange(p.c, copies_.data());
    launch_(p, stream);
    const Index entries = p.batch * p.m * p.n;
    if (parts_ < 4 * kPartsPerWarp) {
      add_few_parts<<<ceil_div(entries, kThreads), kThreads, 0, stream>>>(p.c, c, entries, parts_);
    } else {
      const dim3 threads(32, std::min(parts_ / kPartsPerWarp, 32));
      add_parts<<<ceil_div(entries, 32), threads, 0, stream>>>(p.c, c, entries, parts_);
    }
  }

 private:
  int parts_;
  typename Method<T>::Launch launch_;
  Scratch<Sum<T>> copies_;
};

FAIRSPEED_CONTENDER(Gemm, "cuda/tuned", Tier::tuned, for_types<Tuned, Gemm::Elements>);

}  // namespace

PricedCuts cut(const Sizes& sizes, const Costs& costs, int sum_bytes) {
  const int multiprocessors = cuda::attribute(cudaDevAttrMultiProcessorCount);
  const Index places = std::max(multiprocessors / costs.cluster, 1);
  Cuts cuts{.sizes = sizes,
            .tile_rows = costs.tile_rows,
            .tile_columns = costs.tile_columns,
            .down = static_cast<unsigned>(ceil_div(sizes.m, costs.tile_rows)),
            .across = static_cast<unsigned>(ceil_div(sizes.n, costs.tile_columns))};
  cuts.band = std::min<Index>(cuts.down, ceil_div(kBandRows, costs.tile_rows));
  const Index tiles = sizes.batch * cuts.down * cuts.across;
  const Index all_steps = ceil_div(sizes.k, costs.step_depth);
  const double writing = 1.0 * std::min<Index>(sizes.m, costs.tile_rows) *
                         std::min<Index>(sizes.n, costs.tile_columns) * sum_bytes / kBytesPerCycle /
                         costs.cluster;
  const Index most_parts = std::min(all_steps, ceil_div(2 * places * costs.resident, tiles));
  PricedCuts best{cuts, INFINITY};
  for (Index wanted = 1; wanted <= most_parts; ++wanted) {
    const Index steps = ceil_div(all_steps, wanted);
    cuts.part_depth = steps * costs.step_depth;
    cuts.parts = ceil_div(all_steps, steps);
    const double busy = ceil_div(cuts.tasks(), places) * (steps * costs.step + writing);
    const double waiting =
        ceil_div(cuts.tasks(), places * costs.resident) * (steps * costs.lone_step + kRampCycles);
    const double adding = kLaunchCycles + cuts.tasks() * writing / places;
    const double cycles = std::max(busy + kRampCycles, waiting) + (cuts.parts > 1 ? adding : 0);
    if (cycles < best.cycles) best = {cuts, cycles};
  }
  return best;
}

}  // namespace fairspeed::gemm
