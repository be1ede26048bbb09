// A sparse product is limited by the bytes of the matrix, and by the L2 cache's rate of scattered reads where
// columns are irregular. Set-up converts the matrix, on the host, to one of the forms in formats.hpp.
//
// Diagonals need almost no indices and every access is coalesced, so that kernel streams values at the speed
// of memory. A slab takes a whole multiprocessor: its sums fill the shared memory, and since its entries are
// sorted by column, a warp's reads of x fall in a few lines instead of 32.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/reduce/grid_sum.cuh"
#include "gpu/runtime/cuda.hpp"
#include "workloads/spmv/kernels/formats.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

namespace fairspeed::spmv {
namespace {

constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
constexpr int kThreads = 256;
/// Diagonals whose loads a thread has in flight at once.
template <class T>
constexpr int kBatch = sizeof(T) == sizeof(float) ? 7 : 14;
/// Blocks on a multiprocessor: few enough to leave a thread the registers for a batch.
template <class T>
constexpr int kResidentBlocks = sizeof(T) == sizeof(float) ? cuda::kResidentThreads / kThreads : 4;
/// Lanes that add up a long row, unless it has more pieces than they take.
constexpr int kTeam = 4;
constexpr int kMostTeamPieces = 32;
constexpr int kSlabThreads = 1024;
/// The most shared memory for a slab's sums. Loads in flight need the rest as L1 cache.
constexpr int kSlabBytes = 160 << 10;

/// A thread takes a row, and so a warp takes a strip.
template <class T>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<T>)
    multiply_diagonals(const Diagonals<T> a, const T* __restrict__ x, T* __restrict__ y) {
  static_assert(Diagonals<T>::kStripRows == kWarp);
  const Index row = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (row >= a.rows) return;
  const Strip* strips = a.strips.data();
  const Strip strip = strips[row / kWarp];
  const int count = strips[row / kWarp + 1].first_diagonal - strip.first_diagonal;
  const std::int32_t* offsets = a.offsets.data() + strip.first_offset;
  const T* values = a.values.data() + Index{strip.first_diagonal} * kWarp + row % kWarp;
  const auto last_column = static_cast<unsigned>(a.columns - 1);

  T sum = 0;
  for (int left = count; left > 0; left -= kBatch<T>, offsets += kBatch<T>, values += kBatch<T> * kWarp) {
    T factors[kBatch<T>];
    unsigned columns[kBatch<T>];
#pragma unroll
    for (int k = 0; k < kBatch<T>; ++k) {
      factors[k] = k < left ? __ldcs(values + k * kWarp) : T{0};
      columns[k] = static_cast<unsigned>(row) + (k < left ? __ldg(offsets + k) : 0);
    }
    // Padding can lie outside the matrix. A column before the first wraps around to a large one.
#pragma unroll
    for (int k = 0; k < kBatch<T>; ++k) sum += factors[k] * x[min(columns[k], last_column)];
  }
  y[row] = sum;
}

/// One lane's share of a group. Neighbouring lanes hold neighbouring entries.
template <class T>
struct Share {
  static constexpr int kEntries = Slabs<T>::kGroup / kWarp;

  __device__ Share(const Slabs<T>& a, Index group) : band(__ldg(a.bands.data() + group)) {
    const Index first = group * Slabs<T>::kGroup + threadIdx.x % kWarp;
#pragma unroll
    for (int k = 0; k < kEntries; ++k) {
      places[k] = __ldcs(a.places.data() + first + k * kWarp);
      values[k] = __ldcs(a.values.data() + first + k * kWarp);
    }
  }

