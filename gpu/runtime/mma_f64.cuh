// A warp's tensor-core product in f64, for every card.
#pragma once

namespace fairspeed::cuda {

/// A warp adds the product of a 16 by 4 and a 4 by 8 matrix to `c`, in IEEE double precision. Lane 4g + t
/// holds a[g + 8h][t], b[t][g], and c[g + 8h][2t + e], for h and e of 0 and 1.
__device__ inline void warp_multiply_add(const double (&a)[2], double b, double (&c)[2][2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(c[0][0]), "+d"(c[0][1]), "+d"(c[1][0]), "+d"(c[1][1])
      : "d"(a[0]), "d"(a[1]), "d"(b));
#elif __CUDA_ARCH__ >= 800
  for (int h = 0; h < 2; ++h) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(c[h][0]), "+d"(c[h][1])
        : "d"(a[h]), "d"(b));
  }
#else
  // These cards have so few f64 units that the shuffles cost little beside them.
#pragma unroll 1
  for (int l = 0; l < 4; ++l) {
    for (int h = 0; h < 2; ++h) {
      for (int e = 0; e < 2; ++e) {
        c[h][e] += __shfl_sync(~0U, a[h], l, 4) * __shfl_sync(~0U, b, (threadIdx.x % 4 * 2 + e) * 4 + l);
      }
    }
  }
#endif
}

}  // namespace fairspeed::cuda
