// The engine for many rows that are each much shorter than a vector, as in the rotation of a cloud of points.
// It takes a few consecutive rows of A or C for one long row, and multiplies by copies of B along a diagonal.
#if defined(FAIRSPEED_CPU_GEMM_FOLDED) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_GEMM_FOLDED
#undef FAIRSPEED_CPU_GEMM_FOLDED
#else
#define FAIRSPEED_CPU_GEMM_FOLDED
#endif

#include <hwy/highway.h>

#include "cpu/gemm/panels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {

template <class T>
class FoldedEngine {
  using Inner = PanelEngine<simd::PlainUnit<T>>;
  static constexpr Index kLanes = simd::kLanesOf<Sum<T>>;
  static constexpr Index kMostDepth = 16;

 public:
  static bool suits(const Sizes& sizes) {
    return 2 * sizes.n <= kLanes && sizes.k <= kMostDepth && sizes.m >= 256;
  }

  static Engine<T> describe() {
    return {.geometry = {.strip_rows = 4 * kLanes,
                         .row_multiple = 1,
                         .panel_columns = kLanes,
                         .column_multiple = 1,
                         .depth_multiple = kMostDepth,
                         .rate = kLanes / 4.0},
            .multiply = Sweep<T>::template by_items<multiply>};
  }

 private:
  /// A block has whole rows, since they are shorter than any piece that a plan cuts.
  static void multiply(const Block<T>& block, std::byte* /*scratch*/) {
    alignas(kLineBytes) std::byte scratch[Inner::kGeometry.scratch_bytes(kLanes * kMostDepth, kLanes)];
    const Index fold = kLanes / block.columns;
    const Index depth = fold * block.depth;
    T diagonal[kLanes * kMostDepth][kLanes];
    std::fill_n(diagonal[0], depth * kLanes, T{});
    for (Index l = 0; l < depth; ++l) {
      std::copy_n(block.b + l % block.depth * block.columns, block.columns,
                  diagonal[l] + l / block.depth * block.columns);
    }
    const auto multiply_rows = [&](Index first, Index count, Index together) HWY_ATTR {
      const Block<T> rest = block.down(first, count);
      const Index k = together * block.depth;
      const Index n = together * block.columns;
      const Block<T> folded{count, n, k, rest.a, diagonal[0], rest.c, k, kLanes, n};
      Inner::multiply({folded, {}, nullptr, diagonal[0] + depth * kLanes, scratch});
    };
    multiply_rows(0, block.rows / fold, fold);
    multiply_rows(block.rows / fold * fold, block.rows % fold, 1);
  }
};

}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
