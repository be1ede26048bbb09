// How the factors of a tile reach shared memory. `P` is one of the tilings in slabs.cu.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "gpu/gemm/tasks.cuh"

namespace fairspeed::gemm {

/// `kDepth` columns of a tile's rows of A, and as many rows of its columns of B, in shared memory.
template <class P, class T = typename P::Element>
struct alignas(16) Slab {
  static constexpr int kPadding = 4;  ///< Puts neighbouring rows in different banks.
  /// A thread of f32 reads down a column of A, so A is copied an element at a time. Beside few columns of B
  /// that would take longer than the arithmetic. There, and in f64, a thread reads along a row.
  static constexpr bool kTransposed = sizeof(T) == 4 && P::kColumns > 16;

  __device__ T* a_at(int row, int l) { return kTransposed ? &a[l][row] : &a[row][l]; }

  T a[kTransposed ? P::kDepth : P::kRows][(kTransposed ? P::kRows : P::kDepth) + kPadding];
  T b[P::kDepth][P::kColumns + kPadding];
};

template <class P>
constexpr int kThreads = P::kRows / P::kThreadRows * (P::kColumns / P::kThreadColumns);

/// Of a warp, the threads that stand side by side.
template <class P>
constexpr int kLanesAcross = std::min(P::kColumns / P::kThreadColumns, 8);

/// The column of a tile that lies at this place in a slab. A thread of f32 takes four neighbouring places. If
/// it must write their entries one by one, then neighbouring threads had better have neighbouring columns.
template <class P, int kWidth>
__device__ int column_at(int place) {
  constexpr int kSpan = kLanesAcross<P>;
  if (kWidth > 1 || sizeof(typename P::Element) > 4) return place;
  return place / (4 * kSpan) * (4 * kSpan) + place % 4 * kSpan + place / 4 % kSpan;
}

/// One thread's share of copying slabs, with `kWidth` elements of B at a time, and up to `kAlong` of A. It
/// makes no test of k after the first slab, which is the short one. Rows and columns past the edge of the
/// product go only into sums that are dropped.
template <class P, int kWidth, int kAlong, class T = typename P::Element>
class SlabCopier {
 public:
  /// `p` may be a part of k, so A's rows have a length of their own.
  __device__ SlabCopier(const Product<T>& p, Index a_stride, Index first_row, Index first_column)
      : n_(p.n),
        missing_(round_up(p.k, P::kDepth) - p.k),
        rows_(min(p.m - first_row, Index{P::kRows}) - a_row_),
        columns_(min(p.n - first_column, Index{P::kColumns}) - column_at<P, kWidth>(b_column_)) {
#pragma unroll
    for (int i = 0; i < P::kRows / kStepA; ++i) {
      a_[i] = p.a + min(first_row + a_row_ + i * kStepA, p.m - 1) * a_stride + a_l_ - missing_;
    }
#pragma unroll
    for (int j = 0; j < P::kColumns / kSpanB; ++j) {
      b_[j] = p.b + (b_l_ - missing_) * p.n +
              min(first_column + column_at<P, kWidth>(b_column_) + j * kSpanB, p.n - kWidth);
    }
  }

  template <bool kFirst = false>
  __device__ void copy_next(Slab<P>& slab) {
#pragma unroll
    for (int i = 0; i < P::kRows / kStepA; ++i) {
#pragma unroll
      for (int l = 0; l < P::kDepth; l += kSpanA) {
        if (kRepeatsEdge || i * kStepA < rows_)
          copy<kWidthA>(slab.a_at(a_row_ + i * kStepA, a_l_ + l), a_[i] + l, kFirst && a_l_ + l < missing_);
      }
      a_[i] += P::kDepth;
    }
#pragma unroll
    for (int j = 0; j < P::kColumns / kSpanB; ++j) {
#pragma unroll
      for (int l = 0; l < P::kDepth; l += kStepB) {
        if (kRepeatsEdge || j * kSpanB < columns_)
          copy<kWidth>(&slab.b[b_l_ + l][b_column_ + j * kSpanB], b_[j], kFirst && b_l_ + l < missing_);
        b_[j] += kStepB * n_;
      }
    }
  }

 private:
  /// Large tiles copy the last row and column in place of those past the edge, which spares them the tests.
  /// Most of a small tile may be past the edge, and so many copies from one address would queue.
  static constexpr bool kRepeatsEdge = P::kRows * P::kColumns >= 64 * 64;
  // The block copies a patch at a time, of `kStep` rows by `kSpan` columns.
  static constexpr int kWidthA = std::min(kAlong, P::kRows* P::kDepth / kThreads<P>);
  static constexpr int kSpanA = std::min(8 * kWidthA, P::kDepth);
  static constexpr int kStepA = kThreads<P> * kWidthA / kSpanA;
  static constexpr int kSpanB = P::kColumns < kThreads<P> * kWidth ? P::kColumns : kThreads<P> * kWidth;
  static constexpr int kStepB = kThreads<P> * kWidth / kSpanB;
  static_assert(P::kDepth % kSpanA == 0 && P::kDepth % kStepB == 0 && P::kRows % kStepA == 0);

  template <int kCount>
  __device__ static void copy(T* to, const T* from, bool zero) {
    if (zero) {
      *reinterpret_cast<Vector<T, kCount>*>(to) = {};
    } else {
      __pipeline_memcpy_async(to, from, kCount * sizeof(T));
    }
  }

  const int a_row_ = threadIdx.x * kWidthA / kSpanA;
  const int a_l_ = threadIdx.x * kWidthA % kSpanA;
  const int b_l_ = threadIdx.x * kWidth / kSpanB;
  const int b_column_ = threadIdx.x * kWidth % kSpanB;
  const Index n_;
  const int missing_;  ///< From the start of the first slab.
  const int rows_;     ///< From the thread's first to the edge.
  const int columns_;  ///< Likewise.
  const T* a_[P::kRows / kStepA];
  const T* b_[P::kColumns / kSpanB];
};

}  // namespace fairspeed::gemm
