// A large product is limited by the FMA units, provided that their operands arrive in time. The blocking is
// that of Goto and van de Geijn ("Anatomy of high-performance matrix multiplication", TOMS 2008).
//
// A tile of C stays in registers while it takes outer products of a strip of A and a panel of B. Each thread
// packs a block of such panels into its own L2 cache, and sweeps the strips of A past it, prefetching one
// ahead. Threads that finish a block join the one with the most rows left, so a slow core delays nobody.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/gemm/gemm.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gemm/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile is this many rows of vectors. Its sums take three quarters of the registers, and its factors the
/// rest.
constexpr int kRows = 6;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSSE3
constexpr int kVectors = 2;
#else
constexpr int kVectors = 4;
#endif
constexpr Index kMostDepth = 512;
/// Packing a block of B takes about as long as multiplying this many rows by it.
constexpr Index kRowsWorthPacking = 24;

template <class T>
constexpr Index kLanes = hn::MaxLanes(hn::ScalableTag<T>());
template <class T>
constexpr Index kColumns = kVectors * kLanes<T>;
template <class T>
constexpr Index kLine = kLineBytes / sizeof(T);

/// A copy of a few rows of A. In place, rows that are a power of two apart would compete for one cache set.
template <class T>
struct alignas(kLineBytes) Strip {
  T rows[kRows][kMostDepth + kLine<T>];
};

/// Into L2, since the panel of B that streams through L1 would push the line out again.
HWY_INLINE void prefetch(const void* line) { __builtin_prefetch(line, 0, 2); }

/// Rows [first_l, first_l + depth) and columns [first_column, first_column + width) of B.
struct Block {
  Index first_l;
  Index depth;
  Index first_column;
  Index width;
};

/// Lays a block out as panels of `kColumns` columns, each row-major. The last is padded with zeros.
template <class T>
void pack(const Product<T>& p, const Block& block, T* HWY_RESTRICT packed) {
  constexpr Index kRowsAhead = 6;
  const hn::ScalableTag<T> d;
  for (Index l = 0; l < block.depth; ++l) {
    const T* row = p.b + (block.first_l + l) * p.n + block.first_column;
    if (l + kRowsAhead < block.depth) {
      for (Index j = 0; j < block.width; j += kLine<T>) prefetch(row + kRowsAhead * p.n + j);
    }
    for (Index j = 0; j < block.width; j += kColumns<T>) {
      T* to = packed + j * block.depth + l * kColumns<T>;
      if (j + kColumns<T> <= block.width) {
        for (Index v = 0; v < kColumns<T>; v += kLanes<T>) hn::Store(hn::LoadU(d, row + j + v), d, to + v);
      } else {
        std::fill(std::copy(row + j, row + block.width, to), to + kColumns<T>, T{0});
      }
    }
  }
}

/// Stores the product of a strip and a panel in a whole tile, or adds it. Meanwhile it fetches the
/// tile, and two rows of A that are needed later.
template <class T>
HWY_NOINLINE void multiply_tile(const Strip<T>& strip, const T* panel, Index depth, T* tile, Index stride,
                                bool add, const T* later0, const T* later1) {
  const hn::ScalableTag<T> d;
  hn::Vec<decltype(d)> sums[kRows][kVectors];
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(d);
  }
  for (Index l = 0, line = 0; l < depth; ++line) {
    prefetch(later0 + l);
    prefetch(later1 + l);
    if (line < kRows) {
      for (Index j = 0; j < kColumns<T>; j += kLine<T>) prefetch(tile + line * stride + j);
      prefetch(tile + line * stride + kColumns<T> - 1);
    }
    for (const Index end = std::min(l + kLine<T>, depth); l < end; ++l, panel += kColumns<T>) {
      hn::Vec<decltype(d)> b[kVectors];
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) b[v] = hn::Load(d, panel + v * kLanes<T>);
#pragma GCC unroll 16
      for (int r = 0; r < kRows; ++r) {
        const auto factor = hn::Set(d, strip.rows[r][l]);
#pragma GCC unroll 16
        for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::MulAdd(factor, b[v], sums[r][v]);
      }
    }
  }
#pragma GCC unroll 16
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) {
      T* to = tile + r * stride + v * kLanes<T>;
      hn::StoreU(add ? hn::Add(sums[r][v], hn::LoadU(d, to)) : sums[r][v], d, to);
    }
  }
}

/// Multiplies the strip of A that starts at `first_row` by a packed block.
template <class T>
void multiply_strip(const Product<T>& p, const Block& block, const T* packed, Index first_row,
                    Index next_row) {
  // Rows past the end repeat the last one, and their results are dropped.
  const auto row_of_a = [&](Index row) { return p.a + std::min(row, p.m - 1) * p.k + block.first_l; };
  const hn::ScalableTag<T> d;
  Strip<T> strip;
  for (int r = 0; r < kRows; ++r) {
    const T* row = row_of_a(first_row + r);
    Index l = 0;
    for (; l + kLanes<T> <= block.depth; l += kLanes<T>)
      hn::Store(hn::LoadU(d, row + l), d, strip.rows[r] + l);
    std::copy(row + l, row + block.depth, strip.rows[r] + l);
  }
  const Index height = std::min<Index>(kRows, p.m - first_row);
  const bool add = block.first_l > 0;
  for (Index j = 0; j < block.width; j += kColumns<T>) {
    const Index width = std::min(kColumns<T>, block.width - j);
    const Index later = 2 * (j / kColumns<T>);
    const T* later0 = row_of_a(next_row + later % kRows);
    const T* later1 = row_of_a(next_row + (later + 1) % kRows);
    const T* panel = packed + j * block.depth;
    T* tile = p.c + first_row * p.n + block.first_column + j;
    if (height == kRows && width == kColumns<T>) {
      multiply_tile(strip, panel, block.depth, tile, p.n, add, later0, later1);
      continue;
    }
    T edge[kRows * kColumns<T>];
    multiply_tile(strip, panel, block.depth, edge, kColumns<T>, false, later0, later1);
    for (Index r = 0; r < height; ++r) {
      for (Index i = 0; i < width; ++i) {
        tile[r * p.n + i] = edge[r * kColumns<T> + i] + (add ? tile[r * p.n + i] : T{0});
      }
    }
  }
}

