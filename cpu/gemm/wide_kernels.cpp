// The SIMD code of a wide product. A tile of 9 rows by 3 vectors of sums stays in registers, while a packed
// strip of A and a packed panel of B stream in from L2.
#include <utility>

#include "cpu/gemm/wide.hpp"
#include "cpu/runtime/prefetch.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gemm/wide_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/cache_control.h>

#include "cpu/runtime/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX3

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = cpu::HWY_NAMESPACE;

template <class T>
class WideTiles {
  using Kernels = WideKernels<T>;
  using Vector = simd::VectorOf<T>;
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr Index kLanes = Kernels::kLineWords;
  static constexpr Index kRows = Kernels::kStripRows;
  static constexpr Index kColumns = Kernels::kPanelColumns;
  static constexpr Index kVectors = kColumns / kLanes;
  /// A turn of the innermost loop takes a line of each row of the strip, and fetches this much of the next.
  static constexpr Index kFetchedInTurn = ceil_div(kRows, Kernels::kPanelsInBlock) * kLanes;

 public:
  static void pack_strips(const Block<T>& block, T* to) {
    constexpr Index kAhead = 12 * kLanes;
    for (Index row = 0; row < block.rows; row += kRows) {
      const Block<T> strip = block.down(row, kRows);
      for (Index l = 0; l < strip.depth; l += kLanes) {
        // Past the end of these rows come the heads of the next strip's.
        const Index ahead = l + kAhead < strip.depth ? kAhead : kRows * strip.a_stride + kAhead - strip.depth;
        for (Index r = 0; r < kRows; ++r, to += kLanes) {
          const T* const from = strip.a + std::min(r, strip.rows - 1) * strip.a_stride + l;
          prefetch_to_l2(from + ahead);
          hn::Stream(simd::load_first(kTag, from, r < strip.rows ? strip.depth - l : 0), kTag, to);
        }
      }
    }
    hwy::FlushStream();
  }

  static Index multiply(const Block<T>& block, const T* strips, T* panels, Cursor& cursor) {
    const auto take_strip = [&] { return cursor.row.fetch_add(kRows, std::memory_order_relaxed); };
    const Index words = Kernels::padded(block.depth);
    const Index apart = Kernels::panel_words(block.depth);
    Index row = take_strip();
    if (row >= block.rows) return 0;
    simd::pack_right<simd::Widened<T>>(block.b, block.b_stride, block.depth, block.columns,
                                       {.first = panels, .width = kColumns, .words = words, .apart = apart});
    Index taken = 0;
    for (; row < block.rows; ++taken) {
      const Index next_row = take_strip();
      const T* ahead = strips + (next_row < block.rows ? next_row : row) * words;
      for (Index j = 0; j < block.columns; j += kColumns, ahead += words / kLanes * kFetchedInTurn) {
        multiply_tile(block.down(row, kRows).across(j, kColumns), strips + row * words,
                      panels + j / kColumns * apart, ahead);
      }
      row = next_row;
    }
    return taken;
  }

 private:
  // These are assembly, since GCC would reorder an unrolled loop until it ran out of registers.

