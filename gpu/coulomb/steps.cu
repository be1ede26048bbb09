// A term is limited by its reciprocal root. The stages are those of Stone et al. (2007): share the atoms,
// take the root from the special function unit, and keep a column of points in a thread's registers. The
// points of a column share two thirds of each distance, which leaves that unit as the limit.
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/special.cuh"
#include "gpu/runtime/tiles.cuh"
#include "workloads/coulomb/coulomb.hpp"

namespace fairspeed::coulomb {
namespace {

constexpr int kThreads = 128;

/// The grid's second dimension counts groups of `kHeld` planes.
template <bool kHardware, int kHeld>
__global__ void __launch_bounds__(kThreads) sum_columns(const Field field) {
  const int n = field.n;
  const int point = blockIdx.x * kThreads + threadIdx.x;
  const int bottom = blockIdx.y * kHeld;
  const float x = point % n;
  const float y = point / n;
  float sums[kHeld] = {};
  const float4 uncharged{0, 0, -1, 0};
  cuda::for_each_shared<kThreads>(
      reinterpret_cast<const float4*>(field.atoms), field.count, uncharged, [&](float4 atom) {
        const float flat = (atom.x - x) * (atom.x - x) + (atom.y - y) * (atom.y - y);
#pragma unroll
        for (int i = 0; i < kHeld; ++i) {
          const float height = atom.z - static_cast<float>(bottom + i);
          const float square = height * height + flat;
          sums[i] += kHardware ? atom.w * cuda::bare_inverse_root(square) : atom.w / sqrtf(square);
        }
      });
#pragma unroll
  for (int i = 0; i < kHeld; ++i) {
    if (point < n * n && bottom + i < field.planes)
      field.potential[Index{bottom + i} * n * n + point] = sums[i];
  }
}

template <bool kHardware, int kHeld>
void run(const Coulomb& problem, const Coulomb::Buffers& buffers, Context& context) {
  const dim3 blocks(ceil_div(problem.n * problem.n, kThreads), ceil_div(problem.planes, kHeld));
  sum_columns<kHardware, kHeld><<<blocks, kThreads, 0, cuda::stream(context)>>>(buffers.field());
}

FAIRSPEED_CONTENDER(Coulomb, "cuda/step1-shared", Tier::step, run<false, 1>);
FAIRSPEED_CONTENDER(Coulomb, "cuda/step2-hardware", Tier::step, run<true, 1>);
FAIRSPEED_CONTENDER(Coulomb, "cuda/step3-registers", Tier::step, run<true, 8>);

}  // namespace
}  // namespace fairspeed::coulomb