/// The first row of A that no thread has taken, for one block. Each has its own cache line.
struct alignas(kLineBytes) Cursor {
  std::atomic<Index> row = 0;
};

template <class T>
void sweep(const Product<T>& p, const Block& block, Cursor& cursor, T* packed) {
  Index row = cursor.row.fetch_add(kRows, std::memory_order_relaxed);
  if (row < p.m) pack(p, block, packed);
  while (row < p.m) {
    const Index next_row = cursor.row.fetch_add(kRows, std::memory_order_relaxed);
    multiply_strip(p, block, packed, row, next_row);
    row = next_row;
  }
}

/// The block that a thread should help with, or -1. Near ties go to the first from `start`, so that threads
/// which finish together spread out.
Index block_to_join(const std::vector<Cursor>& cursors, Index rows, Index start) {
  Index best = -1;
  Index to_beat = kRowsWorthPacking;
  for (Index step = 0; step < std::ssize(cursors); ++step) {
    const Index i = (start + step) % std::ssize(cursors);
    const Index left = rows - cursors[i].row.load(std::memory_order_relaxed);
    if (left <= to_beat) continue;
    best = i;
    to_beat = left + left / 2;
  }
  return best;
}

/// The length of the fewest equal pieces of `length` that are at most `most`, rounded up to `multiple`.
Index even_piece(Index length, Index most, Index multiple) {
  return round_up(ceil_div(length, ceil_div(length, most)), multiple);
}

template <class T>
void multiply(const Product<T>& p, Index most_depth, Index row_bytes, std::byte* scratch) {
  // Each thread packs its own columns of B and rows of A, which is least work if its share of C is square.
  const auto square = static_cast<Index>(std::ceil(std::sqrt(1.0 * p.m * p.n / thread_count())));
  const Index most_width = std::min(round_up(square, kColumns<T>), row_bytes / Index{sizeof(T)});
  const Index width = even_piece(p.n, most_width, kColumns<T>);
  const Index depth = even_piece(p.k, most_depth, kLine<T>);
  const Index blocks = ceil_div(p.n, width);
  const Index threads = std::min<Index>(thread_count(), blocks * ceil_div(p.m, kRowsWorthPacking));
  for (Index first_l = 0; first_l < p.k; first_l += depth) {
    std::vector<Cursor> cursors(blocks);
    std::atomic<Index> started = 0;
    parallel_for(threads, [&](Index thread) {
      T* packed = reinterpret_cast<T*>(scratch + thread_slot() * most_depth * row_bytes);
      for (;;) {
        const Index fresh = started++;
        const Index i = fresh < blocks ? fresh : block_to_join(cursors, p.m, thread);
        if (i < 0) return;
        const Block block{first_l, std::min(depth, p.k - first_l), i * width,
                          std::min(width, p.n - i * width)};
        sweep(p, block, cursors[i], packed);
      }
    });
  }
}

void multiply_case(const Gemm& problem, const Gemm::Buffers& buffers, Index depth, Index row_bytes,
                   std::byte* scratch) {
  problem.with_product<Reals>(buffers, [&](const auto& p) { multiply(p, depth, row_bytes, scratch); });
}

}  // namespace
}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::gemm {
namespace {

HWY_EXPORT(multiply_case);

constexpr Index kMebibyte = 1 << 20;

class Tuned {
 public:
  Tuned(const Gemm& /*problem*/, const Gemm::Buffers& /*constants*/, Context& context)
      : scratch_(context.allocate<std::byte>(context.threads() * depth_ * row_bytes_)) {}

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    HWY_DYNAMIC_DISPATCH(multiply_case)(problem, buffers, depth_, row_bytes_, scratch_.data());
  }

 private:
  // A packed block takes about a quarter of L2: two threads may share the cache, and A and C pass through it.
  Index l2_bytes_ = sysconf(_SC_LEVEL2_CACHE_SIZE);
  Index depth_ = l2_bytes_ >= 2 * kMebibyte ? HWY_NAMESPACE::kMostDepth : 256;
  Index row_bytes_ = l2_bytes_ >= kMebibyte ? 1024 : 512;
  Scratch<std::byte> scratch_;
};

FAIRSPEED_CONTENDER(Gemm, "cpu/tuned", Tier::tuned, with_setup<Tuned>, {.types = Reals::all()});

}  // namespace
}  // namespace fairspeed::gemm
#endif  // HWY_ONCE
