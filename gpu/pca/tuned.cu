// With tanh the objective is limited by the special function unit, which would need a power and a reciprocal
// for each of twenty units. So the constants of tanh are folded into the weights, and five units share a
// reciprocal, which loads that unit and the ordinary ones about equally.
//
// A thread takes four examples at once, from a layout that set-up makes, so each read of a weight from shared
// memory serves four multiply-adds. The sum over the grid is part of the same launch.
#include "common/core/typed_contender.hpp"
#include "gpu/reduce/grid_sum.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/prefetch.cuh"
#include "gpu/runtime/special.cuh"
#include "gpu/runtime/wide.cuh"
#include "workloads/pca/kernels/folded.hpp"

namespace fairspeed::pca {
namespace {

/// A value for each of a thread's examples.
using Values = cuda::Wide<float>;

constexpr int kThreads = 128;
constexpr int kBlocksAtOnce = 4;  ///< On a multiprocessor; this caps the registers.
constexpr int kWaves = 4;
constexpr int kTilesAhead = 2;
/// With more coordinates, the tiles in flight already fill L2, and none is fetched ahead.
constexpr int kMostFetchedDim = 8;
constexpr int kTile = kThreads * Values::kCount;
/// Units that share a reciprocal.
constexpr int kSharing = 5;
/// From here on tanh is 1 in f32, and the product of `kSharing` such powers still has a reciprocal.
constexpr float kMostExponent = 25;

/// Replaces each `a` by 1 / (1 + 2^a).
__device__ void activate(Values (&units)[kHidden]) {
#pragma unroll
  for (int e = 0; e < Values::kCount; ++e) {
#pragma unroll
    for (int first = 0; first < kHidden; first += kSharing) {
      float own[kSharing];
      float product[kSharing];  // Of this denominator and those before it.
#pragma unroll
      for (int i = 0; i < kSharing; ++i) {
        own[i] = 1 + cuda::bare_exp2(fminf(units[first + i].at[e], kMostExponent));
        product[i] = i == 0 ? own[i] : product[i == 0 ? 0 : i - 1] * own[i];
      }
      float reciprocal = cuda::bare_reciprocal(product[kSharing - 1]);
#pragma unroll
      for (int i = kSharing - 1; i > 0; --i) {
        units[first + i].at[e] = reciprocal * product[i - 1];
        reciprocal *= own[i];
      }
      units[first].at[e] = reciprocal;
    }
  }
}

__device__ void start(const FoldedRow biases, Values (&units)[kHidden]) {
#pragma unroll
  for (int unit = 0; unit < kHidden; ++unit) {
#pragma unroll
    for (float& value : units[unit].at) value = biases.of_unit[unit];
  }
}

/// `input` is a copy, since through a reference the compiler reads it from memory one float at a time.
__device__ void spread(const FoldedRow row, const Values input, Values (&units)[kHidden]) {
#pragma unroll
  for (int unit = 0; unit < kHidden; ++unit) {
#pragma unroll
    for (int e = 0; e < Values::kCount; ++e) units[unit].at[e] += row.of_unit[unit] * input.at[e];
  }
}

__device__ Values gather(const FoldedRow row, const Values (&units)[kHidden]) {
  Values sum;
#pragma unroll
  for (int e = 0; e < Values::kCount; ++e) {
    sum.at[e] = row.bias;
#pragma unroll
    for (int unit = 0; unit < kHidden; ++unit) sum.at[e] += row.of_unit[unit] * units[unit].at[e];
  }
  return sum;
}

/// The thread's coordinate d is at `x[d * kThreads]`.
template <bool kTanh>
__device__ Values errors_of(const FoldedRow* rows, int dim, const Values* __restrict__ x) {
  Values units[kHidden];
  start(rows[kEncodeBiases], units);
  spread(rows[way_in(0)], x[0], units);
#pragma unroll 4
  for (int d = 1; d < dim; ++d) spread(rows[way_in(d)], x[d * kThreads], units);
  if constexpr (kTanh) activate(units);
  const Values middle = gather(rows[kSqueeze], units);
  start(rows[kExpandBiases], units);
  spread(rows[kExpandWeights], middle, units);
  if constexpr (kTanh) activate(units);
  Values errors{};
#pragma unroll 2
  for (int d = 0; d < dim; ++d) {
    const Values given = x[d * kThreads];
    const Values y = gather(rows[way_out(d)], units);
#pragma unroll
    for (int e = 0; e < Values::kCount; ++e)
      errors.at[e] += (y.at[e] - given.at[e]) * (y.at[e] - given.at[e]);
  }
  return errors;
}

template <bool kTanh>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce)
    sum_errors(const Network net, const Values* __restrict__ tiles, Index n, reduce::Notice* notices,
               std::uint32_t stamp, double* result) {
  __shared__ FoldedRow rows[folded_rows(Pca::kMostDim)];
  for (int row = threadIdx.x; row < folded_rows(net.dim); row += kThreads) rows[row] = fold<kTanh>(net, row);
  __syncthreads();

  // Kahan's sum, since many cards would take longer over one in f64 than over the network.
  float sum = 0;
  float excess = 0;
  for (Index tile = blockIdx.x; tile * kTile < n; tile += gridDim.x) {
    const auto start_of = [&](Index of) { return tiles + of * net.dim * kThreads; };
    // Too few warps fit on a multiprocessor to hide the latency of memory.
    const Index later = tile + kTilesAhead * gridDim.x;
    if (net.dim <= kMostFetchedDim && later * kTile < n) cuda::prefetch(start_of(later), net.dim * kThreads);
    const Values errors = errors_of<kTanh>(rows, net.dim, start_of(tile) + threadIdx.x);
    const int count = static_cast<int>(min(n - tile * kTile, Index{kTile})) - threadIdx.x * Values::kCount;
    float term = -excess;
#pragma unroll
    for (int e = 0; e < Values::kCount; ++e) term += e < count ? errors.at[e] : 0;
    const float next = sum + term;
    excess = (next - sum) - term;
    sum = next;
  }
  reduce::grid_sum<kThreads, double>(sum, notices, stamp, result);
}

__global__ void lay_out(const float* examples, Index n, Index dim, float* tiles) {
  const Index i = Index{blockIdx.x} * kTile + threadIdx.x;
  tiles[i] = blocked(examples, n, dim, kTile, i);
}

class Tuned {
 public:
  Tuned(const Pca& problem, const Pca::Buffers& constants, Context& context)
      : kernel_(problem.has_tanh() ? sum_errors<true> : sum_errors<false>),
        tiles_(context.allocate<float>(round_up(problem.n, kTile) * problem.dim)),
        notices_(blocks_for(ceil_div(problem.n, kTile)), context) {
    lay_out<<<tiles_.size() / kTile, kTile, 0, cuda::stream(context)>>>(constants.examples.data(), problem.n,
                                                                        problem.dim, tiles_.data());
    cuda::check(cudaGetLastError(), "laying out the examples");
  }

  void run(const Pca& problem, const Pca::Buffers& buffers, Context& context) {
    kernel_<<<notices_.size(), kThreads, 0, cuda::stream(context)>>>(
        problem.network(buffers), reinterpret_cast<const Values*>(tiles_.data()), problem.n, notices_.data(),
        notices_.next_stamp(), buffers.error.data());
  }

 private:
  /// As few as give none of them more tiles than `kWaves` whole waves would.
  Index blocks_for(Index tiles) const {
    const Index wave =
        cuda::prepare_kernel(kernel_, kThreads, 0) * cuda::attribute(cudaDevAttrMultiProcessorCount);
    return ceil_div(tiles, ceil_div(tiles, kWaves * wave));
  }

  decltype(&sum_errors<true>) kernel_;
  Scratch<float> tiles_;
  reduce::Notices notices_;
};

FAIRSPEED_CONTENDER(Pca, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::pca
