// The sums that a thread keeps in registers. A slab is used up in `kSteps` steps, each a `read` and later a
// `multiply`; a step may be read before the one before it is multiplied.
#pragma once

#include "gpu/gemm/slab.cuh"
#include "gpu/runtime/mma_f64.cuh"

namespace fairspeed::gemm {

template <class P, class T = typename P::Element>
class ThreadTile;

/// Writes `kWidth` neighbouring entries of C, unless they are past its edge.
template <int kWidth, class T>
__device__ void store(const Product<T>& p, Index row, Index column, const T* sums) {
  // A vector store needs consecutive registers. Adding zero makes a copy for it, which leaves the compiler
  // free to place the sums in the register banks that suit the main loop.
  Vector<T, kWidth> piece;
#pragma unroll
  for (int e = 0; e < kWidth; ++e) piece.at[e] = sums[e] + T{0};
  if (row < p.m && column < p.n) *reinterpret_cast<Vector<T, kWidth>*>(p.c + row * p.n + column) = piece;
}

/// One thread's entries of C in f32: rows of four, or squares of them, spread evenly over the tile.
template <class P>
class ThreadTile<P, float> {
 public:
  static constexpr bool kTransposed = Slab<P>::kTransposed;
  static constexpr int kSide = 4;
  /// A vector from a row of A serves four values of l.
  static constexpr int kStepDepth = kTransposed ? 1 : kSide;
  static constexpr int kSteps = P::kDepth / kStepDepth;

  __device__ void read(const Slab<P>& slab, int step) {
    const int l = step * kStepDepth;
#pragma unroll
    for (int i = 0; i < kVectorsOfA; ++i)
      a_[step % 2][i] = vector_at(kTransposed ? &slab.a[l][row(i * kSide)] : &slab.a[row(i)][l]);
#pragma unroll
    for (int e = 0; e < kStepDepth; ++e) {
#pragma unroll
      for (int j = 0; j < P::kThreadColumns; j += kSide)
        b_[step % 2][e][j / kSide] = vector_at(&slab.b[l + e][column(j)]);
    }
  }

  /// In zigzag order each multiply-add shares a factor with the last, which saves a read of a register bank.
  __device__ void multiply(int step) {
#pragma unroll
    for (int e = 0; e < kStepDepth; ++e) {
#pragma unroll
      for (int j = 0; j < P::kThreadColumns; ++j) {
#pragma unroll
        for (int along = 0; along < P::kThreadRows; ++along) {
          const int i = j % 2 == 0 ? along : P::kThreadRows - 1 - along;
          const float left = kTransposed ? a_[step % 2][i / kSide].at[i % kSide] : a_[step % 2][i].at[e];
          sums_[i][j] += left * b_[step % 2][e][j / kSide].at[j % kSide];
        }
      }
    }
  }

  template <int kWidth>
  __device__ void write(const Product<float>& p, Index first_row, Index first_column) const {
#pragma unroll
    for (int i = 0; i < P::kThreadRows; ++i) {
#pragma unroll
      for (int j = 0; j < P::kThreadColumns; j += kWidth) {
        store<kWidth>(p, first_row + row(i), first_column + column_at<P, kWidth>(column(j)), &sums_[i][j]);
      }
    }
  }

 private:
  static constexpr int kVectorsOfA = P::kThreadRows * kStepDepth / kSide;
  static constexpr int kDown = P::kRows / P::kThreadRows;
  static constexpr int kAcross = P::kColumns / P::kThreadColumns;

  __device__ static Vector<float, kSide> vector_at(const float* first) {
    return *reinterpret_cast<const Vector<float, kSide>*>(first);
  }
  __device__ int row(int i) const {
    return kTransposed ? (i / kSide * kDown + y_) * kSide + i % kSide : i * kDown + y_;
  }
  __device__ int column(int j) const { return (j / kSide * kAcross + x_) * kSide + j % kSide; }

  // A warp is 4 threads down by 8 across, unless the tile is narrower. Any four consecutive lanes form a
  // square, so they read only two vectors of either factor, which shared memory serves at twice the rate.
  static constexpr int kSpan = kLanesAcross<P>;
  const int y_ = threadIdx.x / 32 / (kAcross / kSpan) * (32 / kSpan) +
                 threadIdx.x / (2 * kSpan) % (16 / kSpan) * 2 + threadIdx.x % 2;
  const int x_ = threadIdx.x / 32 % (kAcross / kSpan) * kSpan + threadIdx.x / 2 % kSpan;
  Vector<float, kSide> a_[2][kVectorsOfA];
  Vector<float, kSide> b_[2][kStepDepth][P::kThreadColumns / kSide];
  float sums_[P::kThreadRows][P::kThreadColumns] = {};
};

/// One thread's entries of C in f64: its share of the 16 by 8 patches that make up its warp's part of the
/// tile.
template <class P>
class ThreadTile<P, double> {
 public:
  static constexpr int kSteps = P::kDepth / 4;

  __device__ void read(const Slab<P>& slab, int step) {
    const int l = step * 4 + t_;
#pragma unroll
    for (int i = 0; i < P::kThreadRows; ++i) a_[step % 2][i / 2][i % 2] = slab.a[top_ + i * 8 + g_][l];
#pragma unroll
    for (int j = 0; j < kAcross; ++j) b_[step % 2][j] = slab.b[l][left_ + j * 8 + g_];
  }

  __device__ void multiply(int step) {
#pragma unroll
    for (int i = 0; i < kDown; ++i) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j)
        cuda::warp_multiply_add(a_[step % 2][i], b_[step % 2][j], sums_[i][j]);
    }
  }

  template <int kWidth>
  __device__ void write(const Product<double>& p, Index first_row, Index first_column) const {
#pragma unroll
    for (int i = 0; i < P::kThreadRows; ++i) {
#pragma unroll
      for (int j = 0; j < P::kThreadColumns; j += kWidth) {
        store<kWidth>(p, first_row + top_ + i * 8 + g_, first_column + left_ + j / 2 * 8 + t_ * 2 + j % 2,
                      &sums_[i / 2][j / 2][i % 2][j % 2]);
      }
    }
  }

 private:
  static constexpr int kDown = P::kThreadRows / 2;
  static constexpr int kAcross = P::kThreadColumns / 2;
  static constexpr int kWarpsAcross = P::kColumns / (8 * kAcross);

  const int g_ = threadIdx.x % 32 / 4;
  const int t_ = threadIdx.x % 4;
  const int top_ = threadIdx.x / 32 / kWarpsAcross * 16 * kDown;
  const int left_ = threadIdx.x / 32 % kWarpsAcross * 8 * kAcross;
  double a_[2][kDown][2];
  double b_[2][kAcross];
  double sums_[kDown][kAcross][2][2] = {};
};

}  // namespace fairspeed::gemm
