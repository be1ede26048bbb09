// The engine for a B of very few columns, which would leave most lanes of a panel empty. Its vectors run
// along the rows of A instead, which it reads once, at the speed of memory.
#if defined(FAIRSPEED_CPU_GEMM_DOTS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_GEMM_DOTS
#undef FAIRSPEED_CPU_GEMM_DOTS
#else
#define FAIRSPEED_CPU_GEMM_DOTS
#endif

#include <hwy/highway.h>

#include "cpu/gemm/engine.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/runtime/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = cpu::HWY_NAMESPACE;

template <class T>
class DotEngine {
  using F = typename simd::PlainUnit<T>::Format;
  using Dot = typename simd::PlainUnit<T>::Tiles::Dot;
  using S = Sum<T>;
  static constexpr Index kLanes = simd::kLanesOf<S>;
  static constexpr Index kInVector = kLanes * F::kPack;

 public:
  /// Summing the lanes of an entry takes as long as several vectors of its terms.
  static bool suits(const Sizes& sizes) { return sizes.n <= kMostColumns && sizes.k >= sizes.n * kInVector; }

  static Engine<T> describe() {
    return {.geometry = {.strip_rows = kRows,
                         .row_multiple = 1,
                         .panel_columns = kMostColumns,
                         .column_multiple = 1,
                         .depth_multiple = kLineBytes,
                         .good_depth = 2048,
                         .packed_bytes = sizeof(T),
                         .rate = kInVector},
            .multiply = Sweep<T>::template by_items<multiply>};
  }

 private:
  static constexpr Index kMostColumns = 4;
  static constexpr int kRows = 4;
  static constexpr Index kLeastBytesAhead = 4096;

  static void multiply(const Block<T>& given, std::byte* scratch) {
    Block<T> block = given;
    // From here on, the rows of `b` are the columns of B.
    if (block.b_stride > 1) {
      T* const columns = reinterpret_cast<T*>(scratch);
      const Index stride = round_up(block.depth, kLineBytes / sizeof(T));
      for (Index j = 0; j < block.columns; ++j) {
        for (Index l = 0; l < block.depth; ++l) columns[j * stride + l] = block.b[l * block.b_stride + j];
      }
      block.b = columns;
      block.b_stride = stride;
    }
    // The same place in a later strip, or else further along the same rows.
    const Index strip_bytes = kRows * block.depth * sizeof(T);
    const Index far_rows = kRows * ceil_div(kLeastBytesAhead, strip_bytes);
    for (Index row = 0; row < block.rows;) {
      const bool tall = row + kRows <= block.rows;
      const Index ahead =
          row + far_rows < block.rows ? far_rows * block.a_stride : kLeastBytesAhead / sizeof(T);
      for (Index j = 0; j < block.columns; j += 2) {
        if (j + 1 < block.columns) {
          tall ? dots<kRows, 2>(block, row, j, ahead) : dots<1, 2>(block, row, j, ahead);
        } else {
          tall ? dots<kRows, 1>(block, row, j, ahead) : dots<1, 1>(block, row, j, ahead);
        }
      }
      row += tall ? kRows : 1;
    }
  }

  template <int kHeight, int kWide>
  static HWY_INLINE void dots(const Block<T>& block, Index row, Index column, Index ahead) {
    const hn::ScalableTag<S> d;
    const T* const a = block.a + row * block.a_stride;
    const T* const b = block.b + column * block.b_stride;
    simd::VectorOf<S> sums[kHeight * kWide];
#pragma GCC unroll 8
    for (auto& sum : sums) sum = hn::Zero(d);
    const auto add = [&](Index l, Index count) FAIRSPEED_INLINE_LAMBDA {
#pragma GCC unroll 4
      for (int r = 0; r < kHeight; ++r) {
        prefetch_to_l2(a + r * block.a_stride + l + ahead);
        const auto factors = F::along(a + r * block.a_stride + l, count);
#pragma GCC unroll 4
        for (int j = 0; j < kWide; ++j) {
          Dot::add(factors, F::along(b + j * block.b_stride + l, count), sums[r * kWide + j]);
        }
      }
    };
    Index l = 0;
    for (; l + kInVector <= block.depth; l += kInVector) add(l, kInVector);
    if (l < block.depth) add(l, block.depth - l);
#pragma GCC unroll 8
    for (int i = 0; i < kHeight * kWide; ++i) {
      S& entry = block.c[(row + i / kWide) * block.c_stride + column + i % kWide];
      entry = hn::GetLane(hn::SumOfLanes(d, sums[i])) + (block.add ? entry : 0);
    }
  }
};

}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
