// Reading the bytes is the limit, provided that a warp's 32 additions take one step of shared memory.
//
// So a block keeps 32 copies of the table, one for each lane, interleaved so that a lane has a bank to
// itself. No data can then cause a conflict, and one value is as fast as any other. The grid is resident,
// reads 16 bytes a thread with several loads in flight, and merges values into bins once, at the end.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/histogram/histogram.hpp"

namespace fairspeed::histogram {
namespace {

constexpr int kLanes = 32;
/// Each block clears and merges a table, so the fewer there are, the better.
constexpr int kThreads = 1024;
/// In flight for each thread, which together cover the latency of memory.
constexpr int kLoads = 4;
static_assert(kThreads >= kValues, "a thread merges each value");
static_assert(Histogram::kMostBytes / kLanes < Index{1} << 32, "a lane's counter must not overflow");

__device__ void count_word(unsigned word, unsigned* column) {
#pragma unroll
  for (int i = 0; i < 4; ++i) atomicAdd(column + __byte_perm(word, 0, 0x4440 + i) * kLanes, 1);
}

__device__ void count_chunk(uint4 chunk, unsigned* column) {
  for (const unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) count_word(word, column);
}

__global__ __launch_bounds__(kThreads) void count(const std::uint8_t* bytes, Index n, int bins,
                                                  unsigned long long* counts) {
  __shared__ unsigned table[kValues * kLanes];
  for (int i = threadIdx.x; i < kValues * kLanes; i += kThreads) table[i] = 0;
  __syncthreads();

  unsigned* column = table + threadIdx.x % kLanes;
  const Index head = std::min<Index>(-reinterpret_cast<std::uintptr_t>(bytes) % sizeof(uint4), n);
  const auto* chunks = reinterpret_cast<const uint4*>(bytes + head);
  const Index size = (n - head) / sizeof(uint4);
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  const Index stride = Index{gridDim.x} * kThreads;
  Index i = thread;
  for (; i + (kLoads - 1) * stride < size; i += kLoads * stride) {
    uint4 loaded[kLoads];
#pragma unroll
    for (int load = 0; load < kLoads; ++load) loaded[load] = __ldcs(chunks + i + load * stride);
#pragma unroll
    for (const uint4 chunk : loaded) count_chunk(chunk, column);
  }
  for (; i < size; i += stride) count_chunk(__ldcs(chunks + i), column);
  const Index tail = head + size * sizeof(uint4);
  if (thread < head) atomicAdd(column + bytes[thread] * kLanes, 1);
  if (tail + thread < n) atomicAdd(column + bytes[tail + thread] * kLanes, 1);
  __syncthreads();

  const int value = threadIdx.x;
  if (value >= kValues) return;
  unsigned long long sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += table[value * kLanes + (value + lane) % kLanes];
  // Additions to one address queue up, so a warp first gathers each bin in the lane of its first value.
  const int bin = bin_of(value, bins);
  for (int distance = 1; distance < kLanes; distance *= 2) {
    const unsigned long long later = __shfl_down_sync(0xffffffff, sum, distance);
    if (value % kLanes + distance < kLanes && bin_of(value + distance, bins) == bin) sum += later;
  }
  if (sum != 0 && (value % kLanes == 0 || bin_of(value - 1, bins) != bin)) atomicAdd(&counts[bin], sum);
}

class Tuned {
 public:
  Tuned(const Histogram& problem, const Histogram::Buffers& /*constants*/, Context& /*context*/) {
    int resident = 0;
    cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, count, kThreads, 0),
                "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
    blocks_ = std::min<Index>(resident * cuda::attribute(cudaDevAttrMultiProcessorCount),
                              ceil_div(problem.n, kThreads * kLoads * sizeof(uint4)));
  }

  void run(const Histogram& problem, const Histogram::Buffers& buffers, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    cuda::check(cudaMemsetAsync(buffers.counts.data(), 0, buffers.counts.view().bytes(), stream),
                "cudaMemsetAsync");
    count<<<blocks_, kThreads, 0, stream>>>(buffers.bytes.data(), problem.n, problem.bins,
                                            reinterpret_cast<unsigned long long*>(buffers.counts.data()));
  }

 private:
  Index blocks_;
};

FAIRSPEED_CONTENDER(Histogram, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::histogram
