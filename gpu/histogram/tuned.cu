// Reading the bytes is the limit, provided that a warp's 32 additions take one step of shared memory.
//
// So a block keeps 32 copies of the table, one for each lane, interleaved so that a lane has a bank to
// itself. No data can then cause a conflict, and one value is as fast as any other. The grid is resident, and
// merges values into bins once, at the end. Its blocks draw tickets for tiles, which keeps the whole card on
// neighbouring pages of memory and lets the faster multiprocessors take more.
#include <algorithm>
#include <cuda/atomic>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/histogram/histogram.hpp"

namespace fairspeed::histogram {
namespace {

constexpr int kLanes = 32;
constexpr int kThreads = 512;
/// On a multiprocessor, and for each thread. Their loads cover the latency of memory, and more would scatter
/// the card over more pages.
constexpr int kResidentBlocks = 2;
constexpr int kLoads = 4;
constexpr int kTile = kThreads * kLoads;  ///< In chunks of 16 bytes.
static_assert(kThreads >= kValues, "a thread merges each value");
static_assert(Histogram::kMostBytes / kLanes < Index{1} << 32, "a lane's counter must not overflow");

__device__ void count_word(unsigned word, unsigned* column) {
#pragma unroll
  for (int i = 0; i < 4; ++i) atomicAdd(column + __byte_perm(word, 0, 0x4440 + i) * kLanes, 1);
}

__device__ void count_chunk(uint4 chunk, unsigned* column) {
  for (const unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) count_word(word, column);
}

/// What the blocks of a launch tell each other.
struct Signals {
  unsigned tickets;  ///< A launch draws one for each tile, which brings this back to 0.
  unsigned cleared;  ///< The number of the last launch that has set the counts to 0.
};

/// A thread asks for its part of the next tile as it counts this one's.
__device__ void count_tiles(const uint4* chunks, unsigned tiles, unsigned* tickets, unsigned* column) {
  __shared__ unsigned coming[2];
  if (blockIdx.x >= tiles) return;
  const auto load = [&](Index tile, int i) {
    return __ldcs(chunks + tile * kTile + i * kThreads + threadIdx.x);
  };
  const auto draw = [&] { return gridDim.x + atomicInc(tickets, tiles - 1); };
  uint4 loaded[kLoads];
#pragma unroll
  for (int i = 0; i < kLoads; ++i) loaded[i] = load(blockIdx.x, i);
  unsigned drawn = threadIdx.x == 0 ? draw() : 0;
  for (unsigned turn = 0, next = 0; next < tiles; turn ^= 1) {
    if (threadIdx.x == 0) {
      coming[turn] = drawn;
      if (drawn < tiles) drawn = draw();
    }
    __syncthreads();
    next = coming[turn];
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      const uint4 chunk = loaded[i];
      if (next < tiles) loaded[i] = load(next, i);
      count_chunk(chunk, column);
    }
  }
}

/// The first block clears the counts, which spares a launch.
__global__ __launch_bounds__(kThreads, kResidentBlocks) void count(const std::uint8_t* bytes, Index n,
                                                                   int bins, unsigned long long* counts,
                                                                   Signals* signals, unsigned launch) {
  __shared__ unsigned table[kValues * kLanes];
  const ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device> cleared(signals->cleared);
  for (int i = threadIdx.x; i < kValues * kLanes; i += kThreads) table[i] = 0;
  if (blockIdx.x == 0 && threadIdx.x < bins) counts[threadIdx.x] = 0;
  __syncthreads();
  if (blockIdx.x == 0 && threadIdx.x == 0) cleared.store(launch, ::cuda::memory_order_release);

  unsigned* column = table + threadIdx.x % kLanes;
  const Index head = std::min<Index>(-reinterpret_cast<std::uintptr_t>(bytes) % sizeof(uint4), n);
  const auto* chunks = reinterpret_cast<const uint4*>(bytes + head);
  const Index size = (n - head) / sizeof(uint4);
  const Index tail = head + size * sizeof(uint4);
  const Index thread = Index{blockIdx.x} * kThreads + threadIdx.x;
  for (Index i = size / kTile * kTile + thread; i < size; i += gridDim.x * kThreads)
    count_chunk(chunks[i], column);
  if (thread < head) atomicAdd(column + bytes[thread] * kLanes, 1);
  if (tail + thread < n) atomicAdd(column + bytes[tail + thread] * kLanes, 1);
  count_tiles(chunks, size / kTile, &signals->tickets, column);
  while (threadIdx.x == 0 && cleared.load(::cuda::memory_order_acquire) != launch) continue;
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
  Tuned(const Histogram& problem, const Histogram::Buffers& /*constants*/, Context& context)
      : blocks_(std::min<Index>(kResidentBlocks * cuda::attribute(cudaDevAttrMultiProcessorCount),
                                ceil_div(problem.n, kTile * sizeof(uint4)))),
        signals_(context.allocate<Signals>(1)) {
    cuda::check(cudaMemsetAsync(signals_.data(), 0, sizeof(Signals), cuda::stream(context)),
                "cudaMemsetAsync");
  }

  void run(const Histogram& problem, const Histogram::Buffers& buffers, Context& context) {
    count<<<blocks_, kThreads, 0, cuda::stream(context)>>>(
        buffers.bytes.data(), problem.n, problem.bins,
        reinterpret_cast<unsigned long long*>(buffers.counts.data()), signals_.data(), ++launches_);
  }

 private:
  Index blocks_;
  Scratch<Signals> signals_;
  unsigned launches_ = 0;
};

FAIRSPEED_CONTENDER(Histogram, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::histogram