  std::int32_t band;
  std::uint32_t places[kEntries];
  T values[kEntries];
};

/// An atomic addition of reals in shared memory is a loop, but an exchange is one instruction. So this takes
/// the sum out and puts a larger one back. It returns what another thread put there meanwhile, which the
/// caller must still add.
__device__ float add_by_exchange(float* sum, float term) {
  return atomicExch(sum, atomicExch(sum, 0.0f) + term);
}

__device__ double add_by_exchange(double* sum, double term) {
  const auto exchange = [bits = reinterpret_cast<unsigned long long*>(sum)](double value) {
    return __longlong_as_double(atomicExch(bits, __double_as_longlong(value)));
  };
  return exchange(exchange(0) + term);
}

/// Adds this warp's groups: the one at `begin`, which is before `end`, and then one in each turn of the
/// warps.
template <class T>
__device__ void add_groups(const Slabs<T>& a, Index begin, Index end, const T* __restrict__ x, T* sums) {
  constexpr int kEntries = Share<T>::kEntries;
  constexpr int kWarps = kSlabThreads / kWarp;
  Share<T> next(a, begin);
  for (Index group = begin; group < end; group += kWarps) {
    const Share<T> share = next;
    T xs[kEntries];
#pragma unroll
    for (int k = 0; k < kEntries; ++k) xs[k] = __ldg(x + share.band + Slabs<T>::column(share.places[k]));
    if (group + kWarps < end) next = Share<T>(a, group + kWarps);
    unsigned slots[kEntries];
    T owed[kEntries];
#pragma unroll
    for (int k = 0; k < kEntries; ++k) {
      // Padding would queue up for slot 0, so each lane adds its zero to a slot of its own.
      slots[k] = share.values[k] != 0 ? Slabs<T>::slot(share.places[k]) : threadIdx.x % kWarp;
      owed[k] = add_by_exchange(sums + slots[k], share.values[k] * xs[k]);
    }
#pragma unroll
    for (int k = 0; k < kEntries; ++k) {
      if (owed[k] != 0) atomicAdd(sums + slots[k], owed[k]);
    }
  }
}

/// A block takes a slab.
template <class T>
__global__ void __launch_bounds__(kSlabThreads, 1)
    multiply_slabs(const Slabs<T> a, const T* __restrict__ x, T* __restrict__ y, T* __restrict__ piece_sums) {
  extern __shared__ __align__(sizeof(double)) std::byte shared[];
  T* const sums = reinterpret_cast<T*>(shared);
  const Slab slab = a.slabs.data()[blockIdx.x];
  for (int i = threadIdx.x; i < max(slab.rows + slab.pieces, kWarp); i += kSlabThreads) sums[i] = 0;
  __syncthreads();

  const Index begin = slab.first_group + threadIdx.x / kWarp;
  const Index end = slab.first_group + slab.groups;
  if (begin < end) add_groups(a, begin, end, x, sums);
  __syncthreads();

  // A warp writes whole lines.
  for (int i = static_cast<int>(threadIdx.x - slab.first_row % kWarp); i < slab.rows; i += kSlabThreads) {
    if (i >= 0) y[slab.first_row + i] = sums[i];
  }
  for (int i = threadIdx.x; i < slab.pieces; i += kSlabThreads)
    piece_sums[slab.first_piece + i] = sums[slab.rows + i];
}

/// The first `longest` rows have a block each, and the others a team of `kTeam` lanes.
template <class T>
__global__ void __launch_bounds__(kThreads) add_pieces(const LongRow* rows, Index count, Index longest,
                                                       const T* __restrict__ piece_sums, T* __restrict__ y) {
  T sum = 0;
  if (blockIdx.x < longest) {
    const LongRow row = rows[blockIdx.x];
#pragma unroll 8
    for (int piece = threadIdx.x; piece < row.pieces; piece += kThreads)
      sum += piece_sums[row.first_piece + piece];
    sum = reduce::block_sum<kThreads>(sum);
    if (threadIdx.x == 0) y[row.row] = sum;
    return;
  }
  const Index i = longest + ((blockIdx.x - longest) * kThreads + threadIdx.x) / kTeam;
  const LongRow row = i < count ? rows[i] : LongRow{};
  const int lane = threadIdx.x % kTeam;
#pragma unroll
  for (int first = 0; first < kMostTeamPieces; first += kTeam)
    sum += first + lane < row.pieces ? piece_sums[row.first_piece + first + lane] : T{0};
  for (int distance = kTeam / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(kWholeWarp, sum, distance);
  if (i < count && lane == 0) y[row.row] = sum;
}

/// Host memory for a conversion, and the copies to and from it.
class Staging {
 public:
  explicit Staging(Context& context) : context_(&context) {}

  void* allocate(Index bytes) {
    return blocks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
  }

  template <class T>
  const T* download(const T* items, Index count) {
    return static_cast<const T*>(copy(allocate(count * sizeof(T)), items, count * sizeof(T)));
  }

  /// Points `items` at a copy on the card, which `owner` keeps.
  template <class T>
  void upload(std::span<const T>& items, std::vector<Scratch<std::byte>>& owner) const {
    if (items.empty()) return;
    void* memory = owner.emplace_back(context_->allocate<std::byte>(items.size_bytes())).data();
    items = {static_cast<const T*>(copy(memory, items.data(), items.size_bytes())), items.size()};
  }

 private:
  void* copy(void* to, const void* from, std::size_t bytes) const {
    cuda::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cuda::stream(*context_)),
                "cudaMemcpyAsync");
    cuda::check(cudaStreamSynchronize(cuda::stream(*context_)), "cudaStreamSynchronize");
    return to;
  }

