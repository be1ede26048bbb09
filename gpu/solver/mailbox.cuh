// A body on its way between blocks: two 16-byte words in L2, so that a hand-over is one store and one polled
// load. Mailboxes belong to the visits that read them, so a warp's polls coalesce.
#pragma once

#include <cuda_runtime.h>

#include "workloads/solver/kernels/relax.hpp"

namespace fairspeed::solver {

/// Half of a `Motion`: a velocity, and the inverse of its inertia.
struct alignas(16) Half {
  Vector3 velocity;
  float inverse;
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

/// A mailbox gets one body for each iteration, and only once the last has been read. So the iteration's
/// parity tells new from old. It is kept in the sign of each half's inverse.
struct Mailboxes {
  /// Few visits wait for both bodies. Only their lower ends use a `second` mailbox, which keeps the rest
  /// dense.
  __device__ std::uint32_t number(int visit, bool second) const { return (second ? visits : 0) + visit; }

  __device__ void post(std::uint32_t mailbox, const Motion& motion, int iteration) const {
    const float sign = __int_as_float(iteration << 31);
    store(halves + 2 * mailbox, {motion.linear, copysignf(motion.inverse_mass, sign)});
    store(halves + 2 * mailbox + 1, {motion.angular, copysignf(motion.inverse_inertia, sign)});
  }

  __device__ void clear(std::uint32_t mailbox) const { post(mailbox, {}, 1); }

  /// If it `is_for` the iteration, `opened` gives the body.
  __device__ Motion peek(std::uint32_t mailbox) const {
    const Half linear = load(halves + 2 * mailbox);
    const Half angular = load(halves + 2 * mailbox + 1);
    return {linear.velocity, linear.inverse, angular.velocity, angular.inverse};
  }
  __device__ static bool is_for(const Motion& mail, int iteration) {
    const int sign = iteration << 31;
    return ((__float_as_int(mail.inverse_mass) ^ sign) | (__float_as_int(mail.inverse_inertia) ^ sign)) >= 0;
  }
  __device__ static Motion opened(const Motion& mail) {
    return {mail.linear, fabsf(mail.inverse_mass), mail.angular, fabsf(mail.inverse_inertia)};
  }

  Half* halves;  ///< Four for each visit.
  std::uint32_t visits;

 private:
  __device__ static void store(Half* to, const Half& half) {
    const auto words = __builtin_bit_cast(ulonglong2, half);
    asm volatile(FAIRSPEED_STORE_128 : : "l"(to), "l"(words.x), "l"(words.y) : "memory");
  }
  __device__ static Half load(const Half* from) {
    ulonglong2 words;
    asm volatile(FAIRSPEED_LOAD_128 : "=l"(words.x), "=l"(words.y) : "l"(from) : "memory");
    return __builtin_bit_cast(Half, words);
  }
};

}  // namespace fairspeed::solver
