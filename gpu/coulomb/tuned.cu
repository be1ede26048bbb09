// The last step fills the special function unit, and leaves the multiply-add units half idle. So those take
// one root in four. To make room for that, a block works out each atom's heights over its planes only once.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/special.cuh"
#include "workloads/coulomb/coulomb.hpp"

namespace fairspeed::coulomb {
namespace {

constexpr int kThreads = 128;
constexpr int kResident = 8;

/// The unit of the sums of `add_soft_term`.
constexpr float kSoftUnit = 0.762348906f;

/// Its root is within 3 roundoffs, about as the hardware's is. Halving the bits gives a guess whose square is
/// from 3/4 to 27/32 of the reciprocal, and a quartic in that share corrects it.
__device__ float add_soft_term(float square, float charge, float sum) {
  const float guess = __int_as_float(0x5f200000 - (__float_as_int(square) >> 1));
  const float share = fmaf(square * guess, guess, -1.02451658f);
  const float inner = fmaf(share, share, 0.278419256f);
  return fmaf(guess * charge, fmaf(inner, inner, fmaf(share, -0.621292894f, 1.21894697f)), sum);
}

/// A thread holds a column of `kFours` times four points. The grid's second dimension counts such slabs.
template <int kFours>
__global__ void __launch_bounds__(kThreads, kResident) sum_columns(const Field field) {
  struct Shared {
    Atom atom;
    float4 squares[kFours];  ///< Of its height over each plane.
  };
  __shared__ Shared tile[kThreads];
  const int n = field.n;
  const int point = blockIdx.x * kThreads + threadIdx.x;
  const int bottom = blockIdx.y * 4 * kFours;
  const float x = point % n;
  const float y = point / n;
  float sums[kFours][4] = {};
  for (int i = threadIdx.x; i - threadIdx.x < field.count; i += kThreads) {
    __syncthreads();
    const Atom own = i < field.count ? field.atoms[i] : Atom{0, 0, -1, 0};
    const auto square = [&](int plane) {
      const float height = own.z - static_cast<float>(bottom + plane);
      return height * height;
    };
    tile[threadIdx.x].atom = own;
#pragma unroll
    for (int k = 0; k < kFours; ++k)
      tile[threadIdx.x].squares[k] = {square(4 * k), square(4 * k + 1), square(4 * k + 2), square(4 * k + 3)};
    __syncthreads();
#pragma unroll 16 / kFours
    for (const Shared& shared : tile) {
      const Atom atom = shared.atom;
      const float flat = (atom.x - x) * (atom.x - x) + (atom.y - y) * (atom.y - y);
#pragma unroll
      for (int k = 0; k < kFours; ++k) {
        const float4 squares = shared.squares[k];
        sums[k][0] += atom.charge * cuda::bare_inverse_root(flat + squares.x);
        sums[k][1] += atom.charge * cuda::bare_inverse_root(flat + squares.y);
        sums[k][2] += atom.charge * cuda::bare_inverse_root(flat + squares.z);
        sums[k][3] = add_soft_term(flat + squares.w, atom.charge, sums[k][3]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4 * kFours; ++i) {
    if (point < n * n && bottom + i < field.planes)
      field.potential[Index{bottom + i} * n * n + point] = sums[i / 4][i % 4] * (i % 4 == 3 ? kSoftUnit : 1);
  }
}

class Tuned {
 public:
  /// Columns are as tall as leaves the card several blocks on each multiprocessor.
  Tuned(const Coulomb& problem, const Coulomb::Buffers& /*constants*/, Context& /*context*/) {
    const Index least = kResident / 2 * cuda::attribute(cudaDevAttrMultiProcessorCount);
    void (*const kernels[])(Field) = {sum_columns<4>, sum_columns<2>, sum_columns<1>};
    for (int halvings = 0; halvings < 3; ++halvings) {
      kernel_ = kernels[halvings];
      blocks_ = dim3(ceil_div(problem.n * problem.n, kThreads), ceil_div(problem.planes, 16 >> halvings));
      if (Index{blocks_.x} * blocks_.y >= least) break;
    }
  }

  void run(const Coulomb& /*problem*/, const Coulomb::Buffers& buffers, Context& context) const {
    kernel_<<<blocks_, kThreads, 0, cuda::stream(context)>>>(buffers.field());
  }

 private:
  void (*kernel_)(Field);
  dim3 blocks_;
};

FAIRSPEED_CONTENDER(Coulomb, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::coulomb