  Context* context_;
  std::vector<std::unique_ptr<std::byte[]>> blocks_;
};

template <class T>
class Tuned {
 public:
  Tuned(Csr<T> a, Context& context) {
    Staging host(context);
    const auto allocate = [&](Index bytes) { return host.allocate(bytes); };
    const auto upload = [&](auto&... arrays) { (host.upload(arrays, memory_), ...); };
    a.starts = host.download(a.starts, a.rows + 1);
    a.indices = host.download(a.indices, a.entries);
    a.values = host.download(a.values, a.entries);

    diagonals_ = to_diagonals(a, allocate);
    if (diagonals_) {
      upload(diagonals_->strips, diagonals_->offsets, diagonals_->values);
      return;
    }
    const int bytes = std::min(kSlabBytes, cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    cuda::allow_shared_bytes(multiply_slabs<T>, bytes);
    slabs_ = to_slabs(a, cuda::attribute(cudaDevAttrMultiProcessorCount), bytes / sizeof(T), allocate);
    std::vector<LongRow> long_rows(slabs_.long_rows.begin(), slabs_.long_rows.end());
    const auto others = std::stable_partition(long_rows.begin(), long_rows.end(),
                                              [](LongRow row) { return row.pieces > kMostTeamPieces; });
    longest_ = others - long_rows.begin();
    slabs_.long_rows = long_rows;
    upload(slabs_.slabs, slabs_.bands, slabs_.places, slabs_.values, slabs_.long_rows);
    if (slabs_.pieces > 0) piece_sums_ = context.allocate<T>(slabs_.pieces);
  }

  void run(const T* x, T* y, Context& context) const {
    const cudaStream_t stream = cuda::stream(context);
    if (diagonals_) {
      multiply_diagonals<<<ceil_div(diagonals_->rows, kThreads), kThreads, 0, stream>>>(*diagonals_, x, y);
      return;
    }
    multiply_slabs<<<slabs_.slabs.size(), kSlabThreads, std::max<Index>(slabs_.slots, kWarp) * sizeof(T),
                     stream>>>(slabs_, x, y, piece_sums_.data());
    if (const Index count = std::ssize(slabs_.long_rows); count > 0) {
      add_pieces<<<longest_ + ceil_div((count - longest_) * kTeam, kThreads), kThreads, 0, stream>>>(
          slabs_.long_rows.data(), count, longest_, piece_sums_.data(), y);
    }
  }

 private:
  std::vector<Scratch<std::byte>> memory_;
  std::optional<Diagonals<T>> diagonals_;
  Slabs<T> slabs_{};
  Index longest_ = 0;  ///< The long rows that need a block, which come first.
  Scratch<T> piece_sums_;
};

FAIRSPEED_CONTENDER(Spmv, "cuda/tuned", Tier::tuned, for_types<OnCsr<Tuned>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
