// A sum is limited by the bytes in flight from memory, so each thread asks for several 16-byte vectors before
// it adds any. Blocks are short and start in order, which keeps the whole card on neighbouring pages of
// memory and lets the faster multiprocessors take more.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/grid_sum.cuh"
#include "gpu/reduce/notice.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/wide.cuh"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

constexpr int kThreads = 1024;
constexpr int kInFlight = 4;  ///< Vectors for each thread.

template <class T>
constexpr Index kTile = kThreads * kInFlight * cuda::Wide<T>::kCount;

/// This thread's share of the sum.
template <class T>
__device__ T add_tile(const T* __restrict__ x, Index count) {
  using Vector = cuda::Wide<T>;
  T sum = 0;
  if (count < kTile<T>) {
#pragma unroll 8
    for (int i = threadIdx.x; i < count; i += kThreads) sum += x[i];
    return sum;
  }
  Vector read[kInFlight];
#pragma unroll
  for (int i = 0; i < kInFlight; ++i)
    read[i] = cuda::load_once(reinterpret_cast<const Vector*>(x) + i * kThreads + threadIdx.x);
#pragma unroll
  for (int e = 0; e < Vector::kCount; ++e) {
    T column = read[0].at[e];
#pragma unroll
    for (int i = 1; i < kInFlight; ++i) column += read[i].at[e];
    sum += column;
  }
  return sum;
}

template <class T>
__global__ void __launch_bounds__(kThreads, cuda::kResidentThreads / kThreads)
    add_tiles(const T* __restrict__ x, Index n, Notice* notices, std::uint32_t stamp, T* result) {
  const Index first = blockIdx.x * kTile<T>;
  grid_sum<kThreads, Total<T>>(add_tile(x + first, n - first), notices, stamp, result);
}

template <class T>
class Tuned {
 public:
  Tuned(const Reduce& problem, const Reduce::Buffers& /*constants*/, Context& context)
      : notices_(ceil_div(problem.n, kTile<T>), context) {}

  void run(const Reduce& problem, const Reduce::Buffers& buffers, Context& context) {
    add_tiles<T><<<notices_.size(), kThreads, 0, cuda::stream(context)>>>(
        buffers.x.as<T>().data(), problem.n, notices_.data(), notices_.next_stamp(),
        buffers.sum.as<T>().data());
  }

 private:
  Notices notices_;
};

FAIRSPEED_CONTENDER(Reduce, "cuda/tuned", Tier::tuned, for_types<Tuned, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
