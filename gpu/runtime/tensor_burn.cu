// The loops behind the tensor cores' roofs.
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/cuda_kernels.hpp"
#include "gpu/runtime/wgmma.cuh"

namespace fairspeed::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 4;
constexpr int kStepBytes = wgmma::kStepBytes;
/// Each warp keeps sums for 16 rows by this many columns.
constexpr int kColumns = 256;
constexpr int kSteps = 512;

__device__ int built_with_wgmma = FAIRSPEED_WGMMA;

/// Varied bits that are small normal numbers in every format, since a card spends less power on zeros.
__device__ unsigned varied_word(unsigned index) {
  return (index * 0x9e3779b1 >> 7 & 0x80ff80ff) | 0x3c003c00;
}

template <class T, class Sum>
__global__ void __launch_bounds__(kThreads) burn_products(Sum* scratch, bool keep) {
  Sum sums[kColumns / 2] = {};
#if FAIRSPEED_WGMMA
  constexpr int kWords = (wgmma::kRows + kColumns) * wgmma::kRowBytes / 4 + wgmma::kAlignment / 4;
  __shared__ unsigned factors[kWords];
  for (int i = threadIdx.x; i < kWords; i += kThreads) factors[i] = varied_word(i);
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const unsigned a = wgmma::aligned(shared_address(factors));
  const unsigned b = a + wgmma::kRows * wgmma::kRowBytes;
  wgmma::pin(sums);
  for (int step = 0; step < kSteps; step += wgmma::kRowBytes / kStepBytes) {
    wgmma::begin();
#pragma unroll
    for (int i = 0; i < wgmma::kRowBytes / kStepBytes; ++i) {
      wgmma::multiply<T, wgmma::Along::depth>(sums, wgmma::describe_along(a, i), wgmma::describe_along(b, i),
                                              true);
    }
    wgmma::commit();
    wgmma::wait<1>();
  }
  wgmma::wait<0>();
  wgmma::pin(sums);
  if (keep) *scratch = sums[0];
#else
  const unsigned word = varied_word(threadIdx.x);
  const unsigned a[4] = {word, word ^ 0x11, word ^ 0x2200, word ^ 0x330000};
#pragma unroll
  for (int i = 0; i < kColumns / 2; ++i) sums[i] = i;  // Or the compiler would see that the chains are alike.
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (int i = 0; i < kColumns / 2; i += 4) mma<T>(sums + i, a, a[1], a[2]);
  }
  Sum total = 0;
#pragma unroll
  for (int i = 0; i < kColumns / 2; ++i) total += sums[i];
  if (keep) *scratch = total;
#endif
}

template <class T, class Sum>
double launch_products(cudaStream_t stream, void* scratch) {
  const int blocks = attribute(cudaDevAttrMultiProcessorCount) * kBlocksPerMultiprocessor;
  burn_products<T><<<blocks, kThreads, 0, stream>>>(static_cast<Sum*>(scratch), false);
  return 2.0 * blocks * (kThreads / 32 * 16) * kColumns * (kStepBytes / sizeof(T)) * kSteps;
}

}  // namespace

bool compiled_for_wgmma(Context& context) {
  void* address = nullptr;
  int built = 0;
  check(cudaGetSymbolAddress(&address, built_with_wgmma), "cudaGetSymbolAddress");
  check(cudaMemcpy(&built, address, sizeof built, cudaMemcpyDeviceToHost), "cudaMemcpy");
  if (built == 0 && compiled_architecture() == 90) {
    context.warn("held-back",
                 "it lacks Hopper's wgmma instructions; build for sm_90a with CUDA 12.4 or later");
  }
  return built != 0;
}

double launch_burn(cudaStream_t stream, DType element, void* scratch) {
  if (element == DType::i8) return launch_products<std::int8_t, std::int32_t>(stream, scratch);
  if (element == DType::f16) return launch_products<Float16, float>(stream, scratch);
  // Without tensor cores for it, bf16 is widened.
  if (compiled_architecture() < 80) return launch_burn(stream, static_cast<float*>(scratch));
  return launch_products<BFloat16, float>(stream, scratch);
}

}  // namespace fairspeed::cuda
