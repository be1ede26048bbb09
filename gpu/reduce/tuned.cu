// A sum is limited by the bytes in flight from memory, so each thread asks for several 16-byte vectors before
// it adds any. The blocks take tiles in turn, which keeps the whole card on neighbouring pages of memory, and
// the last block to finish adds up the others, which saves a second launch.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/grid_sum.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/wide.cuh"
#include "workloads/reduce/reduce.hpp"

namespace fairspeed::reduce {
namespace {

constexpr int kThreads = 512;
constexpr int kInFlight = 4;  ///< Vectors for each thread.
/// More blocks than fit at once let the faster multiprocessors take more of the work.
constexpr int kWaves = 4;

template <class T>
constexpr Index kTile = kThreads * kInFlight * cuda::Wide<T>::kCount;

template <class T>
__global__ void __launch_bounds__(kThreads)
    add_tiles(const T* __restrict__ x, Index n, const GridSum<Total<T>> grid, T* result) {
  using Vector = cuda::Wide<T>;
  Vector sums{};
  Index first = blockIdx.x * kTile<T>;
  for (; first + kTile<T> <= n; first += gridDim.x * kTile<T>) {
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
  // Only the block whose turn it is has a short tile left.
#pragma unroll 4
  for (Index i = first + threadIdx.x; i < n; i += kThreads) sums.at[0] += x[i];
#pragma unroll
  for (int e = 1; e < Vector::kCount; ++e) sums.at[0] += sums.at[e];
  grid.template add<kThreads>(sums.at[0], result);
}

template <class T>
class Tuned {
 public:
  Tuned(const Reduce& problem, const Reduce::Buffers& /*constants*/, Context& context)
      : grid_(add_tiles<T>, kThreads, ceil_div(problem.n, kTile<T>), kWaves, context) {}

  void run(const Reduce& problem, const Reduce::Buffers& buffers, Context& context) const {
    add_tiles<T><<<grid_.blocks(), kThreads, 0, cuda::stream(context)>>>(
        buffers.x.as<T>().data(), problem.n, grid_.view(), buffers.sum.as<T>().data());
  }

 private:
  GridSumMemory<Total<T>> grid_;
};

FAIRSPEED_CONTENDER(Reduce, "cuda/tuned", Tier::tuned, for_types<Tuned, Reduce::Elements>);

}  // namespace
}  // namespace fairspeed::reduce
