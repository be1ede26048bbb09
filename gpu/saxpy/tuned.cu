// SAXPY is limited by memory, which does best when the whole card works on a few neighbouring pages of it. So
// blocks are short and start in order, and few run at once. They prefetch for later blocks, which keeps
// enough bytes in flight to cover the latency.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/prefetch.cuh"
#include "gpu/runtime/streaming.hpp"
#include "workloads/saxpy/saxpy.hpp"

namespace fairspeed::saxpy {
namespace {

constexpr int kThreads = 256;
constexpr int kVectors = 2;  ///< Of each array, for each thread.
constexpr int kTile = kThreads * kVectors * 4;
/// Blocks on a multiprocessor, unless one alone keeps up with memory. That one moves this many bytes a cycle.
constexpr int kResident = 4;
constexpr double kLoneBytesPerCycle = 13;

__global__ void __launch_bounds__(kThreads)
    add_vectors(Index n, float a, const float* __restrict__ x, float* __restrict__ y, Index ahead) {
  const Index first = Index{blockIdx.x} * kTile;
  if (first + kTile > n) {
#pragma unroll 4
    for (Index i = first + threadIdx.x; i < n; i += kThreads) y[i] += a * x[i];
    return;
  }
  const auto* const from = reinterpret_cast<const float4*>(x + first) + threadIdx.x;
  auto* const to = reinterpret_cast<float4*>(y + first) + threadIdx.x;
  float4 xs[kVectors];
  float4 ys[kVectors];
#pragma unroll
  for (int i = 0; i < kVectors; ++i) xs[i] = from[i * kThreads], ys[i] = to[i * kThreads];
  if (first + ahead + kTile <= n) {
    cuda::prefetch(x + first + ahead, kTile);
    cuda::prefetch(y + first + ahead, kTile);
  }
#pragma unroll
  for (int i = 0; i < kVectors; ++i)
    to[i * kThreads] = {a * xs[i].x + ys[i].x, a * xs[i].y + ys[i].y, a * xs[i].z + ys[i].z,
                        a * xs[i].w + ys[i].w};
}

class Tuned {
 public:
  Tuned(const Saxpy& problem, const Saxpy::Buffers& /*constants*/, Context& /*context*/)
      : ahead_(round_up(cuda::prefetch_bytes() / 2 / sizeof(float), kTile)) {
    if (problem.n <= 4 * ahead_) return;
    const bool outgrows_l2 = problem.n * Index{sizeof(float)} > cuda::attribute(cudaDevAttrL2CacheSize);
    shared_bytes_ = cuda::shared_bytes_to_admit(
        outgrows_l2 && cuda::memory_bytes_per_cycle() <= kLoneBytesPerCycle ? 1 : kResident);
    cuda::allow_shared_bytes(add_vectors, cuda::shared_bytes_to_admit(1));
  }

  void run(const Saxpy& problem, const Saxpy::Buffers& buffers, Context& context) const {
    add_vectors<<<ceil_div(problem.n, kTile), kThreads, shared_bytes_, cuda::stream(context)>>>(
        problem.n, Saxpy::a, buffers.x.data(), buffers.y.data(), ahead_);
  }

 private:
  Index ahead_;
  int shared_bytes_ = 0;
};

FAIRSPEED_CONTENDER(Saxpy, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::saxpy
