// A sum is limited by the bytes in flight from memory, so each thread asks for several 16-byte vectors before
// it adds any. Blocks are short and start in order, which keeps the whole card on neighbouring pages of
// memory and lets the faster multiprocessors take more. One last block adds up the others' sums as they come.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/grid_sum.cuh"
#include "gpu/reduce/notice.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/wide.cuh"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

constexpr int kThreads = 512;
constexpr int kInFlight = 4;  ///< Vectors for each thread.
/// The last block keeps up with this many.
constexpr Index kMostBlocks = 8192;

template <class T>
constexpr Index kTile = kThreads * kInFlight * cuda::Wide<T>::kCount;

/// This thread's share of the sum.
template <class T>
__device__ T add_run(const T* __restrict__ x, Index count) {
  using Vector = cuda::Wide<T>;
  Vector sums{};
  Index first = 0;
  for (; first + kTile<T> <= count; first += kTile<T>) {
    Vector read[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      read[i] = reinterpret_cast<const Vector*>(x + first)[i * kThreads + threadIdx.x];
    }
#pragma unroll
    for (int e = 0; e < Vector::kCount; ++e) {
      T sum = read[0].at[e];
#pragma unroll
      for (int i = 1; i < kInFlight; ++i) sum += read[i].at[e];
      sums.at[e] += sum;
    }
  }
#pragma unroll 4
  for (Index i = first + threadIdx.x; i < count; i += kThreads) sums.at[0] += x[i];
#pragma unroll
  for (int e = 1; e < Vector::kCount; ++e) sums.at[0] += sums.at[e];
  return sums.at[0];
}

/// A block takes `length` elements. The last takes what is left, which may be none.
template <class T>
__global__ void __launch_bounds__(kThreads, 3) add_runs(const T* __restrict__ x, Index n, Index length,
                                                        Notice* notices, std::uint32_t stamp, T* result) {
  const Index first = blockIdx.x * length;
  grid_sum<kThreads, Total<T>>(add_run(x + first, min(length, n - first)), notices, stamp, result);
}

template <class T>
class Tuned {
 public:
  Tuned(const Reduce& problem, const Reduce::Buffers& /*constants*/, Context& context)
      : length_(round_up(ceil_div(problem.n, kMostBlocks), kTile<T>)),
        notices_(problem.n <= length_ ? 1 : ceil_div(problem.n, length_) + 1, context) {}

  void run(const Reduce& problem, const Reduce::Buffers& buffers, Context& context) {
    add_runs<T><<<notices_.size(), kThreads, 0, cuda::stream(context)>>>(
        buffers.x.as<T>().data(), problem.n, length_, notices_.data(), notices_.next_stamp(),
        buffers.sum.as<T>().data());
  }

 private:
  Index length_;
  Notices notices_;
};

FAIRSPEED_CONTENDER(Reduce, "cuda/tuned", Tier::tuned, for_types<Tuned, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
