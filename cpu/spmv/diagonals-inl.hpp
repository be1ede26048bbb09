// The product of a matrix in `Diagonals`. Included once for each SIMD target.
#if defined(FAIRSPEED_SPMV_DIAGONALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_SPMV_DIAGONALS_INL
#undef FAIRSPEED_SPMV_DIAGONALS_INL
#else
#define FAIRSPEED_SPMV_DIAGONALS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>

#include "common/core/parallel.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "workloads/spmv/kernels/formats.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::spmv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
class DiagonalProduct {
 public:
  DiagonalProduct(const Diagonals<T>& a, const T* x, T* y) : a_(a), x_(x), y_(y) {}

  void run() const {
    const bool outgrows_caches = std::ssize(a_.values) * Index{sizeof(T)} > thread_count() * level2_bytes();
    parallel_for(ceil_div(a_.rows, kRows), kStripGrain, [&](Index begin, Index end) {
      outgrows_caches ? multiply<true>(begin, end) : multiply<false>(begin, end);
    });
  }

 private:
  static constexpr Index kRows = Diagonals<T>::kStripRows;
  static constexpr hn::CappedTag<T, kRows> d{};
  static constexpr Index kLanes = hn::MaxLanes(d);
  /// Diagonals by which the prefetch leads. The hardware stops at the end of each page.
  static constexpr Index kAhead = 8192 / (kRows * sizeof(T));
  /// Strips in a task: about half a megabyte of a 3-D grid's values.
  static constexpr Index kStripGrain = 128;

  Index start(Index strip) const { return a_.strips[strip].first_diagonal; }

  /// Streaming stores spare reading y, but leave it outside the caches.
  template <bool kStreams>
  void multiply(Index begin, Index end) const {
    const Index last = start(end);
    const T* const values = a_.values.data();
    prefetch_to_l2(values + start(begin) * kRows, std::min(kAhead, last - start(begin)) * kRows);
    for (Index strip = begin; strip < end; ++strip) {
      const Index row = strip * kRows;
      Index k = start(strip);
      const auto offsets = a_.offsets.subspan(a_.strips[strip].first_offset, start(strip + 1) - k);
      if (offsets.empty() || row + kRows > a_.rows || row + offsets.front() < 0 ||
          row + kRows + offsets.back() > a_.columns) {
        multiply_edge_strip(strip);
        continue;
      }
      hn::Vec<decltype(d)> sums[kRows / kLanes];
      for (auto& sum : sums) sum = hn::Zero(d);
      for (const Index offset : offsets) {
        if (k + kAhead < last) prefetch_to_l2(values + (k + kAhead) * kRows, kRows);
        for (Index i = 0; i < kRows; i += kLanes) {
          auto& sum = sums[i / kLanes];
          sum = hn::MulAdd(hn::Load(d, values + k * kRows + i), hn::LoadU(d, x_ + (row + offset + i)), sum);
        }
        ++k;
      }
      for (Index i = 0; i < kRows; i += kLanes)
        kStreams ? hn::Stream(sums[i / kLanes], d, y_ + row + i)
                 : hn::Store(sums[i / kLanes], d, y_ + row + i);
    }
    if constexpr (kStreams) hwy::FlushStream();
  }

  /// For a strip whose padding reaches outside the matrix.
  void multiply_edge_strip(Index strip) const {
    for (Index row = strip * kRows; row < std::min(a_.rows, (strip + 1) * kRows); ++row) {
      T sum = 0;
      for (Index k = start(strip); k < start(strip + 1); ++k) {
        sum += a_.values[k * kRows + row % kRows] *
               x_[std::clamp<Index>(row + a_.offsets[a_.strips[strip].first_offset + k - start(strip)], 0,
                                    a_.columns - 1)];
      }
      y_[row] = sum;
    }
  }

  const Diagonals<T>& a_;
  const T* x_;
  T* y_;
};

}  // namespace fairspeed::spmv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
