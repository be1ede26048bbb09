// The textbook's three phases: each block scans its share in shared memory (Kogge and Stone), the blocks'
// totals are scanned in the same way, and each block adds the total before it.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/scan/scan.hpp"

namespace fairspeed::scan {
namespace {

constexpr int kThreads = 256;

/// `x` may be `sums`.
template <class T>
__global__ void scan_blocks(const T* x, Index n, T* sums, T* totals) {
  __shared__ T shared[kThreads];
  const Index i = Index{blockIdx.x} * kThreads + threadIdx.x;
  T sum = i < n ? x[i] : 0;
  for (int distance = 1; distance < kThreads; distance *= 2) {
    shared[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= distance) sum += shared[threadIdx.x - distance];
    __syncthreads();
  }
  if (i < n) sums[i] = sum;
  if (threadIdx.x == kThreads - 1) totals[blockIdx.x] = sum;
}

template <class T>
__global__ void add_totals(const T* totals, Index n, T* sums) {
  const Index i = (Index{blockIdx.x} + 1) * kThreads + threadIdx.x;
  if (i < n) sums[i] += totals[blockIdx.x];
}

template <class T>
void scan(const T* x, Index n, T* sums, T* totals, cudaStream_t stream) {
  const Index blocks = ceil_div(n, kThreads);
  scan_blocks<<<blocks, kThreads, 0, stream>>>(x, n, sums, totals);
  if (blocks == 1) return;
  scan(totals, blocks, totals, totals + blocks, stream);
  add_totals<<<blocks - 1, kThreads, 0, stream>>>(totals, n, sums);
}

template <class T>
class Naive {
 public:
  Naive(const Scan& problem, const Scan::Buffers& /*constants*/, Context& context)
      : totals_(context.allocate<T>(2 * ceil_div(problem.n, kThreads))) {}

  void run(const Scan& problem, const Scan::Buffers& buffers, Context& context) const {
    scan(buffers.x.as<T>().data(), problem.n, buffers.sums.as<T>().data(), totals_.data(),
         cuda::stream(context));
  }

 private:
  Scratch<T> totals_;  ///< Those of every level, one after another.
};

FAIRSPEED_CONTENDER(Scan, "cuda/naive", Tier::naive, for_types<Naive, Scan::Elements>);

}  // namespace
}  // namespace fairspeed::scan
