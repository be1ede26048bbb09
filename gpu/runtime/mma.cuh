// A warp's tensor-core product, and the copies that feed it, for every card from Turing on.
//
// It multiplies 16 rows by 32 bytes of depth by 8 columns. Lane 4g + t holds, in words of 32 bits:
//   a[2i + h]   word 4i + t of row g + 8h
//   b[i]        word 4i + t of column g
//   c[2h + e]   column 2t + e of row g + 8h
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <type_traits>

#include "common/core/narrow_float.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed::cuda {

/// What one thread copies, and the row of a matrix that `load_matrices` reads.
constexpr int kChunkBytes = 16;

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// A chunk from an address that is aligned only to `kUnit`, 1 or 2 bytes, with zeros after the first `bytes`.
template <int kUnit>
__device__ uint4 gather_chunk(const char* from, int bytes) {
  using Bits = std::conditional_t<kUnit == 1, std::uint8_t, std::uint16_t>;
  unsigned words[4] = {};
#pragma unroll
  for (int i = 0; i < kChunkBytes; i += kUnit) {
    const unsigned bits = i < bytes ? __ldg(reinterpret_cast<const Bits*>(from + i)) : 0;
    words[i / 4] |= bits << i % 4 * 8;
  }
  return {words[0], words[1], words[2], words[3]};
}

/// Rows of a matrix in shared memory. The chunks of each row are permuted, so that the same chunk of eight
/// consecutive rows lies in all the banks.
template <int kRows, int kRowBytes>
struct SwizzledTile {
  static constexpr int kChunks = kRowBytes / kChunkBytes;
  static_assert(kChunks == 4 || kChunks % 8 == 0);

  __device__ const uint4* at(int row, int chunk) const {
    return &chunks[row][chunk ^ (kChunks == 4 ? row / 2 % 4 : row % 8)];
  }

  /// Starts a block's copy of the corner of a matrix, with zeros for what is past its `rows` and `bytes`. All
  /// of `from`, `pitch` and `bytes` are multiples of `kUnit`, and only whole chunks come asynchronously. Row
  /// r of the tile gets row `source_row(r)`.
  template <int kThreads, int kUnit, class SourceRow>
  __device__ void fill(const void* from, Index pitch, Index rows, Index bytes, SourceRow source_row) {
    constexpr int kStep = kThreads / kChunks;
    static_assert(kThreads % kChunks == 0 && kRows % kStep == 0);
    const int chunk = threadIdx.x % kChunks;
    const int height = chunk * kChunkBytes < bytes ? min(rows, Index{kRows}) : 0;
    // More loads of single bytes would not fit in the registers.
#pragma unroll(kUnit == 1 ? 4 : kRows)
    for (int i = 0; i < kRows; i += kStep) {
      const int row = threadIdx.x / kChunks + i;
      const bool exists = source_row(row) < height;
      const char* const source =
          static_cast<const char*>(from) + source_row(row) * pitch + chunk * kChunkBytes;
      auto* const to = const_cast<uint4*>(at(row, chunk));
      if constexpr (kUnit < kChunkBytes) {
        *to = gather_chunk<kUnit>(source, exists ? min(bytes - chunk * kChunkBytes, Index{kChunkBytes}) : 0);
      } else {
#if __CUDA_ARCH__ >= 800
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                     "l"(exists ? source : from), "r"(exists ? kChunkBytes : 0)
                     : "memory");
#else
        *to = exists ? __ldg(reinterpret_cast<const uint4*>(source)) : uint4{};
#endif
      }
    }
  }

  template <int kThreads, int kUnit = kChunkBytes>
  __device__ void fill(const void* from, Index pitch, Index rows, Index bytes) {
    fill<kThreads, kUnit>(from, pitch, rows, bytes, [](int row) { return row; });
  }

  uint4 chunks[kRows][kChunks];
};

/// Loads four matrices of 8 rows by one chunk. Lanes 8i to 8i + 7 name the rows of matrix i. Lane 4g + t gets
/// word t of row g; or, transposed, the g-th 16 bits of rows 2t and 2t + 1.
template <bool kTransposed>
__device__ void load_matrices(unsigned (&words)[4], const uint4* row) {
  if constexpr (kTransposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(shared_address(row))
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(shared_address(row))
                 : "memory");
  }
}

/// Sixteen rows by two chunks. As they are, the words are an `a`. Transposed, they are the `b` of each chunk.
template <bool kTransposed, class Tile>
__device__ void load_square(unsigned (&words)[4], const Tile& tile, int row, int chunk) {
  load_matrices<kTransposed>(words, tile.at(row + threadIdx.x % 16, chunk + threadIdx.x % 32 / 16));
}

template <class T>
__device__ void mma(float* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
#define FAIRSPEED_MMA(type)                                                  \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type                 \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (std::is_same_v<T, BFloat16>) {
    FAIRSPEED_MMA("bf16");
  } else {
    FAIRSPEED_MMA("f16");
  }
#undef FAIRSPEED_MMA
#else
  const unsigned b[2] = {b0, b1};
  if constexpr (std::is_same_v<T, BFloat16>) {
    // Turing's tensor cores lack bf16.
#pragma unroll 1
    for (int t = 0; t < 4; ++t) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const unsigned left[2] = {__shfl_sync(~0U, a[2 * i], t, 4), __shfl_sync(~0U, a[2 * i + 1], t, 4)};
#pragma unroll
        for (int e = 0; e < 2; ++e) {
          const unsigned right = __shfl_sync(~0U, b[i], (threadIdx.x % 4 * 2 + e) * 4 + t);
#pragma unroll
          for (int h = 0; h < 2; ++h) {
            c[2 * h + e] += __uint_as_float(left[h] << 16) * __uint_as_float(right << 16);
            c[2 * h + e] += __uint_as_float(left[h] & 0xffff0000) * __uint_as_float(right & 0xffff0000);
          }
        }
      }
    }
  } else {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
          "%3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(b[i]));
    }
  }
#endif
}

template <class T>
__device__ void mma(std::int32_t* c, const unsigned (&a)[4], unsigned b0, unsigned b1) {
  static_assert(std::is_same_v<T, std::int8_t>);
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(c[i % 2 * 2]), "+r"(c[i % 2 * 2 + 1])
        : "r"(a[i]), "r"(i < 2 ? b0 : b1));
  }
#endif
}

}  // namespace fairspeed::cuda
