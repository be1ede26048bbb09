// Hopper's tensor-core product, which a group of four warps issues together and which runs on while they do
// other work. Its factors lie in shared memory as tma.cuh leaves them: in rows of 128 bytes, swizzled.
//
// A group multiplies 64 rows by 32 bytes of depth at a time. Each warp holds 16 rows of the sums, four for
// every 8 columns, in the order that mma.cuh describes.
#pragma once

#include <cstdint>
#include <type_traits>

#include "common/core/narrow_float.hpp"
#include "gpu/runtime/mma.cuh"

// Device code that uses this file stands under this condition; the host asks `compiled_for_wgmma`.
// CUDA 12.0's assembler never finishes some of it.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
#define FAIRSPEED_WGMMA 1
#else
#define FAIRSPEED_WGMMA 0
#endif

namespace fairspeed::cuda::wgmma {

constexpr int kGroupThreads = 128;
constexpr int kRows = 64;
constexpr int kRowBytes = 128;
/// Of depth, in one instruction.
constexpr int kStepBytes = 32;
/// The swizzle repeats after eight rows, and each matrix starts on such a boundary.
constexpr int kAlignment = 8 * kRowBytes;

/// Which way a factor's rows in shared memory run. Only 16-bit types may run across.
enum class Along { depth, across };

__device__ inline unsigned aligned(unsigned address) {
  return (address + kAlignment - 1) / kAlignment * kAlignment;
}

/// The calling thread's group. The shuffle tells the compiler that it is the same throughout a warp.
__device__ inline int own_group() { return __shfl_sync(~0U, threadIdx.x / kGroupThreads, 0); }

__device__ inline std::uint64_t describe(unsigned address, unsigned bytes_between_boxes) {
  constexpr std::uint64_t kSwizzled = std::uint64_t{1} << 62;
  return kSwizzled | std::uint64_t{kAlignment >> 4} << 32 | (bytes_between_boxes >> 4) << 16 |
         (address & 0x3ffff) >> 4;
}

/// Describes step `step`, of four, of a factor whose rows run along the depth.
__device__ inline std::uint64_t describe_along(unsigned address, int step) {
  return describe(address, kChunkBytes) + (step * kStepBytes >> 4);
}

/// Describes step `step` of a right factor whose rows run across, in boxes of 64 columns that lie
/// `bytes_between_boxes` apart.
__device__ inline std::uint64_t describe_across(unsigned address, unsigned bytes_between_boxes, int step) {
  return describe(address, bytes_between_boxes) + (step * 16 * kRowBytes >> 4);
}

/// Goes before the first product, and after any other write to registers that a product uses.
__device__ inline void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
/// Makes a batch of the products issued since the last.
__device__ inline void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
/// Waits until at most this many batches are still running.
template <int kRunning>
__device__ void wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kRunning) : "memory");
}

/// Keeps the compiler from moving the use of registers across a `begin` or a `wait`.
template <class T, int kCount>
__device__ void pin(T (&registers)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("" : "+f"(registers[i])::"memory");
    } else {
      asm volatile("" : "+r"(registers[i])::"memory");
    }
  }
}

// An instruction names each of its sums.
// clang-format off
#define FAIRSPEED_NAMES_32 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define FAIRSPEED_NAMES_64 FAIRSPEED_NAMES_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define FAIRSPEED_NAMES_128 FAIRSPEED_NAMES_64 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define FAIRSPEED_SUMS_4(c, i) c(sums[i]), c(sums[(i) + 1]), c(sums[(i) + 2]), c(sums[(i) + 3])
#define FAIRSPEED_SUMS_16(c, i) \
  FAIRSPEED_SUMS_4(c, i), FAIRSPEED_SUMS_4(c, (i) + 4), FAIRSPEED_SUMS_4(c, (i) + 8), \
      FAIRSPEED_SUMS_4(c, (i) + 12)
