// A body's velocity on its way between blocks: two 16-byte words in L2, each stamped with the phase that
// wrote it, so that a hand-over is one store and one polled load.
#pragma once

#include <cuda_runtime.h>

#include "workloads/solver/solver.hpp"

namespace fairspeed::solver {

/// Half of a velocity: in a slot with the inverse of its inertia, and in a mailbox with its stamp.
template <class Extra>
struct alignas(16) Half {
  Vector3 velocity;
  Extra extra;
};

/// Phases count from 1, and the starting velocity is stamped 0.
struct alignas(32) Mailbox {
  Half<int> linear, angular;

  __device__ bool is_from(int phase) const { return linear.extra == phase && angular.extra == phase; }
};

// Other threads are promised a whole 128-bit access only in the b128 form, which needs CUDA 12.3. Older
// toolkits get a vector access, which is the same machine instruction.
#if CUDART_VERSION >= 12030
#define FAIRSPEED_STORE_128 \
  "{ .reg .b128 word; mov.b128 word, {%1, %2}; st.relaxed.gpu.global.b128 [%0], word; }"
#define FAIRSPEED_LOAD_128 \
  "{ .reg .b128 word; ld.relaxed.gpu.global.b128 word, [%2]; mov.b128 {%0, %1}, word; }"
#else
#define FAIRSPEED_STORE_128 "st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};"
#define FAIRSPEED_LOAD_128 "ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
#endif

__device__ inline void post(Half<int>* to, Vector3 velocity, int stamp) {
  const auto halves = __builtin_bit_cast(ulonglong2, Half<int>{velocity, stamp});
  asm volatile(FAIRSPEED_STORE_128 : : "l"(to), "l"(halves.x), "l"(halves.y) : "memory");
}

__device__ inline Half<int> peek(const Half<int>* from) {
  ulonglong2 halves;
  asm volatile(FAIRSPEED_LOAD_128 : "=l"(halves.x), "=l"(halves.y) : "l"(from) : "memory");
  return __builtin_bit_cast(Half<int>, halves);
}

__device__ inline Mailbox peek(const Mailbox* from) { return {peek(&from->linear), peek(&from->angular)}; }

}  // namespace fairspeed::solver
