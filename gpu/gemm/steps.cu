// The stages between the textbook kernel and the tuned one. Each raises the multiply-adds that one load
// feeds: first a block shares slabs of A and B, and then each thread keeps a square of sums in registers.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

/// Threads along a block's side, and the depth of a slab.
constexpr int kThreads = 16;

template <class T, int kHeld>
__global__ void __launch_bounds__(kThreads* kThreads) multiply_squares(const Product<T> all) {
  constexpr int kSide = kThreads * kHeld;
  __shared__ T a[kSide][kThreads];
  __shared__ T b[kThreads][kSide];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const unsigned across = ceil_div(all.n, kSide);
  const unsigned each = ceil_div(all.m, kSide) * across;
  const Product<T> p = all.item(blockIdx.x / each);
  const Index row = Index{blockIdx.x % each / across} * kSide + y;
  const Index column = Index{blockIdx.x % across} * kSide + x;
  T sums[kHeld][kHeld] = {};
  for (Index start = 0; start < p.k; start += kThreads) {
#pragma unroll
    for (int i = 0; i < kSide; i += kThreads) {
      a[y + i][x] = row + i < p.m && start + x < p.k ? p.a[(row + i) * p.k + start + x] : 0;
      b[y][x + i] = start + y < p.k && column + i < p.n ? p.b[(start + y) * p.n + column + i] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int l = 0; l < kThreads; ++l) {
#pragma unroll
      for (int i = 0; i < kHeld; ++i) {
#pragma unroll
        for (int j = 0; j < kHeld; ++j) sums[i][j] += a[y + i * kThreads][l] * b[l][x + j * kThreads];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kSide; i += kThreads) {
#pragma unroll
    for (int j = 0; j < kSide; j += kThreads) {
      if (row + i < p.m && column + j < p.n)
        p.c[(row + i) * p.n + column + j] = sums[i / kThreads][j / kThreads];
    }
  }
}

template <int kHeld>
void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) {
  problem.with_product<Reals>(buffers, [&]<class T>(const Product<T>& p) {
    const Index blocks = p.batch * ceil_div(p.m, kThreads * kHeld) * ceil_div(p.n, kThreads * kHeld);
    multiply_squares<T, kHeld><<<blocks, dim3(kThreads, kThreads), 0, cuda::stream(context)>>>(p);
  });
}

FAIRSPEED_CONTENDER(Gemm, "cuda/step1-shared", Tier::step, run<1>, {.types = Reals::all()});
FAIRSPEED_CONTENDER(Gemm, "cuda/step2-registers", Tier::step, run<4>, {.types = Reals::all()});

}  // namespace
}  // namespace fairspeed::gemm
