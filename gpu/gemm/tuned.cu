// Picks a kernel for the type and the shape. Where C has too few tiles to fill the card, k is cut into parts,
// whose sums a second kernel adds in a fixed order.
#include "common/core/typed_contender.hpp"
#include "gpu/gemm/tasks.cuh"
#include "gpu/runtime/cuda_kernels.hpp"
#include "workloads/gemm/gemm.hpp"
#include "workloads/gemm/kernels/widen.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kThreads = 256;
/// A product with no more rows or columns than this would leave most of a square tile empty.
constexpr Index kThinSide = 16;

/// From sm_90 on, a kernel that adds the parts is started while the one that makes them winds down.
__device__ void wait_for_parts() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

/// A block adds 32 entries. Its warps take turns over the parts.
template <class S>
__global__ void add_parts(const S* copies, S* c, Index entries, int parts) {
  __shared__ S sums[32][32];
  const Index entry = Index{blockIdx.x} * 32 + threadIdx.x;
  S sum = 0;
  wait_for_parts();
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
  wait_for_parts();
  if (entry >= entries) return;
  S sum = 0;
#pragma unroll 8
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
  const double widening = copying_cycles(sizes.batch * sizes.m * sizes.k * sizeof(float)) +
                          copying_cycles(sizes.batch * sizes.k * sizes.n * sizeof(float));
  return {wide.cuts, wide.cycles + widening, [=](Context& context) -> Method<BFloat16>::Launch {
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
Method<T> with_tiles(const Sizes& sizes, Context& context) {
  if constexpr (std::is_floating_point_v<T>) {
    return with_slabs<T>(sizes);
  } else {
    if constexpr (std::is_same_v<T, BFloat16>) {
      if (cuda::compiled_architecture() < 80) return with_widening(sizes);
    }
    if (sizes.m <= kThinSide || !cuda::compiled_for_wgmma(context)) return with_mma<T>(sizes);
    return cheapest({with_wgmma<T>(sizes), with_mma<T>(sizes)});
  }
}

template <class T>
Method<T> choose(const Sizes& sizes, Context& context) {
  // A k of just that depth is a whole step of the other kernels.
  const bool thin = std::min(sizes.m, sizes.n) <= kThinSide;
  if (sizes.k < kShallowDepth || (sizes.k == kShallowDepth && thin)) return with_shallow<T>(sizes);
  if (sizes.n == 1) return with_streams<T>(sizes);
  return cheapest({with_streams<T>(sizes), with_columns<T>(sizes), with_tiles<T>(sizes, context)});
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
    const bool few = parts_ < 4 * kPartsPerWarp;
    cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch{
        .gridDim = dim3(ceil_div(entries, few ? kThreads : 32)),
        .blockDim = few ? dim3(kThreads) : dim3(32, std::min(parts_ / kPartsPerWarp, 32)),
        .stream = stream,
        .attrs = &overlap,
        .numAttrs = overlaps_ ? 1U : 0U};
    cuda::check(
        cudaLaunchKernelEx(&launch, few ? add_few_parts<Sum<T>> : add_parts<Sum<T>>, p.c, c, entries, parts_),
        "cudaLaunchKernelEx");
  }

 private:
  bool overlaps_ = cuda::compiled_architecture() >= 90;
  int parts_;
  typename Method<T>::Launch launch_;
  Scratch<Sum<T>> copies_;
};

FAIRSPEED_CONTENDER(Gemm, "cuda/tuned", Tier::tuned, for_types<Tuned, Gemm::Elements>);

}  // namespace
}  // namespace fairspeed::gemm