  static HWY_INLINE void add(Vector a, Vector b, Vector& sum) {
    auto raw = sum.raw;
    if constexpr (sizeof(T) == 4) {
      asm volatile("vfmadd231ps %1, %2, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    } else {
      asm volatile("vfmadd231pd %1, %2, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    }
    sum.raw = raw;
  }

  static HWY_INLINE void add(const T& a, Vector b, Vector& sum) {
    auto raw = sum.raw;
    if constexpr (sizeof(T) == 4) {
      asm volatile("vfmadd231ps %1%{1to16%}, %2, %0" : "+v"(raw) : "m"(a), "v"(b.raw));
    } else {
      asm volatile("vfmadd231pd %1%{1to8%}, %2, %0" : "+v"(raw) : "m"(a), "v"(b.raw));
    }
    sum.raw = raw;
  }

  /// Every other row lets its products load their own factor. That saves an instruction, and costs two loads.
  static HWY_INLINE void add_word(const T* a, const T* panel, Vector (&sums)[kRows][kVectors]) {
    Vector b[kVectors];
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) b[v] = hn::Load(kTag, panel + v * kLanes);
#pragma GCC unroll 16
    for (int r = 0; r < kRows; ++r) {
      const Vector factor = hn::Set(kTag, a[r * kLanes]);
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v)
        r % 2 == 0 ? add(a[r * kLanes], b[v], sums[r][v]) : add(factor, b[v], sums[r][v]);
    }
  }

  template <std::size_t... kWord>
  static HWY_INLINE void add_words(const T* a, const T* panel, Vector (&sums)[kRows][kVectors],
                                   std::index_sequence<kWord...> /*words*/) {
    (add_word(a + kWord, panel + kWord * kColumns, sums), ...);
  }

  static HWY_INLINE void add_turns(Index turns, const T*& a, const T*& panel, const T*& ahead,
                                   Vector (&sums)[kRows][kVectors]) {
    for (const T* const end = a + turns * kRows * kLanes; a != end;
         a += kRows * kLanes, panel += kLanes * kColumns, ahead += kFetchedInTurn) {
      prefetch_to_l2(ahead, kFetchedInTurn);
      add_words(a, panel, sums, std::make_index_sequence<kLanes>());
    }
  }

  static HWY_NOINLINE void multiply_tile(const Block<T>& tile, const T* a, const T* panel, const T* ahead) {
    Vector sums[kRows][kVectors];
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = hn::Zero(kTag);
    // C comes to L2 a line of each row at a time, and to L1 only at the end, or the panel would push it out.
    constexpr Index kLastTurns = 32 / kLanes;
    const Index turns = ceil_div(tile.depth, kLanes);
    const Index last = std::min(turns, kLastTurns);
    for (Index part = 0; part <= kVectors; ++part) {
      for (Index r = 0; r < kRows; ++r)
        prefetch_to_l2(tile.c + r * tile.c_stride + std::min(part * kLanes, kColumns - 1));
      add_turns((turns - last + part) / (kVectors + 1), a, panel, ahead, sums);
    }
    for (Index r = 0; r < kRows; ++r) prefetch_to_l1(tile.c + r * tile.c_stride, kColumns);
    add_turns(last, a, panel, ahead, sums);
    const bool whole = tile.rows == kRows && tile.columns == kColumns;
    whole ? store<true>(sums, tile) : store<false>(sums, tile);
  }

  /// All loads come first. One that followed a store a multiple of a page away would wait for it.
  template <bool kWhole>
  static HWY_INLINE void store(Vector (&sums)[kRows][kVectors], const Block<T>& tile) {
    const auto for_each = [&, c = tile.c, stride = tile.c_stride](auto use) FAIRSPEED_INLINE_LAMBDA {
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i) {
        const int r = i / kVectors;
        const int v = i % kVectors;
        const Index count = kWhole ? kLanes : tile.columns - v * kLanes;
        if (kWhole || (r < tile.rows && count > 0)) use(sums[r][v], c + r * stride + v * kLanes, count);
      }
    };
    if (tile.add) {
      for_each([](Vector& sum, T* at, Index count)
                   FAIRSPEED_INLINE_LAMBDA { sum = hn::Add(sum, simd::load_first(kTag, at, count)); });
    }
    for_each([](Vector& sum, T* at, Index count)
                 FAIRSPEED_INLINE_LAMBDA { simd::store_first(sum, kTag, at, count); });
  }
};

template <class T>
std::optional<WideKernels<T>> find() {
  return WideKernels<T>{WideTiles<T>::pack_strips, WideTiles<T>::multiply};
}

#else

template <class T>
std::optional<WideKernels<T>> find() {
  return std::nullopt;
}

#endif

// Older versions of Highway export no templates.
std::optional<WideKernels<float>> find_for_f32() { return find<float>(); }
std::optional<WideKernels<double>> find_for_f64() { return find<double>(); }

}  // namespace
}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::gemm {

HWY_EXPORT(find_for_f32);
HWY_EXPORT(find_for_f64);

template <>
std::optional<WideKernels<float>> wide_kernels() {
  return HWY_DYNAMIC_DISPATCH(find_for_f32)();
}

template <>
std::optional<WideKernels<double>> wide_kernels() {
  return HWY_DYNAMIC_DISPATCH(find_for_f64)();
}

}  // namespace fairspeed::gemm
#endif  // HWY_ONCE
