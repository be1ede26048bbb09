// SAXPY is limited by memory, which does best when the whole card works on a few neighbouring pages of it. So
// blocks are short and start in order, and few run at once. They prefetch for later blocks, which keeps
// enough bytes in flight to cover the latency.
#include <algorithm>
#include <cmath>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/prefetch.cuh"
#include "workloads/saxpy/saxpy.hpp"

namespace fairspeed::saxpy {
namespace {

constexpr int kThreads = 256;
constexpr int kVectors = 2;  ///< Of each array, for each thread.
constexpr int kTile = kThreads * kVectors * 4;
constexpr int kLeastResident = 2;
/// The bytes a second that one resident block keeps up with.
constexpr double kBlockBandwidth = 12e9;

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

/// Blocks on a multiprocessor.
int resident_blocks() {
  const double transfers = 2e3 * cuda::attribute(cudaDevAttrMemoryClockRate);
  const double bandwidth = transfers * cuda::attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  const double blocks = bandwidth / kBlockBandwidth / cuda::attribute(cudaDevAttrMultiProcessorCount);
  return std::max<int>(kLeastResident, std::lround(blocks));
}

class Tuned {
 public:
  Tuned(const Saxpy& problem, const Saxpy::Buffers& /*constants*/, Context& /*context*/) {
    const int resident = resident_blocks();
    ahead_ = round_up(cuda::prefetch_bytes() / 2 * resident / kLeastResident / sizeof(float), kTile);
    if (problem.n <= 4 * ahead_) return;
    shared_bytes_ = cuda::attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / (resident + 1) + 1024;
    cuda::allow_shared_bytes(add_vectors, shared_bytes_);
  }

  void run(const Saxpy& problem, const Saxpy::Buffers& buffers, Context& context) const {
    add_vectors<<<ceil_div(problem.n, kTile), kThreads, shared_bytes_, cuda::stream(context)>>>(
        problem.n, Saxpy::a, buffers.x.data(), buffers.y.data(), ahead_);
  }

 private:
  Index ahead_;
  int shared_bytes_ = 0;  ///< Never used, but it keeps further blocks off a multiprocessor.
};

FAIRSPEED_CONTENDER(Saxpy, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::saxpy
