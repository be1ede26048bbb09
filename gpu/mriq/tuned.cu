// A term is limited by its sine and cosine. The stages are those of Stone et al. (2008): share the samples,
// take both functions from the special function unit, and keep several voxels in a thread's registers.
//
// That unit is then full while the multiply-add units are half idle, so the tuned kernel gives them one voxel
// in four, as polynomials. Cards with fast f64 tensor cores take the kernel of fixed_point.cuh instead.
#include "common/core/typed_contender.hpp"
#include "gpu/mriq/fixed_point.cuh"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/cuda_kernels.hpp"
#include "gpu/runtime/tiles.cuh"
#include "workloads/mriq/mriq.hpp"

namespace fairspeed::mriq {
namespace {

constexpr int kThreads = 128;

enum class Sine { library, hardware, polynomial };

/// A whole turn, in the unit that the method takes.
__device__ constexpr float turn_of(Sine method) {
  return method == Sine::polynomial ? 2 : 2 * std::numbers::pi_v<float>;
}

__device__ __forceinline__ void add_term(Sine method, float phase, float weight, float2& sum) {
  using namespace half_turn;
  float sine;
  float cosine;
  if (method == Sine::library) {
    sincosf(phase, &sine, &cosine);
  } else if (method == Sine::hardware) {
    __sincosf(phase, &sine, &cosine);
  } else {
    const float rounded = __fadd_rn(phase, kRounder);
    const float r = phase - (rounded - kRounder);
    const float square = r * r;
    // An odd half turn flips the sign. Shifting and adding are one instruction.
    weight = __uint_as_float(__float_as_uint(weight) + (__float_as_uint(rounded) << 31));
    cosine = (((kCos4 * square + kCos3) * square + kCos2) * square + kCos1) * square + kCos0;
    sine = (((kSin3 * square + kSin2) * square + kSin1) * square + kSin0) * r;
  }
  sum.x += weight * cosine;
  sum.y += weight * sine;
}

/// A thread has a voxel for each of `kMethods`.
template <Sine... kMethods>
__global__ void __launch_bounds__(kThreads) sum_voxels(const Scan scan) {
  constexpr int kHeld = sizeof...(kMethods);
  const Sine methods[] = {kMethods...};
  const Index first = Index{blockIdx.x} * kHeld * kThreads + threadIdx.x;
  float3 at[kHeld];
  float2 sums[kHeld] = {};
#pragma unroll
  for (int v = 0; v < kHeld; ++v) {
    const float* from = scan.position + 3 * min(first + v * kThreads, scan.voxels - 1);
    const float turn = turn_of(methods[v]);
    at[v] = {turn * from[0], turn * from[1], turn * from[2]};
  }
  cuda::for_each_shared<kThreads>(
      reinterpret_cast<const float4*>(scan.trajectory), scan.samples, {}, [&](float4 k) {
#pragma unroll
        for (int v = 0; v < kHeld; ++v)
          add_term(methods[v], k.x * at[v].x + k.y * at[v].y + k.z * at[v].z, k.w, sums[v]);
      });
#pragma unroll
  for (int v = 0; v < kHeld; ++v) {
    if (first + v * kThreads < scan.voxels) reinterpret_cast<float2*>(scan.q)[first + v * kThreads] = sums[v];
  }
}

template <Sine... kMethods>
void run(const MriQ& problem, const MriQ::Buffers& buffers, Context& context) {
  const Index blocks = ceil_div(problem.voxels, sizeof...(kMethods) * kThreads);
  sum_voxels<kMethods...><<<blocks, kThreads, 0, cuda::stream(context)>>>(buffers.scan());
}

constexpr Sine kUnit = Sine::hardware;

class Tuned {
 public:
  Tuned(const MriQ& /*problem*/, const MriQ::Buffers& /*constants*/, Context& /*context*/)
      : fast_doubles_(cuda::compiled_architecture() >= 90 &&
                      cuda::attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2) {
    if (fast_doubles_) cuda::allow_shared_bytes(fixed_point::sum_voxels, sizeof(fixed_point::Circle));
  }

  void run(const MriQ& problem, const MriQ::Buffers& buffers, Context& context) const {
    if (!fast_doubles_) return mriq::run<kUnit, kUnit, kUnit, Sine::polynomial>(problem, buffers, context);
    const Index blocks = ceil_div(problem.voxels, fixed_point::kBlockVoxels);
    fixed_point::
        sum_voxels<<<blocks, fixed_point::kThreads, sizeof(fixed_point::Circle), cuda::stream(context)>>>(
            buffers.scan());
  }

 private:
  bool fast_doubles_;
};

FAIRSPEED_CONTENDER(MriQ, "cuda/step1-shared", Tier::step, run<Sine::library>);
FAIRSPEED_CONTENDER(MriQ, "cuda/step2-hardware", Tier::step, run<kUnit>);
FAIRSPEED_CONTENDER(MriQ, "cuda/step3-registers", Tier::step, run<kUnit, kUnit, kUnit, kUnit>);
FAIRSPEED_CONTENDER(MriQ, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::mriq