#define FAIRSPEED_SUMS_32(c, i) FAIRSPEED_SUMS_16(c, i), FAIRSPEED_SUMS_16(c, (i) + 16)
#define FAIRSPEED_SUMS_64(c, i) FAIRSPEED_SUMS_32(c, i), FAIRSPEED_SUMS_32(c, (i) + 32)
#define FAIRSPEED_SUMS_128(c, i) FAIRSPEED_SUMS_64(c, i), FAIRSPEED_SUMS_64(c, (i) + 64)

#define FAIRSPEED_WGMMA_ASM(count, shape, factors, keep, options, constraint, ...)                          \
  asm volatile("{\n.reg .pred keep;\nsetp.ne.b32 keep, " keep ", 0;\n"                                      \
               "wgmma.mma_async.sync.aligned." shape " {" FAIRSPEED_NAMES_##count "}, " factors ", keep"    \
               options ";\n}" : FAIRSPEED_SUMS_##count(constraint, 0) : __VA_ARGS__)

#define FAIRSPEED_FROM_SHARED(count, columns, factors, keep, across)                                        \
  if constexpr (kCount == (count) && std::is_same_v<T, BFloat16>) {                                         \
    FAIRSPEED_WGMMA_ASM(count, "m64n" #columns "k16.f32.bf16.bf16", factors, keep, ", 1, 1, 0, " across,    \
                        "+f", "l"(a), "l"(b), "r"(int{add}), "n"(static_cast<int>(kRight)));                \
  } else if constexpr (kCount == (count) && std::is_same_v<T, Float16>) {                                   \
    FAIRSPEED_WGMMA_ASM(count, "m64n" #columns "k16.f32.f16.f16", factors, keep, ", 1, 1, 0, " across,      \
                        "+f", "l"(a), "l"(b), "r"(int{add}), "n"(static_cast<int>(kRight)));                \
  } else if constexpr (kCount == (count)) {                                                                 \
    FAIRSPEED_WGMMA_ASM(count, "m64n" #columns "k32.s32.s8.s8", factors, keep, "",                          \
                        "+r", "l"(a), "l"(b), "r"(int{add}));                                               \
  }

#define FAIRSPEED_FROM_REGISTERS(count, columns, factors, keep)                                             \
  if constexpr (kCount == (count)) {                                                                        \
    FAIRSPEED_WGMMA_ASM(count, "m64n" #columns "k16.f32.bf16.bf16", factors, keep, ", 1, 1, 1",             \
                        "+f", "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(1));                  \
  }
// clang-format on

/// sums = a b, or sums += a b, for factors of type `T` and 64, 128 or 256 columns.
template <class T, Along kRight, class Sum, int kCount>
__device__ void multiply(Sum (&sums)[kCount], std::uint64_t a, std::uint64_t b, bool add) {
  static_assert(kCount == 32 || kCount == 64 || kCount == 128);
  static_assert(sizeof(T) == 2 || kRight == Along::depth);
  FAIRSPEED_FROM_SHARED(32, 64, "%32, %33", "%34", "%35")
  FAIRSPEED_FROM_SHARED(64, 128, "%64, %65", "%66", "%67")
  FAIRSPEED_FROM_SHARED(128, 256, "%128, %129", "%130", "%131")
}

/// sums += a b in bf16, with `a` in four registers as mma.cuh describes, and `b` running across.
template <int kCount>
__device__ void multiply_add(float (&sums)[kCount], const unsigned* a, std::uint64_t b) {
  static_assert(kCount == 32 || kCount == 64 || kCount == 128);
  FAIRSPEED_FROM_REGISTERS(32, 64, "{%32, %33, %34, %35}, %36", "%37")
  FAIRSPEED_FROM_REGISTERS(64, 128, "{%64, %65, %66, %67}, %68", "%69")
  FAIRSPEED_FROM_REGISTERS(128, 256, "{%128, %129, %130, %131}, %132", "%133")
}

}  // namespace fairspeed::cuda::wgmma
