// Products with a very short k, which are limited by writing C. A thread keeps a column of B in registers,
// and runs down rows of A that its block shares. Neighbouring threads write neighbouring entries, whatever n.
#include <limits>

#include "gpu/gemm/tasks.cuh"
#include "workloads/gemm/kernels/textbook.hpp"

namespace fairspeed::gemm {
namespace {

constexpr int kThreads = 256;
/// Entries that a thread computes, if the card is then still full.
constexpr int kMostPasses = 32;
constexpr int kBlocksAtOnce = 4;
constexpr int kSharedBytes = 16 << 10;

template <class T, int kDepth>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce)
    sum_columns(const Product<T> all, const Cuts cuts) {
  using Row = Vector<Sum<T>, kDepth>;
  __shared__ Row rows[kSharedBytes / sizeof(Row)];
  const Task task = cuts.task(blockIdx.x);
  const Product<T> p = all.item(task.item);
  const int height = min(Index{cuts.tile_rows}, p.m - task.first_row);
  const int down = kThreads / cuts.tile_columns;
  const int first = threadIdx.x / cuts.tile_columns;
  const Index column = task.first_column + threadIdx.x % cuts.tile_columns;
  const bool works = first < down && column < p.n;

  T loaded[kDepth];
#pragma unroll
  for (int l = 0; l < kDepth; ++l) loaded[l] = works && l < p.k ? p.b[l * p.n + column] : T{};
  const T* const a = p.a + task.first_row * p.k;
  const int k = p.k;
#pragma unroll 4
  for (int i = threadIdx.x; i < height * kDepth; i += kThreads) {
    rows[i / kDepth].at[i % kDepth] = widen(i % kDepth < k ? a[i / kDepth * k + i % kDepth] : T{});
  }
  Sum<T> factors[kDepth];
#pragma unroll
  for (int l = 0; l < kDepth; ++l) factors[l] = widen(loaded[l]);
  __syncthreads();
  if (!works) return;

  Sum<T>* to = p.c + (task.first_row + first) * p.n + column;
#pragma unroll 2
  for (int r = first; r < height; r += down, to += down * p.n) {
    const Row row = rows[r];
    Sum<T> sum = 0;
#pragma unroll
    for (int l = 0; l < kDepth; ++l) sum += row.at[l] * factors[l];
    *to = sum;
  }
}

/// A thread for each entry, where a whole C would not fill a block. The factors come through L1.
template <class T>
__global__ void __launch_bounds__(kThreads) sum_entries(const Product<T> all) {
  const unsigned entry = blockIdx.x * kThreads + threadIdx.x;
  const unsigned row = entry / static_cast<unsigned>(all.n);
  const unsigned item = row / static_cast<unsigned>(all.m);
  if (item < all.batch) compute_entry(all.item(item), row - item * all.m, entry - row * all.n);
}

template <class T>
Method<T> with_entries() {
  const Cuts whole{.parts = 1};
  return {whole, 0, [](Context& /*context*/) {
            return [](const Product<T>& p, cudaStream_t stream) {
              sum_entries<<<ceil_div(p.batch * p.m * p.n, kThreads), kThreads, 0, stream>>>(p);
            };
          }};
}

template <class T, int kDepth>
Method<T> with_columns(const Sizes& sizes) {
  const Index across = ceil_div(sizes.n, kThreads);
  const int columns = across == 1 ? sizes.n : round_up(ceil_div(sizes.n, across), 32);
  const int down = kThreads / columns;
  const Index places = kBlocksAtOnce * cuda::attribute(cudaDevAttrMultiProcessorCount);
  const Index passes =
      std::min<Index>(ceil_div(sizes.batch * across * ceil_div(sizes.m, down), places), kMostPasses);
  const int rows = std::min<Index>(passes * down, kSharedBytes / (kDepth * sizeof(Sum<T>)));
  const Cuts cuts = cut(sizes, {rows, columns, kDepth, {}, kBlocksAtOnce}, sizeof(T)).cuts;
  return {cuts, 0, [cuts](Context& /*context*/) {
            return [=](const Product<T>& p, cudaStream_t stream) {
              sum_columns<T, kDepth><<<cuts.tasks(), kThreads, 0, stream>>>(p, cuts);
            };
          }};
}

}  // namespace

template <class T>
Method<T> with_shallow(const Sizes& sizes) {
  const Index entries = sizes.m * sizes.n;
  if (entries <= kThreads && sizes.batch * entries <= std::numeric_limits<int>::max())
    return with_entries<T>();
  if (sizes.k <= 4) return with_columns<T, 4>(sizes);
  return sizes.k <= 8 ? with_columns<T, 8>(sizes) : with_columns<T, kShallowDepth>(sizes);
}

template Method<float> with_shallow(const Sizes&);
template Method<double> with_shallow(const Sizes&);
template Method<BFloat16> with_shallow(const Sizes&);
template Method<Float16> with_shallow(const Sizes&);
template Method<std::int8_t> with_shallow(const Sizes&);

}  // namespace fairspeed::gemm
