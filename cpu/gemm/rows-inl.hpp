// The engine for an A of very few rows, where packing B would cost more than the product. It reads several
// rows of B side by side, once and at the speed of memory, and adds their multiples to rows of C in the
// cache.
#if defined(FAIRSPEED_CPU_GEMM_ROWS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_GEMM_ROWS
#undef FAIRSPEED_CPU_GEMM_ROWS
#else
#define FAIRSPEED_CPU_GEMM_ROWS
#endif

#include <hwy/highway.h>

#include "cpu/gemm/engine.hpp"
#include "cpu/runtime/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = cpu::HWY_NAMESPACE;

template <class T>
class RowEngine {
  using F = typename simd::PlainUnit<T>::Format;
  using Dot = typename simd::PlainUnit<T>::Tiles::Dot;
  using S = Sum<T>;
  static constexpr Index kLanes = simd::kLanesOf<S>;

 public:
  static bool suits(const Sizes& sizes) { return sizes.m <= kMostRows && sizes.n >= 4 * kLanes; }

  static Engine<T> describe() {
    return {.geometry = {.strip_rows = kMostRows,
                         .row_multiple = 1,
                         .panel_columns = kLineBytes,
                         .column_multiple = kLanes,
                         .depth_multiple = kStreams,
                         .rate = kLanes},
            .multiply = Sweep<T>::template by_items<multiply>};
  }

 private:
  static constexpr Index kMostRows = 4;
  static constexpr Index kStreams = cpu::Bands<T>::kRows;
  static constexpr int kWords = kStreams / F::kPack;
  static constexpr Index kInLine = kLineBytes / sizeof(T);
  /// Of C, so that it stays in L1.
  static constexpr Index kMostBytes = 16 << 10;

  static void multiply(const Block<T>& all, std::byte* /*scratch*/) {
    const Index width =
        even_piece(all.columns, kMostBytes / Index{sizeof(S)} / std::min<Index>(all.rows, 2), kInLine);
    for (Index j = 0; j < all.columns; j += width) {
      for (Index l = 0; l < all.depth; l += kStreams) {
        const Block<T> block = all.across(j, width).along(l, kStreams);
        for (Index row = 0; row < block.rows; row += 2) {
          row + 1 < block.rows ? add_rows<2>(block.down(row, 2)) : add_rows<1>(block.down(row, 1));
        }
      }
    }
  }

  template <int kHeight>
  static HWY_INLINE void add_rows(const Block<T> block) {
    const hn::ScalableTag<S> d;
    simd::VectorOf<S> factors[kHeight][kWords];
#pragma GCC unroll 2
    for (int r = 0; r < kHeight; ++r) {
      HWY_ALIGN S words[kStreams + kLanes] = {};
      simd::pack_left<F>(block.a + r * block.a_stride, block.depth, words);
#pragma GCC unroll 8
      for (int w = 0; w < kWords; ++w) factors[r][w] = hn::Set(d, words[w]);
    }
    const auto add = [&](Index j, Index count, Index depth) FAIRSPEED_INLINE_LAMBDA {
      simd::VectorOf<S> sums[kHeight];
#pragma GCC unroll 2
      for (int r = 0; r < kHeight; ++r) {
        sums[r] = block.add ? simd::load_first(d, block.c + r * block.c_stride + j, count) : hn::Zero(d);
      }
#pragma GCC unroll 8
      for (int w = 0; w < kWords; ++w) {
        const Index l = w * F::kPack;
        if (l >= depth) break;
        const auto words = F::across(block.b + l * block.b_stride + j, block.b_stride, depth - l, count, 0);
#pragma GCC unroll 2
        for (int r = 0; r < kHeight; ++r) Dot::add(factors[r][w], words, sums[r]);
      }
#pragma GCC unroll 2
      for (int r = 0; r < kHeight; ++r)
        simd::store_first(sums[r], d, block.c + r * block.c_stride + j, count);
    };
    const cpu::Bands<T> bands(block.columns, block.b_stride);
    Index j = 0;
    for (; block.depth == kStreams && j + kLanes <= block.columns; j += kLanes) {
      if (j % kInLine == 0) bands.fetch_ahead(block.b, j);
      add(j, kLanes, kStreams);
    }
    for (; j < block.columns; j += kLanes) add(j, block.columns - j, block.depth);
  }
};

}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
